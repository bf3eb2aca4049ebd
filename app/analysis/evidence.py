"""What findings and charts are drawn from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from worker.protocol import Environment, Mode, Point, Skip, Sweep, WorkloadInfo

Side = Literal["gpu", "cpu"]


@dataclass(frozen=True)
class MeasuredSweep:
    index: int
    plan: Sweep
    workload: WorkloadInfo
    points: list[Point]

    @property
    def title(self) -> str:
        held = ", held" if self.plan.load == "held" else ""
        return f"{self.workload.name} in {self.plan.dtype}{held}"

    @property
    def has_narrow_dtype(self) -> bool:
        """Whether the CPU's side is in another dtype, which NumPy can do at speed."""
        return any(point.dtype != self.plan.dtype for point in self.points)

    def is_plain(self, point: Point) -> bool:
        return any(v.plain and v.name == point.variant for v in self.workload.variants)


class Evidence(BaseModel):
    """A run's points, with all that is needed to read them."""

    environment: Environment | None
    workloads: list[WorkloadInfo]
    sweeps: list[Sweep]
    skipped: list[Skip]
    points: list[Point]

    def measured_sweeps(self) -> list[MeasuredSweep]:
        workloads = {workload.name: workload for workload in self.workloads}
        return [
            MeasuredSweep(index, sweep, workloads[sweep.workload], points)
            for index, sweep in enumerate(self.sweeps)
            if (points := [point for point in self.points if point.sweep == index])
        ]


def side_of(mode: Mode) -> Side:
    return "cpu" if mode == "cpu" else "gpu"


def curves(points: Iterable[Point]) -> dict[tuple[str, Mode], list[Point]]:
    """A sweep's points by variant and mode, smallest first."""
    grouped = defaultdict(list)
    for point in points:
        grouped[point.variant, point.mode].append(point)
    return {key: sorted(curve, key=lambda p: (p.bytes, p.flops)) for key, curve in grouped.items()}
