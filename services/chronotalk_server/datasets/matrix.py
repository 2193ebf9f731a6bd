"""The matrix stage: every value checked, brought to the log scale, and stored gene by gene.

The file is read once, in blocks that are spilled to disk by gene; bands of genes are then gathered from
all blocks. Time is linear in the non-zeros, and memory is that of one block.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from scipy import sparse

from chronotalk.v1.ingest_pb2 import StoreMatrixRequest
from chronotalk_server.core.dataset import VALUES_AT_ONCE, Dataset, batches
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.datasets.reading import open_reader
from chronotalk_server.datasets.values import Faults, Selection
from chronotalk_server.methods.feedback import InputError, Notes
from chronotalk_server.methods.normalise import (
    COUNTS_PER_CELL,
    HIGHEST_LOG_VALUE,
    Scale,
    ValueProfile,
    to_log_scale,
)

VERSION = 1

_CONVERSIONS: dict[Scale, str] = {
    "counts": f"counts: scaled each cell to {COUNTS_PER_CELL:,}, then took log(1 + x)",
    "linear": "normalised but not logged, like FPKM or TPM: took log(1 + x)",
    "log": "already on a log scale: used them as given",
    "signed": "centred or corrected, with some below 0: used them as given",
}


def stage(request: StoreMatrixRequest, work: Workspace) -> None:
    survey, dataset = work.inputs["survey"], Dataset.open(work)
    n_cells, n_genes, expected = (survey.summary[key] for key in ("n_cells", "n_genes", "n_values"))
    selection = Selection(survey.summary["layer"], survey.summary["transposed"], **survey.arrays("selection"))
    faults = Faults(survey.summary["allow_negative"] and request.input.scale not in ("counts", "linear"))
    profile = ValueProfile(n_cells)

    def report_reading(*_: int) -> None:
        work.progress(profile.n_values, 2 * max(expected, profile.n_values))

    reader = open_reader(work, report_reading)
    with tempfile.TemporaryFile(dir=work.scratch) as file:
        spill = _Spill(file, n_cells, n_genes)
        for rows, values in selection.read(reader, VALUES_AT_ONCE):
            faults.add(rows, values)
            if not faults:
                profile.add(rows, values)
                spill.add(rows, values)
            report_reading()
        if faults:
            raise faults.error(reader, selection.layer, dataset.cells.index, dataset.genes.names, whole=True)
        if not profile.n_values:
            raise InputError(
                "NO_EXPRESSION",
                f"Every value in {reader.describe(selection.layer)} is 0; {reader.other_layers(selection.layer)}.",
            )
        depth, scale = profile.depth, _choose_scale(request.input.scale, profile, work.notes)
        n_values = _store(
            (to_log_scale(band, scale, depth) for band in spill.bands()), profile.n_values, work
        )

    np.save(work.output("depth.npy"), depth)
    if scale != "signed" and (n_empty := int((depth == 0).sum())):
        work.notes.warn("EMPTY_CELLS", f"{n_empty:,} cells express no gene at all; they count as zeros.")
    work.summary.update(scale=scale, n_values=n_values)


def _choose_scale(asked: str, profile: ValueProfile, notes: Notes) -> Scale:
    if asked in _CONVERSIONS and profile.scale != "signed":
        scale: Scale = asked
        notes.info("SCALE", f"As --scale says, the values are {_CONVERSIONS[scale]}.")
    else:
        scale = profile.scale
        notes.info("SCALE", f"The values (up to {profile.highest:,.6g}) look to be {_CONVERSIONS[scale]}.")
    if scale == "log" and profile.highest > HIGHEST_LOG_VALUE:
        notes.warn("SCALE_DOUBTFUL", f"Values up to {profile.highest:,.6g} are hardly logs; check --scale.")
    if scale != "log" and profile.scale == "log":
        notes.warn("SCALE_DOUBTFUL", "The values look logged already, and were logged again; check --scale.")
    return scale


class _Spill:
    """Blocks of values on disk, each ordered by gene so that a band of genes is one range of it."""

    def __init__(self, file: IO[bytes], n_cells: int, n_genes: int) -> None:
        self._file, self._n_cells = file, n_cells
        self._sizes = np.zeros(n_genes, dtype=np.int64)
        self._blocks: list[tuple[int, np.ndarray]] = []

    def add(self, rows: np.ndarray, values: sparse.csr_matrix) -> None:
        by_gene = values.tocsc()
        self._blocks.append((self._file.tell(), by_gene.indptr))
        self._sizes += np.diff(by_gene.indptr)
        self._file.write(by_gene.data.data)
        self._file.write(rows[by_gene.indices].data)

    def bands(self) -> Iterator[sparse.csc_matrix]:
        """Runs of whole genes, in order, with sorted rows."""
        for genes in batches(self._sizes, VALUES_AT_ONCE):
            width, size = genes.stop - genes.start, self._sizes[genes].sum()
            data, rows = np.empty(size, np.float32), np.empty(size, np.int32)
            lengths, filled = [], 0
            for offset, indptr in self._blocks:
                low, high, end = int(indptr[genes.start]), int(indptr[genes.stop]), int(indptr[-1])
                if high > low:
                    self._read(offset + 4 * low, data[filled : filled + high - low])
                    self._read(offset + 4 * (end + low), rows[filled : filled + high - low])
                    lengths.append(np.diff(indptr[genes.start : genes.stop + 1]))
                    filled += high - low
            # Lay the blocks' pieces side by side, turn them to rows, fold them onto one band and turn
            # back. Each turn is a counting sort, so the rows come out sorted in linear time.
            starts = np.cumsum(np.concatenate([[0], *lengths]))
            pieces = sparse.csc_matrix((data, rows, starts), (self._n_cells, len(starts) - 1)).tocsr()
            folded = pieces.data, pieces.indices % width, pieces.indptr
            yield sparse.csr_matrix(folded, (self._n_cells, width)).tocsc()

    def _read(self, offset: int, into: np.ndarray) -> None:
        self._file.seek(offset)
        into[:] = np.frombuffer(self._file.read(into.nbytes), into.dtype)


def _store(bands: Iterator[sparse.csc_matrix], expected: int, work: Workspace) -> int:
    """Write the matrix as `core.dataset` reads it, and return its number of values."""
    lengths, n_values = [np.zeros(1, np.int64)], 0
    with (
        _growing_npy(work.output("data.npy"), "<f4") as data,
        _growing_npy(work.output("indices.npy"), "<i4") as indices,
    ):
        for band in bands:
            data.write(band.data.astype("<f4", copy=False).data)
            indices.write(band.indices.astype("<i4", copy=False).data)
            lengths.append(np.diff(band.indptr))
            n_values += band.nnz
            work.progress(expected + n_values, 2 * expected)
    np.save(work.output("indptr.npy"), np.cumsum(np.concatenate(lengths)))
    return n_values


@contextmanager
def _growing_npy(path: Path, dtype: str) -> Iterator[IO[bytes]]:
    """A one-dimensional npy file to append to. NumPy pads its header so that the length can be put in last."""
    header = {"descr": dtype, "fortran_order": False}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": (0,)})
        origin = file.tell()
        yield file
        length = (file.tell() - origin) // np.dtype(dtype).itemsize
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (length,)})
