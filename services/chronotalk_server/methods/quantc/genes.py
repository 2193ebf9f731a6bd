"""The genes that mark each state, and those that rise or fall between two states."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.consensus import Consensus
from chronotalk_server.methods.quantc.geometry import average_ranks, standardised
from chronotalk_server.methods.workers import ONE_WORKER, Workers

MEMBERSHIP_WEIGHT = 10
MARKER_ROUNDS = 2
MARKER_MARGIN = 0.03
LEAST_CORRELATION = 0.64


def marker_weights(
    expression: Expression,
    consensus: Consensus,
    memberships: np.ndarray,
    cells: np.ndarray,
    workers: Workers = ONE_WORKER,
) -> np.ndarray:
    """Share each gene out among the states, by a factorisation of expression held near the memberships.

    Parameters
    ----------
    memberships
        Shape ``(n_cells, n_states)``, for the states of interest.
    cells
        Positions of the cells to use.

    Returns
    -------
    Shape ``(n_genes, n_states)``. Rows sum to 1, or are zero for a gene that these cells lack.
    """
    expression = expression.take_cells(cells)
    prior = _shares(memberships[cells])
    everywhere = np.zeros(memberships.shape)
    everywhere[cells] = prior
    smoothed = (consensus @ everywhere)[cells]
    passes = iter(workers.parts(1 + 2 * MARKER_ROUNDS))
    sums = expression.weighted_sums(np.column_stack([np.ones(len(cells)), smoothed]), next(passes))
    totals = sums[:, :1]

    mixing, weights = prior, np.maximum(_ratio(sums[:, 1:], totals) @ np.linalg.pinv(prior.T @ prior), 0)
    for _ in range(MARKER_ROUNDS):
        drawn = expression.projected(_ratio(weights, totals), next(passes)) + MEMBERSHIP_WEIGHT / 2 * prior
        seen = _ratio(expression.weighted_sums(mixing, next(passes)), totals)
        mixing, weights = (
            _shares(mixing * _ratio(drawn, mixing @ (weights.T @ weights))),
            weights * _ratio(seen, weights @ (mixing.T @ mixing)),
        )
    return _shares(weights)


def markers_by_state(weights: np.ndarray) -> list[np.ndarray]:
    """For each state, the genes whose weight there clearly beats all others, the heaviest first."""
    ordered = np.sort(weights, axis=1)
    best_first = np.argsort(-ordered[:, -1], kind="stable")
    markers = best_first[(ordered[:, -1] - ordered[:, -2] >= MARKER_MARGIN)[best_first]]
    return [markers[weights[markers].argmax(axis=1) == state] for state in range(weights.shape[1])]


def step_correlations(
    expression: Expression,
    state: np.ndarray,
    path: Sequence[int],
    listed: np.ndarray,
    workers: Workers = ONE_WORKER,
) -> np.ndarray:
    """Spearman's correlation of each gene with the cells' order, within each two successive states.

    Returns
    -------
    Shape ``(n_genes, n_steps)``; zero for a gene that is constant over a step.
    """
    steps = [np.isin(state[listed], step) for step in pairwise(path)]

    def correlate(block: Expression) -> np.ndarray:
        values = block.dense(np.float32).T
        correlations = np.zeros((len(values), len(steps)))
        for index, step in enumerate(steps):
            if step.any():
                ranks = average_ranks(values[:, step]).astype(np.float64)
                correlations[:, index] = standardised(ranks) @ standardised(np.arange(step.sum())[None])[0]
        return correlations

    return np.concatenate(workers.map(correlate, expression.take_cells(listed).gene_blocks()))


def transition_genes_by_step(correlations: np.ndarray) -> list[np.ndarray]:
    """For each step, the genes that follow it closely, and more closely than any other; the closest first."""
    strength = np.abs(correlations)
    best_first = np.argsort(-strength.max(axis=1), kind="stable")
    strong = best_first[strength[best_first].max(axis=1) > LEAST_CORRELATION]
    return [strong[strength[strong].argmax(axis=1) == step] for step in range(correlations.shape[1])]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


def _shares(rows: np.ndarray) -> np.ndarray:
    return _ratio(rows, rows.sum(axis=1, keepdims=True))
