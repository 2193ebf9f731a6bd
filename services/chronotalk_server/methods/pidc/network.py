"""From expression to edge weights: bins, unique contributions, and each gene's own context."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from chronotalk_server.methods.feedback import InputError, Progress, ignore_progress
from chronotalk_server.methods.pidc.binning import Discretiser, discretise
from chronotalk_server.methods.pidc.information import BinnedGenes, explicit_bins
from chronotalk_server.methods.workers import Workers

MIN_GENES = 3
MIN_CELLS = 10
"""Bins mean nothing with fewer cells, so no gene then counts as informative."""

_ZERO_SCORE = 1e-9


@dataclass(frozen=True)
class GeneNetwork:
    weights: np.ndarray
    """Symmetric, from 0 to 2, with a zero diagonal; shape ``(n_genes, n_genes)``."""
    informative: np.ndarray
    """Whether each gene fills more than one bin. The others have weight 0 throughout."""

    @property
    def is_defined(self) -> bool:
        """Whether enough genes were informative for any weight to be computed."""
        return bool(self.informative.sum() >= MIN_GENES)


def pidc(
    expression: sparse.sparray | sparse.spmatrix | np.ndarray,
    *,
    discretiser: Discretiser = "blocks",
    n_bins: int = 10,
    threads: int = 1,
    progress: Progress = ignore_progress,
) -> GeneNetwork:
    """Weigh every pair of genes by the information that they share with each other alone.

    Parameters
    ----------
    expression
        Finite values on any scale, shape ``(n_cells, n_genes)``.
    discretiser, n_bins
        Bayesian blocks, or `n_bins` bins of equal width.
    """
    matrix = sparse.csc_array(expression) if sparse.issparse(expression) else np.asarray(expression)
    n_cells, n_genes = matrix.shape

    def bin_gene(gene: int) -> tuple[np.ndarray, np.ndarray]:
        values = _column(matrix, gene)
        if not np.isfinite(values).all():
            raise InputError("NOT_FINITE", f"Gene number {gene + 1} has NaN or infinite values; remove them.")
        return explicit_bins(discretise(values, discretiser, n_bins))

    binning, scoring, ranking = Workers(threads, progress).parts(3)
    binned = binning.map(bin_gene, range(n_genes))
    informative = np.array([len(sizes) > 1 and n_cells >= MIN_CELLS for sizes, _ in binned], dtype=bool)
    network = GeneNetwork(np.zeros((n_genes, n_genes)), informative)
    if not network.is_defined:
        return network
    kept, weights = np.flatnonzero(informative), network.weights
    genes = BinnedGenes((binned[gene] for gene in kept), n_cells)

    for gene, shares in zip(kept, scoring.each(genes.unique_shares, range(len(kept))), strict=True):
        weights[gene, kept] = shares
    _add_transpose(weights)
    for gene, row in zip(
        kept, ranking.each(lambda own: confidence(weights[own]), kept.tolist()), strict=True
    ):
        weights[gene] = row
    _add_transpose(weights)
    return network


def confidence(scores: np.ndarray) -> np.ndarray:
    """Place one gene's scores in the gamma distribution fitted to the positive ones; 0 stays 0."""
    positive = scores >= _ZERO_SCORE
    fit = fit_gamma(scores[positive])
    result = np.zeros_like(scores)
    result[positive] = 0.5 if fit is None else special.gammainc(fit[0], scores[positive] / fit[1])
    return result


def fit_gamma(scores: np.ndarray) -> tuple[float, float] | None:
    """The most likely shape and scale of positive scores, or None if they do not vary."""
    if len(scores) < 2:
        return None
    mean = scores.mean()
    gap = np.log(mean) - np.log(scores).mean()
    if gap < 1e-12:
        return None
    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    for _ in range(50):
        step = (np.log(shape) - special.digamma(shape) - gap) / (1 / shape - special.zeta(2, shape))
        shape -= step
        if abs(step) <= 1e-12 * shape:
            break
    return shape, mean / shape


def strongest_edges(weights: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `n` heaviest pairs ``i < j`` as rows, columns and weights; ties keep their order."""
    upper = weights[~np.tri(len(weights), dtype=bool)]
    n = min(n, len(upper))
    least = np.partition(upper, -n)[-n] if n else np.inf
    chosen = np.flatnonzero(upper >= least)
    chosen = chosen[np.argsort(-upper[chosen], kind="stable")[:n]]
    row_ends = np.cumsum(np.arange(len(weights))[::-1])
    rows = np.searchsorted(row_ends, chosen, side="right")
    return rows, len(weights) - (row_ends[rows] - chosen), upper[chosen]


def _column(matrix: sparse.csc_array | np.ndarray, gene: int) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return matrix[:, gene]
    stored = slice(matrix.indptr[gene], matrix.indptr[gene + 1])
    return np.bincount(matrix.indices[stored], matrix.data[stored], matrix.shape[0])


def _add_transpose(square: np.ndarray, step: int = 256) -> None:
    """Add in place, in strips, because NumPy would first copy the whole matrix."""
    for first in range(0, len(square), step):
        strip = square[first : first + step, first:] + square[first:, first : first + step].T
        square[first : first + step, first:] = strip
        square[first:, first : first + step] = strip.T
