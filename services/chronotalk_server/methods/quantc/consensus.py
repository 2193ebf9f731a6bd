"""The consensus similarity between cells, held as sparse factors, and the number of states that it suggests."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from chronotalk_server.methods.feedback import Progress, ignore_progress
from chronotalk_server.methods.quantc.blocks import spans

N_EIGENVALUES = 30
RUNS_PER_WORD = 8


@dataclass(frozen=True)
class Consensus:
    """M, the share of runs that put two cells together, as ``B @ B.T`` with ``B = cells @ patterns``.

    B has a column for each cluster of each run. Runs largely agree, so over a few runs the cells show
    only a few patterns of labels, and a product with M can visit each pattern once.
    """

    cells: sparse.csr_array
    patterns: sparse.csr_array

    @classmethod
    def from_labels(cls, labels: np.ndarray) -> Self:
        """`labels` has shape ``(n_cells, n_runs)``, and counts from 0."""
        n_runs = labels.shape[1]
        first_cluster = np.concatenate([[0], np.cumsum(labels.max(axis=0).astype(int) + 1)])
        memberships, patterns, n_patterns = [], [], 0
        for first in range(0, n_runs, RUNS_PER_WORD):
            group = labels[:, first : first + RUNS_PER_WORD].astype(np.uint8)
            words = np.ascontiguousarray(np.pad(group, ((0, 0), (0, RUNS_PER_WORD - group.shape[1]))))
            _, examples, pattern = np.unique(
                words.view(np.uint64)[:, 0], return_index=True, return_inverse=True
            )
            memberships.append((n_patterns + pattern).astype(np.int32))
            clusters = group[examples] + first_cluster[first : first + group.shape[1]]
            patterns.append(_indicator(clusters, first_cluster[-1]))
            n_patterns += len(examples)
        return cls(
            _indicator(np.column_stack(memberships), n_patterns),
            sparse.vstack(patterns, format="csr") / np.sqrt(n_runs),
        )

    def __len__(self) -> int:
        return self.cells.shape[0]

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        return self.cells @ (self.patterns @ (self.patterns.T @ (self.cells.T @ vectors)))

    def row_sums(self) -> np.ndarray:
        return self @ np.ones(len(self))

    def leading_eigenpairs(
        self, count: int, progress: Progress = ignore_progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The largest eigenvalues of M, and their vectors multiplied by the values' square roots."""
        values, vectors = _largest(self._smaller_gram(np.ones(len(self)), progress), count)
        if len(vectors) == len(self):
            return values, vectors * np.sqrt(values)
        return values, self.cells @ (self.patterns @ vectors)

    def laplacian_eigenvalues(self, progress: Progress = ignore_progress) -> np.ndarray:
        """The smallest eigenvalues of the normalised graph Laplacian of M, rising."""
        values, _ = _largest(self._smaller_gram(self.row_sums() ** -0.5, progress), N_EIGENVALUES)
        return np.sort(np.abs(1 - values))

    def _smaller_gram(self, scale: np.ndarray, progress: Progress) -> np.ndarray:
        """With the rows of B scaled, ``B @ B.T`` or ``B.T @ B``, which share their eigenvalues."""
        n_clusters = self.patterns.shape[1]

        def rows(part: slice) -> np.ndarray:
            return (self.cells[part] @ self.patterns).toarray() * scale[part, None]

        if len(self) <= n_clusters:
            factor = rows(slice(None))
            return factor @ factor.T
        gram = np.zeros((n_clusters, n_clusters))
        for part in spans(len(self), n_clusters):
            progress(part.start, len(self))
            block = rows(part).astype(np.float32)
            gram += block.T @ block
        return gram


def states_at_largest_gap(eigenvalues: np.ndarray, least: int, most: int) -> int:
    """The number of eigenvalues below the widest gap that leaves between `least` and `most` of them."""
    return least + int(np.diff(eigenvalues)[least - 1 : most].argmax())


def _indicator(columns: np.ndarray, width: int) -> sparse.csr_array:
    """Ones at the given columns of each row."""
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    index = sparse.get_index_dtype(maxval=columns.size)
    return sparse.csr_array(
        (np.ones(columns.size), columns.ravel().astype(index), starts.astype(index)),
        shape=(len(columns), width),
    )


def _largest(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    size = len(symmetric)
    values, vectors = linalg.eigh(symmetric, subset_by_index=(max(0, size - count), size - 1))
    return np.maximum(values[::-1], 0), vectors[:, ::-1]
