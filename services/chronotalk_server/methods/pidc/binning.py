"""Discretise one gene: Bayesian blocks, with the quirks of the authors' Julia code."""

from typing import Literal

import numba
import numpy as np

Discretiser = Literal["blocks", "width"]

MOST_EXACT_VALUES = 4096
"""The search is quadratic in distinct values. Past this many, it tries only some of the edges."""

_SQRT_HALF_BITS = int(np.float64(np.sqrt(0.5)).view(np.int64))
_PRUNE_EVERY = 16


def discretise(values: np.ndarray, discretiser: Discretiser = "blocks", n_bins: int = 10) -> np.ndarray:
    """Give each cell's bin, counting from 0; shape ``(n_cells,)``.

    `n_bins` equal-width bins are used on request, and where Bayesian blocks finds none.
    """
    values = values.astype(np.float64)
    if np.abs(values).max() > 1e300:
        values /= 2.0**64  # So that midpoints and widths cannot overflow.
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        return np.zeros(len(values), np.intp)
    edges = bayesian_blocks(distinct, counts) if discretiser == "blocks" else None
    if edges is None:
        edges = distinct[0] + (distinct[-1] - distinct[0]) * np.arange(n_bins + 1) / n_bins
    return np.searchsorted(edges[1:-1], values, side="right")


def bayesian_blocks(
    distinct: np.ndarray, counts: np.ndarray, most_exact: int = MOST_EXACT_VALUES
) -> np.ndarray | None:
    """Find the bins of the best piecewise-constant density.

    Parameters
    ----------
    distinct, counts
        At least two ascending values and how often each occurs, shape ``(n_distinct,)``.

    Returns
    -------
    The bin edges; or None where the original gives up, because every value would be a block of its
    own or a block would have no width.
    """
    edges = np.concatenate([distinct[:1], (distinct[:-1] + distinct[1:]) / 2, distinct[-1:]])
    below = np.concatenate([[0], np.cumsum(counts)]).astype(np.float64)
    tried = np.arange(len(edges)) if len(distinct) <= most_exact else _some_edges(edges, below)
    # Widths come from distances to the top, as in the original, so that they round alike.
    to_top = distinct[-1] - edges[tried]
    if (np.diff(to_top) == 0).any():
        return None
    penalties = 4 - np.log(73.53 * 0.05 * tried[1:] ** -0.478)
    starts = _best_starts(to_top, below[tried], penalties)
    chosen = [len(tried) - 1]
    while chosen[-1] > 0:
        chosen.append(starts[chosen[-1]])
    return None if len(chosen) == len(edges) else edges[tried[chosen[::-1]]]


def _some_edges(edges: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Edges evenly spread by cells, for peaks, and by value, for gaps and tails."""
    steps = np.linspace(0, 1, MOST_EXACT_VALUES // 4)
    by_cells = np.searchsorted(below, steps * below[-1])
    by_value = np.searchsorted(edges, edges[0] + steps * (edges[-1] - edges[0]))
    # With the edge before too, a value that many cells share can be a block by itself.
    return np.unique(np.concatenate([by_cells, by_cells - 1, by_value, by_value - 1]).clip(0, len(edges) - 1))


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _log(x: float) -> float:
    """The natural logarithm to a few units in the last place. Unlike the library's, it vectorises."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    # log(m) = 2 atanh(t), and |t| < 0.172 for m within a factor of sqrt(2) of 1.
    t = (mantissa - 1) / (mantissa + 1)
    u = t * t
    tail = 1 / 11 + u * (1 / 13 + u * (1 / 15 + u * (1 / 17 + u * (1 / 19))))
    series = 1 + u * (1 / 3 + u * (1 / 5 + u * (1 / 7 + u * (1 / 9 + u * tail))))
    return exponent * 0.6931471805599453 + 2 * t * series


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _best_starts(to_top: np.ndarray, below: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """For each edge, where the last block starts in the best partition up to that edge."""
    n = len(to_top)
    starts, open_edge = np.empty(n, np.int64), np.empty(n, np.int64)
    # The edges at which the last block may still start, packed so that the scoring loop vectorises.
    open_to_top, open_below, open_score, fits = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    n_open, score = 0, 0.0
    for end in range(1, n):
        open_edge[n_open], open_score[n_open] = end - 1, score
        open_to_top[n_open], open_below[n_open] = to_top[end - 1], below[end - 1]
        n_open += 1
        end_to_top, end_below = to_top[end], below[end]
        for i in range(n_open):
            count = end_below - open_below[i]
            fits[i] = count * _log(count / (open_to_top[i] - end_to_top)) + open_score[i]
        best = -np.inf
        for i in range(n_open):
            if fits[i] > best:
                best, starts[end] = fits[i], open_edge[i]
        score = best - penalties[end - 1]
        if end % _PRUNE_EVERY == 0:
            # Splitting never lowers the fit, so a start that trails by a penalty can never win.
            n_kept = 0
            for i in range(n_open):
                open_edge[n_kept], open_score[n_kept] = open_edge[i], open_score[i]
                open_to_top[n_kept], open_below[n_kept] = open_to_top[i], open_below[i]
                n_kept += fits[i] >= score - 1e-6
            n_open = n_kept
    return starts
