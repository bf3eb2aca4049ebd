"""Relabelling a run, accepting it as the new normal, and deleting it."""

from uuid import UUID

from sqlalchemy.orm import Session

from app.errors import ConflictError
from app.fleet import digests
from app.fleet.tables import CheckupRow
from app.machines import adopted
from app.machines.tables import MachineRow
from app.runs import queries
from app.runs.files import ACTIVE
from app.runs.schemas import Run, RunChanges
from app.runs.tables import RunRow


def change(session: Session, run_id: UUID, changes: RunChanges) -> Run:
    run = _own(session, run_id)
    if changes.label is not None:
        run.label = changes.label
    if changes.is_new_normal is not None:
        checkup = session.get(CheckupRow, (run.number, "gpu"))
        if changes.is_new_normal and not (checkup and checkup.content["is_whole"]):
            raise ConflictError("Only a whole run that gives a GPU’s health can be its normal.")
        run.is_new_normal = changes.is_new_normal
        digests.reconsider(session, run)
    return queries.describe(session, run)


def remove(session: Session, run_id: UUID) -> None:
    run = _own(session, run_id)
    if run.status in ACTIVE:
        raise ConflictError(f"This run is {run.status}. Cancel it first.")
    discard(session, run)
    adopted.restate(session, session.get_one(MachineRow, run.machine_id))


def discard(session: Session, run: RunRow) -> None:
    digests.forget(session, run)
    session.delete(run)
    session.flush()


def _own(session: Session, run_id: UUID) -> RunRow:
    run = queries.get(session, run_id)
    if run.source == "reference":
        raise ConflictError(
            "A reference run ships with Breakeven, and cannot be changed. "
            "BREAKEVEN_SHOW_REFERENCES=false hides them all."
        )
    digests.lock(session, run)
    return run
