"""Runs as the API shows and filters them."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from app.analysis.reported import Method
from app.paging import Paging
from app.runs.files import ACTIVE, RunHeading, Status
from app.runs.tables import RunRow
from app.text import Keyword, Line
from worker.protocol import Dtype, Environment, Load, Mode, Progress, Skip

Source = Literal["measured", "imported", "reference"]


def _day_or_time(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        if len(value) <= len("2000-01-01"):
            return date.fromisoformat(value)
        # An offset's plus sign arrives as a space when nobody escaped it.
        exact = datetime.fromisoformat(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", value))
        return exact.replace(tzinfo=exact.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(
            "Use a day such as 2026-01-31, or a time such as 2026-01-31T09:30Z."
        ) from None


Moment = Annotated[datetime | date, BeforeValidator(_day_or_time)]


def instant(moment: datetime | date, time_of_day: time) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time_of_day, UTC)


class Run(RunHeading):
    source: Source
    method: Method = Field(description="Whose results it holds.")
    gpu_index: int | None = Field(description="The GPU's number on its machine.")
    is_new_normal: bool = Field(description="Its GPU's health is judged from this run on.")
    batch_id: UUID | None
    even_if_busy: bool
    submitted_at: datetime
    submitted_by: str | None = Field(description="Or who imported it. Null with no sign-in.")
    queue_position: int | None = Field(description="While queued: 1 if it is the next to start.")
    progress: Progress | None = Field(description="While running.")
    attempts: int = Field(description="More than 1 if a worker was stopped or lost on the way.")
    point_count: int
    environment: Environment | None
    skipped: list[Skip] = Field(description="What was left out or failed its check, and why.")

    @classmethod
    def of(cls, row: RunRow, queue_position: int | None) -> Self:
        shown = row.shown_attempt
        return cls.model_validate(
            {
                **{name: getattr(row, name) for name in RunHeading.model_fields},
                "source": row.source,
                "method": row.reported["method"] if row.reported else "breakeven",
                "gpu_index": row.gpu_index,
                "is_new_normal": row.is_new_normal,
                "batch_id": row.batch_id,
                "even_if_busy": row.even_if_busy,
                "submitted_by": row.submitted_by,
                "submitted_at": row.submitted_at,
                "queue_position": queue_position,
                "progress": row.attempts[-1].progress if row.status == "running" else None,
                "attempts": len(row.attempts),
                "point_count": shown.point_count if shown else 0,
                "environment": shown.environment if shown else None,
                "skipped": shown.skipped if shown else [],
            }
        )

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE


class RunChanges(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    label: Line | None = None
    is_new_normal: bool | None = None


class RunFilter(Paging):
    id: UUID | None = None
    status: Status | None = None
    source: Source | None = None
    machine: Line | None = None
    gpu_uuid: Line | None = None
    gpu_name: Line | None = None
    batch_id: UUID | None = None
    label: Line | None = None
    suite: Keyword | None = None
    tag: Keyword | None = Field(default=None, description="Of its machine.")
    measured_at: Moment | None = Field(default=None, description="A day in UTC, or an exact time.")
    since: Moment | None = Field(default=None, description="Measured on or after this.")
    until: Moment | None = Field(default=None, description="Measured on or before this.")


class PointFilter(Paging):
    limit: int = Field(default=5000, ge=1, le=20_000)
    workload: Keyword | None = None
    variant: Keyword | None = None
    dtype: Dtype | None = None
    mode: Mode | None = None
    load: Load | None = None

    def wanted_of_a_point(self) -> dict[str, object]:
        names = PointFilter.model_fields.keys() - Paging.model_fields.keys()
        return self.model_dump(include=names, exclude_none=True)
