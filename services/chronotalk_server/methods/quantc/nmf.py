"""Soft clustering by symmetric non-negative matrix factorisation (Kuang et al. 2015)."""

import numpy as np
from numba import njit

from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.kmeans import kmeans
from chronotalk_server.methods.quantc.consensus import Consensus

UPDATES = 200
KMEANS_STARTS = 10
MOST_STATES = 10
"""Both the solver's table and the list of paths grow exponentially with the number of states."""


def starting_factor(consensus: Consensus, n_states: int, progress: Progress = ignore_progress) -> np.ndarray:
    """NNDSVDa: the heavier sign of each leading eigenvector, with the mean of M in place of zeros."""
    _, vectors = consensus.leading_eigenpairs(n_states, progress)
    positive, negative = np.maximum(vectors, 0), np.maximum(-vectors, 0)
    factor = np.where((positive**2).sum(axis=0) >= (negative**2).sum(axis=0), positive, negative)
    factor[:, 0] = np.abs(vectors[:, 0])
    factor[factor < 1e-10] = consensus.row_sums().mean() / len(consensus)
    return np.ascontiguousarray(factor)


def clustered_factor(consensus: Consensus, n_states: int, rng: np.random.Generator) -> np.ndarray:
    """A start in which every state has cells: k-means on the leading eigenvectors."""
    _, vectors = consensus.leading_eigenpairs(n_states)
    return np.eye(n_states)[kmeans(vectors, [n_states], KMEANS_STARTS, rng)[0]]


def explained(consensus: Consensus, factor: np.ndarray) -> float:
    """How much of M's sum of squares ``H @ H.T`` accounts for."""
    return float(2 * (factor * (consensus @ factor)).sum() - ((factor.T @ factor) ** 2).sum())


def symmetric_nmf(
    consensus: Consensus, factor: np.ndarray, progress: Progress = ignore_progress
) -> np.ndarray:
    """Find H >= 0 with M close to ``H @ H.T``, from a starting H of shape ``(n_cells, n_states)``.

    Each update is the exact G >= 0 that minimises ``|M - G H'|^2 + |G - H|^2``, so zeros are exact.
    """
    n_states = factor.shape[1]
    identity = np.eye(n_states)
    in_support = (np.arange(2**n_states)[:, None] >> np.arange(n_states) & 1).astype(bool)
    within = in_support[:, :, None] & in_support[:, None, :]
    supports = np.full(len(factor), 2**n_states - 1)
    for update in range(UPDATES):
        curvature = factor.T @ factor + identity
        inverses = np.linalg.inv(np.where(within, curvature, identity)) * within
        factor = _nonnegative_solutions(curvature, inverses, consensus @ factor + factor, supports)
        progress(update + 1, UPDATES)
    return factor


@njit(nogil=True, cache=True)
def _nonnegative_solutions(
    curvature: np.ndarray, inverses: np.ndarray, targets: np.ndarray, supports: np.ndarray
) -> np.ndarray:
    """Minimise ``g' curvature g / 2 - g' target`` over g >= 0 for each row, by Murty's pivoting.

    A support is the bit mask of a row's positive entries, and `inverses` holds the inverse of
    `curvature` within each. `supports` is updated, as it is an excellent guess for the next call.
    """
    n_states = len(curvature)
    solutions = np.zeros(targets.shape)
    for row in range(len(targets)):
        for _ in range(len(inverses)):
            support = supports[row]
            for state in range(n_states):
                value = 0.0
                for other in range(n_states):
                    value += inverses[support, state, other] * targets[row, other]
                solutions[row, state] = value
            for state in range(n_states):
                slack = solutions[row, state]
                if not support >> state & 1:
                    slack = -targets[row, state]
                    for other in range(n_states):
                        slack += curvature[state, other] * solutions[row, other]
                if slack < -1e-12:
                    supports[row] ^= 1 << state
                    break
            if supports[row] == support:
                break
        for state in range(n_states):
            solutions[row, state] = max(solutions[row, state], 0.0)
    return solutions
