"""Dense and compressed matrices inside an HDF5 file, read in blocks of their stored rows."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import h5py
import numpy as np
from scipy import sparse

from chronotalk_server.core.dataset import batches
from chronotalk_server.core.hdf5 import open_hdf5, read_array
from chronotalk_server.datasets.reading.base import Block, Reader, dense_block


class Hdf5Reader(Reader):
    def open(self) -> AbstractContextManager[h5py.File]:
        return open_hdf5(self.path, self.filename, self.limits.unpacked_bytes)


def dense_blocks(matrix: h5py.Dataset, size: int) -> Iterator[Block]:
    """Tiles of whole chunks, so that no chunk is unpacked twice."""
    _require_numbers(matrix)
    n_rows, n_columns = matrix.shape
    chunk_rows, chunk_columns = matrix.chunks or (1, n_columns)
    height = max(size // n_columns // chunk_rows, 1) * chunk_rows
    width = (
        n_columns if height * n_columns <= size else max(size // height // chunk_columns, 1) * chunk_columns
    )
    for top in range(0, n_rows, height):
        for left in range(0, n_columns, width):
            yield dense_block(top, left, matrix[top : top + height, left : left + width])


def compressed_blocks(matrix: h5py.Group, shape: tuple[int, int], size: int) -> Iterator[Block]:
    """Rows of a matrix stored as ``data``, ``indices`` and ``indptr``, checked before scipy trusts them."""
    data, indices = matrix["data"], matrix["indices"]
    _require_numbers(data)
    indptr = read_array(matrix["indptr"]).astype(np.int64)
    lengths = np.diff(indptr)
    if lengths.shape != shape[:1] or indptr[0] or indptr[-1] > min(len(data), len(indices)):
        raise ValueError(f"the parts of {matrix.name} differ in length")
    if ((lengths < 0) | (lengths > 2 * shape[1])).any():
        raise ValueError(f"the row pointers of {matrix.name} are out of order")
    for rows in batches(lengths, size):
        low, high = indptr[rows.start], indptr[rows.stop]
        columns = indices[low:high]
        if len(columns) and not (columns.min() >= 0 and columns.max() < shape[1]):
            raise ValueError(f"{matrix.name} has values outside its shape")
        values = sparse.csr_matrix(
            (
                data[low:high].astype(np.float32, copy=False),
                columns.astype(np.int32, copy=False),
                indptr[rows.start : rows.stop + 1] - low,
            ),
            shape=(rows.stop - rows.start, shape[1]),
        )
        yield Block(rows.start, 0, values)


def _require_numbers(values: h5py.Dataset) -> None:
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{values.name} does not hold numbers")
