"""The E-step: each cell's likeliest edge and position."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chronotalk_server.methods.cshmm.model import Curves, Settings, log_density_at_zero
from chronotalk_server.methods.workers import ONE_WORKER, Workers

VALUES_PER_BLOCK = 2**21
"""How much of the matrix each thread holds dense."""


@dataclass(frozen=True)
class Assignment:
    """Each cell's edge and step of the position grid.

    `score` is the cells' log-prior and log-density there, without the term in x squared that no place changes.
    """

    edge: np.ndarray
    step: np.ndarray
    score: float


def assign(
    expression: sparse.csr_array,
    curves: Curves,
    sigma: np.ndarray,
    prior: np.ndarray,
    settings: Settings,
    workers: Workers = ONE_WORKER,
) -> Assignment:
    """Score every cell at every place, and keep its best.

    A cell's log-density is a smooth function of position, so it is computed at a dozen knots on each edge
    and interpolated to the grid. That makes the matrix product an eighth of the size.
    """
    open_edges = np.flatnonzero(prior > 0)
    knots, to_grid = _interpolation(settings)
    mean = curves[open_edges].at(knots).reshape(-1, len(sigma))
    per_value = _Product(mean / sigma**2)
    at_zero = log_density_at_zero(mean, sigma)
    per_detection = None
    if settings.dropout:
        measured = np.log1p(-settings.dropout) + at_zero
        at_zero = np.logaddexp(measured, np.log(settings.dropout))
        per_detection = _Product(measured - at_zero)
    empty_cell = at_zero.sum(axis=1) + np.repeat(np.log(prior[open_edges]), len(knots))

    n_cells, n_genes = expression.shape
    block_size = max(VALUES_PER_BLOCK // max(n_genes, len(open_edges) * to_grid.shape[1]), 1)

    def best_places(first: int) -> tuple[np.ndarray, float]:
        block = _dense_rows(expression, first, min(first + block_size, n_cells))
        at_knots = empty_cell + per_value(block)
        if per_detection is not None:
            at_knots += per_detection((block != 0).astype(np.float32))
        # Relative to the edge's first knot, so that a flat edge ties exactly and its first position wins.
        at_knots = at_knots.reshape(-1, len(knots))
        on_grid = ((at_knots - at_knots[:, :1]) @ to_grid + at_knots[:, :1]).reshape(len(block), -1)
        return on_grid.argmax(axis=1), on_grid.max(axis=1).sum()

    best, scores = zip(*workers.map(best_places, range(0, n_cells, block_size)), strict=True)
    edge, step = np.divmod(np.concatenate(best), settings.grid + 1)
    return Assignment(open_edges[edge], step, sum(scores))


class _Product:
    """Cells times coefficients of shape ``(n_places, n_genes)``, in float32.

    What all places share is taken apart, so that its rounding cannot favour one place.
    """

    def __init__(self, coefficients: np.ndarray) -> None:
        shared = coefficients.mean(axis=0)
        self._columns = np.vstack([shared, coefficients - shared]).astype(np.float32).T

    def __call__(self, block: np.ndarray) -> np.ndarray:
        product = (block @ self._columns).astype(float)
        return product[:, :1] + product[:, 1:]


def _dense_rows(matrix: sparse.csr_array, first: int, stop: int) -> np.ndarray:
    """Like ``matrix[first:stop].toarray()``, which would copy the entries twice."""
    bounds = matrix.indptr[first : stop + 1]
    entries = slice(bounds[0], bounds[-1])
    rows = sparse.csr_array((stop - first, matrix.shape[1]), dtype=matrix.dtype)
    rows.data, rows.indices, rows.indptr = matrix.data[entries], matrix.indices[entries], bounds - bounds[0]
    return rows.toarray()


def _interpolation(settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Chebyshev knots in [0, 1], and the matrix that takes values there to the position grid.

    There are enough for the fastest term, ``exp(-2 * max_rate * position)``, to be right within 1e-5.
    """
    n_knots = 7 + int(np.ceil(settings.max_rate))
    if n_knots > settings.grid:
        return settings.positions, np.eye(settings.grid + 1)
    chebyshev = np.polynomial.chebyshev
    knots = chebyshev.chebpts1(n_knots)
    at_knots, on_grid = (chebyshev.chebvander(x, n_knots - 1) for x in (knots, 2 * settings.positions - 1))
    return (knots + 1) / 2, np.linalg.solve(at_knots.T, on_grid.T)
