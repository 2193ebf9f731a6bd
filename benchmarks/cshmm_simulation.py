"""Cells drawn from a known CSHMM tree, and how well a fit recovers them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score

from chronotalk_server.methods import cshmm
from chronotalk_server.methods.cshmm.model import ROOT, lineage

SEVEN_EDGES = (ROOT, 0, 0, 1, 1, 2, 2)
PAPER = cshmm.Settings(iterations=10, grid=100, max_rate=5, penalty=1, sigma_floor=1, robust=False)
ROBUST = replace(PAPER, robust=True)


@dataclass(frozen=True)
class Simulation:
    """The truth, and `labels`: the true edge, redrawn within its level for a fifth of the cells."""

    expression: sparse.csr_array
    parent: np.ndarray
    edge: np.ndarray
    position: np.ndarray
    level: np.ndarray
    labels: np.ndarray

    @property
    def times(self) -> pd.Series:
        return pd.Series(pd.Categorical(self.level.astype(str), ordered=True))

    def start(self, parent: np.ndarray | None = None) -> cshmm.Start:
        """The noisy labels on the given tree, or on the one that their centroids suggest."""
        if parent is not None:
            return cshmm.Start([str(edge) for edge in range(len(parent))], parent, self.labels)
        labels = pd.Series(self.labels.astype(str))
        return cshmm.start_from_times(self.expression, self.times, labels, min_cells=5, seed=0)

    def clustered_start(self, n_clusters: tuple[int, ...] = ()) -> cshmm.Start:
        """The start that k-means gives, knowing only the sampling times."""
        return cshmm.start_from_times(self.expression, self.times, n_clusters=n_clusters, min_cells=5, seed=0)

    def with_wrong_parent(self, seed: int) -> np.ndarray:
        """The true tree with one edge moved under another edge of its parent's level."""
        level = lineage(self.parent).sum(axis=1)
        moves = [
            (edge, other)
            for edge, parent in enumerate(self.parent)
            for other in np.flatnonzero(level == level[edge] - 1)
            if other != parent
        ]
        edge, other = moves[np.random.default_rng(seed).integers(len(moves))]
        return np.where(np.arange(len(level)) == edge, other, self.parent)


@dataclass(frozen=True)
class Recovery:
    """The adjusted Rand index of the edges, Spearman correlations of time, and whether the tree is right."""

    ari: float
    within_edge: float
    overall: float
    tree_right: bool


def simulate(
    seed: int,
    *,
    dropout: float = 0,
    parents: tuple[int, ...] = SEVEN_EDGES,
    n_cells: int = 700,
    n_genes: int = 300,
) -> Simulation:
    """Along each edge a fifth of the genes change by 1.5 to 3; the noise has a standard deviation of 1."""
    random = np.random.default_rng([seed, 1])
    parent = np.array(parents)
    shape = len(parent), n_genes
    change = (random.random(shape) < 0.2) * random.choice([-1, 1], shape) * random.uniform(1.5, 3, shape)
    end = random.uniform(4, 8, n_genes) + lineage(parent) @ change
    rate = random.uniform(0.5, 5, shape)
    edge_level = lineage(parent).sum(axis=1) - 1

    edge = np.arange(n_cells) * len(parent) // n_cells
    position = random.random(n_cells)
    blocks, labels = [], edge.copy()
    for each, level in enumerate(edge_level):
        rows = np.flatnonzero(edge == each)
        values = end[each] - change[each] * np.exp(-np.outer(position[rows], rate[each]))
        values += random.standard_normal(values.shape)
        values[random.random(values.shape) < dropout] = 0
        blocks.append(sparse.csr_array(values.astype(np.float32)))
        redrawn = rows[random.random(len(rows)) < 0.2]
        labels[redrawn] = random.choice(np.flatnonzero(edge_level == level), len(redrawn))
    return Simulation(sparse.vstack(blocks), parent, edge, position, edge_level[edge], labels)


def recovery(truth: Simulation, fit: cshmm.Fit) -> Recovery:
    """Compare a fit with the truth, after matching their edges by greatest overlap."""
    overlap = np.zeros((len(fit.model.parent), len(truth.parent)))
    np.add.at(overlap, (fit.edge, truth.edge), 1)
    fitted, true = linear_sum_assignment(overlap, maximize=True)
    as_true = {ROOT: ROOT, **dict(zip(fitted, true, strict=True))}
    agreeing = [(fit.edge == one) & (truth.edge == other) for one, other in zip(fitted, true, strict=True)]
    return Recovery(
        ari=adjusted_rand_score(truth.edge, fit.edge),
        within_edge=np.mean([spearmanr(fit.position[rows], truth.position[rows])[0] for rows in agreeing]),
        overall=spearmanr(fit.pseudotime, truth.level + truth.position)[0],
        tree_right=[as_true.get(parent) for parent in fit.model.parent[fitted]] == list(truth.parent[true]),
    )
