"""Signalling between groups, in time linear in cells.

A sender enters the model only through its amount of ligand, and the share of its signal that
reaches each group is a smooth function of that amount's logarithm. So each receptor gets a
Chebyshev series for those shares, each ligand gets the sums of the Chebyshev polynomials over
each group's senders, and a pair's matrix is the product of the two.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import fft

from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.soptsc.model import Expressed, Signals, unit

_FIRST_DEGREE, _LAST_DEGREE = 16, 2**14
_TOLERANCE = 1e-8
# Far below sampling error, and several times cheaper.
_BOOTSTRAP_TOLERANCE, _BOOTSTRAP_DEGREES = 1e-4, (32, 512)
_BLOCK_ENTRIES = 2**16
_BATCH_BYTES = 2**27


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
    series = _Series(signals, groups)
    n_groups, n_receptors = len(series.sizes), len(signals.receptors)
    once = np.ones((1, signals.n_cells), np.uint8)
    total = n_receptors * (1 + n_bootstrap)

    with ThreadPoolExecutor(threads) as pool:
        shares = []
        for coefficients in pool.map(partial(series.fit_shares, draws=once), range(n_receptors)):
            shares.append(coefficients)
            progress(len(shares), total)
        moments = series.moments(np.array([each.shape[1] - 1 for each in shares]), once, pool)
        block_means = np.concatenate([series.block_means(moments[i], shares[j]) for i, j in signals.pairs])

        replicates = np.zeros((n_bootstrap, n_groups, n_groups))
        degrees = np.array([_bootstrap_degree(each) for each in shares])
        sample_bytes = signals.n_cells + 8 * n_groups * int(degrees[signals.pairs[:, 1]].sum())
        batch = max(1, _BATCH_BYTES // sample_bytes)
        for first in range(0, n_bootstrap, batch):
            samples = range(first, min(first + batch, n_bootstrap))
            done = n_receptors * (1 + first)
            draws = np.empty((len(samples), signals.n_cells), np.uint8)
            for row, drawn in enumerate(pool.map(partial(series.resample, seed), samples)):
                draws[row] = drawn
                progress(done, total)
            resampled = partial(series.receptor_total, series.moments(degrees, draws, pool), draws)
            for part in pool.map(resampled, range(n_receptors), degrees):
                replicates[first : samples.stop] += part
                done += len(samples)
                progress(done, total)

    def counts(sides: list[Expressed]) -> np.ndarray:
        return np.array([np.bincount(groups[side.cells], minlength=n_groups) for side in sides])

    return GroupSignalling(
        consensus=unit(series.contribution(block_means).sum(axis=0)),
        block_means=block_means,
        n_senders=counts(signals.ligands)[signals.pairs[:, 0]],
        n_receivers=counts(signals.receptors)[signals.pairs[:, 1]],
        replicates=unit(replicates),
        settled=all(map(_has_settled, shares)),
    )


class _Series:
    """Chebyshev series over the range of all the ligands' log amounts.

    `draws`, shape ``(n_samples, n_cells)``, says how often each sample holds each cell.
    """

    def __init__(self, signals: Signals, groups: np.ndarray) -> None:
        self.signals = signals
        self.sizes = np.bincount(groups)
        self.groups = groups.astype(np.min_scalar_type(len(self.sizes)))
        self.members = np.split(np.argsort(self.groups, kind="stable"), np.cumsum(self.sizes)[:-1])
        ends = [float(end(v)) for _, v in signals.ligands if len(v) for end in (np.min, np.max)]
        low, high = np.log([min(ends, default=1), max(ends, default=1)])
        self.middle, self.radius = (high + low) / 2, max((high - low) / 2, 1e-3)

    def resample(self, seed: int, sample: int) -> np.ndarray:
        """How often one bootstrap sample holds each cell. Groups keep their sizes."""
        rng = np.random.default_rng([seed, sample])
        drawn = np.empty(self.signals.n_cells, np.uint8)
        for cells in self.members:
            drawn[cells] = np.bincount(rng.integers(len(cells), size=len(cells)), minlength=len(cells))
        return drawn

    def fit_shares(self, receptor: int, draws: np.ndarray) -> np.ndarray:
        """Double the degree until the series settles; shape ``(n_samples, degree + 1, n_groups)``."""
        degree = _FIRST_DEGREE
        shares = self._shares(receptor, _nodes(degree), draws)
        while not _has_settled(coefficients := _coefficients(shares)) and degree < _LAST_DEGREE:
            between = self._shares(receptor, _nodes(2 * degree)[1::2], draws)
            shares = np.insert(shares, np.arange(1, degree + 1), between, axis=1)
            degree *= 2
        return coefficients

    def moments(self, degrees: np.ndarray, draws: np.ndarray, pool: Executor) -> list[np.ndarray]:
        """Per ligand, each polynomial's sum over senders; shape ``(n_samples, n_groups, degree + 1)``.

        A ligand's degree is the highest of its receptors' `degrees`.
        """
        needed = np.zeros(len(self.signals.ligands), int)
        np.maximum.at(needed, self.signals.pairs[:, 0], degrees[self.signals.pairs[:, 1]])

        def of_ligand(ligand: Expressed, degree: int) -> np.ndarray:
            sums = np.zeros((len(draws), len(self.sizes), degree + 1))
            for block in self._blocks(ligand, _BLOCK_ENTRIES // 64):
                place = (np.log(block.values, dtype=np.float64) - self.middle) / self.radius
                sums += self._group_sums(chebvander(place.clip(-1, 1), degree), block.cells, draws)
            return sums

        return list(pool.map(of_ligand, self.signals.ligands, needed))

    def block_means(self, moments: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """One pair's mean probability between groups; shape ``(n_samples, n_groups, n_groups)``."""
        means = moments[..., : coefficients.shape[1]] @ coefficients / np.outer(self.sizes, self.sizes)
        # Below the series' accuracy, even the sign is noise.
        return np.where(unit(means) > _TOLERANCE, means, 0)

    def contribution(self, block_means: np.ndarray) -> np.ndarray:
        """What a pair adds to the consensus."""
        return unit(block_means) if self.signals.variant == "sha2021" else block_means

    def receptor_total(
        self, moments: list[np.ndarray], draws: np.ndarray, receptor: int, degree: int
    ) -> np.ndarray:
        """What one receptor's pairs add to each sample's consensus."""
        coefficients = _coefficients(self._shares(receptor, _nodes(degree), draws))
        total = np.zeros((len(draws), len(self.sizes), len(self.sizes)))
        for ligand in self.signals.pairs[self.signals.pairs[:, 1] == receptor, 0]:
            total += self.contribution(self.block_means(moments[ligand], coefficients))
        return total

    def _shares(self, receptor: int, nodes: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Each group's share of a sender's signal; shape ``(n_samples, n_nodes, n_groups)``."""
        amounts = np.exp(self.middle + self.radius * nodes)
        sums = np.zeros((len(draws), len(self.sizes), len(nodes)))
        log_scale = np.full(len(nodes), -np.inf)
        for block in self._blocks(self.signals.receivers(receptor), max(256, _BLOCK_ENTRIES // len(nodes))):
            weights, block_scale = self.signals.weights(amounts, block)
            joint_scale = np.maximum(log_scale, block_scale)
            sums *= np.exp(log_scale - joint_scale)
            sums += np.exp(block_scale - joint_scale) * self._group_sums(weights.T, block.cells, draws)
            log_scale = joint_scale
        totals = sums.sum(axis=1, keepdims=True)
        return (sums / np.where(totals > 0, totals, 1)).transpose(0, 2, 1)

    def _blocks(self, side: Expressed, size: int) -> Iterator[Expressed]:
        """The cells in group order, few enough at a time to stay in cache."""
        order = np.argsort(self.groups[side.cells], kind="stable")
        for first in range(0, len(order), size):
            block = order[first : first + size]
            yield Expressed(side.cells[block], side.values[block])

    def _group_sums(self, rows: np.ndarray, cells: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Add up the rows of cells that are in group order; shape ``(n_samples, n_groups, n_columns)``."""
        sums = np.zeros((len(draws), len(self.sizes), rows.shape[1]))
        drawn = draws.take(cells, axis=1).astype(np.float64)
        bounds = np.searchsorted(self.groups[cells], np.arange(len(self.sizes) + 1))
        for group in np.flatnonzero(np.diff(bounds)):
            run = slice(bounds[group], bounds[group + 1])
            sums[:, group] = drawn[:, run] @ rows[run]
        return sums


def _nodes(degree: int) -> np.ndarray:
    return np.cos(np.pi * np.arange(degree + 1) / degree)


def _coefficients(at_nodes: np.ndarray) -> np.ndarray:
    coefficients = fft.dct(at_nodes, type=1, axis=1) / (at_nodes.shape[1] - 1)
    coefficients[:, [0, -1]] /= 2
    return coefficients


def _has_settled(coefficients: np.ndarray) -> bool:
    last_eighth = coefficients[:, coefficients.shape[1] * 7 // 8 :]
    return bool(np.abs(last_eighth).max() < _TOLERANCE)


def _bootstrap_degree(coefficients: np.ndarray) -> int:
    needed = np.flatnonzero(np.abs(coefficients).max(axis=(0, 2)) > _BOOTSTRAP_TOLERANCE).max(initial=0)
    return fft.next_fast_len(int(np.clip(needed, *_BOOTSTRAP_DEGREES)), real=True)
