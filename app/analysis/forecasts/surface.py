"""One mode's time as a function of the shape, learnt from measured shapes.

A cost for the call, for each FLOP and for each byte explains most of a time, and carries safely
beyond the shapes measured. A Gaussian process over the logarithms of the axes learns the rest, such
as where BLAS wakes its threads. Leaving out each shape in turn shows how far off it is nearby.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis.timings import Work

Floats = NDArray[np.float64]

FEWEST_SHAPES = 5
# How many e-folds of an axis, and of the FLOPs, the process takes to forget.
_AXIS_SCALE, _FLOPS_SCALE = 4, 3
_NOISE = 0.05
# Further than this factor from every measured shape, nothing is known.
_NEAR = 5
# For each e-fold in a direction in which no measured shapes differ.
_ERROR_OF_A_LEAP = 0.2
_FITTING_STEPS = 100
# The errors of all shapes count as this many neighbours, which steadies a sparse corner.
_DISTANT_WEIGHT = 2
_NEIGHBOURHOOD = 0.4
# For normal errors, the standard deviation over the mean size.
_DEVIATIONS = math.sqrt(math.pi / 2)


class Guess(NamedTuple):
    seconds: float
    error: float
    """The standard deviation of the logarithm."""


class Surface:
    def __init__(self, measured: list[tuple[Work, float]]) -> None:
        works, seconds = zip(*measured, strict=True)
        amounts, times = np.array([_amounts(work) for work in works]), np.array(seconds)
        self._places = np.array([_place(work) for work in works])
        self._costs = _fit_costs(amounts, times)
        distances = np.linalg.norm(self._places[:, None] - self._places, axis=-1)
        self._precision = np.linalg.inv(_likeness(distances) + _NOISE * np.eye(len(works)))
        self._weights = self._precision @ np.log(times / (amounts @ self._costs))
        # Each shape's error when it is left out, in units of what the process expects there.
        self._surprises = np.abs(self._weights) / np.sqrt(np.diag(self._precision))

    def guess(self, work: Work) -> Guess | None:
        offsets = self._places - _place(work)
        if _AXIS_SCALE * np.linalg.norm(offsets[:, 1:], axis=1).min() > math.log(_NEAR):
            return None
        distances = np.linalg.norm(offsets, axis=1)
        likeness, nearness = _likeness(distances), _likeness(distances / _NEIGHBOURHOOD)
        nearness += _DISTANT_WEIGHT / len(nearness)
        surprise = _DEVIATIONS * np.average(self._surprises, weights=nearness)
        variance = 1 + _NOISE - likeness @ self._precision @ likeness
        seconds = _amounts(work) @ self._costs * math.exp(likeness @ self._weights)
        return Guess(float(seconds), math.hypot(surprise * math.sqrt(variance), self._leap(work)))

    def _leap(self, work: Work) -> float:
        """Square shapes predict each other well, and say little of one that is not square."""
        shapes = _AXIS_SCALE * self._places[:, 1:]
        spread, offset = (
            shapes - shapes.mean(axis=0),
            _AXIS_SCALE * _place(work)[1:] - shapes.mean(axis=0),
        )
        leverage = offset @ np.linalg.solve(spread.T @ spread + np.eye(len(offset)), offset)
        return _ERROR_OF_A_LEAP * math.sqrt(leverage)


def _amounts(work: Work) -> Floats:
    return np.array([work.steps, work.flops + 1, work.input_bytes, work.output_bytes], float)


def _place(work: Work) -> Floats:
    axes = np.log(list(work.shape.values())) / _AXIS_SCALE
    return np.array([math.log(work.flops + 1) / _FLOPS_SCALE, *axes])


def _likeness(distances: Floats) -> Floats:
    """Matérn's kernel of order 3/2, which allows the kinks that these curves have."""
    scaled = math.sqrt(3) * distances
    return np.asarray((1 + scaled) * np.exp(-scaled))


def _fit_costs(amounts: Floats, times: Floats) -> Floats:
    """The least relative error. Each step multiplies, so no cost can turn negative."""
    costs: Floats = np.median(times[:, None] / amounts, axis=0) / amounts.shape[1]
    for _ in range(_FITTING_STEPS):
        fitted = amounts @ costs
        costs *= (np.sqrt(times / fitted) / fitted) @ amounts / (1 / fitted @ amounts)
    return costs
