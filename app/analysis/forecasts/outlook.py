"""Sets a CPU against a GPU for one shape, in every mode."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from pydantic import BaseModel, Field

from app.analysis.bottlenecks import Bound, diagnose
from app.analysis.breakdowns import Breakdown, break_down
from app.analysis.evidence import Evidence, transfers_of
from app.analysis.forecasts.estimates import Estimator, Range, is_treacherous
from app.analysis.races import RACED_MODES
from app.analysis.reuse import operations_to_win
from app.analysis.roofs import Roofs, find_roofs
from app.analysis.timings import COPYING_MODES, Timing, Work
from worker.protocol import Dtype, Gpu, Mode, Shape, WorkloadInfo

Basis = Literal["measured", "forecast", "not_measured"]
Winner = Literal["gpu", "cpu", "too_close", "unknown"]
Gap = Literal["never_measured", "far", "odd_shape"]

# Of a range's reach. A lead of that much is on the right side 9 times in 10.
_SURE_ENOUGH = 0.89
_WEAKEST_FIRST: tuple[Basis, ...] = ("forecast", "measured")


@dataclass(frozen=True)
class Problem:
    workload: WorkloadInfo
    dtype: Dtype
    cpu_dtype: Dtype
    shape: Shape
    reuse: int
    gpu_bytes: int
    work: Callable[[str, Dtype, Shape], Work]
    """Of a variant, in a dtype and at a shape."""

    @cached_property
    def variants(self) -> dict[Mode, str]:
        """The plain code for each mode or, where there is none, the first variant."""
        ranked = sorted(self.workload.variants, key=lambda variant: not variant.plain)
        modes: tuple[Mode, ...] = ("cpu", "kernel", *RACED_MODES)
        able = {mode: [v.name for v in ranked if mode in v.modes] for mode in modes}
        return {mode: names[0] for mode, names in able.items() if names}

    def work_in(self, mode: Mode, shape: Shape) -> Work:
        return self.work(
            self.variants[mode], self.cpu_dtype if mode == "cpu" else self.dtype, shape
        )


class ModeTime(BaseModel):
    mode: Mode
    variant: str
    basis: Basis
    seconds: float | None = Field(default=None, description="For all `reuse` operations.")
    low: float | None = None
    high: float | None = None
    forecast: Range | None = Field(default=None, description="As told from other shapes alone.")
    winner: Winner | None = Field(default=None, description="Null for `cpu` and `kernel`.")
    speed_up: float | None = Field(default=None, description="Above 1 if the GPU is faster.")
    operations_to_win: int | None = Field(default=None, description="Where copies lose, if any do.")
    bottleneck: Bound | None = None
    advice: str | None = None
    breakdown: Breakdown | None = Field(default=None, description="Of one operation.")


class Outlook(BaseModel):
    basis: Basis = Field(description="`measured` only if no time in it is a forecast.")
    winner: Winner = Field(description="With `pageable` copies, as people first write them.")
    bottleneck: Bound | None = Field(description="Likewise, or the CPU's where there is no GPU.")
    gpu_bytes: int = Field(description="Its inputs, its result and its temporaries.")
    fits: bool | None = Field(description="In the GPU's whole memory. Null with no GPU.")
    times: list[ModeTime]
    gap: Gap | None = Field(description="Why some times are missing.")


def look_ahead(
    problem: Problem, cpu_runs: Sequence[Evidence], gpu: Gpu | None, gpu_runs: Sequence[Evidence]
) -> Outlook:
    """Runs come newest first."""
    fits = problem.gpu_bytes <= gpu.memory_bytes if gpu else None
    sources = {
        mode: cpu_runs if mode == "cpu" else gpu_runs
        for mode in problem.variants
        if mode == "cpu" or fits
    }
    estimators = {mode: _estimator(problem, mode, runs) for mode, runs in sources.items()}
    measured = {m: r for m, e in estimators.items() if (r := e.measured(problem.shape))}
    forecast = {m: r for m, e in estimators.items() if (r := e.forecast(problem.shape))}
    once = forecast | measured
    totals, alone = _totals(once, problem.reuse), _totals(forecast, problem.reuse)

    times, roofs = (
        [],
        {"cpu": _roofs(problem, cpu_runs, None), "gpu": _roofs(problem, gpu_runs, gpu)},
    )
    for mode in sources:
        time = ModeTime(mode=mode, variant=problem.variants[mode], basis="not_measured")
        if total := totals.get(mode):
            needs = {mode, "resident"} if problem.reuse > 1 and mode in COPYING_MODES else {mode}
            time.basis = "measured" if needs <= measured.keys() else "forecast"
            time.seconds, time.low, time.high = total.seconds, total.low, total.high
            time.forecast = alone.get(mode)
            _explain(
                time, problem, once, totals, roofs["cpu" if mode == "cpu" else "gpu"], gpu_runs
            )
        if mode in RACED_MODES:
            _race(time, totals, once)
        times.append(time)

    by_mode, bases = {time.mode: time for time in times}, {time.basis for time in times}
    lead = by_mode.get("pageable") or by_mode.get("resident") or by_mode.get("cpu")
    return Outlook(
        basis=next((b for b in _WEAKEST_FIRST if b in bases), "not_measured"),
        winner=(lead and lead.winner) or "unknown",
        bottleneck=lead.bottleneck if lead else None,
        gpu_bytes=problem.gpu_bytes,
        fits=fits,
        times=times,
        gap=_gap(problem, [estimators[t.mode] for t in times if t.basis == "not_measured"]),
    )


def _estimator(problem: Problem, mode: Mode, runs: Sequence[Evidence]) -> Estimator:
    work = problem.work_in(mode, problem.shape)
    wanted = work.workload.name, work.variant, work.dtype, mode, "burst"
    points = [
        point
        for run in runs
        for point in run.points
        if (point.workload, point.variant, point.dtype, point.mode, point.load) == wanted
        and not {"contended", "throttled"} & set(point.flags)
    ]
    return Estimator(mode, points, partial(problem.work_in, mode))


def _totals(once: dict[Mode, Range], reuse: int) -> dict[Mode, Range]:
    """Data that is reused is copied only once."""
    return {
        mode: first.followed_by(later or first, reuse - 1)
        for mode, first in once.items()
        if (later := once.get("resident" if mode in COPYING_MODES else mode)) or reuse == 1
    }


def _race(time: ModeTime, totals: dict[Mode, Range], once: dict[Mode, Range]) -> None:
    cpu, gpu = totals.get("cpu"), totals.get(time.mode)
    if not (cpu and gpu):
        time.winner = "unknown"
        return
    time.speed_up = cpu.seconds / gpu.seconds
    fast, slow = (gpu, cpu) if time.speed_up > 1 else (cpu, gpu)
    # The two errors are independent, so they seldom both reach their ends.
    doubt = math.hypot(math.log(fast.high / fast.seconds), math.log(slow.seconds / slow.low))
    is_clear = abs(math.log(time.speed_up)) > _SURE_ENOUGH * doubt
    time.winner = ("gpu" if fast is gpu else "cpu") if is_clear else "too_close"
    if time.speed_up <= 1 and time.mode in COPYING_MODES and "resident" in once:
        time.operations_to_win = operations_to_win(
            once[time.mode].seconds, once["resident"].seconds, once["cpu"].seconds
        )


def _explain(
    time: ModeTime,
    problem: Problem,
    once: dict[Mode, Range],
    totals: dict[Mode, Range],
    roofs: Roofs,
    runs: Sequence[Evidence],
) -> None:
    work = problem.work_in(time.mode, problem.shape)
    # Over many operations the copies matter less, and may no longer bind.
    average = {mode: total.seconds / problem.reuse for mode, total in totals.items()}
    if found := diagnose(Timing(work, average), time.mode, roofs):
        time.bottleneck, time.advice = found.bound, found.advice
    first = Timing(work, {mode: each.seconds for mode, each in once.items()})
    time.breakdown = break_down(first, time.mode, [p for run in runs for p in transfers_of(run)])


def _roofs(problem: Problem, runs: Sequence[Evidence], gpu: Gpu | None) -> Roofs:
    sweeps = [sweep for run in runs for sweep in run.measured_sweeps()]
    return find_roofs(sweeps, gpu, list({problem.dtype, problem.cpu_dtype}))


def _gap(problem: Problem, blind: list[Estimator]) -> Gap | None:
    if not blind:
        return None
    if all(estimator.is_empty for estimator in blind):
        return "never_measured"
    work = problem.work(problem.workload.variants[0].name, problem.dtype, problem.shape)
    return "odd_shape" if is_treacherous(work) else "far"
