"""The M-step: node means, then variances, then rates."""

from dataclasses import replace

import numba
import numpy as np

from chronotalk_server.methods.cshmm.model import Model, Settings, lineage
from chronotalk_server.methods.cshmm.moments import Moments

TOLERANCE = 1e-6
MOST_SWEEPS = 10_000


def fit_parameters(model: Model, sums: Moments, squares: np.ndarray, settings: Settings) -> Model:
    """Refit the means, sigma and rates to the cells. `squares` is each gene's sum of x squared."""
    present = sums.at(model.rate, settings)
    model = replace(model, means=node_means(model, present, settings))
    curves = model.curves
    residual = squares + present.squared_error(curves.start, curves.end).sum(axis=0)
    variance = np.maximum(residual, 0) / np.maximum(present.one.sum(axis=0), 1)
    best_steps = [
        sums[edge].squared_error(start, end).argmin(axis=0)
        for edge, (start, end) in enumerate(zip(curves.start, curves.end, strict=True))
    ]
    sigma = np.maximum(np.sqrt(variance), settings.sigma_floor)
    return replace(model, sigma=sigma, rate=settings.rates[np.array(best_steps)])


def node_means(model: Model, sums: Moments, settings: Settings) -> np.ndarray:
    """Solve each gene's fused lasso on the tree, shape ``(n_edges + 1, n_genes)``.

    In terms of the root's mean and each edge's change, it is an ordinary lasso. A cell's mean is the
    root's, plus the whole change of every ancestor edge, plus the share ``1 - w`` of its own edge's.
    """
    n_edges = len(model.parent)
    ancestors = lineage(model.parent) & ~np.eye(n_edges, dtype=bool)
    whole = np.column_stack([np.ones(n_edges), ancestors])
    own = np.eye(n_edges + 1)[1:]
    one = np.broadcast_to(sums.one, sums.w.shape)

    def weighted_outer(weight: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.tensordot(weight.T, left[:, :, None] * right[:, None, :], axes=1)

    mixed = weighted_outer(one - sums.w, whole, own)
    gram = weighted_outer(one, whole, whole) + mixed + mixed.transpose(0, 2, 1)
    gram += weighted_outer(one - 2 * sums.w + sums.ww, own, own)
    target = sums.x.T @ whole + (sums.x - sums.wx).T @ own

    curves = model.curves
    changes = np.ascontiguousarray(np.vstack([model.means[:1], curves.end - curves.start]).T)
    _lasso(gram, target, 2 * settings.penalty * model.sigma**2, changes)
    # Adding up from the root keeps an unchanged gene's two ends exactly equal.
    means = np.tile(changes[:, 0], (n_edges + 1, 1))
    for edge in np.argsort(model.level):
        means[edge + 1] = means[model.parent[edge] + 1] + changes[:, edge + 1]
    return means


@numba.njit(nogil=True, cache=True)
def _lasso(gram: np.ndarray, target: np.ndarray, threshold: np.ndarray, solution: np.ndarray) -> None:
    """Coordinate descent for each gene, starting from `solution`. The first coordinate is not penalised."""
    n_genes, size = solution.shape
    for gene in range(n_genes):
        matrix, values, slope = gram[gene], solution[gene], target[gene]
        for i in range(size):
            for j in range(size):
                slope[j] -= matrix[i, j] * values[i]
        for _ in range(MOST_SWEEPS):
            largest_move = 0.0
            for i in range(size):
                pull = slope[i] + matrix[i, i] * values[i]
                excess = abs(pull) - (threshold[gene] if i else 0.0)
                value = np.sign(pull) * excess / matrix[i, i] if excess > 0 and matrix[i, i] > 1e-9 else 0.0
                move = value - values[i]
                if move:
                    values[i] = value
                    largest_move = max(largest_move, abs(move))
                    for j in range(size):
                        slope[j] -= matrix[i, j] * move
            if largest_move < TOLERANCE:
                break
