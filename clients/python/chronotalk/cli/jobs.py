"""The commands that manage what is on a server."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import chronotalk
from chronotalk.cli.display import fetch_and_summarise, follow, printable
from chronotalk.cli.parameters import server_option
from chronotalk.folder import check_writable

if TYPE_CHECKING:
    from chronotalk import Client

jobs = click.Group("jobs", help="List, watch, cancel, fetch and delete analyses on a server.")
datasets = click.Group("datasets", help="List and delete datasets on a server.")


def _on_server(group: click.Group, name: str) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command that takes --server, and whose function gets a client."""

    def declare(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def connected(server: str, **values: Any) -> None:
            with chronotalk.connect(server) as client:
                function(client, **values)

        return group.command(name, params=[server_option(required=True)])(connected)

    return declare


def _row(resource: Any, *facts: str) -> None:
    labels = [f"{key}={value}" for key, value in sorted(resource.labels.items())]
    click.echo(
        "\t".join(map(printable, [resource.name, resource.create_time.ToJsonString(), *facts, *labels]))
    )


@_on_server(jobs, "list")
@click.option("--filter", default="", help='Such as: state = FAILED AND labels.run = "42"')
def list_jobs(client: "Client", filter: str) -> None:
    """List the project's analyses, newest first."""
    for job in client.jobs(filter):
        _row(job.analysis, job.state)


@_on_server(jobs, "watch")
@click.argument("name")
def watch(client: "Client", name: str) -> None:
    """Show an analysis's progress until it ends."""
    job = client.job(name)
    follow(job)
    click.echo(job.state)


@_on_server(jobs, "fetch")
@click.argument("name")
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The folder for the result."
)
def fetch(client: "Client", name: str, out: Path) -> None:
    """Wait for an analysis, and save its result."""
    check_writable(out, [])
    fetch_and_summarise(client.job(name), out)


@_on_server(jobs, "cancel")
@click.argument("name")
def cancel(client: "Client", name: str) -> None:
    """Cancel an analysis."""
    job = client.job(name)
    job.cancel()
    click.echo(job.state)


@_on_server(jobs, "delete")
@click.argument("name")
def delete_job(client: "Client", name: str) -> None:
    """Delete an analysis that has ended, and its result."""
    client.job(name).delete()


@_on_server(datasets, "list")
@click.option("--filter", default="", help='Such as: labels.sample = "S-17"')
def list_datasets(client: "Client", filter: str) -> None:
    """List the project's datasets, newest first."""
    for dataset in client.datasets(filter):
        _row(dataset, dataset.display_name)


@_on_server(datasets, "delete")
@click.argument("name")
def delete_dataset(client: "Client", name: str) -> None:
    """Delete a dataset with its analyses and all that they made."""
    client.delete_dataset(name)
