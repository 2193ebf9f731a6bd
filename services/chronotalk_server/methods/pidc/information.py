"""Specific information and the proportional unique contribution, one target gene at a time."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numba
import numpy as np
from scipy import sparse, special

_NO_INFORMATION = 1e-12
_TILE_BINS = 4096


class _Tile:
    """Some genes' explicit bins, listed by cell. They are few enough for their counts to stay in cache."""

    def __init__(self, sizes: Sequence[np.ndarray], cells: Sequence[np.ndarray], n_cells: int) -> None:
        self.first_bin = np.cumsum([0, *map(len, sizes)])
        self.sizes = np.concatenate(sizes)
        self.log_sizes = np.log2(self.sizes)
        listed = self.sizes.copy()
        listed[self.first_bin[:-1]] = 0
        by_cell = sparse.csc_matrix(
            (np.ones(listed.sum(), bool), np.concatenate(cells), np.append(0, np.cumsum(listed))),
            shape=(n_cells, len(listed)),
        ).tocsr()
        self.first_entry = by_cell.indptr.astype(np.int64)
        self.bins = by_cell.indices.astype(np.uint16)


class BinnedGenes:
    """Which cells are in which bin of each gene.

    Each gene's fullest bin is left implicit, and its counts are found by subtraction. On sparse data
    that is the bin of zeros, so the work follows the number of non-zero values.
    """

    def __init__(self, genes: Iterable[tuple[np.ndarray, np.ndarray]], n_cells: int) -> None:
        """Take each gene's result from `explicit_bins`."""
        self._sizes, self._cells = zip(*genes, strict=True)
        self.n_bins = np.array([len(sizes) for sizes in self._sizes])
        _, firsts = np.unique(np.cumsum(self.n_bins) // _TILE_BINS, return_index=True)
        self._spans = [slice(*ends) for ends in pairwise([*firsts, len(self.n_bins)])]
        self._tiles = [_Tile(self._sizes[span], self._cells[span], n_cells) for span in self._spans]
        self._n_log_n = special.xlogy(np.arange(n_cells + 1), np.arange(n_cells + 1)) / np.log(2)

    def specific_information(self, target: int) -> tuple[np.ndarray, np.ndarray]:
        """What each gene tells about each bin of the target, in bits.

        Returns
        -------
        The information, shape ``(n_bins, n_genes)``, and the bins' probabilities. The probabilities
        times the information is each gene's mutual information with the target.
        """
        sizes = self._sizes[target]
        information = np.empty((len(sizes), len(self.n_bins)))
        for tile, span in zip(self._tiles, self._spans, strict=True):
            joint = np.zeros((len(sizes), len(tile.sizes)), np.uint32)
            _count(joint, sizes, self._cells[target], tile.sizes, tile.first_entry, tile.bins)
            _inform(information, span.start, joint, sizes, tile.first_bin, tile.log_sizes, self._n_log_n)
        probabilities = sizes / sizes.sum()
        information -= np.log2(probabilities)[:, None]
        return information, probabilities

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
    joint: np.ndarray,
    sizes: np.ndarray,
    cells: np.ndarray,
    source_sizes: np.ndarray,
    first_entry: np.ndarray,
    bins: np.ndarray,
) -> None:
    """Count the cells that each bin of the target shares with every explicit bin of a tile."""
    in_fullest, first = joint[0], 0
    for column in range(len(in_fullest)):
        in_fullest[column] = source_sizes[column]
    for row in range(1, len(joint)):
        counts = joint[row]
        for cell in cells[first : first + sizes[row]]:
            cell_bins = bins[first_entry[cell] : first_entry[cell + 1]]
            for entry in range(len(cell_bins)):
                counts[cell_bins[entry]] += 1
        first += sizes[row]
        for column in range(len(counts)):
            in_fullest[column] -= counts[column]


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _inform(
    information: np.ndarray,
    first_source: int,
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
                total += n_log_n[count] - count * log_sizes[column]
                remaining -= count
            total += n_log_n[remaining] - remaining * log_sizes[fullest]
            information[row, first_source + source] = total / sizes[row]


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
