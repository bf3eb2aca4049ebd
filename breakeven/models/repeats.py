"""Work that several sweeps of one run have in common, such as a shape that lies on two ladders."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, get_args

from pydantic import Field, computed_field

from breakeven.models.dtypes import DTYPES
from breakeven.models.points import Flag, Point, Skip, band
from breakeven.models.shapes import shape_key
from breakeven.models.sweeps import Sweep

# A band that is wider than this share of its time could hide a real difference.
NOISY_WIDTH = 0.2
_FAULTS = ("wrong_result", "error")


class PooledPoint(Point):
    """A point with the rounds of every sweep that measured its work.

    Sweeps differ by more than their own rounds do, so its band covers all of theirs.
    """

    sweep_count: int = Field(exclude=True)
    median: float = Field(exclude=True)
    span: tuple[float, float] = Field(exclude=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seconds(self) -> float:
        return self.median

    @computed_field  # type: ignore[prop-decorator]
    @property
    def low(self) -> float:
        return self.span[0]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def high(self) -> float:
        return self.span[1]


def family_of(sweep: Sweep) -> Hashable:
    """Return a key that sweeps share if they can have work in common."""
    # The CPU's side of a narrow dtype is in its accumulator's.
    return sweep.workload, sweep.load, DTYPES[sweep.dtype].accumulator


def pooled(points: Iterable[Point]) -> list[Point]:
    """Return one run's points in their order, with one time for all that are of the same work."""
    keyed = [(_work_of(point), point) for point in points]
    alike = defaultdict(list)
    for key, point in keyed:
        alike[key].append(point)
    shared = {key: _pool(found) for key, found in alike.items() if found[1:]}
    # Validating would give each point its own copy of all the rounds.
    new = PooledPoint.model_construct
    return [new(**vars(p) | shared[key]) if key in shared else p for key, p in keyed]


def unmeasured(skipped: list[Skip], points: Iterable[Point], sweeps: Sequence[Sweep]) -> list[Skip]:
    """Return the skips without the shapes that these points measured. A fault always stays."""
    names, loads = {skip.workload for skip in skipped}, dict(enumerate(s.load for s in sweeps))
    measured = {_work_of(point)[1:] for point in points if point.workload in names}
    left = []
    for skip in skipped:
        series = skip.workload, skip.variant, skip.dtype, skip.mode, loads.get(skip.sweep)
        shapes = sorted(skip.shapes, key=lambda shape: (math.prod(shape.values()), *shape.values()))
        if skip.cause not in _FAULTS:
            shapes = [shape for shape in shapes if (*series, shape_key(shape)) not in measured]
        if shapes:
            left.append(skip.model_copy(update={"shapes": shapes}))
    return left


def _work_of(p: Point) -> tuple[Hashable, ...]:
    return p.backend, p.workload, p.variant, p.dtype, p.mode, p.load, shape_key(p.shape)


def _pool(points: list[Point]) -> dict[str, Any]:
    """Return the fields that like points share. Disturbed ones count only if there is no other."""
    used = [p for p in points if not {"contended", "throttled"} & set(p.flags)] or points
    # A narrow dtype's sweep has copies of float32's points on the CPU, which count once.
    used = list({tuple(point.rounds): point for point in used}.values())
    rounds = [seconds for point in used for seconds in point.rounds]
    low, high = min(point.low for point in used), max(point.high for point in used)
    flags = {flag for point in used for flag in point.flags}
    if not all("noisy" in point.flags for point in used):
        flags.discard("noisy")
    ends = [end for point in used for end in band(point.rounds)]
    median = statistics.median(rounds)
    if max(ends) - min(ends) > NOISY_WIDTH * median:
        flags.add("noisy")
    return {
        "rounds": rounds,
        "flags": [flag for flag in get_args(Flag) if flag in flags],
        "telemetry": used[0].telemetry,
        "drift": used[0].drift,
        "sweep_count": len(used),
        "median": median,
        "span": (low, high),
    }
