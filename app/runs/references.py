"""Recordings that ship with Breakeven, so that there are GPU charts before there is a GPU."""

from importlib import resources

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.runs.files import RunFile
from app.runs.operations import store
from app.runs.tables import RunRow


def shipped() -> list[RunFile]:
    files = (resources.files("app") / "reference").iterdir()
    return [RunFile.model_validate_json(f.read_bytes()) for f in files if f.name.endswith(".json")]


def sync(session: Session, *, show: bool) -> None:
    """Make the database hold exactly this release's references, or none."""
    wanted = {file.id: file for file in shipped()} if show else {}
    session.execute(delete(RunRow).where(RunRow.source == "reference", RunRow.id.not_in(wanted)))
    present = set(session.scalars(select(RunRow.id).where(RunRow.id.in_(wanted))))
    for run_id in wanted.keys() - present:
        store(session, wanted[run_id], "reference")
