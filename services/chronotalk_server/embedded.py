"""The backend that the client starts inside the user's own process."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from pydantic import ValidationError

from chronotalk.errors import InputError
from chronotalk_server import suite
from chronotalk_server.cache import Cache
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.scratch import scratch_folder
from chronotalk_server.core.settings import Settings, describe_invalid


@contextmanager
def embedded_backend(**overrides: object) -> Iterator[str]:
    """Run every service but the gateway, and yield their address. `overrides` are settings."""
    try:
        settings = Settings(**overrides)  # type: ignore[arg-type]
        cache = Cache(settings.home)
    except ValidationError as error:
        raise InputError("INVALID_SETTING", describe_invalid(error)) from None
    except (OSError, RuntimeError) as error:
        raise InputError(
            "HOME_NOT_WRITABLE", f"Set CHRONOTALK_HOME to a folder that you can write to ({error})."
        ) from None

    with (
        cache.in_use(settings.cache_gb),
        scratch_folder(settings.home) as scratch,
        suite.private_socket() as address,
    ):
        # These stay private whatever a server here is set to use, and a user who waits wants failures at once.
        private: dict[str, object] = {
            "database_url": sa.URL.create("sqlite", database=str(scratch / "jobs.db")).render_as_string(),
            "store": str(cache.folder),
            "suite_token": "",
            "addresses": {},
            "max_crashes": 2 if settings.ray else 1,
            "outage_seconds": 0,
            "shutdown_seconds": 0,
        }
        with suite.running(
            Runtime(settings.model_copy(update=private), embedded=True), suite.SERVICES, address
        ):
            yield address
