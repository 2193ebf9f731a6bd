"""``chronotalk inspect``: what a file holds, and a command that would analyse it."""

from typing import Any

import click

import chronotalk
from chronotalk.cli import parameters


def inspect(expression: str, server: str | None, **values: Any) -> None:
    with chronotalk.connect(server) as client:
        click.echo(client.submit(expression, "inspect", **parameters.given(values)).result().summary())
