"""The backend that the client starts inside the user's own process."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from pydantic import ValidationError

from chronotalk.backend import Backend
from chronotalk.errors import InputError
from chronotalk_server import suite
from chronotalk_server.cache import Cache
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.scratch import scratch_folder
from chronotalk_server.core.settings import Settings, describe_invalid


class EmbeddedBackend(Backend):
    def __init__(self, address: str, scratch: Path, cache: Cache, cache_gb: float) -> None:
        self.address = address
        self.scratch = scratch
        self._cache = cache
        self._cache_gb = cache_gb
        self._kept: dict[str, ExitStack] = {}

    @contextmanager
    def holding(self, dataset: str) -> Iterator[Path]:
        try:
            with self._cache.holding(dataset) as inputs:
                yield inputs
        finally:
            if dataset not in self._kept:
                self._cache.trim(self._cache_gb)

    def keep(self, dataset: str) -> None:
        with self._kept.get(dataset, ExitStack()):  # held anew, as it may have been deleted and made again
            self._kept[dataset] = held = ExitStack()
            held.enter_context(self._cache.holding(dataset))

    def close(self) -> None:
        for held in self._kept.values():
            held.close()
        if self._kept:
            self._cache.trim(self._cache_gb)


@contextmanager
def embedded_backend(**overrides: object) -> Iterator[Backend]:
    """Run every service but the gateway. `overrides` are settings."""
    try:
        settings = Settings(**overrides)  # type: ignore[arg-type]
        cache = Cache(settings.home)
    except ValidationError as error:
        raise InputError("INVALID_SETTING", describe_invalid(error)) from None
    except (OSError, RuntimeError) as error:
        raise InputError(
            "HOME_NOT_WRITABLE", f"Set CHRONOTALK_HOME to a folder that you can write to ({error})."
        ) from None

    with scratch_folder(settings.home.absolute()) as scratch, suite.private_socket() as address:
        # These stay private whatever a server here is set to use, and a user who waits wants failures at once.
        private: dict[str, object] = {
            "database_url": sa.URL.create("sqlite", database=str(scratch / "jobs.db")).render_as_string(),
            "home": settings.home.absolute(),
            "store": str(cache.folder),
            "suite_token": "",
            "addresses": {},
            "max_crashes": 2 if settings.ray else 1,
            "outage_seconds": 0,
            "shutdown_seconds": 0,
        }
        runtime = Runtime(settings.model_copy(update=private), embedded=True)
        # For a script that ends with a job running. `atexit` comes too late: Python first waits for gRPC's threads.
        threading._register_atexit(runtime.stop)  # type: ignore[attr-defined]
        with (
            closing(EmbeddedBackend(address, scratch, cache, settings.cache_gb)) as backend,
            suite.running(runtime, suite.SERVICES, address),
        ):
            yield backend
