"""Stores a file's runs, all of them or none."""

from datetime import datetime
from functools import partial
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.database import now
from app.errors import ConflictError, UnreadableError
from app.imports.plausibility import about_date
from app.imports.reading import ids_with_less_said, read
from app.imports.schemas import Imported, Naming
from app.machines import adopted
from app.runs import operations, queries
from app.runs.files import RunFile
from app.runs.tables import RunRow
from app.service import Service


def import_file(service: Service, content: bytes, naming: Naming) -> Imported:
    files, arrived = read(content, naming), now()
    for file in files:
        if objection := next(about_date(file.measured_at or arrived), None):
            raise UnreadableError(objection)
    twins = ids_with_less_said(content, naming) if files[0].reported else set()
    store = partial(_store, service, files, twins - {file.id for file in files}, arrived)
    try:
        return store()
    except IntegrityError:
        # Another import added the same machine at that moment, and its lock now orders them.
        return store()


def _store(service: Service, files: list[RunFile], twins: set[UUID], arrived: datetime) -> Imported:
    with service.database.write() as session:
        names = sorted({file.machine for file in files})
        machines = {name: adopted.adopt(session, name) for name in names}
        rows, added = [], 0
        for file in files:
            if not (row := _stored_already(session, file)):
                _refuse_twins(session, twins)
                machine = machines[file.machine]
                place = {"machine": machine.name, "measured_at": file.measured_at or arrived}
                row = operations.store(session, file.model_copy(update=place), "imported", machine)
                row.submitted_by, added = service.visitor.name, added + 1
            rows.append(row)
        for machine in set(machines.values()):
            adopted.restate(session, machine)
        return Imported(items=[queries.describe(session, row) for row in rows], added=added)


def _refuse_twins(session: Session, twins: set[UUID]) -> None:
    """One measurement under two names would vouch for itself."""
    if twin := session.scalar(select(RunRow).where(RunRow.id.in_(twins)).limit(1)):
        raise ConflictError(
            f"These results are already here, as run {twin.id} of {twin.machine}. "
            "To give them a name or a date, delete them first."
        )


def _stored_already(session: Session, file: RunFile) -> RunRow | None:
    row = session.scalar(select(RunRow).filter_by(id=file.id))
    if not row:
        return None
    if (row.machine.lower(), row.gpu_name) != (file.machine.lower(), file.gpu_name):
        raise ConflictError(
            f"Run {file.id} is already here, as {row.machine}’s {row.gpu_name or 'CPU'}. "
            "To import it under other names, delete it first."
        )
    # A label can be changed here, and a tool's file may have no date.
    loose = {"label", "machine"} | (set() if file.measured_at else {"measured_at"})
    if queries.run_file(session, row).model_dump(exclude=loose) != file.model_dump(exclude=loose):
        raise ConflictError(
            f"Run {file.id} is already here, with other content. To replace it, delete it first."
        )
    return row
