"""Objects as files under one folder."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from chronotalk_server.core.store.keys import checked


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    def put(self, key: str, path: Path) -> None:
        target = self._path(key)
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        arriving = target.with_name(f".{uuid.uuid4().hex}")
        try:
            shutil.move(path, arriving)
            with arriving.open("rb") as file:
                os.fsync(file.fileno())
            arriving.replace(target)
        finally:
            arriving.unlink(missing_ok=True)

    def open(self, key: str) -> BinaryIO:
        return self._path(key).open("rb")

    def local_path(self, key: str, scratch: Path) -> Path:
        return self._path(key).resolve(strict=True)

    def delete(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def delete_prefix(self, prefix: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._path(prefix))

    def _path(self, key: str) -> Path:
        return self.root / checked(key)
