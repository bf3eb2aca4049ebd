"""What a supervisor and its measuring process say to each other."""

from pathlib import Path

from pydantic import BaseModel

from worker.protocol import Environment, Point, Progress, Skip, Sweep


class Job(BaseModel):
    gpu_uuid: str | None
    sweeps: list[Sweep]
    lock_file: Path


class Event(BaseModel):
    """Whatever is new."""

    waiting: bool = False
    progress: Progress | None = None
    environment: Environment | None = None
    points: list[Point] = []
    skipped: list[Skip] = []
    error: str | None = None
