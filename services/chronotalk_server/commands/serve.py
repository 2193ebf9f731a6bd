"""``chronotalk serve``"""

import click


@click.command()
def serve() -> None:
    """Serve the API over gRPC and REST."""
