"""The best rate of each quantity, from the points that can stand for the hardware."""

from collections import defaultdict
from itertools import chain
from typing import Literal

from pydantic import BaseModel, Field

from breakeven.analysis.links import link_under_load
from breakeven.analysis.timings import COPYING_MODES
from breakeven.hardware.catalogue import models_named
from breakeven.hardware.limits import limit_of
from breakeven.models.dtypes import Dtype
from breakeven.models.environments import Gpu, Link
from breakeven.models.measurements import MeasuredSweep, Measurements
from breakeven.models.points import (
    USUAL_BACKENDS,
    Load,
    Mode,
    Point,
    Side,
    Telemetry,
    band,
    side_of,
)
from breakeven.models.reported import Method, Reported
from breakeven.models.shapes import Shape
from breakeven.models.workloads import PeakRule, WorkloadInfo, is_function

Unit = Literal["GB/s", "GFLOPS"]
Doubt = Literal["contended", "throttled", "noisy", "in_cache", "rising"]

# The peaks that the fleet shows, and that health is judged by.
HEADLINE_QUANTITIES = (
    "memory",
    "matmul_float64",
    "matmul_float32",
    "matmul_float16",
    "upload",
    "download",
)

# A curve has levelled off if a size this much larger was no faster,
_APART = 1.5
# or one that much smaller reached this share of its rate.
_NEARLY = 0.9
# Among shorter calls, a plateau can be overhead, or the step from one thread to many.
_LONG_ENOUGH, _LONG_ENOUGH_ON_THE_GPU = 0.001, 0.0001
# A slow GPU holds less than the usual size. A call this long fills it all the same.
_LONG_ENOUGH_WHEN_HELD = 0.02

# malloc now and then has warm pages even for a large array. Such a copy is several times faster
# than the largest one, which always faults its pages in.
_WARM_PAGES = 2
# Another tool does not say how large the cache is. Three such arrays fill an H100's 8 times over.
_ARRAY_BEYOND_THE_CACHE = 130e6
_MEMORY_KERNELS = {"babelstream": "triad", "clpeak": "read"}


class Peak(BaseModel):
    quantity: str
    side: Side
    load: Load
    method: Method = Field(default="breakeven", description="Unlike methods are never compared.")
    value: float
    unit: Unit
    provisional: bool = Field(description="Not to be relied on, for the reasons in `doubts`.")
    doubts: list[Doubt] = Field(description="Flags, or `rising` if its curve had not levelled off.")
    limit: float | None = Field(description="The hardware's, in the same unit, where it is known.")
    share_of_limit: float | None = Field(description="Above 1 if a card boosts past its rating.")
    gflops_per_watt: float | None = Field(description="When `held`.")
    sweep: int | None = Field(description="Null for another tool's peak, as is `dtype`.")
    workload: str
    variant: str
    dtype: Dtype | None
    mode: Mode
    shape: Shape
    limit_is_binding: bool = Field(
        default=True, description="False for a guess, or one that needs more power than is given."
    )
    power_limit_watts: float | None = Field(default=None, description="While it was measured.")


def unit_of(sweep: MeasuredSweep) -> Unit:
    return "GFLOPS" if sweep.workload.kind == "compute" else "GB/s"


def rate_of(point: Point, unit: Unit) -> float:
    return point.gflops if unit == "GFLOPS" else point.gbps


def peaks_of(run: Measurements, sweeps: list[MeasuredSweep] | None = None) -> list[Peak]:
    """Return a run's peaks. Give its measured sweeps if they are at hand."""
    if told := run.reported:
        return _reported_peaks(told)
    sweeps = sweeps or run.measured_sweeps()
    link = link_under_load(run)
    # A question's own shape has no curve to show that it reaches what the hardware can do.
    with_curves = [sweep for sweep in sweeps if sweep.plan.axes or not run.question]
    peaks = []
    for peak in find_peaks(with_curves, run.gpu, link):
        best = _raised(peak, sweeps, run.gpu, link)
        # A GPU is judged like for like, so work that only some suites have gets a peak of its own.
        if best is not peak and (peak.quantity, peak.side) == ("memory", "gpu"):
            peaks += [peak, best.model_copy(update={"quantity": "memory_best"})]
        else:
            peaks.append(best)
    return peaks


