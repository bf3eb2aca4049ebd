"""Stores a file's runs, all of them or none."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.database import now
from app.errors import ConflictError, UnreadableError
from app.imports.plausibility import about_date
from app.imports.reading import read
from app.imports.schemas import Imported, Naming
from app.machines import operations as machines
from app.runs import operations, queries
from app.runs.files import RunFile
from app.runs.tables import RunRow
from app.service import Service


def import_file(service: Service, content: bytes, naming: Naming) -> Imported:
    files = read(content, naming)
    arrived = now()
    for file in files:
        if objection := next(about_date(file.measured_at or arrived), None):
            raise UnreadableError(objection)
    with service.database.write() as session:
        rows, added = [], 0
        for file in files:
            if not (row := _stored_already(session, file)):
                machine = machines.adopt(session, file.machine, file.environment)
                file.machine, file.measured_at = machine.name, file.measured_at or arrived
                row, added = operations.store(session, file, "imported", machine), added + 1
            rows.append(row)
        return Imported(items=[queries.describe(session, row) for row in rows], added=added)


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
