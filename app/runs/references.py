"""Recordings that ship with Breakeven, so that there are GPU charts before there is a GPU."""

from importlib import resources
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.evidence import Question
from app.runs.changes import discard
from app.runs.files import RunFile
from app.runs.operations import store
from app.runs.tables import RunRow


def shipped() -> list[RunFile]:
    files = sorted((resources.files("app") / "reference").iterdir(), key=lambda file: file.name)
    return [RunFile.model_validate_json(f.read_bytes()) for f in files if f.name.endswith(".json")]


def by_question(session: Session) -> dict[str | None, UUID]:
    """Under None is the first suite."""
    stored = select(RunRow.question, RunRow.id).filter_by(source="reference")
    rows = session.execute(stored.order_by(RunRow.machine.desc()))
    return {question["name"] if question else None: run_id for question, run_id in rows}


def like(session: Session, question: Question | None) -> UUID | None:
    return by_question(session).get(question.name if question else None)


def sync(session: Session, *, show: bool) -> None:
    """Make the database hold exactly this release's references, or none."""
    wanted = {file.id: file for file in shipped()} if show else {}
    stored = select(RunRow).filter_by(source="reference")
    for run in session.scalars(stored.where(RunRow.id.not_in(wanted))).all():
        discard(session, run)
    present = set(session.scalars(select(RunRow.id).where(RunRow.id.in_(wanted))))
    for file in wanted.values():
        if file.id not in present:
            store(session, file, "reference", None)
