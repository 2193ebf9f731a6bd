"""The one interface to stored objects, kept in a folder or in S3."""

from pathlib import Path
from typing import BinaryIO, Protocol

from chronotalk_server.core.settings import Settings
from chronotalk_server.core.store.folder import FolderStore

CHUNK_BYTES = 2**20


class ObjectStore(Protocol):
    """Objects by key. One appears whole or not at all; reading one that is absent raises FileNotFoundError."""

    def put(self, key: str, path: Path) -> None:
        """Store a file, which may be moved away in the process."""

    def open(self, key: str) -> BinaryIO:
        """A seekable reader that fetches only what is read."""

    def local_path(self, key: str, scratch: Path) -> Path:
        """A file to read the object from: itself, or a copy made in `scratch`."""

    def delete(self, key: str) -> None:
        """Delete an object, if it is there."""

    def delete_prefix(self, prefix: str) -> None:
        """Delete every object under ``prefix/``."""


def open_store(settings: Settings) -> ObjectStore:
    if settings.store.startswith("s3://"):
        from chronotalk_server.core.store.s3 import S3Store

        return S3Store(settings.store, settings)
    return FolderStore(Path(settings.store or settings.home / "artifacts"))
