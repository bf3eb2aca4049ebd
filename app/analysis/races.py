"""A race sets two contestants against each other at every size that both reached."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def speed_up(self) -> float:
        return self.against.seconds / self.subject.seconds

    @cached_property
    def at_worst(self) -> float:
        return self.against.low / self.subject.high / DRIFT

    @cached_property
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

    @property
    def names(self) -> tuple[str, str]:
        if self.against.mode == "cpu":
            return "the GPU", "the CPU"
        return self.subject.variant, self.against.variant


def find_races(sweep: MeasuredSweep) -> list[Race]:
    """The GPU against the CPU: plain against plain in each mode, then best against best."""
    if sweep.workload.kind == "latency":
        return []  # It has no size, and nothing for a GPU to win.
    plain = [point for point in sweep.points if sweep.is_plain(point)]
    fields: list[tuple[list[Point], str | None]] = [(plain, None)]
    # A sweep that left variants out cannot say which is the best.
    if not sweep.plan.variants:
        fields.append((sweep.points, BEST))
    races = []
    for entrants, name in fields:
        cpu = _fastest_by_shape(entrants, "cpu", sweep)
        for mode in RACED_MODES:
            races += _race(sweep, _fastest_by_shape(entrants, mode, sweep), cpu, name)
    return races


def find_duels(sweep: MeasuredSweep) -> list[Race]:
    """Each variant against its rival, with the data already on the GPU."""

    def lane(variant: str) -> dict[int, Point]:
        points = [point for point in sweep.points if point.variant == variant]
        return _fastest_by_shape(points, "resident", sweep)

    rivals = [(v.name, v.rival) for v in sweep.workload.variants if v.rival]
    return [race for name, rival in rivals for race in _race(sweep, lane(name), lane(rival))]


def _race(
    sweep: MeasuredSweep, ours: dict[int, Point], theirs: dict[int, Point], name: str | None = None
) -> list[Race]:
    """Empty if they have no shape in common."""
    if not (heats := [Heat(ours[i], theirs[i]) for i in sorted(ours.keys() & theirs.keys())]):
        return []
    subject, against = (
        Contestant(variant=name or point.variant, mode=point.mode, dtype=point.dtype)
        for point in (heats[0].subject, heats[0].against)
    )
    return [Race(sweep, subject, against, heats)]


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
