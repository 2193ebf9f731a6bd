"""A channel to the services, and calls that ride out a dropped connection."""

import random
import re
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc

from chronotalk.errors import PASSING_CODES, ChronotalkError, InputError, problem_of
from chronotalk.v1.analyses_pb2_grpc import AnalysesServiceStub
from chronotalk.v1.datasets_pb2_grpc import DatasetsServiceStub
from chronotalk.v1.results_pb2_grpc import ResultsServiceStub

CALL_SECONDS = 60
FIRST_CONTACT_SECONDS = 5
"""A server that has never answered is more likely a wrong address than an outage."""
LOOPBACK = "localhost", "127.0.0.1", "::1"
_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 3_000),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.max_receive_message_length", 64 * 2**20),
]


def open_channel(url: str, ca: Path | None) -> grpc.Channel:
    """TLS, unless the URL says ``http://`` or is a bare address on this machine."""
    direct = [*_OPTIONS, ("grpc.enable_http_proxy", 0)]
    if url.startswith("unix:"):
        return grpc.insecure_channel(url, direct)
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        if (
            parts.scheme not in ("", "http", "https", "grpc", "grpcs")
            or not parts.hostname
            or parts.port == 0
        ):
            raise ValueError("write it as https://host:port")
        authority = ca.read_bytes() if ca else None
    except (ValueError, OSError) as error:
        raise InputError("INVALID_SERVER", f"Cannot connect to {url!r}: {error}.") from None
    is_local = parts.hostname in LOOPBACK
    options = direct if is_local else _OPTIONS
    if parts.scheme in ("http", "grpc") or (not parts.scheme and is_local and not ca):
        return grpc.insecure_channel(parts.netloc if parts.port else f"{parts.netloc}:80", options)
    return grpc.secure_channel(parts.netloc, grpc.ssl_channel_credentials(authority), options)


def authorization(token: str) -> dict[str, str]:
    """The header that carries a token, if there is one."""
    token = token.strip()
    if not re.fullmatch("[!-~]*", token):  # gRPC would refuse it too, but print it
        message = (
            "The token has a space, a line break or a character that is not ASCII. Check CHRONOTALK_TOKEN."
        )
        raise InputError("UNAUTHENTICATED", message)
    return {"authorization": f"Bearer {token}"} if token else {}


class Connection:
    """`patience` is how many seconds a call keeps trying while the server is away.

    It owns `resources`, so that a job keeps them alive when its client is dropped.
    """

    def __init__(
        self, channel: grpc.Channel, headers: dict[str, str], patience: float, resources: ExitStack
    ) -> None:
        # Also at exit, while threads still run: closed any later, the services would be waited for in vain.
        self.close = weakref.finalize(self, resources.close)
        self.datasets = DatasetsServiceStub(channel)
        self.analyses = AnalysesServiceStub(channel)
        self.results = ResultsServiceStub(channel)
        self.metadata = list(headers.items())
        self._patience = patience
        self._last_heard: float | None = None

    def call(self, method: Callable[..., Any], request: object, timeout: float | None = CALL_SECONDS) -> Any:
        return self.retrying(lambda: method(request, metadata=self.metadata, timeout=timeout))

    def pages(self, method: Callable[..., Any], request: Any) -> Iterator[Any]:
        while True:
            page = self.call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def heard(self) -> None:
        """Note that the server has just answered, as a stream's reader does for each message."""
        self._last_heard = time.monotonic()

    def retrying(self, attempt: Callable[[], Any]) -> Any:
        """Run `attempt`, which must be safe to repeat, until it gets through."""
        failing_since, pause = None, 0.1
        while True:
            try:
                answer = attempt()
            except grpc.RpcError as error:
                problem, now = problem_of(error), time.monotonic()
                if failing_since is None or failing_since < (self._last_heard or 0):
                    failing_since, pause = now, 0.1
                patience = self._patience if self._last_heard else min(self._patience, FIRST_CONTACT_SECONDS)
                is_passing = problem.reason == "RATE_LIMITED" or (
                    problem.retryable and error.code().name in PASSING_CODES
                )
                if not is_passing or now - failing_since >= patience:
                    raise ChronotalkError.from_problems([problem]) from None
                time.sleep(pause * random.uniform(0.5, 1.5))
                pause = min(2 * pause, 3)
            else:
                self.heard()
                return answer
