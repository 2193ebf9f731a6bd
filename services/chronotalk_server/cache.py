"""The artifacts that runs on one machine share, kept to a size."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from chronotalk_server.core.scratch import locked


@dataclass(frozen=True)
class CachedDataset:
    folder: Path
    size_bytes: int
    last_used: float


class Cache:
    def __init__(self, home: Path) -> None:
        self.folder = home / "cache"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / "CACHEDIR.TAG").write_text(
            "Signature: 8a477f597d28d172789f06886806bc55\n"
        )  # backups skip it

    @contextmanager
    def in_use(self, limit_gb: float) -> Iterator[None]:
        """Keep others from trimming meanwhile. The last to leave trims."""
        try:
            with locked(self.folder, fcntl.LOCK_SH):
                yield
        finally:
            with suppress(BlockingIOError):
                self.trim(limit_gb)

    def datasets(self) -> list[CachedDataset]:
        """What is cached, most recently used first."""
        found = []
        for folder in self.folder.glob("projects/*/datasets/*"):
            size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            found.append(CachedDataset(folder, size, folder.stat().st_mtime))
        return sorted(found, key=lambda dataset: -dataset.last_used)

    def trim(self, limit_gb: float) -> None:
        """Drop the least recently used datasets past the limit. Raises BlockingIOError while a run is going."""
        with locked(self.folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            # Results belong to jobs, which ended with their runs. Removing them also stamps their datasets as used.
            for results in self.folder.glob("projects/*/datasets/*/analyses"):
                shutil.rmtree(results)
            kept = 0
            for dataset in self.datasets():
                kept += dataset.size_bytes
                if kept > limit_gb * 1e9:
                    for manifest in dataset.folder.glob("*/*/manifest.json"):
                        manifest.unlink()  # first, so that an interruption leaves no artifact that looks whole
                    shutil.rmtree(dataset.folder)
