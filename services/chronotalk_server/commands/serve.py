"""``chronotalk serve``"""

import click

SERVICES = ("gateway", "datasets", "trajectory", "profiling", "scoring", "network", "results", "analyses")
PORT = click.IntRange(0, 65535)


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The address to listen on. Beyond loopback, set up TLS.")
@click.option("--grpc-port", type=PORT, default=50051, help="The gRPC port; 0 picks a free one.")
@click.option("--http-port", type=PORT, default=8080, help="The gateway's REST port; 0 picks a free one.")
@click.option(
    "--service",
    "services",
    type=click.Choice(SERVICES),
    multiple=True,
    help="Run only this service; may be repeated. Without the gateway, only the suite may call it.",
)
@click.option(
    "--threads", type=click.IntRange(1), help="Threads for one stage; by default the cores granted."
)
@click.option("--ray", metavar="local|ADDRESS", help="Run permutations on Ray.")
def serve(host: str, grpc_port: int, http_port: int, services: tuple[str, ...], **settings: object) -> None:
    """Serve the API over gRPC and REST.

    Every call needs a key or an OIDC token. Settings come from CHRONOTALK_* variables.
    """
    import asyncio

    from chronotalk_server.commands import process

    overrides = {name: value for name, value in settings.items() if value is not None}
    asyncio.run(process.run(overrides, services or SERVICES, host, grpc_port, http_port))
