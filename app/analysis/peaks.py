"""The best rate of each quantity, from the points that can stand for the hardware."""

from collections import defaultdict
from typing import Literal

from pydantic import BaseModel, Field

from app.analysis.evidence import MeasuredSweep, Side, curves, side_of
from worker.protocol import Dtype, Load, Mode, Point, Shape

Unit = Literal["GB/s", "GFLOPS"]

# A curve has levelled off if a larger size was no faster, or a smaller one was nearly as fast.
_APART = 1.5
_NEARLY = 0.9
# Among shorter calls, a plateau can be overhead, or the step from one thread to many.
_LONG_ENOUGH = 0.001
# Disturbance only ever slows a call, so a median this far behind the fast rounds is too low.
_DISTURBED = 1.2
# malloc now and then has warm pages even for a large array. Such a copy is several times faster
# than the largest one, which always faults its pages in.
_WARM_PAGES = 2


class Peak(BaseModel):
    quantity: str
    side: Side
    load: Load
    method: Literal["breakeven"] = "breakeven"
    value: float
    unit: Unit
    provisional: bool = Field(
        description="Only a lower bound: its curve had not levelled off, or its rounds disagree."
    )
    sweep: int
    workload: str
    variant: str
    dtype: Dtype
    mode: Mode
    shape: Shape


def unit_of(sweep: MeasuredSweep) -> Unit:
    return "GFLOPS" if sweep.workload.kind == "compute" else "GB/s"


def rate_of(point: Point, unit: Unit) -> float:
    return point.gflops if unit == "GFLOPS" else point.gbps


def find_peaks(sweeps: list[MeasuredSweep]) -> list[Peak]:
    candidates = defaultdict(list)
    for sweep in sweeps:
        for rule in sweep.workload.peaks:
            for (variant, mode), curve in curves(sweep.points).items():
                if rule.covers(variant, mode) and (top := top_of(curve, sweep)):
                    quantity = rule.quantity.replace("{dtype}", top.dtype)
                    candidates[quantity, side_of(mode), top.load].append((top, sweep))
    return [
        _peak(quantity, *max(found, key=lambda pair: rate_of(pair[0], unit_of(pair[1]))))
        for (quantity, _, _), found in candidates.items()
    ]


def top_of(curve: list[Point], sweep: MeasuredSweep) -> Point | None:
    """A curve's best point among those that are large enough to stand for the hardware."""
    min_bytes = max((rule.min_bytes for rule in sweep.workload.peaks), default=0)
    fit = [p for p in curve if p.bytes >= min_bytes and "in_cache" not in p.flags]
    if sweep.workload.kind == "transfer":
        largest = curve[-1]
        fit = [p for p in fit if p.bytes / p.seconds <= _WARM_PAGES * largest.bytes / largest.low]
    return max(fit, key=lambda point: rate_of(point, unit_of(sweep)), default=None)


def _peak(quantity: str, point: Point, sweep: MeasuredSweep) -> Peak:
    unit = unit_of(sweep)
    return Peak(
        quantity=quantity,
        side=side_of(point.mode),
        load=point.load,
        value=rate_of(point, unit),
        unit=unit,
        provisional=point.seconds > _DISTURBED * point.low or not _has_levelled_off(point, sweep),
        sweep=point.sweep,
        workload=point.workload,
        variant=point.variant,
        dtype=point.dtype,
        mode=point.mode,
        shape=point.shape,
    )


def _has_levelled_off(peak: Point, sweep: MeasuredSweep) -> bool:
    unit = unit_of(sweep)
    # A thin matrix levels off far below the hardware's limit, so only square ones count.
    curve = [
        p for p in curves(sweep.points)[peak.variant, peak.mode] if len(set(p.shape.values())) == 1
    ]
    if peak not in curve or curve[-1].seconds < _LONG_ENOUGH:
        return False
    smaller = [p for p in curve if p.bytes * _APART <= peak.bytes]
    larger = [p for p in curve if p.bytes >= peak.bytes * _APART]
    return bool(larger) or any(rate_of(p, unit) >= _NEARLY * rate_of(peak, unit) for p in smaller)
