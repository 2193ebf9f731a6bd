"""Mean signalling between groups as a product of two small matrices.

A sender enters the model only through its amount of ligand, and the share of its signal that
reaches each group is a smooth function of that amount's logarithm. So each receptor gets a
Chebyshev series for those shares, and each ligand gets its *moments*: the sums of the Chebyshev
polynomials over each group's senders. Both take time linear in cells.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy import fft

from chronotalk_server.methods.soptsc.model import Expressed, Signals, unit

TOLERANCE = 1e-7
"""The error aimed for, as a share of a pair's largest entry."""

_BLOCK_ENTRIES = 2**15


class Series:
    """Chebyshev series over the range of all the ligands' log amounts.

    `draws`, shape ``(n_samples, n_cells)``, says how often each sample holds each cell.
    """

    def __init__(self, signals: Signals, groups: np.ndarray) -> None:
        self.signals = signals
        self.sizes = np.bincount(groups)
        self._groups = groups.astype(np.min_scalar_type(len(self.sizes)))
        ends = [float(end(v)) for _, v in signals.ligands if len(v) for end in (np.min, np.max)]
        low, high = np.log([min(ends, default=1), max(ends, default=1)])
        self._middle, self._radius = (high + low) / 2, max((high - low) / 2, 1e-3)

    def moments(self, draws: np.ndarray, ligand: int, degree: int) -> np.ndarray:
        """Each polynomial's sum over each group's senders; shape ``(n_samples, n_groups, degree + 1)``."""
        sums = np.zeros((len(draws), len(self.sizes), degree + 1))
        for block in self._blocks(self.signals.ligands[ligand], 8 * _BLOCK_ENTRIES // degree):
            place = (np.log(block.values, dtype=np.float64) - self._middle) / self._radius
            sums += self._group_sums(chebvander(place.clip(-1, 1), degree), block.cells, draws)
        return sums

    def shares(self, draws: np.ndarray, receptor: int, nodes: np.ndarray) -> np.ndarray:
        """Each group's share of a sender's signal; shape ``(n_samples, n_nodes, n_groups)``."""
        amounts = np.exp(self._middle + self._radius * nodes)
        sums = np.zeros((len(draws), len(self.sizes), len(nodes)))
        log_scale = np.full(len(nodes), -np.inf)
        for block in self._blocks(self.signals.receivers(receptor), _BLOCK_ENTRIES // len(nodes)):
            weights, block_scale = self.signals.weights(amounts, block)
            joint_scale = np.maximum(log_scale, block_scale)
            sums *= np.exp(log_scale - joint_scale)
            sums += np.exp(block_scale - joint_scale) * self._group_sums(weights.T, block.cells, draws)
            log_scale = joint_scale
        totals = sums.sum(axis=1, keepdims=True)
        return (sums / np.where(totals > 0, totals, 1)).transpose(0, 2, 1)

    def block_means(self, moments: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """One pair's mean probability between groups; shape ``(n_samples, n_groups, n_groups)``."""
        means = moments[..., : coefficients.shape[1]] @ coefficients / np.outer(self.sizes, self.sizes)
        # Below the series' accuracy, even the sign is noise.
        return np.where(unit(means) > TOLERANCE, means, 0)

    def error(self, moments: np.ndarray, coefficients: np.ndarray, means: np.ndarray) -> float:
        """What the last quarter of the terms adds to `means`, as a share of their largest."""
        tail = slice(coefficients.shape[1] * 3 // 4, coefficients.shape[1])
        added = np.sqrt(moments[..., tail] ** 2 @ coefficients[:, tail] ** 2) / np.outer(
            self.sizes, self.sizes
        )
        return float(added.max() / (means.max() or 1))

    def _blocks(self, side: Expressed, size: int) -> Iterator[Expressed]:
        """The cells in group order, few enough at a time to stay in cache."""
        order, size = np.argsort(self._groups[side.cells], kind="stable"), max(size, 256)
        for first in range(0, len(order), size):
            block = order[first : first + size]
            yield Expressed(side.cells[block], side.values[block])

    def _group_sums(self, rows: np.ndarray, cells: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """Add up the rows of cells that are in group order; shape ``(n_samples, n_groups, n_columns)``."""
        sums = np.zeros((len(draws), len(self.sizes), rows.shape[1]))
        drawn = draws.take(cells, axis=1).astype(np.float64)
        bounds = np.searchsorted(self._groups[cells], np.arange(len(self.sizes) + 1))
        for group in np.flatnonzero(np.diff(bounds)):
            run = slice(bounds[group], bounds[group + 1])
            sums[:, group] = drawn[:, run] @ rows[run]
        return sums


def chebyshev_nodes(degree: int) -> np.ndarray:
    """The ``degree + 1`` points in [-1, 1] that fix a series. Every second one is a node of half the degree."""
    return np.cos(np.pi * np.arange(degree + 1) / degree)


def chebyshev_coefficients(at_nodes: np.ndarray) -> np.ndarray:
    """The series through values at the nodes, which run along the second axis."""
    coefficients = fft.dct(at_nodes, type=1, axis=1) / (at_nodes.shape[1] - 1)
    coefficients[:, [0, -1]] /= 2
    return coefficients
