"""Immutable stage outputs in the object store: files first, then the manifest that makes them exist."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, BinaryIO

from google.protobuf import json_format

from chronotalk.v1.stage_pb2 import Artifact, ArtifactFile
from chronotalk_server.core.errors import Code, ServiceError
from chronotalk_server.core.store import ObjectStore

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

FORMAT_VERSION = 1
PUBLISHED_TABLES = "tables"
PUBLISHED_FILES = "files"


def file_key(artifact: Artifact, file: ArtifactFile) -> str:
    # The checksum in the key lets two runs of one stage race without mixing their files.
    return f"{artifact.prefix}/{file.sha256[:16]}-{PurePosixPath(file.path).name}"


def content_checksum(artifact: Artifact) -> str:
    """Equal for artifacts that hold the same, wherever and whenever they were made."""
    content = [artifact.summary_json, *((file.path, file.sha256) for file in artifact.files)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def find_artifact(store: ObjectStore, prefix: str) -> Artifact | None:
    """The artifact there, if it is whole: a cluster's scratch disk is purged file by file."""
    try:
        with store.open(f"{prefix}/manifest.json") as manifest:
            artifact = json_format.Parse(manifest.read(), Artifact(), ignore_unknown_fields=True)
        for file in artifact.files:
            store.open(file_key(artifact, file)).close()
    except FileNotFoundError:
        return None
    return artifact


def store_folder(store: ObjectStore, folder: Path, artifact: Artifact) -> None:
    """Store every file under `folder`, listing each in `artifact`, and then the manifest."""
    artifact.format_version = FORMAT_VERSION
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
        file = artifact.files.add(
            path=path.relative_to(folder).as_posix(), sha256=checksum, size_bytes=path.stat().st_size
        )
        store.put(file_key(artifact, file), path)
    manifest = folder / "manifest.json"
    manifest.write_text(json_format.MessageToJson(artifact))
    store.put(f"{artifact.prefix}/manifest.json", manifest)


class StoredArtifact:
    """Reads the files of an artifact."""

    def __init__(self, store: ObjectStore, manifest: Artifact, scratch: Path) -> None:
        if manifest.format_version > FORMAT_VERSION:
            message = f"This was stored in format {manifest.format_version} by a newer Chronotalk. Upgrade to read it."
            raise ServiceError(Code.FAILED_PRECONDITION, "FORMAT_TOO_NEW", message)
        self.manifest = manifest
        self.summary: dict[str, Any] = json.loads(manifest.summary_json or "{}")
        self._store = store
        self._scratch = scratch
        self._keys = {file.path: file_key(manifest, file) for file in manifest.files}

    def __contains__(self, path: str) -> bool:
        return path in self._keys

    def open(self, path: str) -> BinaryIO:
        """A seekable reader that fetches only what is read."""
        return self._store.open(self._keys[path])

    def local_path(self, path: str) -> Path:
        """The whole file on local disk, to be read and never changed."""
        return self._store.local_path(self._keys[path], self._scratch)

    def has_table(self, name: str) -> bool:
        return self._table_path(name) in self

    def table(self, name: str, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        """A table that the stage saved or published."""
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.local_path(self._table_path(name))) as file:
            return file.read(columns, use_pandas_metadata=True).to_pandas()

    def arrays(self, name: str) -> "dict[str, np.ndarray]":
        import numpy as np

        with np.load(self.local_path(f"{name}.npz")) as arrays:
            return dict(arrays)

    def _table_path(self, name: str) -> str:
        saved = f"{name}.parquet"
        return saved if saved in self else f"{PUBLISHED_TABLES}/{saved}"
