"""A time in one mode with its range: as measured where it was, and otherwise as forecast."""

import math
from collections.abc import Callable
from typing import Self

from pydantic import BaseModel

from app.analysis.forecasts.surface import FEWEST_SHAPES, Surface
from app.analysis.races import DRIFT
from app.analysis.timings import Work
from worker.protocol import Mode, Point, Shape

WorkAt = Callable[[Shape], Work]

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
    def __init__(self, mode: Mode, points: list[Point], work_at: WorkAt) -> None:
        """The points are of one variant in this mode, newest first."""
        self._mode, self._work_at = mode, work_at
        self._points: dict[tuple[int, ...], Point] = {}
        for point in points:
            self._points.setdefault(tuple(point.shape.values()), point)

    @property
    def is_empty(self) -> bool:
        return not self._points

    def measured(self, shape: Shape) -> Range | None:
        if not (point := self._points.get(tuple(shape.values()))):
            return None
        return Range(seconds=point.seconds, low=point.low / DRIFT, high=point.high * DRIFT)

    def forecast(self, shape: Shape) -> Range | None:
        """From the other shapes alone, so that it can stand beside a measurement."""
        work = self._work_at(shape)
        known = ((self._work_at(p.shape), p.seconds) for p in self._points.values())
        others = [(w, time) for w, time in known if w.shape != shape and not is_treacherous(w)]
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
