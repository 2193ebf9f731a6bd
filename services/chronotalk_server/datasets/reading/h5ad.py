"""AnnData's h5ad, in its current layout and those since 2018.

Read with h5py alone: anndata loads parts that we never use, and takes longer to import than a usual
file takes to read.
"""

from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
import pandas as pd

from chronotalk_server.core.hdf5 import read_array
from chronotalk_server.datasets.reading.base import MAIN, Block, Contents
from chronotalk_server.datasets.reading.hdf5_matrix import Hdf5Reader, compressed_blocks, dense_blocks

RAW = "raw"


class H5adReader(Hdf5Reader):
    def layers(self) -> list[str]:
        with self.open() as file:
            return list(_layer_paths(file))

    def contents(self, layer: str) -> Contents:
        with self.open() as file:
            matrix_path, genes_path = _layer_paths(file)[layer]
            matrix = file[matrix_path]
            n_cells, n_genes = _shape(matrix)
            self.check_shape(n_cells, n_genes)
            return Contents(
                cells=_frame(file["obs"], n_cells),
                genes=_frame(file[genes_path], n_genes),
                n_values=len(matrix["data"]) if isinstance(matrix, h5py.Group) else None,
                embeddings=_embeddings(file.get("obsm"), n_cells),
            )

    def blocks(self, layer: str, size: int) -> Iterator[Block]:
        with self.open() as file:
            matrix = file[_layer_paths(file)[layer][0]]
            n_cells, n_genes = _shape(matrix)
            if isinstance(matrix, h5py.Dataset):
                yield from dense_blocks(matrix, size)
            elif _text(_attribute(matrix, "encoding-type", "h5sparse_format")).startswith("csr"):
                yield from compressed_blocks(matrix, (n_cells, n_genes), size)
            else:
                yield from (
                    block.transposed() for block in compressed_blocks(matrix, (n_genes, n_cells), size)
                )


def _layer_paths(file: h5py.File) -> dict[str, tuple[str, str]]:
    """Where each matrix and its gene table are."""
    paths = {MAIN: ("X", "var")} if "X" in file else {}
    for matrix, genes in ("raw/X", "raw/var"), ("raw.X", "raw.var"):
        if genes in file:
            paths[RAW] = matrix, genes
    return paths | {name: (f"layers/{name}", "var") for name in file.get("layers", ())}


def _attribute(item: h5py.HLObject, name: str, old_name: str) -> Any:
    return item.attrs[name if name in item.attrs else old_name]


def _text(value: Any) -> str:
    (value,) = np.ravel(value)
    return value.decode() if isinstance(value, bytes) else str(value)


def _shape(matrix: h5py.Dataset | h5py.Group) -> tuple[int, int]:
    dense = isinstance(matrix, h5py.Dataset)
    n_cells, n_genes = matrix.shape if dense else _attribute(matrix, "shape", "h5sparse_shape")
    return int(n_cells), int(n_genes)


def _frame(item: h5py.Dataset | h5py.Group, length: int) -> pd.DataFrame:
    if isinstance(item, h5py.Dataset):
        names, *columns = _record_fields(item).items()
        index, table = names[1], dict(columns)
    else:
        index = _column(item[_text(item.attrs["_index"])])
        listed = map(_text, np.ravel(item.attrs.get("column-order", [])))
        table = {name: values for name in listed if (values := _column(item[name])) is not None}
    if len(index) != length:
        raise ValueError(f"{item.name} has {len(index):,} names for the matrix's {length:,}")
    return pd.DataFrame(table, index=pd.Index(np.asarray(index)).astype(str))


def _column(item: h5py.Dataset | h5py.Group) -> Any:
    """A column's values, or None for a kind that no analysis could use."""
    if isinstance(item, h5py.Dataset):
        if item.ndim != 1 or not (item.dtype.kind in "biuf" or h5py.check_string_dtype(item.dtype)):
            return None
        if "categories" in item.attrs:
            return pd.Categorical.from_codes(
                read_array(item), read_array(item.file[item.attrs["categories"]])
            )
        return read_array(item)
    if "codes" in item:
        return pd.Categorical.from_codes(read_array(item["codes"]), _column(item["categories"]))
    if "mask" in item:
        values, missing = read_array(item["values"]), read_array(item["mask"]).astype(bool)
        return pd.Series(values).convert_dtypes().mask(missing).array if missing.any() else values
    return None


def _record_fields(item: h5py.Dataset) -> dict[str, Any]:
    """The 2018 layout: one array of records, with each column's categories kept in ``uns``."""
    records, fields = read_array(item), {}
    for name in records.dtype.names or ():
        values = records[name]
        if values.dtype.kind in "SO":
            values = np.array([_text(value) for value in values], dtype=object)
        elif (categories := item.file.get(f"uns/{name}_categories")) is not None:
            values = pd.Categorical.from_codes(values, np.atleast_1d(read_array(categories)))
        if values.ndim == 1:
            fields[name] = values
    return fields


def _embeddings(obsm: h5py.Dataset | h5py.Group | None, n_cells: int) -> dict[str, np.ndarray]:
    if isinstance(obsm, h5py.Dataset):
        records = read_array(obsm)
        arrays = {name: records[name] for name in records.dtype.names or ()}
    else:
        arrays = {name: item for name, item in (obsm or {}).items() if isinstance(item, h5py.Dataset)}
    return {
        name: array[:, :2]
        for name, array in arrays.items()
        if array.shape in ((n_cells, 2), (n_cells, 3)) and array.dtype.kind in "iuf"
    }
