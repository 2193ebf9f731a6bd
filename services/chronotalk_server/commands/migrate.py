"""``chronotalk migrate``"""

import click


@click.command()
def migrate() -> None:
    """Bring a server's database up to date. Each service also does so as it starts."""
    from chronotalk_server.commands.startup import migrated_database

    with migrated_database():
        click.echo("The database is up to date.")
