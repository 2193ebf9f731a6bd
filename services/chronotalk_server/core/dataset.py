"""A dataset as later stages see it, and the format that it is stored in.

The survey artifact holds the tables ``cells`` and ``genes``, and perhaps an ``embedding``. The matrix
artifact holds a compressed-sparse-column matrix as ``indptr.npy``, ``indices.npy`` and ``data.npy``, so
that a gene's values are one range of bytes, and each cell's ``depth.npy``.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import IO, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from chronotalk_server.core.artifacts import StoredArtifact
from chronotalk_server.core.genes import GeneIndex
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.normalise import Scale

VALUES_AT_ONCE = 1 << 23
"""How many values of a matrix are worked on together, which bounds the memory."""


class Dataset:
    """Cells and genes need only the survey; the values, their depth and their scale need the matrix."""

    def __init__(self, inputs: Mapping[str, StoredArtifact]) -> None:
        self._inputs = inputs

    @classmethod
    def open(cls, work: Workspace) -> Self:
        return cls(work.inputs)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The cell table, indexed by sorted text ids. Row i describes the matrix's row i."""
        return self._inputs["survey"].table("cells").rename_axis("cell")

    @cached_property
    def genes(self) -> GeneIndex:
        survey = self._inputs["survey"]
        return GeneIndex(survey.table("genes")["gene"], survey.summary["organism"])

    @cached_property
    def embedding(self) -> np.ndarray | None:
        """The user's own 2-D picture of the cells, shape ``(n_cells, 2)``, if their file has one."""
        survey = self._inputs["survey"]
        return survey.arrays("embedding")["xy"] if "embedding.npz" in survey else None

    @property
    def scale(self) -> Scale:
        """What the file's values were before they were brought to the log scale."""
        scale: Scale = self._inputs["matrix"].summary["scale"]
        return scale

    @cached_property
    def depth(self) -> np.ndarray:
        """Each cell's total over all genes, of the values as the file gave them; shape ``(n_cells,)``."""
        return self._array("depth")

    def expression(self, genes: ArrayLike | None = None, cells: ArrayLike | None = None) -> sparse.csc_matrix:
        """Load log-scale values, reading only the chosen genes.

        Parameters
        ----------
        genes, cells
            Columns and rows, as indices in any order or as boolean masks. All of them by default.

        Returns
        -------
        A float32 matrix with sorted indices and no stored zeros, shape ``(n_chosen_cells, n_chosen_genes)``.
        """
        columns = _indices(genes, len(self._indptr) - 1)
        rows = None if cells is None else _indices(cells, len(self.depth))
        sizes = np.diff(self._indptr)[columns]
        # Filled in place, as stacking the parts would hold every value twice.
        data, indices = np.empty(sizes.sum(), np.float32), np.empty(sizes.sum(), np.int32)
        indptr, end = np.zeros(len(columns) + 1, np.int64), 0
        for batch in batches(sizes):
            part = self._read_columns(columns[batch])
            part = part if rows is None else part[rows]
            indptr[batch.start + 1 : batch.stop + 1] = part.indptr[1:].astype(np.int64) + end
            start, end = end, end + part.nnz
            data[start:end], indices[start:end] = part.data, part.indices
        shape = len(self.depth if rows is None else rows), len(columns)
        matrix = sparse.csc_matrix((data[:end], indices[:end], indptr), shape=shape)
        matrix.sort_indices()
        return matrix

    @cached_property
    def _indptr(self) -> np.ndarray:
        return self._array("indptr")

    def _array(self, name: str) -> np.ndarray:
        return np.load(self._inputs["matrix"].local_path(f"{name}.npy"))

    def _read_columns(self, columns: np.ndarray) -> sparse.csc_matrix:
        starts, stops = self._indptr[columns], self._indptr[columns + 1]
        indptr = np.concatenate([[0], np.cumsum(stops - starts)])
        # Columns that lie side by side in the file are read in one go.
        firsts = np.flatnonzero(starts != np.concatenate([[-1], stops])[:-1])
        bounds = indptr[[*firsts, len(columns)]]
        arrays = []
        for name in ("data", "indices"):
            with self._inputs["matrix"].open(f"{name}.npy") as file:
                arrays.append(_read_ranges(file, starts[firsts], bounds))
        return sparse.csc_matrix((*arrays, indptr), shape=(len(self.depth), len(columns)))


def batches(sizes: np.ndarray, most: int = VALUES_AT_ONCE) -> Iterator[slice]:
    """Cut a sequence into runs whose sizes add up to at most `most`, or that hold one item. Never no run."""
    ends, start = np.cumsum(sizes), 0
    while True:
        before = ends[start - 1] if start else 0
        stop = min(max(int(np.searchsorted(ends, before + most, side="right")), start + 1), len(sizes))
        yield slice(start, stop)
        if (start := stop) == len(sizes):
            return


def _indices(chosen: ArrayLike | None, length: int) -> np.ndarray:
    if chosen is None:
        return np.arange(length)
    chosen = np.asarray(chosen)
    if chosen.dtype != bool and (chosen < 0).any():
        raise IndexError("-1 marks an absent gene or cell, which cannot be loaded")
    return np.arange(length)[chosen if chosen.size else []]


def _read_ranges(file: IO[bytes], starts: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Fill ``result[bounds[i]:bounds[i + 1]]`` from item ``starts[i]`` of an npy file on."""
    np.lib.format.read_magic(file)
    _, _, dtype = np.lib.format.read_array_header_1_0(file)
    origin, result = file.tell(), np.empty(bounds[-1], dtype)
    for start, low, high in zip(starts.tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        file.seek(origin + start * dtype.itemsize)
        result[low:high] = np.frombuffer(file.read((high - low) * dtype.itemsize), dtype)
    return result
