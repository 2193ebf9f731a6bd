"""Cells in a tree of states, with mixed cells between neighbours, and QuanTC's default settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from chronotalk.v1.annotations_pb2 import option
from chronotalk.v1.quantc_pb2 import QuantcOptions
from chronotalk_server.methods.feedback import Notes
from chronotalk_server.methods.quantc import QuantcResult, Settings, run_quantc

CHAIN = ((0, 1), (1, 2), (2, 3))


@dataclass(frozen=True)
class Simulation:
    """Log expression, and the truth: a cell is `mix` of the way from `source` to `target`.

    A gene is high in the state that it `marks`, or in none if that is -1.
    """

    values: sparse.csc_array
    source: np.ndarray
    target: np.ndarray
    mix: np.ndarray
    marks: np.ndarray

    @property
    def state(self) -> np.ndarray:
        return np.where(self.mix > 0.5, self.target, self.source)


def simulate(
    n_cells: int,
    n_genes: int,
    *,
    links: Sequence[tuple[int, int]] = CHAIN,
    mixed_share: float = 0.3,
    mean_count: float = 1.0,
    fold: float = 6.0,
    seed: int = 0,
) -> Simulation:
    """Poisson counts in which each state raises a tenth of the genes by `fold`."""
    rng = np.random.default_rng(seed)
    n_states = np.max(links) + 1
    mixed = rng.random(n_cells) < mixed_share
    source, target = np.where(mixed, rng.choice(links, n_cells).T, rng.integers(n_states, size=n_cells))
    mix = rng.random(n_cells) * mixed
    shares = np.eye(n_states)[source] * (1 - mix[:, None]) + np.eye(n_states)[target] * mix[:, None]
    rates = np.vstack([1 + (fold - 1) * shares.T, np.ones(n_cells)]) * mean_count
    marks = np.where(np.arange(n_genes) % 10 < n_states, np.arange(n_genes) % 10, -1)

    def block(genes: np.ndarray) -> sparse.csc_array:
        counts = rng.poisson(rates[genes] * rng.lognormal(0, 0.4, (len(genes), 1)))
        return sparse.csc_array(np.log1p(counts.T, dtype=np.float32))

    values = sparse.hstack(
        [block(genes) for genes in np.array_split(marks, 1 + n_genes // 100)], format="csc"
    )
    return Simulation(values, source, target, mix, marks)


def default_settings(**changes: Any) -> Settings:
    """The defaults that the API declares."""
    text = {
        field.name: field.GetOptions().Extensions[option].default for field in QuantcOptions.DESCRIPTOR.fields
    }
    defaults = Settings(
        min_detected=float(text["min_detected"]),
        selected_genes=int(text["selected_genes"]),
        single_log=text["single_log"] == "true",
        cluster_counts=[int(count) for count in text["cluster_counts"].split(",")],
        kmeans_starts=int(text["kmeans_starts"]),
        landmarks=int(text["landmarks"]),
        cpi_cut=float(text["cpi_cut"]),
        seed=0,
    )
    return replace(defaults, **changes)


def run_numbered(
    values: Any, settings: Settings, notes: Notes | None = None, **keywords: Any
) -> QuantcResult:
    """Run QuanTC with cells and genes named by their numbers."""
    cells, genes = ([str(number) for number in range(length)] for length in values.shape)
    return run_quantc(values, cells, genes, settings, notes=Notes() if notes is None else notes, **keywords)
