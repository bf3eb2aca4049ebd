"""All the machines in service at once."""

from functools import lru_cache

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from app.machines.schemas import Machine
from app.machines.tables import MachineRow
from worker.protocol import Hardware


def in_service(session: Session) -> dict[int, Machine]:
    """By id, and in the order of their names."""
    others = [column for column in MachineRow.__table__.columns if column.name != "hardware"]
    statement = select(cast(MachineRow.hardware, Text).label("hardware"), *others)
    statement = statement.where(MachineRow.state != "retired").order_by(MachineRow.name)
    return {
        row.id: Machine.of(MachineRow(**row._asdict() | {"hardware": _parsed(row.hardware)}))
        for row in session.execute(statement)
    }


@lru_cache(maxsize=1024)
def _parsed(hardware: str | None) -> dict[str, object]:
    """It is most of a row, and seldom changes."""
    return dict(Hardware.model_validate_json(hardware)) if hardware else {}
