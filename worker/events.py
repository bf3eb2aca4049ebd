"""What a supervisor and its measuring process say to each other."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from worker.protocol import Environment, Point, Progress, Skip, Sweep, WorkloadInfo


class Job(BaseModel):
    gpu_uuid: str | None
    even_if_busy: bool = False
    sweeps: list[Sweep]
    lock_file: Path
    user_file: Path | None = None
    """The function that every sweep measures. Only the command line can give one."""


class Event(BaseModel):
    """Whatever is new."""

    waiting: bool = False
    progress: Progress | None = None
    environment: Environment | None = None
    points: list[Point] = []
    skipped: list[Skip] = []
    workload: WorkloadInfo | None = None
    error: str | None = None


class Diagnosis(BaseModel):
    """The state of one thing that measuring needs. What is `absent` stops nothing that is here."""

    subject: str
    state: Literal["ok", "absent", "warning", "broken"]
    detail: str
    fix: str = ""
