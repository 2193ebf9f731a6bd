"""Sums over cells that stand in for the cells in every step but assignment."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import sparse

from chronotalk_server.methods.cshmm.model import Curves, Settings, log_density_at_zero


@dataclass(frozen=True)
class Moments:
    """Weighted sums over each edge's cells, where ``w = exp(-rate * position)`` and x is expression.

    Every array broadcasts to ``(n_edges, n_rates, n_genes)``, or after `at` to ``(n_edges, n_genes)``.
    """

    one: np.ndarray
    w: np.ndarray
    ww: np.ndarray
    x: np.ndarray
    wx: np.ndarray

    def at(self, rate: np.ndarray, settings: Settings) -> "Moments":
        """The sums at one rate of the grid for each edge and gene."""
        step = np.searchsorted(settings.rates, rate)[:, None]
        w, ww, wx = (np.take_along_axis(sums, step, axis=1)[:, 0] for sums in (self.w, self.ww, self.wx))
        return Moments(self.one[:, 0], w, ww, self.x[:, 0], wx)

    def __getitem__(self, edge: int) -> "Moments":
        return Moments(self.one[edge], self.w[edge], self.ww[edge], self.x[edge], self.wx[edge])

    def squared_error(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The squared error of the curves from `start` to `end`, less the sum of x squared."""
        drop = start - end
        return end * (end * self.one - 2 * self.x) + drop * (drop * self.ww + 2 * (end * self.w - self.wx))


def moments(
    expression: sparse.csr_array,
    edge: np.ndarray,
    step: np.ndarray,
    n_edges: int,
    settings: Settings,
    fitted: tuple[Curves, np.ndarray] | None = None,
) -> Moments:
    """Sum up the cells at their present places.

    With dropout, a zero weighs as much as the chance that it was measured and not lost.

    Parameters
    ----------
    edge, step
        Each cell's edge, and its position as a step of the grid.
    fitted
        The curves and sigma that judge the zeros, once there are any.
    """
    shape = n_edges, settings.grid + 1, expression.shape[1]
    slot = edge * shape[1] + step
    weight = np.bincount(slot, minlength=shape[0] * shape[1]).reshape(*shape[:2], 1).astype(float)
    total = _slot_sums(expression, expression.data, slot, shape)
    if settings.dropout:
        detected = _slot_sums(expression, np.ones_like(expression.data), slot, shape)
        zeros = weight - detected
        real = _first_guess(zeros, weight) if fitted is None else _chance_measured(*fitted, settings)
        weight = detected + zeros * real
    decay = np.exp(-np.outer(settings.rates, settings.positions))
    return Moments(
        one=weight.sum(axis=1, keepdims=True),
        w=decay @ weight,
        ww=decay**2 @ weight,
        x=total.sum(axis=1, keepdims=True),
        wx=decay @ total,
    )


def sum_of_squares(expression: sparse.csr_array) -> np.ndarray:
    """Each gene's sum of x squared."""
    n_cells, n_genes = expression.shape
    return _slot_sums(expression, expression.data**2, np.zeros(n_cells, np.int64), (1, 1, n_genes)).ravel()


def _chance_measured(curves: Curves, sigma: np.ndarray, settings: Settings) -> np.ndarray:
    measured = (1 - settings.dropout) * np.exp(log_density_at_zero(curves.at(settings.positions), sigma))
    return measured / (measured + settings.dropout)


def _first_guess(zeros: np.ndarray, n_cells: np.ndarray) -> np.ndarray:
    """Trust the zeros of a gene that is zero nearly all along an edge, and doubt the rest.

    Trusting all would widen sigma until every zero looked measured; doubting all would hide genes that are off.
    """
    return (zeros.sum(axis=1, keepdims=True) / np.maximum(n_cells.sum(axis=1, keepdims=True), 1)) ** 4


def _slot_sums(
    pattern: sparse.csr_array, values: np.ndarray, slot: np.ndarray, shape: tuple[int, int, int]
) -> np.ndarray:
    sums = np.zeros(shape)
    _add_rows(pattern.indptr, pattern.indices, values, slot, sums.reshape(-1, shape[2]))
    return sums


@numba.njit(nogil=True, cache=True)
def _add_rows(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, slot: np.ndarray, sums: np.ndarray
) -> None:
    for cell in range(len(slot)):
        row = sums[slot[cell]]
        for entry in range(indptr[cell], indptr[cell + 1]):
            row[indices[entry]] += values[entry]
