"""Runs migrations on the connection that the app hands over, or else on the configured database."""

from alembic import context
from sqlalchemy import Connection

from app.database import Database
from app.runs.tables import RunRow
from app.settings import Settings


def migrate(connection: Connection) -> None:
    # SQLite alters a table by copying it, which batch mode does.
    context.configure(connection=connection, target_metadata=RunRow.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with Database(Settings().database).engine.begin() as opened:
        migrate(opened)
