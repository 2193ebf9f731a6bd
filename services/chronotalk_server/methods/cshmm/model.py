"""The model: along each edge, every gene decays from the start node's mean toward the end node's."""

from dataclasses import dataclass

import numpy as np

ROOT = -1
"""The parent of an edge that starts at the root. Edge ``p`` runs from node ``parent + 1`` to ``p + 1``."""

ROBUST_DROPOUT = 0.05
"""With this prior, a zero starts to count as lost where the gene's mean is two sigma above it."""


@dataclass(frozen=True)
class Settings:
    """What a fit may choose.

    Attributes
    ----------
    iterations
        The most EM iterations.
    grid
        The number of steps in the grids of positions and of rates.
    max_rate
        The fastest decay.
    penalty
        The paper's lambda: the L1 weight on a gene's change along an edge.
    sigma_floor
        The least standard deviation of a gene.
    robust
        Allow for dropout, and choose parents by where the cells adjoin. The paper does neither.
    """

    iterations: int
    grid: int
    max_rate: float
    penalty: float
    sigma_floor: float
    robust: bool

    @property
    def dropout(self) -> float:
        """The prior chance that a value is lost and read as zero."""
        return ROBUST_DROPOUT if self.robust else 0

    @property
    def positions(self) -> np.ndarray:
        return np.arange(self.grid + 1) / self.grid

    @property
    def rates(self) -> np.ndarray:
        return self.max_rate * self.positions[1:]


@dataclass(frozen=True)
class Curves:
    """Mean expression along some edges. Each array has shape ``(n_edges, n_genes)``."""

    start: np.ndarray
    end: np.ndarray
    rate: np.ndarray

    def __getitem__(self, edges: np.ndarray | list[int]) -> "Curves":
        return Curves(self.start[edges], self.end[edges], self.rate[edges])

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The means, shape ``(n_edges, n_positions, n_genes)``."""
        remaining = np.exp(-self.rate[:, None] * positions[:, None])
        return self.end[:, None] + (self.start - self.end)[:, None] * remaining


@dataclass(frozen=True)
class Model:
    """A tree and its parameters.

    Attributes
    ----------
    parent
        Shape ``(n_edges,)``; `ROOT` for none.
    means
        Shape ``(n_edges + 1, n_genes)``: the root, then the end of each edge.
    rate
        Shape ``(n_edges, n_genes)``.
    sigma
        Shape ``(n_genes,)``.
    branch_probability
        Shape ``(n_edges,)``; sums to 1 over the edges that leave a node.
    """

    parent: np.ndarray
    means: np.ndarray
    rate: np.ndarray
    sigma: np.ndarray
    branch_probability: np.ndarray

    @property
    def curves(self) -> Curves:
        return Curves(self.means[self.parent + 1], self.means[1:], self.rate)

    @property
    def level(self) -> np.ndarray:
        """Each edge's number of ancestors."""
        return lineage(self.parent).sum(axis=1) - 1

    @property
    def prior(self) -> np.ndarray:
        """Each edge's weight: the product of the branch probabilities from the root to it."""
        return np.where(lineage(self.parent), self.branch_probability, 1).prod(axis=1)


def lineage(parent: np.ndarray) -> np.ndarray:
    """Whether edge ``q`` is edge ``p`` or an ancestor of it, at ``[p, q]``."""
    on_path = np.zeros((len(parent), len(parent)), bool)
    for edge in range(len(parent)):
        ancestor = edge
        while ancestor != ROOT:
            on_path[edge, ancestor] = True
            ancestor = parent[ancestor]
    return on_path


def change_penalty(curves: Curves, settings: Settings) -> float:
    """What the objective charges for the genes' changes along the edges."""
    return 2 * settings.penalty * float(np.abs(curves.end - curves.start).sum())


def log_density_at_zero(mean: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """The normal log-density of a measured 0."""
    return -0.5 * (mean / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi))
