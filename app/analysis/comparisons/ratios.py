"""How many times faster one run is than the baseline, and whether that is beyond the noise."""

import math
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from app.analysis import units
from app.analysis.comparisons.pairs import Pair, curve_of, identity
from app.analysis.evidence import Evidence, side_of
from app.analysis.peaks import Peak, peaks_of
from app.analysis.reported import Side
from app.glossary import MODES, QUANTITIES
from worker.protocol import Dtype, Load, Mode, Point, Shape

Verdict = Literal["faster", "slower", "same", "too_noisy"]

_SAME = 1.05
_SAME_AT_WORST = 1.15
# How far a time moves between runs of one healthy machine, which no run's own rounds can show.
_KERNEL_DRIFT = 1.05
_LINK_OR_POWER_DRIFT = 1.15
_LAUNCH_DRIFT = 1.4
_HOST_DRIFT = 1.5
_PYTHON_DRIFT = 2
# A call shorter than this is mostly Python, and a kernel shorter than that mostly its launch.
_HOST_BOUND_SECONDS, _SHORT_KERNEL_SECONDS = 1e-3, 2e-5


class Ratio(BaseModel):
    subject: str = Field(description="What is compared, in words.")
    quantity: str | None = Field(description="For a peak.")
    side: Side
    workload: str
    variant: str
    dtype: Dtype | None
    mode: Mode
    load: Load
    shape: Shape | None = Field(description="Null for a peak, where each run has its own best.")
    value: float
    baseline_value: float
    unit: Literal["GB/s", "GFLOPS", "s"]
    ratio: float = Field(description="Above 1, this run is faster than the baseline.")
    low: float
    high: float
    verdict: Verdict
    is_throttled: bool = Field(description="In either run.")

    @property
    def size(self) -> float:
        return abs(math.log(self.ratio))


class _Span(NamedTuple):
    ratio: float
    low: float
    high: float
    verdict: Verdict


def curve_ratios(pairs: list[Pair]) -> list[Ratio]:
    """Each curve at its largest like shape, which is the nearest to a lasting rate."""
    ordered = sorted(pairs, key=lambda pair: (pair.baseline.bytes, pair.baseline.flops))
    largest = {curve_of(pair.baseline, pair.sweep): pair for pair in ordered}
    return _largest_first([_of_pair(pair) for pair in largest.values()])


def peak_ratios(baseline: Evidence, other: Evidence, pairs: list[Pair]) -> list[Ratio]:
    """Both peaks are taken again from the like points, so that a longer suite has no edge."""
    if not (pairs or _are_one_tool(baseline, other)):
        return []
    theirs = _peaks(baseline, [pair.baseline for pair in pairs])
    ours = _peaks(other, [pair.other for pair in pairs])
    return _largest_first([_of_peaks(*theirs[key], *ours[key]) for key in theirs if key in ours])


def _are_one_tool(baseline: Evidence, other: Evidence) -> bool:
    theirs, ours = baseline.reported, other.reported
    return bool(theirs and ours and theirs.version == ours.version)


def _peaks(run: Evidence, like: list[Point]) -> dict[tuple[str, ...], tuple[Peak, Point | None]]:
    points = {identity(point): point for point in like}
    return {
        (peak.quantity, peak.side, peak.load): (peak, points.get(identity(peak)))
        for peak in peaks_of(run.model_copy(update={"points": like}))
        if not {"rising", "in_cache"} & set(peak.doubts)
    }


def _of_pair(pair: Pair) -> Ratio:
    baseline, other = pair.baseline, pair.other
    # However many launches are timed together, each is short.
    seconds = 0 if pair.sweep.workload.kind == "latency" else min(baseline.seconds, other.seconds)
    drift = _drift(other.mode, other.dtype, seconds)
    way = f"{MODES[other.mode].label.lower()}{', held' if other.load == 'held' else ''}"
    subject = f"{other.workload} in {other.dtype} at {units.shape(baseline.shape)}"
    return Ratio(
        subject=f"{subject} ({way}, {other.variant})",
        quantity=None,
        side=side_of(other.mode),
        value=other.seconds,
        baseline_value=baseline.seconds,
        unit="s",
        is_throttled="throttled" in (*baseline.flags, *other.flags),
        **other.model_dump(include={"workload", "variant", "dtype", "mode", "load", "shape"}),
        **_span(baseline.seconds / other.seconds, baseline, other, drift)._asdict(),
    )


def _of_peaks(baseline: Peak, theirs: Point | None, other: Peak, ours: Point | None) -> Ratio:
    ratio, drift = other.value / baseline.value, _drift(other.mode, other.dtype, math.inf)
    # Another tool gives no band, so only the drift is known.
    span = (
        _span(ratio, theirs, ours, drift) if theirs and ours else _judge(ratio, ratio, ratio, drift)
    )
    name = QUANTITIES.get(other.quantity, other.quantity)
    kept = {"quantity", "side", "workload", "variant", "dtype", "mode", "load", "value", "unit"}
    return Ratio(
        subject=f"{name}, held" if other.load == "held" else name,
        shape=None,
        is_throttled="throttled" in (*baseline.doubts, *other.doubts),
        baseline_value=baseline.value,
        **other.model_dump(include=kept),
        **span._asdict(),
    )


def _span(ratio: float, baseline: Point, other: Point, drift: float) -> _Span:
    low = ratio * (baseline.low / baseline.seconds) * (other.seconds / other.high)
    high = ratio * (baseline.high / baseline.seconds) * (other.seconds / other.low)
    # A round or two give a band that is narrow by chance.
    if any("noisy" in point.flags for point in (baseline, other)):
        span = _judge(ratio, low, high, max(drift, _HOST_DRIFT))
        return span._replace(verdict="too_noisy") if span.verdict == "same" else span
    return _judge(ratio, low, high, drift)


def _judge(ratio: float, low: float, high: float, drift: float) -> _Span:
    verdict: Verdict = "too_noisy"
    if low > drift:
        verdict = "faster"
    elif high < 1 / drift:
        verdict = "slower"
    elif max(ratio, 1 / ratio) <= _SAME and max(high, 1 / low) <= _SAME_AT_WORST:
        verdict = "same"
    return _Span(ratio, low, high, verdict)


def _drift(mode: Mode, dtype: Dtype | None, seconds: float) -> float:
    if mode == "kernel":
        if seconds < _SHORT_KERNEL_SECONDS:
            return _LAUNCH_DRIFT
        return _KERNEL_DRIFT if dtype in (None, "float64", "float32") else _LINK_OR_POWER_DRIFT
    if seconds < _HOST_BOUND_SECONDS:
        return _PYTHON_DRIFT
    return _HOST_DRIFT if mode in ("cpu", "pageable") else _LINK_OR_POWER_DRIFT


def _largest_first(ratios: list[Ratio]) -> list[Ratio]:
    return sorted(ratios, key=lambda ratio: (-ratio.size, ratio.subject))
