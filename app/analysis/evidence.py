"""What findings and charts are drawn from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel, Field

from app.analysis import units
from app.analysis.reported import Method, Reported, Side
from worker.protocol import Dtype, Environment, Mode, Point, Shape, Skip, Sweep, WorkloadInfo


@dataclass(frozen=True)
class MeasuredSweep:
    index: int
    plan: Sweep
    workload: WorkloadInfo
    points: list[Point]

    @cached_property
    def curves(self) -> dict[tuple[str, Mode], list[Point]]:
        return curves(self.points)

    @cached_property
    def is_a_curve(self) -> bool:
        return len({point.size for point in self.points}) > 1

    @property
    def title(self) -> str:
        held = ", held" if self.plan.load == "held" else ""
        return f"{self.workload.name} in {self.plan.dtype}{self._where}{held}"

    @property
    def _where(self) -> str:
        """What tells it from another sweep of the same workload."""
        if not self.plan.axes:
            return f" at {units.shape(self.plan.shapes[0])}" if len(self.plan.shapes) == 1 else ""
        is_usual = set(self.plan.axes) == set(self.workload.axes) - self.workload.fixed.keys()
        return "" if is_usual else f", by {' = '.join(self.plan.axes)}"

    @property
    def subject(self) -> str:
        name = self.workload.name if self.workload.kind == "transfer" else self.workload.formula
        return f"{name} in {self.plan.dtype}"

    @property
    def has_chosen_shapes(self) -> bool:
        """Rather than a ladder, which only traces a curve."""
        return self.plan.load == "burst" and (not self.plan.axes or len(self.plan.shapes) == 1)

    @property
    def has_narrow_dtype(self) -> bool:
        """Whether the CPU's side is in another dtype, which NumPy can do at speed."""
        return any(point.dtype != self.plan.dtype for point in self.points)

    def is_plain(self, point: Point) -> bool:
        return any(v.plain and v.name == point.variant for v in self.workload.variants)


class Question(BaseModel):
    """What a run was started to answer."""

    name: str
    title: str
    dtype: Dtype
    shape: Shape = Field(description="As measured.")
    shrunk: str | None = Field(default=None, description="What was made smaller to fit, in words.")


class Evidence(BaseModel):
    """A run's points, with all that is needed to read them."""

    question: Question | None = None
    environment: Environment | None
    workloads: list[WorkloadInfo]
    sweeps: list[Sweep]
    skipped: list[Skip]
    points: list[Point]
    reported: Reported | None = Field(default=None, description="For another tool's run.")

    @property
    def method(self) -> Method:
        return self.reported.method if self.reported else "breakeven"

    def version_of(self, workload: str) -> str:
        """Of the method. Rates compare only where these agree."""
        if self.reported:
            return self.reported.version
        return self.environment.methods.get(workload, "") if self.environment else ""

    def measured_sweeps(self) -> list[MeasuredSweep]:
        """Those that get findings and charts."""
        workloads = {workload.name: workload for workload in self.workloads}
        by_sweep = defaultdict(list)
        for point in self.points:
            by_sweep[point.sweep].append(point)
        return [
            MeasuredSweep(index, sweep, workloads[sweep.workload], points)
            for index, sweep in enumerate(self.sweeps)
            if (points := by_sweep[index]) and not sweep.for_forecasts
        ]


def transfers_of(evidence: Evidence) -> list[Point]:
    return [point for point in evidence.points if point.workload in ("upload", "download")]


def side_of(mode: Mode) -> Side:
    return "cpu" if mode == "cpu" else "gpu"


def curves(points: Iterable[Point]) -> dict[tuple[str, Mode], list[Point]]:
    """A sweep's points by variant and mode, smallest first."""
    grouped = defaultdict(list)
    for point in points:
        grouped[point.variant, point.mode].append(point)
    return {key: sorted(curve, key=lambda p: (p.bytes, p.flops)) for key, curve in grouped.items()}