def find_peaks(
    sweeps: list[MeasuredSweep], gpu: Gpu | None = None, link: Link | None = None
) -> list[Peak]:
    """Return the best rate of each quantity, for each side and load."""
    candidates = defaultdict(list)
    for sweep in sweeps:
        for rule in sweep.workload.peaks:
            for (_, mode), curve in sweep.curves.items():
                if can_give_peak(rule, curve[0]) and (top := top_of(curve, sweep)):
                    quantity = rule.quantity.replace("{dtype}", top.dtype)
                    candidates[quantity, side_of(mode), top.load].append((top, sweep))
    peaks = []
    for (quantity, side, _), found in candidates.items():
        point, sweep = _best(found)
        peaks.append(_peak(quantity, point, sweep, gpu if side == "gpu" else None, link))
    return peaks


def _best(tops: list[tuple[Point, MeasuredSweep]]) -> tuple[Point, MeasuredSweep]:
    rates = [rate_of(top, unit_of(sweep)) for top, sweep in tops]
    best = max(rates)
    tied = [pair for pair, rate in zip(tops, rates, strict=True) if rate == best]
    # Sweeps that share their best point tie, and one of them may have gone on beyond it.
    return max(tied, key=lambda pair: has_levelled_off(*pair)) if tied[1:] else tied[0]


def can_give_peak(rule: PeakRule, point: Point) -> bool:
    """Another library's point counts only where a rule names it, so that peaks stay comparable."""
    is_usual = point.backend in USUAL_BACKENDS
    return rule.covers(point.variant, point.mode) and (is_usual or rule.variant is not None)


def top_of(curve: list[Point], sweep: MeasuredSweep) -> Point | None:
    """Return a curve's best point among those that are large enough to stand for the hardware."""
    min_bytes = max((rule.min_bytes for rule in sweep.workload.peaks), default=0)
    fit = [p for p in curve if p.bytes >= min_bytes and "in_cache" not in p.flags]
    if sweep.workload.kind == "transfer":
        largest, quickest = curve[-1], band(curve[-1].rounds)[0]
        fit = [p for p in fit if p.bytes / p.seconds <= _WARM_PAGES * largest.bytes / quickest]
    unit = unit_of(sweep)
    return max(fit, key=lambda point: rate_of(point, unit), default=None)


def shows_memory(point: Point, sweep: MeasuredSweep) -> bool:
    """Return whether a point's bytes passed through memory. A function may touch few of them."""
    is_streaming = sweep.workload.kind == "memory" and not is_function(point.workload)
    has_copies = point.mode in (*COPYING_MODES, "overlapped")
    return is_streaming and not has_copies and "in_cache" not in point.flags


def _raised(peak: Peak, sweeps: list[MeasuredSweep], gpu: Gpu | None, link: Link | None) -> Peak:
    """Return the peak, or a better one from other work that shows the same quantity."""
    like = [
        (point, sweep)
        for sweep in sweeps
        if sweep.plan.load == peak.load and _may_raise(peak, sweep.workload)
        for point in sweep.points
        if side_of(point.mode) == peak.side
        if rate_of(point, peak.unit) > peak.value and _shows(peak, point, sweep)
    ]
    best = max(like, key=lambda pair: rate_of(pair[0], peak.unit), default=None)
    if not best:
        return peak
    better = _peak(peak.quantity, *best, gpu if peak.side == "gpu" else None, link)
    # Above a curve that has levelled off, it needs no curve of its own.
    doubts = [doubt for doubt in better.doubts if doubt != "rising" or doubt in peak.doubts]
    return better.model_copy(update={"doubts": doubts, "provisional": bool(doubts)})


def _may_raise(peak: Peak, workload: WorkloadInfo) -> bool:
    if peak.quantity == "memory":
        # Reading alone is faster, and has a peak of its own.
        return workload.kind == "memory" and all(r.quantity == "memory" for r in workload.peaks)
    if peak.quantity.startswith("matmul_best") and workload.name == "matmul":
        return True  # The usual squares count too, or the best could be below them.
    return workload.name == peak.workload and workload.kind != "transfer"


def _shows(peak: Peak, point: Point, sweep: MeasuredSweep) -> bool:
    if sweep.workload.kind == "memory":
        return shows_memory(point, sweep)
    return point.dtype == peak.dtype and any(can_give_peak(r, point) for r in sweep.workload.peaks)


def _peak(
    quantity: str, point: Point, sweep: MeasuredSweep, gpu: Gpu | None, link: Link | None
) -> Peak:
    unit, doubts, seen = unit_of(sweep), _doubts(point, sweep), point.telemetry or Telemetry()
    limit = limit_of(quantity, gpu, link, seen.sm_mhz) if gpu else None
    return Peak(
        quantity=quantity,
        side=side_of(point.mode),
        load=point.load,
        value=rate_of(point, unit),
        unit=unit,
        provisional=bool(doubts),
        doubts=doubts,
        limit=limit.value if limit else None,
        share_of_limit=rate_of(point, unit) / limit.value if limit else None,
        limit_is_binding=bool(limit and limit.is_binding),
        power_limit_watts=seen.power_limit_watts or (gpu.power_limit_watts if gpu else None),
        gflops_per_watt=point.gflops_per_watt if unit == "GFLOPS" else None,
        sweep=point.sweep,
        workload=point.workload,
        variant=point.variant,
        dtype=point.dtype,
        mode=point.mode,
        shape=point.shape,
    )


