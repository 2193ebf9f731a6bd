"""Simulated studies whose warps and batch effects are known."""

from typing import Any

import numpy as np
import pandas as pd

from chronotalk_server.methods import trasig
from chronotalk_server.methods.feedback import Notes
from chronotalk_server.methods.trasig import warps

STRETCH_STEP, LAG_STEP = 0.05, 0.025
CELLS_PER_EDGE = 900
VARYING_SIDES = {"noise": 0, "one side flat": 1, "unrelated": 2}
TRUTHS = [*VARYING_SIDES, "in step", "warped"]


def plan_from_rates(
    rng: np.random.Generator,
    rates: np.ndarray,
    cells: pd.DataFrame,
    notes: Notes | None = None,
    **options: Any,
) -> trasig.Plan:
    """Draw log-scale counts from rates, cells by genes, and pair the first half of the genes with the second."""
    values = np.log1p(rng.poisson(rates) * rng.lognormal(0, 0.25, rates.shape))
    n_pairs = rates.shape[1] // 2
    pairs = pd.DataFrame([(f"L{i}", f"R{i}", [i], [n_pairs + i]) for i in range(n_pairs)])
    pairs.columns = pd.Index(["ligand_complex", "receptor_complex", "ligand_genes", "receptor_genes"])
    edges = pd.DataFrame({"edge": cells["edge"].unique(), "parent": None})
    paper: dict[str, Any] = {"window": 20, "start": "half", "metric": "dot", "pairing": "all", "expr_prop": 0}
    return trasig.make_plan(
        values, cells, edges, pairs, notes=Notes() if notes is None else notes, **paper | options
    )


def two_edges(rng: np.random.Generator, n_per_edge: int) -> pd.DataFrame:
    return pd.DataFrame({"edge": np.repeat(["A", "B"], n_per_edge), "position": rng.random(2 * n_per_edge)})


def bumps(rng: np.random.Generator, time: np.ndarray, n_genes: int) -> np.ndarray:
    """Rates that each rise and fall once, cells by genes."""
    centre, width = rng.uniform(0.1, 0.9, n_genes), rng.uniform(0.08, 0.2, n_genes)
    return 0.2 + 3 * np.exp(-0.5 * ((time[:, None] - centre) / width) ** 2)


def warped_study(rng: np.random.Generator, n_pairs: int, warp: int, **options: Any) -> trasig.Plan:
    """Each ligand has a bump on A, which its receptor follows on B under `warp`."""
    cells = two_edges(rng, CELLS_PER_EDGE)
    position, on_a = cells["position"].to_numpy(), (cells["edge"] == "A").to_numpy()
    rates = bumps(rng, np.where(on_a, position, warps.STRETCH[warp] * position + warps.LAG[warp]), n_pairs)
    return plan_from_rates(
        rng, np.where(np.repeat([on_a, ~on_a], n_pairs, axis=0).T, np.tile(rates, 2), 0.2), cells, **options
    )


def unrelated_study(rng: np.random.Generator, n_pairs: int, n_varying: int, **options: Any) -> trasig.Plan:
    """The first `n_varying` genes, ligands first, each have a bump of their own; the rest are noise."""
    cells = two_edges(rng, CELLS_PER_EDGE)
    rates = np.ones((len(cells), 2 * n_pairs))
    rates[:, :n_varying] = bumps(rng, cells["position"].to_numpy(), n_varying)
    return plan_from_rates(rng, rates, cells, **options)


def is_recovered(seed: int, truth: str, error: trasig.AlignError, n_pairs: int = 200) -> bool:
    """Whether one run finds a ``warped`` truth within a grid step, or gives the identity for another of `TRUTHS`."""
    rng, warp = np.random.default_rng(seed), warps.IDENTITY
    if truth == "warped":
        warp = rng.choice(np.delete(np.arange(len(warps.LAG)), warps.IDENTITY))
    if truth in VARYING_SIDES:
        plan = unrelated_study(rng, n_pairs, VARYING_SIDES[truth] * n_pairs)
    else:
        plan = warped_study(rng, n_pairs, warp)
    found = trasig.align(plan, "fixed", error, Notes(), seed=seed).warp[1]
    steps = [abs(grid[found] - grid[warp]) for grid in (warps.STRETCH / STRETCH_STEP, warps.LAG / LAG_STEP)]
    return bool(round(max(steps)) <= (1 if truth == "warped" else 0))


def batch_study(rng: np.random.Generator, by_sample: bool, n_pairs: int = 200) -> trasig.Plan:
    """Four samples, each with its own level of every gene and its own favoured edge and end. Nothing else varies."""
    cells = two_edges(rng, 400)
    likeliest = 2 * (cells["edge"] == "B") + (cells["position"] > 0.5)
    sample = np.where(rng.random(len(cells)) < 0.6, likeliest, rng.integers(4, size=len(cells)))
    rates = rng.lognormal(0, 0.5, (4, 2 * n_pairs))[sample]
    return plan_from_rates(rng, rates, cells.assign(sample=sample) if by_sample else cells)
