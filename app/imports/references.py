"""Recordings that ship with Breakeven, so that there are GPU charts before there is a GPU."""

from importlib import resources
from operator import attrgetter

from sqlalchemy import select

from app.database import Database
from app.results.changes import discard
from app.runs.storing import EndedRun
from app.runs.tables import RunRow
from breakeven.models.run_files import RunFile


def shipped() -> list[RunFile]:
    files = sorted((resources.files("app") / "reference").iterdir(), key=lambda file: file.name)
    return [RunFile.model_validate_json(f.read_bytes()) for f in files if f.name.endswith(".json")]


def sync(database: Database, *, show: bool) -> None:
    """Make the database hold exactly this release's references, or none."""
    oldest_first = sorted(shipped() if show else [], key=attrgetter("measured_at"))
    wanted = {file.id: file for file in oldest_first}
    present = select(RunRow.id).where(RunRow.id.in_(wanted))
    with database.read() as session:
        missing = wanted.keys() - set(session.scalars(present))
    ready = {
        run_id: EndedRun(file, "reference") for run_id, file in wanted.items() if run_id in missing
    }
    with database.write() as session:
        stored = select(RunRow).filter_by(source="reference")
        for run in session.scalars(stored.where(RunRow.id.not_in(wanted))).all():
            discard(session, run)
        arrived = set(session.scalars(present))  # Another process may have started too.
        for run_id, ended in ready.items():
            if run_id not in arrived:
                ended.store(session, None)
