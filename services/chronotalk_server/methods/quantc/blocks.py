"""Dense views of a sparse matrix, a bounded block at a time, so that the whole is never copied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse

from chronotalk_server.methods.workers import ONE_WORKER, Workers

BLOCK_VALUES = 2_000_000


@dataclass(frozen=True)
class Expression:
    """Chosen rows and columns of a cells x genes matrix. Neither choice repeats an index."""

    matrix: sparse.csc_array
    cells: np.ndarray
    genes: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray | sparse.sparray | sparse.spmatrix) -> Self:
        """View a whole matrix. One in canonical CSC form is not copied."""
        matrix = sparse.csc_array(values)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return cls(matrix, np.arange(matrix.shape[0]), np.arange(matrix.shape[1]))

    def take_cells(self, which: np.ndarray | slice) -> Self:
        return replace(self, cells=self.cells[which])

    def take_genes(self, which: np.ndarray | slice) -> Self:
        return replace(self, genes=self.genes[which])

    def cell_blocks(self, width: int = 0) -> list[Self]:
        """Blocks that stay small even if each cell is given `width` values in place of its genes."""
        return [self.take_cells(part) for part in spans(len(self.cells), max(width, len(self.genes)))]

    def gene_blocks(self) -> list[Self]:
        return [self.take_genes(part) for part in spans(len(self.genes), len(self.cells))]

    def dense(self, dtype: type = np.float64) -> np.ndarray:
        """The values, shape ``(n_cells, n_genes)``, with each gene contiguous."""
        first = self.cells.min()
        slots = np.full(self.cells.max() - first + 1, -1)
        slots[self.cells - first] = np.arange(len(self.cells))
        values = np.zeros((len(self.genes), len(self.cells)), self.matrix.dtype)
        _fill(self.matrix.indptr, self.matrix.indices, self.matrix.data, self.genes, first, slots, values)
        return values.T.astype(dtype, copy=False)

    def weighted_sums(self, weights: np.ndarray, workers: Workers = ONE_WORKER) -> np.ndarray:
        """Sum over cells: ``(n_cells, k)`` weights give ``(n_genes, k)``."""
        return np.concatenate(workers.map(lambda block: block.dense().T @ weights, self.gene_blocks()))

    def projected(self, axes: np.ndarray, workers: Workers = ONE_WORKER) -> np.ndarray:
        """Sum over genes: ``(n_genes, k)`` axes give ``(n_cells, k)``."""
        return np.concatenate(workers.map(lambda block: block.dense() @ axes, self.cell_blocks()))


def spans(length: int, width: int) -> Iterator[slice]:
    """Cut `length` rows of `width` values into blocks of bounded size."""
    step = max(1, BLOCK_VALUES // max(1, width))
    return (slice(start, start + step) for start in range(0, length, step))


@njit(nogil=True, cache=True)
def _fill(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    genes: np.ndarray,
    first: int,
    slots: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in range(len(genes)):
        entry, end = indptr[genes[row]], indptr[genes[row] + 1]
        beyond = end
        while entry < beyond:  # Bisect to the first wanted cell.
            middle = entry + (beyond - entry) // 2
            if indices[middle] < first:
                entry = middle + 1
            else:
                beyond = middle
        while entry < end and indices[entry] - first < len(slots):
            slot = slots[indices[entry] - first]
            if slot >= 0:
                values[row, slot] = data[entry]
            entry += 1
