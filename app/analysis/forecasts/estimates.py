"""A time in one mode with its range: as measured where it was, and otherwise as forecast."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Self

from pydantic import BaseModel

from app.analysis.evidence import Evidence
from app.analysis.forecasts.problem import Problem
from app.analysis.forecasts.surface import FEWEST_SHAPES, Surface
from app.analysis.races import DRIFT
from app.analysis.timings import Work
from worker.protocol import Mode, Point

# A host runs at another speed on another day, which the shapes of one run cannot show.
_DRIFTS: dict[Mode, float] = {
    "cpu": 0.08,
    "kernel": 0.01,
    "resident": 0.07,
    "pinned": 0.07,
    "pageable": 0.09,
}
# As many standard deviations hold 17 times in 20.
_REACH = 1.44
# Tensor cores want rows of whole 16-byte words. Some other lengths run 30 times slower.
_ROUND_LENGTH = 8
_MOST_SHAPES = 300


class Range(BaseModel):
    seconds: float
    low: float
    high: float

    def followed_by(self, later: Self, count: int) -> Self:
        return self.model_validate(
            {name: first + count * getattr(later, name) for name, first in self}
        )


class Estimator:
    def __init__(self, problem: Problem, mode: Mode, runs: Sequence[Evidence]) -> None:
        """Runs come newest first."""
        self._problem, self._mode = problem, mode
        self._work = work = problem.work_in(mode, problem.shape)
        wanted = work.workload.name, work.variant, work.dtype, mode, "burst"
        self._points: dict[tuple[int, ...], Point] = {}
        self.was_disturbed = False
        for point in (point for run in runs for point in run.points):
            if (point.workload, point.variant, point.dtype, point.mode, point.load) != wanted:
                continue
            if {"contended", "throttled"} & set(point.flags):
                self.was_disturbed = True
            else:
                self._points.setdefault(tuple(point.shape.values()), point)

    @property
    def is_empty(self) -> bool:
        return not self._points

    def measured(self) -> Range | None:
        if not (point := self._points.get(tuple(self._work.shape.values()))):
            return None
        return Range(seconds=point.seconds, low=point.low / DRIFT, high=point.high * DRIFT)

    @cached_property
    def forecast(self) -> Range | None:
        """From the other shapes alone, so that it can stand beside a measurement."""
        work, work_at = self._work, partial(self._problem.work_in, self._mode)
        known = ((work_at(point.shape), point.seconds) for point in self._points.values())
        others = [(w, time) for w, time in known if w.shape != work.shape and not is_treacherous(w)]
        if len(others) < FEWEST_SHAPES or is_treacherous(work):
            return None
        surface = Surface(others[:_MOST_SHAPES], on_cpu=self._mode == "cpu")
        if not (guess := surface.guess(work)):
            return None
        reach = math.exp(_REACH * math.hypot(guess.error, _DRIFTS[self._mode]))
        return Range(seconds=guess.seconds, low=guess.seconds / reach, high=guess.seconds * reach)


def is_treacherous(work: Work) -> bool:
    if work.workload.wants_powers_of_two:
        return any(length.bit_count() > 1 for length in work.shape.values())
    is_narrow = work.dtype not in ("float64", "float32")
    return is_narrow and any(length % _ROUND_LENGTH for length in work.shape.values())
