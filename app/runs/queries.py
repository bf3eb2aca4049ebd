"""Reading runs and their points."""

from datetime import UTC, date, datetime, time
from uuid import UUID

from sqlalchemy import Select, func, select, true
from sqlalchemy.orm import Session

from app.errors import FieldError, NotFoundError
from app.paging import Page, page_of
from app.runs.files import RunFile
from app.runs.schemas import PointFilter, Run, RunFilter
from app.runs.tables import PointRow, RunRow
from worker.protocol import Point
from worker.workloads import WORKLOADS


def get(session: Session, run_id: UUID, *, lock: bool = False) -> RunRow:
    statement = select(RunRow).filter_by(id=run_id)
    if row := session.scalar(statement.with_for_update() if lock else statement):
        return row
    raise NotFoundError(f"There is no run {run_id}.")


def describe(session: Session, row: RunRow) -> Run:
    position = None
    if row.status == "queued":
        queue = (
            select(func.count())
            .select_from(RunRow)
            .filter_by(machine_id=row.machine_id, status="queued")
        )
        position = session.scalar(queue.where(RunRow.number <= row.number))
    return Run.of(row, position)


def list_runs(session: Session, query: RunFilter) -> Page[Run]:
    """Newest first."""
    not_columns = {"limit", "cursor", "measured_at", "since", "until"}
    statement = select(RunRow).filter_by(**query.model_dump(exclude=not_columns, exclude_none=True))
    for start in filter(None, (query.measured_at, query.since)):
        statement = statement.where(RunRow.measured_at >= _instant(start, time.min))
    for end in filter(None, (query.measured_at, query.until)):
        statement = statement.where(RunRow.measured_at <= _instant(end, time.max))
    if query.cursor is not None:
        statement = statement.where(RunRow.number < query.cursor)
    rows = session.scalars(statement.order_by(RunRow.number.desc()).limit(query.limit + 1)).all()
    return page_of(
        rows, query.limit, cursor=lambda row: row.number, item=lambda row: describe(session, row)
    )


def list_points(session: Session, run: RunRow, query: PointFilter) -> Page[Point]:
    names = [workload["name"] for workload in run.workloads]
    if query.workload is not None and query.workload not in [*names, *WORKLOADS]:
        raise FieldError("workload", f"There is no such workload. This run has {', '.join(names)}.")
    wanted = query.model_dump(exclude={"limit", "cursor"}, exclude_none=True)
    statement = _points_of(run).filter_by(**wanted)
    if query.cursor is not None:
        statement = statement.where(PointRow.position > query.cursor)
    rows = session.scalars(statement.limit(query.limit + 1)).all()
    return page_of(rows, query.limit, cursor=lambda row: row.position, item=_point)


def run_file(session: Session, run: RunRow, *, sweeps: list[int] | None = None) -> RunFile:
    """With the points of all its sweeps, or of these alone."""
    points = _points_of(run).where(true() if sweeps is None else PointRow.sweep.in_(sweeps))
    return RunFile(
        **dict(Run.of(run, None)),
        workloads=run.workloads,
        sweeps=run.sweeps,
        points=[_point(row) for row in session.scalars(points)],
    )


def _points_of(run: RunRow) -> Select[PointRow]:
    attempt = run.shown_attempt
    return select(PointRow).filter_by(attempt_id=attempt and attempt.id).order_by(PointRow.position)


def _point(row: PointRow) -> Point:
    return Point.model_validate(row, from_attributes=True)


def _instant(moment: datetime | date, time_of_day: time) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time_of_day, UTC)
