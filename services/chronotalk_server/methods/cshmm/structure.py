"""The tree's own parameters: each edge's parent, and the branch probabilities."""

import numpy as np

from chronotalk_server.methods.cshmm.model import Model, Settings, lineage
from chronotalk_server.methods.cshmm.moments import Moments

EARLY, LATE = 0.25, 0.75
"""The quantiles of position that stand for an edge's first and last cells."""


def branch_probabilities(parent: np.ndarray, n_cells: np.ndarray) -> np.ndarray:
    """Each edge's share of the cells on it and its siblings.

    An empty edge that leads to cells counts as one cell, or its descendants would be closed too.
    """
    counts = np.maximum(n_cells, n_cells @ lineage(parent) > 0)
    return counts / np.maximum(np.bincount(parent + 1, counts)[parent + 1], 1)


def likeliest_parents(model: Model, sums: Moments, n_cells: np.ndarray, settings: Settings) -> np.ndarray:
    """The paper's step: the parent whose end suits each edge's present end, rates and positions best."""
    present = sums.at(model.rate, settings)
    parent = model.parent.copy()
    for edge, candidates in _candidate_parents(model, n_cells).items():
        error = present[edge].squared_error(model.means[candidates + 1], model.means[edge + 1])
        parent[edge] = candidates[(error / model.sigma**2).sum(axis=1).argmin()]
    return parent


def adjoining_parents(model: Model, edge_of_cell: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The parent whose last cells are most like each edge's first cells.

    The paper's step never leaves a wrong parent, because all that it holds fixed has been bent to suit
    that parent. Where there are cells, though, the curves follow the cells whatever the tree.
    """
    n_cells = np.bincount(edge_of_cell, minlength=len(model.parent))
    curves = model.curves
    first, last = np.zeros((2, *model.rate.shape))
    for edge in np.flatnonzero(n_cells).tolist():
        ends = np.quantile(position[edge_of_cell == edge], [EARLY, LATE])
        first[edge], last[edge] = curves[[edge]].at(ends)[0] / model.sigma
    parent = model.parent.copy()
    for edge, candidates in _candidate_parents(model, n_cells).items():
        parent[edge] = candidates[((last[candidates] - first[edge]) ** 2).sum(axis=1).argmin()]
    return parent


def _candidate_parents(model: Model, n_cells: np.ndarray) -> dict[int, np.ndarray]:
    """For each edge with cells, the edges with cells one level up, if there are any."""
    level = model.level
    occupied = np.flatnonzero(n_cells)
    above = {edge: occupied[level[occupied] == level[edge] - 1] for edge in occupied.tolist()}
    return {edge: candidates for edge, candidates in above.items() if len(candidates)}
