"""``chronotalk migrate``"""

import click


@click.command()
def migrate() -> None:
    """Bring a server's database up to date. Each service also does so as it starts."""
    from chronotalk_server.core.database import Database
    from chronotalk_server.core.errors import ServiceError
    from chronotalk_server.core.settings import Settings

    try:
        Database(Settings()).migrate()
    except (ServiceError, ValueError) as error:
        raise click.ClickException(str(error)) from None
    click.echo("The database is up to date.")
