"""Recordings that ship with Breakeven, so that there are GPU charts before there is a GPU."""

from importlib import resources
from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.analysis.evidence import Question
from app.runs.files import RunFile
from app.runs.operations import store
from app.runs.tables import RunRow


def shipped() -> list[RunFile]:
    files = (resources.files("app") / "reference").iterdir()
    return [RunFile.model_validate_json(f.read_bytes()) for f in files if f.name.endswith(".json")]


def all_stored(session: Session) -> list[RunRow]:
    return list(session.scalars(select(RunRow).filter_by(source="reference")))


def like(session: Session, question: Question | None) -> UUID | None:
    """The reference for this question or, with none, a suite's."""
    name = question and question.name
    runs = (run for run in all_stored(session) if (run.question or {}).get("name") == name)
    return next((run.id for run in runs), None)


def sync(session: Session, *, show: bool) -> None:
    """Make the database hold exactly this release's references, or none."""
    wanted = {file.id: file for file in shipped()} if show else {}
    session.execute(delete(RunRow).where(RunRow.source == "reference", RunRow.id.not_in(wanted)))
    present = set(session.scalars(select(RunRow.id).where(RunRow.id.in_(wanted))))
    for run_id in wanted.keys() - present:
        store(session, wanted[run_id], "reference")
