"""The two-dimensional map: states as points, and cells between them by their memberships."""

from collections.abc import Sequence

import numpy as np

from chronotalk_server.methods.quantc.blocks import Expression
from chronotalk_server.methods.quantc.geometry import EuclideanRuler
from chronotalk_server.methods.workers import ONE_WORKER, Workers

REPULSION = 0.01
REPULSION_STEPS = 6
"""Each step shrinks the error a hundredfold."""
LAYOUT_STEPS = 300


def state_centres(memberships: np.ndarray, order: Sequence[int], end: int) -> np.ndarray:
    """Lay the states out so that those which share cells are close, shape ``(n_states, 2)``.

    Stress majorisation from a circle in the given order; its first state ends up due left of `end`.
    """
    overlap = memberships.T @ memberships
    np.fill_diagonal(overlap, 0)
    wanted = 2 - np.sqrt(overlap / (overlap.max() or 1))
    points = np.exp(-2j * np.pi * np.argsort(order) / len(order))
    for _ in range(LAYOUT_STEPS):
        points = (wanted * np.sign(points[:, None] - points)).mean(axis=1)
    points /= np.sign(points[end] - points[order[0]])
    return np.column_stack([points.real, points.imag])


def embed_cells(
    expression: Expression, unrepelled: np.ndarray, anchors: np.ndarray, workers: Workers = ONE_WORKER
) -> np.ndarray:
    """Push cells slightly apart, the more the more their expression differs.

    Parameters
    ----------
    unrepelled
        The memberships times the state centres, shape ``(n_cells, 2)``.
    anchors
        Positions of the cells that repel. The result is exact if they are all the cells.
    """
    values = expression.take_cells(anchors).dense()
    distances = EuclideanRuler(values)(values)
    np.fill_diagonal(distances, 0)
    strength = REPULSION / len(anchors) / (distances.max() or 1)
    settled = unrepelled[anchors]
    for _ in range(REPULSION_STEPS):
        settled = unrepelled[anchors] + strength * (
            distances.sum(axis=1)[:, None] * settled - distances @ settled
        )

    points = unrepelled.copy()
    points[anchors] = settled
    others = np.setdiff1d(np.arange(len(points)), anchors)
    if len(others):
        ruler, pulls = (
            EuclideanRuler(values.astype(np.float32)),
            np.column_stack([settled, np.ones(len(settled))]),
        )
        blocks = expression.take_cells(others).cell_blocks(len(anchors))
        sums = strength * np.concatenate(
            workers.map(lambda block: ruler(block.dense(np.float32)) @ pulls, blocks)
        )
        points[others] = (points[others] - sums[:, :2]) / (1 - sums[:, 2:])
    return points
