"""Works out a run's summary, which is its peaks and its health samples, and each device's state.

A summary of any version is used until a newer one replaces it, so an upgrade clears no alarm. A
change to what is stored therefore needs a default for each new field, or a migration.
"""

from uuid import UUID, uuid4

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.events import outbox
from app.events.outbox import Store
from app.events.tables import EventRow
from app.runs import queries
from app.runs.tables import RunRow
from app.summaries import histories
from app.summaries.tables import DeviceRow, HealthSampleRow
from breakeven.analysis.health.samples import Processor, health_samples_of
from breakeven.analysis.peaks import peaks_of
from breakeven.models.run_files import ACTIVE

# Raise it with any change to how peaks, samples or states are worked out. All are then made again.
SUMMARY_VERSION = 6


def summarise_run(session: Session, run_id: str) -> Store:
    """Handle the end of a run."""
    own = select(RunRow).filter_by(id=UUID(run_id))
    if not (run := session.scalar(own)):
        return lambda session: None
    file = queries.run_file(session, run, only=lambda index, sweep: not sweep.for_forecasts)
    peaks = peaks_of(file)
    # Only a reference's suites stand for its hardware.
    samples = [] if run.source == "reference" and file.question else health_samples_of(file, peaks)
    stored_peaks = [peak.model_dump() for peak in peaks]
    rows = [
        HealthSampleRow(
            side=each.processor.side,
            device_key=_key(run, each.processor),
            content=each.model_dump(mode="json"),
        )
        for each in samples
    ]

    def store(session: Session) -> None:
        if run := session.scalar(own.options(*queries.WITHOUT_PLANS).with_for_update()):
            run.peaks, run.summary_version = stored_peaks, SUMMARY_VERSION
            announce_change(session, run)
            session.execute(delete(HealthSampleRow).filter_by(run_number=run.number))
            for row in rows:
                row.run_number = run.number
            session.add_all(rows)
            announce_change(session, run)

    return store


def update_device(session: Session, key: str) -> Store:
    """Handle a change to a device's history."""
    row = None
    if history := histories.of_device(session, key):
        state, latest = histories.state_after(history), history[-1]
        row = DeviceRow(
            key=key,
            machine_id=latest.machine_id,
            machine=latest.machine,
            source=latest.source,
            model=state.latest.model,
            state=state.model_dump(mode="json"),
            revision=uuid4().hex,
        )

    def store(session: Session) -> None:
        if row:
            session.merge(row)
        else:
            session.execute(delete(DeviceRow).filter_by(key=key))
        outbox.record(session, "fleet_changed")

    return store


def announce_change(session: Session, run: RunRow) -> None:
    """Record an event for each device that a run is part of the history of."""
    own = select(HealthSampleRow.device_key).filter_by(run_number=run.number)
    for key in session.scalars(own).all():
        outbox.record(session, "history_changed", key)


def announce_outdated(session: Session) -> None:
    """Record an event for each ended run whose summary is missing or older than this release's."""
    waiting = set(session.scalars(select(EventRow.subject)))
    outdated = select(RunRow.id).where(
        RunRow.summary_version < SUMMARY_VERSION, RunRow.status.not_in(ACTIVE)
    )
    for run_id in session.scalars(outdated.order_by(RunRow.number)).all():
        if str(run_id) not in waiting:
            outbox.record(session, "summary_outdated", run_id)


def _key(run: RunRow, processor: Processor) -> str:
    if run.source == "reference":
        return f"reference/{processor.side}/{run.machine}"
    if processor.uuid:
        return processor.uuid
    place = f"{processor.method}/{processor.side}/{run.machine_id}"
    return place if processor.side == "cpu" else f"{place}/{processor.index}/{processor.name}"
