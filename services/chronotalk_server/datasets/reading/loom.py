"""Loom: a dense genes-by-cells matrix with attributes along each side."""

from collections.abc import Iterator

import h5py
import pandas as pd

from chronotalk_server.core.hdf5 import read_array
from chronotalk_server.datasets.reading.base import MAIN, Block, Contents
from chronotalk_server.datasets.reading.hdf5_matrix import Hdf5Reader, dense_blocks
from chronotalk_server.methods.feedback import InputError, listing

_CELL_NAMES = ("CellID", "obs_names", "cell_names", "CellName", "colnames", "Barcode")
_GENE_NAMES = ("Gene", "var_names", "gene_names", "GeneName", "rownames", "Accession")


class LoomReader(Hdf5Reader):
    def layers(self) -> list[str]:
        with self.open() as file:
            return [MAIN, *file.get("layers", ())]

    def contents(self, layer: str) -> Contents:
        with self.open() as file:
            n_genes, n_cells = _matrix(file, layer).shape
            self.check_shape(n_cells, n_genes)
            return Contents(
                cells=self._frame(file["col_attrs"], n_cells, _CELL_NAMES),
                genes=self._frame(file["row_attrs"], n_genes, _GENE_NAMES),
                embeddings={
                    name: read_array(item)
                    for name, item in file["col_attrs"].items()
                    if item.shape == (n_cells, 2) and item.dtype.kind in "iuf"
                },
            )

    def blocks(self, layer: str, size: int) -> Iterator[Block]:
        with self.open() as file:
            yield from (block.transposed() for block in dense_blocks(_matrix(file, layer), size))

    def _frame(self, attributes: h5py.Group, length: int, name_keys: tuple[str, ...]) -> pd.DataFrame:
        columns = {
            name: read_array(item)
            for name, item in attributes.items()
            if item.shape == (length,) and (item.dtype.kind in "biuf" or h5py.check_string_dtype(item.dtype))
        }
        key = next((key for key in name_keys if key in columns), None)
        if key is None:
            raise InputError(
                "NO_NAMES",
                f"{self.filename!r} has no attribute {name_keys[0]!r} among {listing(columns)}; add it.",
            )
        names = pd.Index(columns.pop(key)).astype(str)
        return pd.DataFrame(columns, index=names)


def _matrix(file: h5py.File, layer: str) -> h5py.Dataset:
    return file["layers"][layer] if layer else file["matrix"]
