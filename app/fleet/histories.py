"""A device's checkups over time."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from app.analysis.health.checkups import Checkup
from app.analysis.health.standings import Standing, standing_of
from app.fleet.tables import CheckupRow
from app.runs.tables import RunRow

# Raise it with any change to peaks, checkups or standings. The sweeper then makes them all again.
DIGEST_VERSION = 1


class Entry(NamedTuple):
    checkup: Checkup
    machine_id: int | None
    machine: str
    source: str
    is_new_normal: bool


def of_device(session: Session, key: str) -> list[Entry]:
    return of_devices(session, [key])[key]


def of_devices(session: Session, keys: Sequence[str]) -> dict[str, list[Entry]]:
    """Oldest first, by when they were measured and not by when they arrived."""
    of_the_run = RunRow.machine_id, RunRow.machine, RunRow.source, RunRow.is_new_normal
    rows = session.execute(
        select(CheckupRow.device_key, cast(CheckupRow.content, Text), *of_the_run)
        .join(RunRow)
        .where(CheckupRow.device_key.in_(keys), RunRow.digest_version == DIGEST_VERSION)
        .order_by(RunRow.measured_at, RunRow.number)
    )
    found: dict[str, list[Entry]] = {key: [] for key in keys}
    for key, content, *rest in rows:
        found[key].append(Entry._make((Checkup.model_validate_json(content), *rest)))
    return found


def standing_after(history: Sequence[Entry]) -> Standing:
    accepted = {entry.checkup.run_id for entry in history if entry.is_new_normal}
    return standing_of([entry.checkup for entry in history], accepted)
