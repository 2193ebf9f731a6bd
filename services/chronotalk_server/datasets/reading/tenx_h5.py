"""Cell Ranger's HDF5: one ``matrix`` group since version 3, and one group a genome before."""

from collections.abc import Iterator

import h5py
import pandas as pd

from chronotalk_server.core.hdf5 import read_array
from chronotalk_server.datasets.reading.base import MAIN, Block, Contents
from chronotalk_server.datasets.reading.hdf5_matrix import Hdf5Reader, compressed_blocks


class TenxH5Reader(Hdf5Reader):
    def layers(self) -> list[str]:
        with self.open() as file:
            genomes = matrix_groups(file)
        return genomes if len(genomes) > 1 else [MAIN]

    def contents(self, layer: str) -> Contents:
        with self.open() as file:
            group = file[layer or matrix_groups(file)[0]]
            n_genes, n_cells = map(int, read_array(group["shape"]))
            self.check_shape(n_cells, n_genes)
            if "features" in group:
                kinds = {"feature_type": read_array(group["features/feature_type"])}
                genes = pd.DataFrame(kinds, index=read_array(group["features/name"]).astype(str))
            else:
                genes = pd.DataFrame(index=read_array(group["gene_names"]).astype(str))
            cells = pd.DataFrame(index=read_array(group["barcodes"]).astype(str))
            if (len(cells), len(genes)) != (n_cells, n_genes):
                raise ValueError("its names do not fit its matrix")
            return Contents(cells, genes, n_values=len(group["data"]))

    def blocks(self, layer: str, size: int) -> Iterator[Block]:
        with self.open() as file:
            group = file[layer or matrix_groups(file)[0]]
            n_genes, n_cells = map(int, read_array(group["shape"]))
            yield from compressed_blocks(group, (n_cells, n_genes), size)


def matrix_groups(file: h5py.File) -> list[str]:
    return [name for name, item in file.items() if isinstance(item, h5py.Group) and "barcodes" in item]
