"""One small matrix of counts, saved in every format that is read."""

import gzip
import io
import tarfile
import zipfile
from contextlib import contextmanager

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

from benchmarks.stages import Ingest
from chronotalk_server.methods.feedback import InputError

GENES = ["TGFB1", "TGFBR1", "TGFBR2", "DLL1", "NOTCH1", "ACTB", "CTGF"]


def counts(n_cells=12, genes=GENES, seed=0):
    values = np.random.default_rng(seed).poisson(1.2, (n_cells, len(genes))) * 13
    return pd.DataFrame(values, [f"AAAC{number:02d}-1" for number in range(n_cells)], genes)


def normalised(frame):
    return np.log1p(frame.div(frame.sum(axis=1), axis=0) * 1e4)


def survey(path, cells=None, **options):
    return Ingest(path.parent / "home", path, cells, **options)


def read(path, cells=None, **options):
    """The stored matrix as a frame."""
    dataset = survey(path, cells, **options).store_matrix()
    return pd.DataFrame(dataset.expression().toarray(), list(dataset.cells.index), dataset.genes.names)


def assert_close(found, expected):
    pd.testing.assert_frame_equal(found, expected.astype(np.float32), rtol=1e-6)


@contextmanager
def refused(reason, *words):
    with pytest.raises(InputError) as caught:
        yield
    assert caught.value.reason == reason, caught.value
    assert "\n" not in caught.value.message
    for word in words:
        assert word in caught.value.message


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def annotated(frame, layout=np.asarray, **parts):
    """An AnnData of a frame. Repeated names, which it warns of, are some tests' whole point."""
    names = {"obs": pd.DataFrame(index=frame.index), "var": pd.DataFrame(index=frame.columns)}
    return anndata.AnnData(layout(frame.to_numpy()), **names | parts)


def h5ad(path, frame, layout=np.asarray, **parts):
    annotated(frame, layout, **parts).write_h5ad(path)
    return path


def loom(path, frame):
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=frame.to_numpy().T, chunks=(2, 3), compression="gzip")
        file["row_attrs/Gene"] = np.array(frame.columns, dtype="S")
        file["col_attrs/CellID"] = np.array(frame.index, dtype="S")
    return path


def tenx_h5(path, frame, kinds=None):
    matrix = sparse.csr_matrix(frame.to_numpy())
    with h5py.File(path, "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"matrix/{part}"] = getattr(matrix, part)
        file["matrix/shape"] = frame.shape[::-1]
        file["matrix/barcodes"] = np.array(frame.index, dtype="S")
        file["matrix/features/name"] = np.array(frame.columns, dtype="S")
        file["matrix/features/feature_type"] = np.array(
            kinds or ["Gene Expression"] * frame.shape[1], dtype="S"
        )
    return path


def tenx_parts(frame, line="id{0}\t{1}\tGene Expression\n"):
    matrix = io.BytesIO()
    scipy_io.mmwrite(matrix, sparse.coo_matrix(frame.to_numpy().T), symmetry="general")
    return {
        "matrix.mtx": matrix.getvalue(),
        "features.tsv": "".join(line.format(*gene) for gene in enumerate(frame.columns)).encode(),
        "barcodes.tsv": "".join(f"{cell}\n" for cell in frame.index).encode(),
    }


def zipped(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def tarred(path, parts):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in parts.items():
            packed = gzip.compress(content)
            member = tarfile.TarInfo(f"outs/filtered/GSM1_{name}.gz")
            member.size = len(packed)
            archive.addfile(member, io.BytesIO(packed))
    return path


WRITERS = {
    "dense h5ad": h5ad,
    "csr h5ad": lambda path, frame: h5ad(path, frame, sparse.csr_matrix),
    "csc h5ad of float64": lambda path, frame: h5ad(path, frame.astype(float), sparse.csc_matrix),
    "h5ad with genes as rows": lambda path, frame: h5ad(path, frame.T),
    "loom": loom,
    "10x h5": tenx_h5,
    "10x zip": lambda path, frame: zipped(path, tenx_parts(frame)),
    "10x tar": lambda path, frame: tarred(path, tenx_parts(frame)),
    "csv": lambda path, frame: write(path, frame.to_csv()),
    "gzipped tsv with genes as rows": lambda path, frame: write(
        path, gzip.compress(frame.T.to_csv(sep="\t").encode())
    ),
}
