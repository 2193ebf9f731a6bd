"""Specific information and the proportional unique contribution, one target gene at a time."""

from collections.abc import Iterable

import numba
import numpy as np
from scipy import sparse, special

_NO_INFORMATION = 1e-12


class BinnedGenes:
    """Which cells are in which bin of each gene.

    Each gene's fullest bin is left implicit, and its counts are found by subtraction. On sparse data
    that is the bin of zeros, so the work follows the number of non-zero values.
    """

    def __init__(self, genes: Iterable[tuple[np.ndarray, np.ndarray]], n_cells: int) -> None:
        """Take each gene's result from `explicit_bins`."""
        sizes, cells = zip(*genes, strict=True)
        self.n_bins = np.array([len(each) for each in sizes])
        self._first_bin = np.concatenate([[0], np.cumsum(self.n_bins)])
        self._sizes = np.concatenate(sizes)
        self._log_sizes = np.log2(self._sizes)
        listed = self._sizes.copy()
        listed[self._first_bin[:-1]] = 0
        self._cells = np.concatenate(cells)
        del cells
        # SciPy widens every index if it is given one wide array.
        self._first_cell = np.concatenate([[0], np.cumsum(listed)])
        bounds = self._first_cell.astype(sparse.get_index_dtype(maxval=len(self._cells)))
        by_cell = sparse.csc_array(
            (np.ones(len(self._cells), bool), self._cells, bounds), shape=(n_cells, len(listed))
        ).tocsr()
        self._first_entry = by_cell.indptr.astype(np.int64)
        self._bins = by_cell.indices.astype(np.int32, copy=False).view(np.uint32)
        self._n_log_n = special.xlogy(np.arange(n_cells + 1), np.arange(n_cells + 1)) / np.log(2)

    def specific_information(self, target: int) -> tuple[np.ndarray, np.ndarray]:
        """What each gene tells about each bin of the target, in bits.

        Returns
        -------
        The information, shape ``(n_bins, n_genes)``, and the bins' probabilities. The probabilities
        times the information is each gene's mutual information with the target.
        """
        sizes = self._sizes[self._first_bin[target] : self._first_bin[target + 1]]
        information = np.empty((len(sizes), len(self.n_bins)))
        joint = np.zeros((len(sizes), len(self._sizes)), np.int32)
        first_cell = self._first_cell[self._first_bin[target] :]
        _count(joint, first_cell, self._cells, self._first_entry, self._bins)
        joint[0] = self._sizes - joint.sum(axis=0, dtype=np.int32)
        _inform(information, joint, sizes, self._first_bin, self._log_sizes, self._n_log_n)
        probabilities = sizes / sizes.sum()
        return information - np.log2(probabilities)[:, None], probabilities

    def unique_shares(self, target: int) -> np.ndarray:
        """Each gene's share of information on the target that a third gene lacks, summed over those."""
        information, probabilities = self.specific_information(target)
        mutual, unique = np.zeros((2, len(self.n_bins)))
        _add_excess(unique, mutual, information, np.argsort(information, axis=1), probabilities, target)
        return np.divide(unique, mutual, out=np.zeros_like(unique), where=mutual >= _NO_INFORMATION)


def explicit_bins(bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sizes of a gene's occupied bins, fullest first, and the cells of all but the fullest, in turn."""
    sizes = np.bincount(bins)
    order = np.argsort(-sizes, kind="stable")
    ranks = np.argsort(order).astype(np.min_scalar_type(len(sizes)))[bins]
    cells = np.argsort(ranks, kind="stable")[sizes.max() :]
    return sizes[order[: np.count_nonzero(sizes)]], cells.astype(np.int32)


@numba.njit(nogil=True, cache=True)
def _count(
    joint: np.ndarray, first_cell: np.ndarray, cells: np.ndarray, first_entry: np.ndarray, bins: np.ndarray
) -> None:
    """Count the cells that each explicit bin of the target shares with every explicit bin."""
    for row in range(1, len(joint)):
        counts = joint[row]
        for cell in cells[first_cell[row] : first_cell[row + 1]]:
            cell_bins = bins[first_entry[cell] : first_entry[cell + 1]]
            for entry in range(len(cell_bins)):
                counts[cell_bins[entry]] += 1


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _inform(
    information: np.ndarray,
    joint: np.ndarray,
    sizes: np.ndarray,
    first_bin: np.ndarray,
    log_sizes: np.ndarray,
    n_log_n: np.ndarray,
) -> None:
    """The mean, over the cells in each bin of the target, of log2 p(that bin | the source's bin)."""
    for source in range(len(first_bin) - 1):
        # Unsigned indices spare a test for negative ones in the hottest loop.
        fullest, end = np.uint64(first_bin[source]), np.uint64(first_bin[source + 1])
        for row in range(len(joint)):
            total, remaining = 0.0, sizes[row]
            for column in range(fullest + np.uint64(1), end):
                count = joint[row, column]
                total += n_log_n[np.uint32(count)] - count * log_sizes[column]
                remaining -= count
            total += n_log_n[remaining] - remaining * log_sizes[fullest]
            information[row, source] = total / sizes[row]


@numba.njit(nogil=True, cache=True)
def _add_excess(
    unique: np.ndarray,
    mutual: np.ndarray,
    information: np.ndarray,
    order: np.ndarray,
    probabilities: np.ndarray,
    target: int,
) -> None:
    """Sum each source's excess over all less informative ones; sorting makes that a running total."""
    for row in range(len(information)):
        excess, previous, rank = 0.0, 0.0, 0
        for source in order[row]:
            if source != target:
                value = information[row, source]
                excess += rank * (value - previous)
                unique[source] += probabilities[row] * excess
                mutual[source] += probabilities[row] * value
                previous = value
                rank += 1
