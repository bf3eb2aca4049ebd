"""Compares a result with a float64 reference, so that a wrong result is never timed."""

import math

import numpy as np

from worker.kernels.inspection import inspect
from worker.measure.inputs import ExactInput
from worker.protocol import Dtype, Shape
from worker.workloads.base import Array, Workload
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
        terms = workload.terms(**shape)
        per_axis = min(round(_SAMPLES ** (1 / len(self._dims))), _MAX_TERMS_PER_AXIS // terms)
        rng = np.random.default_rng(0)
        at = tuple(
            np.unique([0, length - 1, *rng.integers(length, size=per_axis)])
            for length in self._dims
        )
        inputs = [ExactInput(i, dtype, dims) for i, dims in enumerate(workload.inputs(**shape))]
        self._positions = np.ravel_multi_index(np.ix_(*at), self._dims).ravel()
        self._expected = np.reshape(workload.reference(at, *inputs), (-1, self._positions.size))
        # A sum of n unit terms, and its rounding error in units of that, both grow as √n.
        growth = math.sqrt(terms)
        epsilon = float(np.finfo(self._format.on_cpu).eps)
        relative = _ROUNDING_ERRORS * epsilon * growth + self._format.coarseness
        self._tolerance = relative * (growth + np.abs(self._expected))

    def verify(self, result: Array | tuple[Array, ...]) -> None:
        outputs = result if isinstance(result, tuple) else (result,)
        for each in zip(outputs, self._expected, self._tolerance, strict=True):
            self._verify(*each)

    def _verify(self, result: Array, expected: Array, tolerance: Array) -> None:
        dtype = self._format.numpy
        if (result.shape, result.dtype) != (self._dims, dtype):
            raise WrongResultError(
                f"The result is {result.dtype} {result.shape}, not {dtype} {self._dims}."
            )
        look = _inspect_on_host if isinstance(result, np.ndarray) else inspect
        finite, samples = look(result, self._positions, self._format)
        # Outputs start as NaN, so this finds any element that was never written.
        if not finite:
            raise WrongResultError("Some of the result was never written, or is not finite.")
        actual = samples.astype(np.float64)
        worst = np.argmax(np.abs(actual - expected) / tolerance)
        if not abs(actual[worst] - expected[worst]) <= tolerance[worst]:
            raise WrongResultError(
                f"Element {self._positions[worst]} is {actual[worst]:.9g}, but should be "
                f"{expected[worst]:.9g} to within {tolerance[worst]:.2g}."
            )


def _inspect_on_host(result: Array, positions: Array, form: Format) -> tuple[bool, Array]:
    # As integers, since NumPy is slow with narrow floats. One maximum serves for each sign.
    width = form.bits.itemsize
    positive, negative = result.view(f"i{width}").max(), result.view(form.bits).max()
    finite = max(int(positive), int(negative) - 2 ** (8 * width - 1)) < form.exponent_mask
    return finite, result.take(positions)
