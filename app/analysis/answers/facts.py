"""What an answer may draw on."""

from collections.abc import Callable
from dataclasses import dataclass

from app.analysis.bottlenecks import Bottleneck
from app.analysis.evidence import MeasuredSweep, Question
from app.analysis.limits import Link
from app.analysis.peaks import Peak
from app.analysis.roofs import Roofs
from worker.protocol import Gpu, Mode, Point


@dataclass(frozen=True)
class Facts:
    question: Question
    gpu: Gpu | None
    link: Link | None
    sweeps: list[MeasuredSweep]
    peaks: list[Peak]
    roofs: Roofs
    bottleneck: Callable[[Point], Bottleneck | None]

    def listed(self, workload: str) -> list[MeasuredSweep]:
        """At the question's own shape."""
        return [s for s in self.sweeps if s.workload.name == workload and not s.plan.axes]

    def ladders(self, workload: str) -> list[MeasuredSweep]:
        return [s for s in self.sweeps if s.workload.name == workload and s.plan.axes]

    def point(self, workload: str, variant: str, mode: Mode) -> Point | None:
        points = (point for sweep in self.listed(workload) for point in sweep.points)
        return next((p for p in points if (p.variant, p.mode) == (variant, mode)), None)
