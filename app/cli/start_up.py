"""What commands start from: the settings, the database and the hardware."""

from pathlib import Path

from alembic.util import CommandError as MigrationError
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from app.cli.terminal import CommandError
from app.database import Database
from app.errors import field_errors
from app.settings import Settings
from worker import supervisor
from worker.protocol import Hardware


def read_settings(data_dir: Path | None = None) -> Settings:
    try:
        return Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        first = field_errors(error.errors())[0]
        raise CommandError(f"BREAKEVEN_{first.field.upper()}: {first.message}") from None


def make_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CommandError(
            f"Cannot keep data in {settings.data_dir}: {error.strerror}. Choose another --data-dir."
        ) from None


def open_database(settings: Settings, *, migrate: bool = True) -> Database:
    if not settings.database_url:
        make_data_dir(settings)
    try:
        database = Database(settings.database)
        if migrate:
            database.migrate()
        elif not database.is_migrated():
            raise CommandError("The database is not up to date. Run breakeven migrate first.")
    except (ArgumentError, ModuleNotFoundError) as error:
        raise CommandError(f"BREAKEVEN_DATABASE_URL: {error}.") from None
    except DBAPIError as error:
        raise CommandError(f"Cannot open the database {settings.database}: {error.orig}") from None
    except MigrationError as error:
        raise CommandError(
            f"The database is from a newer Breakeven, so upgrade. {error}."
        ) from None
    return database


def survey() -> Hardware:
    try:
        return supervisor.survey()
    except supervisor.SurveyError as error:
        raise CommandError(str(error)) from None
