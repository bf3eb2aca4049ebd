"""Compares a result with a float64 reference, so that a wrong result is never timed."""

import math
from typing import Any

import numpy as np

from worker.kernels.inspection import inspect
from worker.measure.inputs import ExactInput
from worker.protocol import Dtype, Shape
from worker.workloads.base import Array, Dims, Workload
from worker.workloads.dtypes import FORMATS, Format

_SAMPLES = 4096
_MAX_TERMS_PER_AXIS = 2**21
# Ample for any order of summation, and still tight enough that TF32 cannot pass for float32.
_ROUNDING_ERRORS = 16


class WrongResultError(Exception):
    pass


class Check:
    """What one shape's output must hold, at both ends of each axis and at random places."""

    def __init__(self, workload: Workload, dtype: Dtype, shape: Shape) -> None:
        self._format, self._dims = FORMATS[dtype], workload.output(**shape)
        at, expected = _sample(workload, dtype, shape)
        self._positions = np.ravel_multi_index(np.ix_(*at), self._dims).ravel()
        self._expected = np.reshape(expected, (-1, self._positions.size))
        # A sum of n unit terms, and its rounding error in units of that, both grow as √n.
        growth = math.sqrt(workload.terms(**shape))
        self._tolerance = _rounding(dtype, growth) * (growth + np.abs(self._expected))

    def verify(self, result: Array | tuple[Array, ...]) -> None:
        outputs = result if isinstance(result, tuple) else (result,)
        for each in zip(outputs, self._expected, self._tolerance, strict=True):
            self._verify(*each)

    def _verify(self, result: Array, expected: Array, tolerance: Array) -> None:
        require_form(result, self._dims, self._format.numpy)
        look = _inspect_on_host if isinstance(result, np.ndarray) else inspect
        finite, samples = look(result, self._positions, self._format)
        # Outputs start as NaN, so this finds any element that was never written.
        if not finite:
            raise WrongResultError("Some of the result was never written, or is not finite.")
        _compare("Element", self._positions, samples.astype(np.float64), expected, tolerance)


class SolutionCheck:
    """Puts a solution back into some of its equations, which is far cheaper than solving them."""

    def __init__(self, workload: Workload, dtype: Dtype, shape: Shape) -> None:
        self._format, self._dims = FORMATS[dtype], workload.output(**shape)
        (self._rows,), (self._coefficients, self._sides) = _sample(workload, dtype, shape)
        self._rounding = _rounding(dtype, math.sqrt(workload.terms(**shape)))

    def verify(self, result: Array) -> None:
        require_form(result, self._dims, self._format.numpy)
        solution = on_host(result).astype(np.float64)
        if not np.isfinite(solution).all():
            raise WrongResultError("Some of the solution is not finite.")
        scale = np.abs(self._coefficients) @ np.abs(solution) + np.abs(self._sides)
        actual = self._coefficients @ solution
        _compare("Equation", self._rows, actual, self._sides, self._rounding * scale)


def on_host(result: Array) -> Array:
    return result if isinstance(result, np.ndarray | np.generic) else result.get()


def require_form(result: Array, dims: Dims, dtype: np.dtype[Any]) -> None:
    if (result.shape, result.dtype) != (dims, dtype):
        raise WrongResultError(f"The result is {result.dtype} {result.shape}, not {dtype} {dims}.")


def _sample(workload: Workload, dtype: Dtype, shape: Shape) -> tuple[tuple[Array, ...], Array]:
    """Some indices along each axis of the output, and the workload's reference for them."""
    dims, rng = workload.output(**shape), np.random.default_rng(0)
    affordable = _MAX_TERMS_PER_AXIS // workload.terms(**shape)
    per_axis = min(round(_SAMPLES ** (1 / len(dims))), affordable)
    at = tuple(np.unique([0, length - 1, *rng.integers(length, size=per_axis)]) for length in dims)
    inputs = [ExactInput(i, dtype, each, shape) for i, each in enumerate(workload.inputs(**shape))]
    return at, workload.reference(at, *inputs)


def _rounding(dtype: Dtype, growth: float) -> float:
    form = FORMATS[dtype]
    return _ROUNDING_ERRORS * float(np.finfo(form.on_cpu).eps) * growth + form.coarseness


def _compare(noun: str, numbers: Array, actual: Array, expected: Array, tolerance: Array) -> None:
    worst = np.argmax(np.abs(actual - expected) / tolerance)
    if not abs(actual[worst] - expected[worst]) <= tolerance[worst]:
        raise WrongResultError(
            f"{noun} {numbers[worst]} is {actual[worst]:.9g}, but should be "
            f"{expected[worst]:.9g} to within {tolerance[worst]:.2g}."
        )


def _inspect_on_host(result: Array, positions: Array, form: Format) -> tuple[bool, Array]:
    # As integers, since NumPy is slow with narrow floats. One maximum serves for each sign.
    width = form.bits.itemsize
    positive, negative = result.view(f"i{width}").max(), result.view(form.bits).max()
    finite = max(int(positive), int(negative) - 2 ** (8 * width - 1)) < form.exponent_mask
    return finite, result.take(positions)
