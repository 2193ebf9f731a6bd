"""Runs any of the services behind the gateway in this process, on one gRPC server."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from chronotalk_server.core import rpc
from chronotalk_server.core.library_caches import place_library_caches
from chronotalk_server.core.runtime import Runtime
from chronotalk_server.core.scratch import remove_abandoned, socket_folder
from chronotalk_server.core.stages import STAGES
from chronotalk_server.core.stages.serving import add_stages

SERVICES = ("datasets", "trajectory", "profiling", "scoring", "network", "results", "analyses")
PUBLIC_SERVICES = ("datasets", "results", "analyses")


@contextmanager
def private_socket() -> Iterator[str]:
    """The gRPC address of a Unix socket that only this user can reach."""
    with socket_folder() as folder:
        yield f"unix:{quote(str(Path(folder, 'socket')))}"


@contextmanager
def running(runtime: Runtime, services: Sequence[str], address: str) -> Iterator[int]:
    """Serve `services` at `address`, and yield its port. On leaving, calls get `shutdown_seconds` to finish."""
    settings = runtime.settings
    place_library_caches(settings.home)
    server = rpc.new_server(settings)
    port = rpc.listen(server, address, settings)
    if address.startswith("unix:"):
        settings.addresses |= dict.fromkeys(services, address)
    checks = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    try:
        names = []
        for service in services:
            names += add_stages(server, runtime, service)
            if service in PUBLIC_SERVICES:
                names.append(
                    importlib.import_module(f"chronotalk_server.{service}.service").add_service(
                        server, runtime
                    )
                )
        for name in names:
            checks.set(name, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        server.start()
        runtime.repeat(lambda: remove_abandoned(settings.home), 60)
        if not runtime.embedded:
            runtime.spawn(lambda: [stage.load() for stage in STAGES.values() if stage.service in services])
        yield port
    finally:
        checks.enter_graceful_shutdown()
        runtime.stop()
        if runtime.embedded:  # or gRPC logs the server's goodbye into the user's notebook
            runtime.close_channels()
        server.stop(settings.shutdown_seconds).wait()
        runtime.join(min(5, settings.shutdown_seconds + 1))
