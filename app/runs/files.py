"""The run file: a whole run that describes its own machine and workloads."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from app.analysis.evidence import Evidence, Question

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class RunHeading(BaseModel):
    id: UUID
    status: Status
    machine: str
    gpu_uuid: str | None
    gpu_name: str | None
    label: str
    suite: str | None
    question: Question | None = None
    measured_at: datetime | None
    finished_at: datetime | None
    error: str | None


class _Format(BaseModel):
    format: Literal[1] = 1


class RunFile(Evidence, RunHeading, _Format):
    """A run's heading, environment, workloads, sweeps and points. Findings follow from those."""
