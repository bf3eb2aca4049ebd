"""Which points of two runs are alike, and why the others are left out."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from app.analysis import units
from app.analysis.evidence import Evidence, MeasuredSweep
from app.analysis.peaks import Peak
from worker.protocol import Point


@dataclass(frozen=True)
class Pair:
    sweep: MeasuredSweep
    """The baseline's."""
    baseline: Point
    other: Point


def identity(point: Point | Peak) -> Hashable:
    shape = frozenset(point.shape.items())
    return point.workload, point.variant, point.dtype, point.mode, point.load, shape


def curve_of(point: Point, sweep: MeasuredSweep) -> Hashable:
    """The same for all sizes of one variant and mode. A listed shape is a curve by itself."""
    fixed = frozenset((a, n) for a, n in point.shape.items() if a not in sweep.plan.axes)
    return point.workload, point.variant, point.dtype, point.mode, point.load, fixed


def pair_up(baseline: Evidence, other: Evidence) -> tuple[list[Pair], list[str]]:
    """The like points, and a sentence for each reason that some are left out."""
    theirs, ours = _by_identity(baseline), _by_identity(other)
    pairs: list[Pair] = []
    left_out: dict[str, Counter[str]] = {}
    for key, (point, sweep) in (ours | theirs).items():
        if key not in ours or key not in theirs:
            why = f"only {'the baseline' if key in theirs else 'this run'} has"
        elif baseline.version_of(point.workload) != other.version_of(point.workload):
            why = "were measured by different versions of the method"
        elif "contended" in (*point.flags, *ours[key][0].flags):
            why = "another program disturbed in one of the runs"
        else:
            pairs.append(Pair(sweep, point, ours[key][0]))
            continue
        left_out.setdefault(why, Counter())[point.workload] += 1
    return pairs, [
        f"{units.count(found.total(), 'point')} that {why}, of {_some_of(found)}."
        for why, found in left_out.items()
    ]


def _some_of(workloads: Counter[str]) -> str:
    names = [name for name, _ in workloads.most_common()]
    return units.listed([*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else names)


def _by_identity(evidence: Evidence) -> dict[Hashable, tuple[Point, MeasuredSweep]]:
    # A narrow dtype's sweep repeats the CPU's float32 points, so float32's own go last and win.
    sweeps = sorted(evidence.measured_sweeps(), key=lambda sweep: not sweep.has_narrow_dtype)
    return {identity(point): (point, sweep) for sweep in sweeps for point in sweep.points}
