"""Connects this process to Ray, with everything off that would make Ray call out."""

import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from chronotalk_server.core.errors import unavailable
from chronotalk_server.methods.feedback import InputError

NAMESPACE = "chronotalk"
LOOPBACK = "localhost", "127.0.0.1", "::1"
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",  # with reports off, a head still reports that they are off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
HEAD_LOST_SECONDS = 10


def private_environment(home: Path) -> dict[str, str]:
    """The environment for a Ray of our own: on loopback, behind a random token, and calling nobody."""
    # A head node that lacks this file probes three clouds' metadata addresses, whatever else is set.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    return QUIET | LOOPBACK_ONLY | token | {"HOME": str(home)}


@contextmanager
def ray_session(address: str, local_cpus: int) -> Iterator[None]:
    """Join the cluster at `address`, or start one if it is ``local``. For a child process: it sets variables."""
    where: dict[str, object] = {}
    if address == "local":
        folder = tempfile.gettempdir()  # the child's own, removed by its parent
        os.environ.update(private_environment(Path(folder)))
        where = {"num_cpus": local_cpus, "num_gpus": 0, "include_dashboard": False, "_temp_dir": folder}
    else:
        os.environ.update(QUIET | (LOOPBACK_ONLY if _reach(address) in LOOPBACK else {}))
    # A driver whose head is lost can only start afresh, so the sooner it ends the better.
    os.environ.setdefault("RAY_gcs_rpc_server_reconnect_timeout_s", str(HEAD_LOST_SECONDS))

    import ray  # reads the environment as it loads

    try:
        ray.init(address, namespace=NAMESPACE, logging_level=logging.ERROR, log_to_driver=False, **where)  # type: ignore[arg-type]
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise unavailable(
            "RAY_UNAVAILABLE", f"Cannot join Ray at {address}, which needs a node on this host: {cause}"
        ) from error
    try:
        yield
    finally:
        ray.shutdown()


def _reach(address: str) -> str:
    """The head's host, once it has answered; Ray itself would try for minutes."""
    try:
        head = urlsplit(f"//{address}")
        if not head.hostname or not head.port:
            raise ValueError(address)
        socket.create_connection((head.hostname, head.port), timeout=5).close()
    except ValueError:
        raise InputError(
            "INVALID_OPTION", f"--ray takes local, or the head node's host:port; not {address!r}."
        ) from None
    except OSError as error:
        raise unavailable("RAY_UNAVAILABLE", f"Ray does not answer at {address}: {error}.") from error
    return head.hostname
