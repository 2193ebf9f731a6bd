"""Ranks, correlations and distances between the rows of dense blocks."""

import numpy as np
from numba import njit


def average_ranks(rows: np.ndarray) -> np.ndarray:
    """Rank within each row, from 1; ties share their mean rank. Several times faster than SciPy's."""
    rows = np.ascontiguousarray(rows)
    ranks = np.empty_like(rows)
    _share_tied_ranks(rows, rows.argsort(axis=1), ranks)
    return ranks


def standardised(rows: np.ndarray) -> np.ndarray:
    """Centre each row and give it unit length, so that dot products are correlations.

    A constant row becomes zero, and so correlates with nothing.
    """
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(squared_lengths(centred))
    lengths[np.ptp(rows, axis=1) == 0] = np.inf
    centred /= lengths[:, None]
    return centred


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


class EuclideanRuler:
    """Measures the distance from any rows to some fixed ones."""

    def __init__(self, fixed: np.ndarray) -> None:
        # Centring keeps the dot products small, and so the distances accurate in single precision.
        self._origin = fixed.mean(axis=0)
        self._fixed = fixed - self._origin
        self._lengths = squared_lengths(self._fixed)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Shape ``(n_rows, n_fixed)``."""
        rows = rows - self._origin
        squares = rows @ self._fixed.T
        squares *= -2
        squares += self._lengths
        squares += squared_lengths(rows)[:, None]
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


class PearsonRuler:
    """Measures one minus the correlation."""

    def __init__(self, fixed: np.ndarray) -> None:
        self._fixed = standardised(fixed)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return 1 - standardised(rows) @ self._fixed.T


class SpearmanRuler(PearsonRuler):
    """Measures one minus the rank correlation."""

    def __init__(self, fixed: np.ndarray) -> None:
        super().__init__(average_ranks(fixed))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return super().__call__(average_ranks(rows))


@njit(nogil=True, cache=True)
def _share_tied_ranks(rows: np.ndarray, orders: np.ndarray, ranks: np.ndarray) -> None:
    for row in range(len(rows)):
        values, order = rows[row], orders[row]
        start = 0
        for end in range(1, len(order) + 1):
            if end == len(order) or values[order[end]] != values[order[start]]:
                for tied in range(start, end):
                    ranks[row, order[tied]] = (start + end + 1) / 2
                start = end
