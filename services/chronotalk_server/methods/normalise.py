"""Telling what expression values are, and bringing them to the log scale."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

Scale = Literal["counts", "linear", "log", "signed"]
"""Signed values, such as z-scores, suit only the gene network, which takes them as given."""

COUNTS_PER_CELL = 10_000
HIGHEST_LOG_VALUE = 30
"""Even log2 of a whole library of reads stays below this."""


@dataclass
class ValueProfile:
    """What is known of a matrix's non-zero values. It does not depend on the order that they come in."""

    n_values: int = 0
    n_whole: int = 0
    lowest: float = 0.0
    highest: float = 0.0

    def add(self, values: np.ndarray) -> None:
        self.n_values += len(values)
        self.n_whole += int(np.count_nonzero(values == np.rint(values)))
        self.lowest = min(self.lowest, float(values.min(initial=0)))
        self.highest = max(self.highest, float(values.max(initial=0)))

    @property
    def scale(self) -> Scale:
        """Whole numbers are counts; small ones with fractions are logs; the rest are FPKM or the like.

        Aligners that share a read among genes leave some fractions among what are still counts.
        """
        if self.lowest < 0:
            return "signed"
        if self.n_whole == self.n_values:
            return "counts"
        if self.highest <= HIGHEST_LOG_VALUE:
            return "log"
        return "counts" if 2 * self.n_whole > self.n_values else "linear"


def to_log_scale(values: sparse.csc_matrix, scale: Scale, depth: np.ndarray) -> sparse.csc_matrix:
    """Bring values to the log scale, adding up on the linear scale those that share a cell and a gene.

    Parameters
    ----------
    values
        Non-zero values of some genes with sorted rows, shape ``(n_cells, n_genes)``. They stay untouched.
    depth
        Each cell's total over all its genes, shape ``(n_cells,)``. Counts are scaled by it.

    Returns
    -------
    A float32 matrix of the same shape, with each entry once.
    """
    if not values.has_canonical_format:
        values = _add_repeats(values, scale)
    data = values.data
    if scale == "counts":
        data = data * (COUNTS_PER_CELL / np.where(depth > 0, depth, 1))[values.indices]
    if scale in ("counts", "linear"):
        data = np.log1p(data, dtype=np.float64)
    return sparse.csc_matrix((data.astype(np.float32), values.indices, values.indptr), shape=values.shape)


def _add_repeats(values: sparse.csc_matrix, scale: Scale) -> sparse.csc_matrix:
    is_first = np.concatenate([[True], np.diff(values.indices) != 0, [True]])
    is_first[values.indptr] = True
    firsts = np.flatnonzero(is_first[:-1])
    data = values.data.astype(np.float64)
    if scale == "log":
        # log(1 + sum(exp(x) - 1)), taken about the largest x so that a lone value comes back exactly.
        repeats = np.diff(firsts, append=len(data))
        top = np.maximum.reduceat(data, firsts)
        shifted = np.add.reduceat(np.exp(data - np.repeat(top, repeats)), firsts)
        sums = top + np.log(shifted - (repeats - 1) * np.exp(-top))
    else:
        sums = np.add.reduceat(data, firsts)
    indptr = np.searchsorted(firsts, values.indptr)
    return sparse.csc_matrix((sums, values.indices[firsts], indptr), shape=values.shape)
