"""Cell Ranger's folder of a Matrix Market file, genes and barcodes, packed as a zip or a tar."""

import csv
import re
import tarfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import pandas as pd
from scipy import sparse

from chronotalk_server.core import unpacking
from chronotalk_server.core.delimited import HEAD_LINES, clean, lines_of
from chronotalk_server.datasets.reading.base import Block, Contents, Reader
from chronotalk_server.methods.feedback import InputError, listing

_PARTS = {
    "matrix.mtx": re.compile(r".*\.mtx(\.gz)?", re.IGNORECASE),
    "features.tsv": re.compile(r".*(features|genes)\.(tsv|txt)(\.gz)?", re.IGNORECASE),
    "barcodes.tsv": re.compile(r".*barcodes\.(tsv|txt)(\.gz)?", re.IGNORECASE),
}
_BANNER = re.compile(r"%%MatrixMarket\s+matrix\s+coordinate\s+(integer|real)\s+general\s*", re.IGNORECASE)
_MOST_MEMBERS = 10_000
_MOST_LINES_AT_ONCE = 1 << 21


class TenxFolderReader(Reader):
    def contents(self, layer: str) -> Contents:
        with self._open("matrix.mtx") as file:
            n_genes, n_cells, n_values = self._read_sizes(file)
        self.check_shape(n_cells, n_genes)
        features, barcodes = self._names("features.tsv", n_genes), self._names("barcodes.tsv", n_cells)
        # One column holds names; two hold ids and names; a third tells genes from antibodies.
        genes = pd.DataFrame(index=[row[:2][-1] for row in features])
        if all(len(row) > 2 for row in features):
            genes["feature_type"] = [row[2] for row in features]
        return Contents(pd.DataFrame(index=[row[0] for row in barcodes]), genes, n_values)

    def blocks(self, layer: str, size: int) -> Iterator[Block]:
        with self._open("matrix.mtx") as file:
            n_genes, n_cells, n_values = self._read_sizes(file)
            n_read = 0
            for genes, cells, values in self._entries(file, min(size, _MOST_LINES_AT_ONCE)):
                if min(genes.min(), cells.min()) < 0 or genes.max() >= n_genes or cells.max() >= n_cells:
                    raise unpacking.damaged(self.filename, "matrix.mtx has values outside its shape")
                if (n_read := n_read + len(values)) > n_values:
                    raise unpacking.damaged(
                        self.filename, f"matrix.mtx has more than its {n_values:,} values"
                    )
                first = int(cells.min())
                shape = int(cells.max()) + 1 - first, n_genes
                yield Block(first, 0, sparse.csr_matrix((values, (cells - first, genes)), shape))
        if n_read < n_values:
            raise unpacking.damaged(self.filename, f"matrix.mtx has {n_read:,} of its {n_values:,} values")

    def _entries(self, file: IO[str], size: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        types = {"gene": np.int64, "cell": np.int64, "value": np.float64}
        try:
            for lines in pd.read_csv(
                file, sep=r"\s+", names=list(types), dtype=types, chunksize=size, float_precision="round_trip"
            ):
                if len(lines):
                    genes, cells, values = (lines[name].to_numpy() for name in types)
                    yield genes - 1, cells - 1, values.astype(np.float32)
        except InputError:
            raise
        except (ValueError, OverflowError) as error:
            raise unpacking.damaged(self.filename, "a line of matrix.mtx is not three numbers") from error

    def _read_sizes(self, file: IO[str]) -> tuple[int, int, int]:
        lines = lines_of(file, self.filename)
        if not _BANNER.fullmatch(next(lines, "")):
            raise InputError(
                "UNKNOWN_FORMAT",
                f"The matrix in {self.filename!r} is not a general Matrix Market file of coordinates; "
                "save it as Cell Ranger does.",
            )
        sizes = next((line for line in islice(lines, 1000) if line.strip() and line[0] != "%"), "")
        if not re.fullmatch(r"\s*([0-9]{1,18}\s+){2}[0-9]{1,18}\s*", sizes):
            raise unpacking.damaged(self.filename, "matrix.mtx does not state its size")
        n_genes, n_cells, n_values = map(int, sizes.split())
        if n_values > n_genes * n_cells:
            raise unpacking.damaged(self.filename, "matrix.mtx claims more values than it has room for")
        return n_genes, n_cells, n_values

    def _names(self, part: str, expected: int) -> list[list[str]]:
        unpacking.count_lines(self._folder / part, self.filename, self.limits.unpacked_bytes, self.progress)
        with self._open(part) as file:
            lines = filter(str.strip, islice(lines_of(file, self.filename), expected + HEAD_LINES))
            rows = [[clean(field) for field in row] for row in csv.reader(lines, delimiter="\t")]
        if len(rows) != expected:
            found = "more" if len(rows) > expected else f"{len(rows):,}"
            raise InputError(
                "NAMES_DO_NOT_FIT",
                f"The matrix in {self.filename!r} needs {expected:,} lines in {part}, which has {found}. "
                "Use the three files of one run, with genes as the matrix's rows and no header lines.",
            )
        return rows

    def _open(self, part: str) -> AbstractContextManager[IO[str]]:
        return unpacking.open_text(self._folder / part, self.filename, self.limits.unpacked_bytes)

    @cached_property
    def _folder(self) -> Path:
        """Copy out the three parts under our own names; the archive's names never become paths."""
        folder = self.scratch / "tenx"
        folder.mkdir(exist_ok=True)
        found: dict[str, list[str]] = {part: [] for part in _PARTS}

        def copy_if_wanted(name: str, content: IO[bytes]) -> None:
            base = PurePosixPath(name).name
            part = next((part for part, pattern in _PARTS.items() if pattern.fullmatch(base)), None)
            if part and not base.startswith("."):
                found[part].append(name)
                with (folder / part).open("wb") as copy:
                    while chunk := content.read(1 << 24):
                        copy.write(chunk)
                        self.progress(0, 0)

        self._visit_files(copy_if_wanted)
        for part, names in found.items():
            if len(names) != 1:
                raise InputError(
                    "NOT_A_10X_FOLDER",
                    f"{self.filename!r} should hold one {part}, but has {listing(names, 3)}. Give one folder "
                    "with matrix.mtx, features.tsv (or genes.tsv) and barcodes.tsv; unpack any other format.",
                )
        return folder

    def _visit_files(self, visit: Callable[[str, IO[bytes]], None]) -> None:
        """Pass each regular file of the archive to `visit`. Links are passed over."""
        source = self.path, self.filename, self.limits.unpacked_bytes
        if unpacking.starts_with(self.path, unpacking.ZIP_MAGIC):
            with unpacking.open_zip(*source) as archive:
                for entry in archive.infolist()[:_MOST_MEMBERS]:
                    with archive.open(entry) as content:
                        visit(entry.filename, content)
            return
        try:
            with unpacking.open_bytes(*source) as file, tarfile.open(None, "r|", file) as tar:
                for member in islice(tar, _MOST_MEMBERS):
                    if member.isfile() and not member.issparse() and (stream := tar.extractfile(member)):
                        visit(member.name, stream)
                while file.read(1 << 24):  # gzip checks its sum only at the very end
                    pass
        except tarfile.TarError as error:
            raise unpacking.damaged(self.filename, error) from error
