"""``chronotalk keys``"""

import json
import re
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from chronotalk_server.core.database import Database


@click.group()
def keys() -> None:
    """Manage a server's API keys. Run it with the server's settings."""


@keys.command()
@click.option("--project", required=True, help="The one project that the key opens.")
@click.option(
    "--role",
    type=click.Choice(["read", "write"]),
    default="write",
    show_default=True,
    help="Read gets, lists and downloads; write also creates, cancels and deletes.",
)
@click.option("--description", default="", help="Who or what the key is for.")
def create(project: str, role: str, description: str) -> None:
    """Make a key and print it. Only its hash is kept, so it is never shown again."""
    from chronotalk_server.gateway import access, api, keys

    if not re.fullmatch(api.PROJECT_ID, project):
        message = "Use up to 63 lower-case letters, digits, - and _, starting with a letter or digit."
        raise click.BadParameter(message, param_hint="--project")
    with _database() as database:
        key = keys.create(database, project, access.ROLES[role], description)
    click.echo(key)


@keys.command("list")
@click.option("--project", help="Only this project's keys.")
def list_keys(project: str | None) -> None:
    """List the keys' ids, projects and roles."""
    from chronotalk_server.gateway import access, keys

    with _database() as database:
        rows = [row for row in keys.list_all(database) if project in (None, row.project)]
    width = max((len(row.project) for row in rows), default=0)
    for row in rows:
        state = f"revoked {_moment(row.revoked)}" if row.revoked else f"created {_moment(row.created)}"
        role = access.ROLE_NAMES[row.role]
        click.echo(f"{row.id:12}  {row.project:{width}}  {role:5}  {state}  {row.description}".rstrip())


@keys.command()
@click.argument("key_id", metavar="ID")
def revoke(key_id: str) -> None:
    """Revoke a key at once. Give its id, or the key itself."""
    from chronotalk_server.gateway import keys

    with _database() as database:
        if not keys.revoke(database, key_id):
            raise click.UsageError("There is no such key. `chronotalk keys list` shows the ids.")
    click.echo("The key is revoked.")


@keys.command()
@click.option("--project", help="Only what was done, or tried, in this project.")
@click.option(
    "--since", type=click.DateTime(), metavar="DATE", help="Only from this date or time on, in UTC."
)
def audit(project: str | None, since: datetime | None) -> None:
    """Print the audit log, oldest first, as one JSON object a line."""
    from chronotalk_server.gateway import audit

    with _database() as database:
        for row in audit.read(database, project, since.replace(tzinfo=UTC).timestamp() if since else 0):
            click.echo(json.dumps(row._asdict() | {"time": _moment(row.time)}))


def _database() -> AbstractContextManager["Database"]:
    from chronotalk_server.commands.startup import migrated_database

    return migrated_database()


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
