"""``chronotalk keys``"""

import click


@click.command()
def keys() -> None:
    """Manage API keys."""
