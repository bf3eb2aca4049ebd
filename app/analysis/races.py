"""A race sets a GPU contestant against a CPU contestant at every size that both reached."""

from collections import defaultdict
from dataclasses import dataclass

from pydantic import BaseModel, Field

from app.analysis.evidence import MeasuredSweep
from worker.protocol import Dtype, Mode, Point

BEST = "best"
# No program gets its result in `kernel` time, so that mode enters no race.
RACED_MODES: tuple[Mode, ...] = ("resident", "pinned", "pageable")
# Rounds lie seconds apart, so they miss the drift between one run and the next.
DRIFT = 1.05


class Contestant(BaseModel):
    variant: str = Field(description="`best` is the fastest variant at each size.")
    mode: Mode
    dtype: Dtype


@dataclass(frozen=True)
class Heat:
    """Both contestants at one shape. A speed-up above 1 means that the subject is faster."""

    subject: Point
    against: Point

    @property
    def speed_up(self) -> float:
        return self.against.seconds / self.subject.seconds

    @property
    def at_worst(self) -> float:
        return self.against.low / self.subject.high / DRIFT

    @property
    def at_best(self) -> float:
        return self.against.high / self.subject.low * DRIFT


@dataclass(frozen=True)
class Race:
    sweep: MeasuredSweep
    subject: Contestant
    against: Contestant
    heats: list[Heat]

    @property
    def is_plain(self) -> bool:
        return self.subject.variant != BEST


def find_races(sweep: MeasuredSweep) -> list[Race]:
    """Plain against plain in each mode, then best against best."""
    if sweep.workload.kind == "latency":
        return []  # It has no size, and nothing for a GPU to win.
    plain = [point for point in sweep.points if sweep.is_plain(point)]
    races = []
    for entrants, name in ((plain, None), (sweep.points, BEST)):
        cpu = _fastest_by_shape(entrants, "cpu", sweep)
        for mode in RACED_MODES:
            gpu = _fastest_by_shape(entrants, mode, sweep)
            if heats := [Heat(gpu[shape], cpu[shape]) for shape in sorted(gpu.keys() & cpu.keys())]:
                subject, against = (
                    Contestant(variant=name or point.variant, mode=point.mode, dtype=point.dtype)
                    for point in (heats[0].subject, heats[0].against)
                )
                races.append(Race(sweep, subject, against, heats))
    return races


def _fastest_by_shape(points: list[Point], mode: Mode, sweep: MeasuredSweep) -> dict[int, Point]:
    """Keyed by the shape's place in the sweep, which lists them smallest first."""
    by_shape: dict[int, dict[str, Point]] = defaultdict(dict)
    for point in points:
        if point.mode == mode:
            by_shape[sweep.plan.shapes.index(point.shape)][point.variant] = point
    fastest, leader = {}, None
    for shape, entrants in sorted(by_shape.items()):
        # Where the leader ran out of time or memory, a slower variant must not pass for the best.
        if leader is None or leader in entrants:
            fastest[shape] = min(entrants.values(), key=lambda point: point.seconds)
            leader = fastest[shape].variant
    return fastest
