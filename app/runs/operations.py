"""Submitting, cancelling and storing runs."""

from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID

from sqlalchemy.orm import Session

from app.database import now
from app.errors import ConflictError
from app.machines import operations as machines
from app.runs import plans, queries
from app.runs.files import RunFile, RunHeading
from app.runs.plans import Plan
from app.runs.requests import RunRequest
from app.runs.schemas import Run, Source
from app.runs.tables import AttemptRow, PointRow, RunRow
from app.service import Service
from worker.protocol import Hardware, Point, Sweep


def submit(service: Service, request: RunRequest) -> Run:
    return _enqueue(service, request, partial(plans.plan, request))


def run_again(service: Service, run_id: UUID) -> Run:
    with service.database.read() as session:
        row = queries.get(session, run_id)
        old, sweeps = Run.of(row, None), [Sweep.model_validate(sweep) for sweep in row.sweeps]
    if old.source != "measured":
        raise ConflictError("This run was measured elsewhere, so it cannot be run again here.")
    request = RunRequest(
        machine=old.machine, label=old.label, suite=old.suite, even_if_busy=old.even_if_busy
    )
    as_before = partial(plans.plan_of, sweeps, wanted=old.gpu_uuid or "none", question=old.question)
    return _enqueue(service, request, as_before)


def _enqueue(service: Service, request: RunRequest, plan_for: Callable[[Hardware], Plan]) -> Run:
    with service.database.write() as session:
        machine = machines.choose(session, request.machine)
        plan = plan_for(Hardware.model_validate(machine.hardware))
        row = RunRow(
            status="queued",
            source="measured",
            machine_id=machine.id,
            machine=machine.name,
            gpu_uuid=plan.gpu.uuid if plan.gpu else None,
            gpu_name=plan.gpu.name if plan.gpu else None,
            label=request.label or "",
            suite=request.suite or None,
            question=plan.question.model_dump() if plan.question else None,
            even_if_busy=request.even_if_busy,
            sweeps=[sweep.model_dump() for sweep in plan.sweeps],
            workloads=[workload.model_dump() for workload in plan.workloads],
        )
        session.add(row)
        session.flush()
        run = queries.describe(session, row)
    # Only now, or the worker could look before the run is there.
    service.wakeups.wake(machine.id)
    return run


def cancel(session: Session, run_id: UUID) -> Run:
    """A running run's worker hears of it in the reply to its next report."""
    row = queries.get(session, run_id, lock=True)
    if row.status in ("queued", "running"):
        row.status, row.finished_at = "cancelled", now()
    return Run.of(row, None)


def store(session: Session, file: RunFile, source: Source) -> None:
    attempt = AttemptRow(
        number=1,
        started_at=file.measured_at,
        outcome=file.status,
        **file.model_dump(include={"environment", "skipped"}),
    )
    columns = file.model_dump(include={*RunHeading.model_fields, "sweeps", "workloads"})
    session.add(RunRow(source=source, submitted_at=file.measured_at, attempts=[attempt], **columns))
    session.flush()
    add_points(session, attempt, file.points)


def add_points(session: Session, attempt: AttemptRow, points: Sequence[Point]) -> None:
    session.add_all(
        PointRow(
            attempt_id=attempt.id,
            position=position,
            **point.model_dump(exclude_computed_fields=True),
        )
        for position, point in enumerate(points, start=attempt.point_count)
    )
    attempt.point_count += len(points)
