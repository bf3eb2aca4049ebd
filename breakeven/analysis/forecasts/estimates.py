"""A time in one mode with its range: as measured where it was, and otherwise as forecast."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from breakeven.analysis.forecasts.extrapolation import extrapolate
from breakeven.analysis.forecasts.fitted_model import FittedModel
from breakeven.analysis.forecasts.odd_lengths import slowdown_of
from breakeven.analysis.forecasts.problem import Problem
from breakeven.analysis.forecasts.ranges import Range, range_around, range_of
from breakeven.analysis.roofs import Roofs
from breakeven.analysis.timings import Work
from breakeven.models.measurements import Measurements
from breakeven.models.points import Mode, Point
from breakeven.models.shapes import Shape, ShapeKey, shape_key

# The cost of a fit grows as the cube of this.
MOST_SHAPES = 300
# One time cannot tell the cost of a call from that of the work.
_FEWEST_SHAPES = 2

Fits = dict[Mode, FittedModel]
"""What problems share if they have the same runs and differ only in shape."""


class Estimator:
    def __init__(
        self, problem: Problem, mode: Mode, runs: Sequence[Measurements], roofs: Roofs, fits: Fits
    ) -> None:
        """Runs come newest first."""
        self._problem, self._mode, self._roofs, self._fits = problem, mode, roofs, fits
        self.work = work = problem.work_in(mode, problem.shape)
        wanted = work.workload.name, work.variant, work.dtype, mode, "burst"
        self.points: dict[ShapeKey, Point] = {}
        self.was_disturbed = False
        for point in (point for run in runs for point in run.points):
            if point.shape.keys() != work.shape.keys():  # Another version's may have other axes.
                continue
            if (point.workload, point.variant, point.dtype, point.mode, point.load) != wanted:
                continue
            if is_disturbed(point):
                self.was_disturbed = True
            else:
                self.points.setdefault(shape_key(point.shape), point)

    @property
    def is_empty(self) -> bool:
        return not self.points

    def measured(self) -> Range | None:
        point = self.points.get(shape_key(self.work.shape))
        return range_of(point) if point else None

    @property
    def forecast(self) -> Range | None:
        """The time forecast from the other shapes alone, as if its lengths were round."""
        return self._fit[0]

    @property
    def is_far(self) -> bool:
        """Whether the shape lies beyond the others, or there are too few of them."""
        return self._fit[1]

    @cached_property
    def _fit(self) -> tuple[Range | None, bool]:
        problem, mode, shape = self._problem, self._mode, self.work.shape

        def work_at(shape: Shape) -> Work:
            return problem.work_in(mode, problem.as_run(mode, shape))

        work = work_at(shape)
        known = ((work_at(p.shape), p.seconds) for p in self.points.values() if p.shape != shape)
        usable = ((w, time) for w, time in known if not slowdown_of(w))
        others = list(islice(usable, MOST_SHAPES))
        if len(others) < _FEWEST_SHAPES:
            return None, True
        # A measured shape is left out of its own fit, which then serves no other.
        fits = {} if shape_key(shape) in self.points else self._fits
        model = fits[mode] = fits.get(mode) or FittedModel(others, on_cpu=mode == "cpu")
        if near := model.predict(work):
            return range_around(near.seconds, mode, near.error, near.error), False
        return extrapolate(work, mode, others, model, self._roofs), True


def is_disturbed(point: Point) -> bool:
    return "contended" in point.flags or "throttled" in point.flags
