"""What one processor's runs say of a problem. A CPU's is worked out once for every GPU."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from breakeven.analysis.breakdowns import CopyTimes
from breakeven.analysis.forecasts.estimates import Estimator, Fits
from breakeven.analysis.forecasts.extrapolation import (
    time_at_roofs,
    with_best_rates,
    with_page_faults,
)
from breakeven.analysis.forecasts.modes import filled, in_order, linked
from breakeven.analysis.forecasts.odd_lengths import slowdown_of
from breakeven.analysis.forecasts.problem import Problem
from breakeven.analysis.forecasts.ranges import Range, range_around
from breakeven.analysis.roofs import find_roofs
from breakeven.analysis.timings import COPYING_MODES
from breakeven.models.environments import Gpu
from breakeven.models.measurements import Measurements
from breakeven.models.points import Mode, Point, side_of
from breakeven.models.shapes import shape_key

Run = TypeVar("Run", bound=Measurements, covariant=True)

# The logarithm's standard error, for a cost that is taken from other work than the problem's.
_BORROWED: dict[Mode, float] = {"resident": 0.15, "pinned": 0.1, "pageable": 0.25}
# Ten times the cost of a copy's call.
_LONG_COPY = 2e-4
# No kernel is over sooner.
_SHORTEST_KERNEL = 5e-7


class Predictor(Generic[Run]):
    def __init__(
        self,
        problem: Problem,
        runs: Sequence[Run],
        gpu: Gpu | None = None,
        fits: Fits | None = None,
    ) -> None:
        """Learn from the runs of that GPU or, with none, of the CPU. Runs come newest first."""
        self.runs, self._problem = runs, problem
        self.fits = problem.gpu_bytes <= gpu.memory_bytes if gpu else None
        side = "gpu" if gpu else "cpu"
        own = [_only(run, lambda point: side_of(point.mode) == side) for run in runs]
        sweeps = [sweep for run in own for sweep in run.measured_sweeps()]
        self.roofs = find_roofs(sweeps, gpu, list({problem.dtype, problem.cpu_dtype}))
        points = [point for run in own for point in run.points]
        self._copied = [point for point in points if point.workload in ("upload", "download")]
        self.copies, self._limits = CopyTimes(self._copied), with_best_rates(self.roofs, points)
        alike = [_only(run, lambda point: point.workload == problem.workload.name) for run in own]
        self.estimators = {
            mode: Estimator(problem, mode, alike, self._limits, {} if fits is None else fits)
            for mode in problem.variants
            if (self.fits and mode != "cpu" if gpu else mode == "cpu")
        }
        self.measured = {mode: r for mode, e in self.estimators.items() if (r := e.measured())}
        cpu = next((run.environment.cpu for run in runs if run.environment), None)
        self.overfills_the_host = bool(not gpu and cpu and problem.cpu_bytes > cpu.memory_bytes)

    def times(self, measured: Mapping[Mode, Range]) -> dict[Mode, Range]:
        """Return these measured times, and a forecast for each other mode that can have one."""
        if self.overfills_the_host or not self.estimators:
            return dict(measured)
        times = {mode: r for mode, e in self.estimators.items() if (r := e.forecast)}
        unsure = {mode for mode, each in self.estimators.items() if each.is_far}
        mode, first = next(iter(self.estimators.items()))
        if slowdown := slowdown_of(first.work):
            times = linked(times, self._added, unsure)
            # Calls and copies take no longer at an odd length.
            arithmetic = min(times.values(), key=lambda time: time.seconds, default=None)
            times = {m: slowdown.added_to(time, arithmetic or time) for m, time in times.items()}
            unsure = set(self.estimators) if measured else set()
        times = linked(times | dict(measured), self._added, unsure - measured.keys())
        least = max(time_at_roofs(first.work, mode, self._limits), _SHORTEST_KERNEL)
        return filled(in_order(times, measured, unsure), self.estimators, least)

    @cached_property
    def _added(self) -> dict[Mode, Range]:
        """What each mode costs beyond the one before it, where this GPU's runs show that."""
        if self._problem.workload.kind in ("transfer", "latency"):
            return {}
        costs = {mode: self._copying(mode) for mode in COPYING_MODES} | {"resident": self._call()}
        return {mode: cost for mode, cost in costs.items() if cost and mode in self.estimators}

    def _call(self) -> Range | None:
        """The time that a call adds to its kernels, at the other shapes that have both."""
        if not {"kernel", "resident"} <= self.estimators.keys():
            return None
        kernels, calls = self.estimators["kernel"].points, self.estimators["resident"].points
        both = (kernels.keys() & calls.keys()) - {shape_key(self._problem.shape)}
        gaps = [calls[shape].seconds - kernels[shape].seconds for shape in both]
        return _borrowed(statistics.median(gaps or [0]), "resident")

    def _copying(self, mode: Mode) -> Range | None:
        """The time to upload the inputs and download the result, by the link's own curves."""
        problem, seconds = self._problem, 0.0
        *inputs, output = problem.definition.array_bytes(problem.shape, problem.dtype)
        for direction, sizes in (("upload", inputs), ("download", [output])):
            curve = direction, "reuse" if mode == "pinned" else "allocate", mode
            points = (p for p in self._copied if (p.workload, p.variant, p.mode) == curve)
            top = max(points, key=lambda point: point.bytes, default=None)
            copies = [self.copies.seconds(direction, mode, size) for size in sizes]
            # A curve that ends in short copies has not shown the link's rate.
            if not (top and all(copies)) or (
                top.bytes < max([0, *sizes]) and top.seconds < _LONG_COPY
            ):
                return None
            seconds += sum(copies)
        time = _borrowed(seconds, mode)
        return (
            with_page_faults(time, output, top.bytes)
            if time and top and mode == "pageable"
            else time
        )


def _only(run: Measurements, wanted: Callable[[Point], bool]) -> Measurements:
    return run.model_copy(update={"points": list(filter(wanted, run.points))})


def _borrowed(seconds: float, mode: Mode) -> Range | None:
    return range_around(seconds, mode, _BORROWED[mode], _BORROWED[mode]) if seconds > 0 else None
