"""Runs migrations on the connection that the app hands over, or else on the configured database."""

from alembic import context
from sqlalchemy import Connection

import app.accounts.tables  # noqa: F401
from app.database import Database
from app.fleet.tables import DeviceRow
from app.settings import Settings


def migrate(connection: Connection) -> None:
    # SQLite alters a table by copying it, which batch mode does.
    tables = DeviceRow.metadata  # Its module imports the tables of machines and runs.
    context.configure(connection=connection, target_metadata=tables, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with Database(Settings().database).engine.begin() as opened:
        migrate(opened)
