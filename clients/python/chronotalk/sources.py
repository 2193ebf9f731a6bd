"""Turns whatever the user gives as an input (a path, a folder, an AnnData, a DataFrame) into one file."""

import hashlib
import os
import shutil
import stat
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chronotalk.errors import InputError
from chronotalk.options import Option

MATRIX_MARKET_PARTS = "matrix.mtx", "barcodes.tsv", "features.tsv", "genes.tsv"


@dataclass(frozen=True)
class LocalFile:
    path: Path
    sha256: str
    modified_ns: int

    def check_unchanged(self) -> None:
        if self.path.stat().st_mtime_ns != self.modified_ns:
            raise InputError("FILE_CHANGED", f"{self.path.name} changed while it was being read. Run again.")


def as_local_file(source: Any, option: Option, scratch: Path) -> LocalFile:
    """`scratch` is a folder of this source's own, which must last until the analysis ends."""
    try:
        path = _as_path(source, option, scratch).absolute()
        modified_ns = path.stat().st_mtime_ns
        with path.open("rb") as file:
            return LocalFile(path, hashlib.file_digest(file, "sha256").hexdigest(), modified_ns)
    except (FileNotFoundError, NotADirectoryError):
        bundled = f" It also takes {', '.join(option.traits.bundled)}." if option.traits.bundled else ""
        subject = "" if option.name == "expression" else f"{option.flag}: "
        raise InputError("FILE_NOT_FOUND", f"{subject}There is no file {str(source)!r}.{bundled}") from None
    except PermissionError as error:
        raise InputError("FILE_NOT_READABLE", f"You may not read {error.filename!r}.") from None


def _as_path(source: Any, option: Option, scratch: Path) -> Path:
    if hasattr(source, "write_h5ad"):
        return _write_anndata(source, scratch / "anndata.h5ad")
    if hasattr(source, "to_csv"):
        path = scratch / f"{option.name}.csv"
        source.to_csv(path, index=option.name in ("expression", "cells") or source.index.dtype == object)
        return path
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "INVALID_OPTION", f"{option.name} takes a path or a DataFrame, not a {type(source).__name__}."
        )
    path = Path(source).expanduser()
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return _zip_folder(path, scratch / f"{path.resolve().name}.zip")
    if not stat.S_ISREG(mode):  # a pipe can be read only once
        with path.open("rb") as pipe, (scratch / path.name).open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        return scratch / path.name
    return path


def _write_anndata(data: Any, path: Path) -> Path:
    """Write the parts that an analysis can use, leaving the caller's object as it is."""
    import anndata

    if data.isbacked:
        data = data.to_memory()
    embeddings = {name: values for name, values in data.obsm.items() if name.startswith("X_")}
    layers = {name: values for name, values in data.layers.items() if name is not None}
    light = anndata.AnnData(data.X, data.obs.copy(), data.var.copy(), obsm=embeddings, layers=layers)
    if data.raw is not None:
        light.raw = anndata.AnnData(data.raw.X, var=data.raw.var.copy())
    if "log1p" in data.uns:
        light.uns["log1p"] = data.uns["log1p"]
    with anndata.settings.override(allow_write_nullable_strings=True):
        light.write_h5ad(path)
    return path


def _zip_folder(folder: Path, path: Path) -> Path:
    members = sorted(
        member for member in folder.iterdir() if member.name.removesuffix(".gz").endswith(MATRIX_MARKET_PARTS)
    )
    if not members:
        message = (
            f"{str(folder)!r} is a folder with no matrix.mtx. Name the 10x folder that holds it, or a file."
        )
        raise InputError("UNREADABLE_FILE", message)
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            # A bare ZipInfo has no date, so the same files always give the same checksum.
            with (
                member.open("rb") as source,
                archive.open(zipfile.ZipInfo(member.name), "w", force_zip64=True) as target,
            ):
                shutil.copyfileobj(source, target)
    return path