def _reported_peaks(told: Reported) -> list[Peak]:
    rates = (*told.rates.items(), *told.other_rates.items())
    return [_reported(told, quantity, value) for quantity, value in rates] + [
        _reported(told, f"{quantity}_gpu{peer}", value).model_copy(
            update={"workload": quantity, "shape": {"peer": peer}}
        )
        for quantity, links in told.peer_rates.items()
        for peer, value in sorted(links.items())
    ]


def _reported(told: Reported, quantity: str, value: float) -> Peak:
    is_memory = quantity == "memory"
    # A tool works its limit out from CUDA's figures, which are wrong for shared memory.
    models = models_named(told.device)
    limit = told.memory_limit if is_memory and not any(m.is_integrated for m in models) else None
    # Some versions of p2pBandwidthLatencyTest copy only 40 MB, and none prints the size.
    is_small = 0 < (told.array_bytes or 0) < _ARRAY_BEYOND_THE_CACHE
    in_cache = is_memory and (is_small or told.method == "p2pbandwidthlatencytest")
    mode: Mode = "kernel"
    if quantity.startswith(("upload", "download")):
        mode = "pageable" if quantity.endswith("pageable") else "pinned"
    return Peak(
        quantity=quantity,
        side=told.side,
        load="burst",
        method=told.method,
        value=value,
        unit="GFLOPS" if "_float" in quantity else "GB/s",
        provisional=in_cache,
        doubts=["in_cache"] if in_cache else [],
        limit=limit,
        share_of_limit=value / limit if limit else None,
        limit_is_binding=bool(limit) and not any(model.kind == "laptop" for model in models),
        gflops_per_watt=None,
        sweep=None,
        workload=_MEMORY_KERNELS.get(told.method, "copy") if is_memory else quantity,
        variant=told.method,
        dtype=None,
        mode="cpu" if told.side == "cpu" else mode,
        shape={},
    )


def _doubts(peak: Point, sweep: MeasuredSweep) -> list[Doubt]:
    # Had a larger size not been held back, the peak might have been there.
    curve = sweep.curves[peak.variant, peak.mode]
    extent = _extent(peak)
    from_here = {flag for point in curve for flag in point.flags if _extent(point) >= extent}
    found: dict[Doubt, bool] = {
        "contended": "contended" in from_here,
        "throttled": "throttled" in from_here,
        "noisy": "noisy" in peak.flags,
        "rising": not has_levelled_off(peak, sweep),
    }
    return [doubt for doubt, holds in found.items() if holds]


def has_levelled_off(peak: Point, sweep: MeasuredSweep) -> bool:
    """Return whether larger sizes than a curve has would be no faster than this point."""
    if peak.load == "held":
        fills_the_gpu = _is_usual(peak, sweep) and peak.seconds >= _LONG_ENOUGH_WHEN_HELD
        return fills_the_gpu or min(peak.shape.values()) >= (sweep.workload.held_size or 0)
    unit = unit_of(sweep)
    long_enough = _LONG_ENOUGH_ON_THE_GPU if peak.mode == "kernel" else _LONG_ENOUGH
    # A thin matrix levels off far below the hardware's limit, so only square ones count.
    usual = (p for p in reversed(sweep.curves[peak.variant, peak.mode]) if _is_usual(p, sweep))
    if not _is_usual(peak, sweep) or (largest := next(usual)).seconds < long_enough:
        return False
    extent, nearly = _extent(peak), _NEARLY * rate_of(peak, unit)
    return any(
        _extent(p) >= extent * _APART
        or (_extent(p) * _APART <= extent and rate_of(p, unit) >= nearly)
        for p in chain([largest], usual)
    )


def _is_usual(point: Point, sweep: MeasuredSweep) -> bool:
    if any(rule.any_shape for rule in sweep.workload.peaks):
        return True
    fixed = sweep.workload.fixed
    is_square = len({n for axis, n in point.shape.items() if axis not in fixed}) == 1
    return is_square and all(point.shape[axis] >= length for axis, length in fixed.items())


def _extent(point: Point) -> int:
    """Not bytes alone, since some curves add only arithmetic."""
    return max(point.bytes, point.flops)
