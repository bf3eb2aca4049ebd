"""Keeps what the fleet needs of each run that has ended: its peaks, and its checkups."""

from collections.abc import Iterable
from datetime import UTC
from typing import get_args
from uuid import uuid4

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.analysis.health.checkups import Checkup, Occasion, Processor, check_up
from app.analysis.peaks import Peak, peaks_of
from app.analysis.reported import Side
from app.fleet import histories
from app.fleet.histories import DIGEST_VERSION
from app.fleet.tables import CheckupRow, DeviceRow
from app.machines.tables import MachineRow
from app.runs import queries
from app.runs.files import ACTIVE, RunFile
from app.runs.tables import RunRow


def digest(session: Session, run: RunRow, file: RunFile | None = None) -> None:
    """The file is the run's, if it is already at hand."""
    file = file or queries.run_file(session, run)
    peaks, keys = peaks_of(file), _drop_checkups(session, run)
    run.peaks, run.digest_version = [peak.model_dump() for peak in peaks], DIGEST_VERSION
    # A reference question may have been recorded on another host.
    if not (run.source == "reference" and file.question):
        for checkup in checkups_of(file, peaks):
            side, key = checkup.processor.side, _key(run, checkup.processor)
            content = checkup.model_dump(mode="json")
            session.add(
                CheckupRow(run_number=run.number, side=side, device_key=key, content=content)
            )
            keys.append(key)
    restate(session, keys)


def checkups_of(file: RunFile, peaks: list[Peak]) -> list[Checkup]:
    """The GPU's first."""
    if not file.measured_at:
        return []
    occasion = Occasion(
        run_id=file.id,
        measured_at=file.measured_at.astimezone(UTC),
        is_whole=file.is_checkup and file.status == "succeeded",
        failure=file.error if file.is_checkup and file.status == "failed" else None,
    )
    usable = peaks if file.is_checkup else None
    return [each for side in get_args(Side) if (each := check_up(file, usable, side, occasion))]


def digest_next(session: Session) -> bool:
    """One run that ended without a last report, or under another version. False if none is left."""
    stale = select(RunRow).where(RunRow.digest_version < DIGEST_VERSION)
    stale = stale.where(RunRow.status.not_in(ACTIVE))
    if run := session.scalar(stale.order_by(RunRow.number.desc()).limit(1)):
        lock(session, run)
        digest(session, run)
    return run is not None


def forget(session: Session, run: RunRow) -> None:
    restate(session, _drop_checkups(session, run))


def reconsider(session: Session, run: RunRow) -> None:
    own = select(CheckupRow.device_key).filter_by(run_number=run.number)
    restate(session, session.scalars(own).all())


def lock(session: Session, run: RunRow) -> None:
    """A machine's runs share standings. It is locked before the run, as a worker's call does."""
    session.execute(select(MachineRow.id).filter_by(id=run.machine_id).with_for_update())
    session.refresh(run, with_for_update=True)


def _key(run: RunRow, processor: Processor) -> str:
    if run.source == "reference":
        return f"reference/{processor.side}/{run.machine}"
    if processor.uuid:
        return processor.uuid
    place = f"{processor.method}/{processor.side}/{run.machine_id}"
    return place if processor.side == "cpu" else f"{place}/{processor.index}/{processor.name}"


def _drop_checkups(session: Session, run: RunRow) -> list[str]:
    dropping = delete(CheckupRow).filter_by(run_number=run.number)
    return list(session.scalars(dropping.returning(CheckupRow.device_key)))


def restate(session: Session, keys: Iterable[str]) -> None:
    for key in sorted(set(keys)):
        if not (history := histories.of_device(session, key)):
            session.execute(delete(DeviceRow).filter_by(key=key))
            continue
        standing, latest = histories.standing_after(history), history[-1]
        session.merge(
            DeviceRow(
                key=key,
                machine_id=latest.machine_id,
                machine=latest.machine,
                source=latest.source,
                model=standing.latest.model,
                standing=standing.model_dump(mode="json"),
                digest_version=DIGEST_VERSION,
                revision=uuid4().hex,
            )
        )
