"""Runs the migrations on the connection that ``Database.migrate`` hands over."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="format_version")
context.run_migrations()
