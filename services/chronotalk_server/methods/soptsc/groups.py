"""Signalling between groups, with its bootstrap, in time and memory linear in cells."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from chronotalk_server.methods.blas import one_blas_thread
from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.soptsc.model import Expressed, Signals, unit
from chronotalk_server.methods.soptsc.series import TOLERANCE, Series, chebyshev_coefficients, chebyshev_nodes
from chronotalk_server.methods.workers import Workers

_DEGREES = [2**power for power in range(5, 15)]
# Far below sampling error, and several times cheaper.
_BOOTSTRAP_TOLERANCE, _BOOTSTRAP_DEGREE = 1e-4, 512
_BATCH_BYTES = 2**27


@dataclass(frozen=True)
class GroupSignalling:
    """Matrices with senders in rows and receivers in columns."""

    consensus: np.ndarray
    """Over all pairs, largest entry 1; shape ``(n_groups, n_groups)``."""
    block_means: np.ndarray
    """Each pair's mean cell-to-cell probability, unscaled; shape ``(n_pairs, n_groups, n_groups)``."""
    pair_shares: np.ndarray
    """Each pair's share of the consensus; shape ``(n_pairs,)``."""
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


@one_blas_thread()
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
    workers = Workers(threads, progress)
    block_means, errors, degrees = _fit(series, workers.between(0, 0))
    contributions = _contribution(signals, block_means)

    members = [np.flatnonzero(groups == group) for group in range(n_groups)]
    batch = max(1, _BATCH_BYTES // (signals.n_cells + 8 * n_groups * int(degrees.sum())))
    firsts = range(0, n_bootstrap, batch)
    for first, part in zip(firsts, workers.parts(len(firsts)), strict=True):
        samples = range(first, min(first + batch, n_bootstrap))
        draws = np.array(part.between(0, 0.1).map(partial(_resample, members, seed), samples))
        replicates[samples] = _resampled_consensus(series, draws, degrees, part.between(0.1, 1))

    def counts(sides: list[Expressed]) -> np.ndarray:
        return np.array([np.bincount(groups[side.cells], minlength=n_groups) for side in sides])

    return GroupSignalling(
        consensus=unit(contributions.sum(axis=0)),
        block_means=block_means,
        pair_shares=contributions.sum(axis=(1, 2)) / (contributions.sum() or 1),
        n_senders=counts(signals.ligands)[signals.pairs[:, 0]],
        n_receivers=counts(signals.receptors)[signals.pairs[:, 1]],
        replicates=replicates,
        settled=bool(errors.max() < TOLERANCE),
    )


def _fit(series: Series, workers: Workers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
        ligands, receptors = (np.unique(side).tolist() for side in pairs[unsettled].T)
        moments = dict(
            zip(ligands, workers.map(partial(series.moments, once, degree=degree), ligands), strict=True)
        )
        shares = dict(zip(receptors, workers.map(partial(refine, degree=degree), receptors), strict=True))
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


def _resampled_consensus(
    series: Series, draws: np.ndarray, degrees: np.ndarray, workers: Workers
) -> np.ndarray:
    signals = series.signals
    ligands, receptors = signals.pairs.T
    of_receptor, of_ligand = np.zeros(len(signals.receptors), int), np.zeros(len(signals.ligands), int)
    np.maximum.at(of_receptor, receptors, degrees)
    np.maximum.at(of_ligand, ligands, of_receptor[receptors])
    moments = workers.between(0, 0.2).map(
        lambda ligand: series.moments(draws, ligand, of_ligand[ligand]), range(len(of_ligand))
    )

    def total_of(receptor: int) -> np.ndarray:
        nodes = chebyshev_nodes(of_receptor[receptor])
        coefficients = chebyshev_coefficients(series.shares(draws, receptor, nodes))
        total = np.zeros((len(draws), len(series.sizes), len(series.sizes)))
        for ligand in ligands[receptors == receptor]:
            total += _contribution(signals, series.block_means(moments[ligand], coefficients))
        return total

    return unit(np.asarray(sum(workers.between(0.2, 1).each(total_of, range(len(of_receptor))))))


def _contribution(signals: Signals, block_means: np.ndarray) -> np.ndarray:
    """What a pair adds to the consensus."""
    return unit(block_means) if signals.variant == "sha2021" else block_means
