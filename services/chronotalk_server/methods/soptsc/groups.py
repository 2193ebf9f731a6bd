"""Signalling between groups, with its bootstrap, in time and memory linear in cells."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.soptsc.model import Expressed, Signals, unit
from chronotalk_server.methods.soptsc.series import TOLERANCE, Series, chebyshev_coefficients, chebyshev_nodes

_DEGREES = [2**power for power in range(5, 15)]
# Far below sampling error, and several times cheaper.
_BOOTSTRAP_TOLERANCE, _BOOTSTRAP_DEGREE = 1e-4, 512
_BATCH_BYTES = 2**27

_Map = Callable[..., Iterator[Any]]


@dataclass(frozen=True)
class GroupSignalling:
    """Matrices with senders in rows and receivers in columns."""

    consensus: np.ndarray
    """Over all pairs, largest entry 1; shape ``(n_groups, n_groups)``."""
    block_means: np.ndarray
    """Each pair's mean cell-to-cell probability, unscaled; shape ``(n_pairs, n_groups, n_groups)``."""
    n_senders: np.ndarray
    """Cells with each pair's ligand; shape ``(n_pairs, n_groups)``."""
    n_receivers: np.ndarray
    """Cells with each pair's receptor; shape ``(n_pairs, n_groups)``."""
    replicates: np.ndarray
    """The consensus of each bootstrap sample; shape ``(n_bootstrap, n_groups, n_groups)``."""
    settled: bool
    """Whether every series reached its tolerance."""

    @property
    def per_pair(self) -> np.ndarray:
        """Each pair's matrix, largest entry 1."""
        return unit(self.block_means)


def group_signalling(
    signals: Signals,
    groups: np.ndarray,
    *,
    n_bootstrap: int = 0,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = ignore_progress,
) -> GroupSignalling:
    """Average the cell-to-cell probabilities over groups, without ever holding them.

    Parameters
    ----------
    groups
        Each cell's group, from 0 up with none empty; shape ``(n_cells,)``.
    n_bootstrap
        How often to redraw each group's cells with replacement and repeat the computation.
    """
    series = Series(signals, groups)
    n_groups = len(series.sizes)
    replicates = np.zeros((n_bootstrap, n_groups, n_groups))
    done = 0

    with ThreadPoolExecutor(threads) as pool:

        def each(task: Callable[..., Any], *arguments: Iterable[Any]) -> Iterator[Any]:
            for result in pool.map(task, *arguments):
                progress(done, n_bootstrap)
                yield result

        block_means, errors, degrees = _fit(series, each)
        members = [np.flatnonzero(groups == group) for group in range(n_groups)]
        batch = max(1, _BATCH_BYTES // (signals.n_cells + 8 * n_groups * int(degrees.sum())))
        for done in range(0, n_bootstrap, batch):
            samples = range(done, min(done + batch, n_bootstrap))
            draws = np.array(list(each(partial(_resample, members, seed), samples)))
            replicates[samples] = _resampled_consensus(series, draws, degrees, each)

    def counts(sides: list[Expressed]) -> np.ndarray:
        return np.array([np.bincount(groups[side.cells], minlength=n_groups) for side in sides])

    return GroupSignalling(
        consensus=unit(_contribution(signals, block_means).sum(axis=0)),
        block_means=block_means,
        n_senders=counts(signals.ligands)[signals.pairs[:, 0]],
        n_receivers=counts(signals.receptors)[signals.pairs[:, 1]],
        replicates=replicates,
        settled=bool(errors.max() < TOLERANCE),
    )


def _fit(series: Series, each: _Map) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Double each pair's degree until it settles.

    Returns
    -------
    Each pair's block means, their error, and the degree that is enough for its bootstrap.
    """
    pairs, n_groups = series.signals.pairs, len(series.sizes)
    once = np.ones((1, series.signals.n_cells), np.uint8)
    means = np.zeros((len(pairs), n_groups, n_groups))
    errors, enough = np.full(len(pairs), np.inf), np.zeros(len(pairs), int)
    shares: dict[int, np.ndarray] = {}

    def refine(receptor: int, degree: int) -> np.ndarray:
        if receptor not in shares:
            return series.shares(once, receptor, chebyshev_nodes(degree))
        between = series.shares(once, receptor, chebyshev_nodes(degree)[1::2])
        return np.insert(shares[receptor], np.arange(1, degree // 2 + 1), between, axis=1)

    for degree in _DEGREES:
        unsettled = np.flatnonzero(errors >= TOLERANCE)
        enough[errors >= _BOOTSTRAP_TOLERANCE] = min(degree, _BOOTSTRAP_DEGREE)
        ligands, receptors = map(np.unique, pairs[unsettled].T)
        moments = dict(
            zip(ligands, each(partial(series.moments, once), ligands, repeat(degree)), strict=True)
        )
        shares = dict(zip(receptors, each(refine, receptors, repeat(degree)), strict=True))
        for pair in unsettled:
            factors = moments[pairs[pair, 0]], chebyshev_coefficients(shares[pairs[pair, 1]])
            means[pair] = series.block_means(*factors)[0]
            errors[pair] = series.error(*factors, means[pair])
    return means, errors, enough


def _resample(members: list[np.ndarray], seed: int, sample: int) -> np.ndarray:
    """How often one bootstrap sample holds each cell. Groups keep their sizes."""
    rng = np.random.default_rng([seed, sample])
    drawn = np.empty(sum(map(len, members)), np.uint8)
    for cells in members:
        drawn[cells] = np.bincount(rng.integers(len(cells), size=len(cells)), minlength=len(cells))
    return drawn


def _resampled_consensus(series: Series, draws: np.ndarray, degrees: np.ndarray, each: _Map) -> np.ndarray:
    signals = series.signals
    ligands, receptors = signals.pairs.T
    of_receptor, of_ligand = np.zeros(len(signals.receptors), int), np.zeros(len(signals.ligands), int)
    np.maximum.at(of_receptor, receptors, degrees)
    np.maximum.at(of_ligand, ligands, of_receptor[receptors])
    moments = list(each(partial(series.moments, draws), range(len(of_ligand)), of_ligand))

    def total_of(receptor: int, degree: int) -> np.ndarray:
        coefficients = chebyshev_coefficients(series.shares(draws, receptor, chebyshev_nodes(degree)))
        total = np.zeros((len(draws), len(series.sizes), len(series.sizes)))
        for ligand in ligands[receptors == receptor]:
            total += _contribution(signals, series.block_means(moments[ligand], coefficients))
        return total

    return unit(np.asarray(sum(each(total_of, range(len(of_receptor)), of_receptor))))


def _contribution(signals: Signals, block_means: np.ndarray) -> np.ndarray:
    """What a pair adds to the consensus."""
    return unit(block_means) if signals.variant == "sha2021" else block_means
