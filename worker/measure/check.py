"""Compares a result with a float64 reference, so that a wrong result is never timed."""

import math

import numpy as np

from worker.measure.inputs import ExactInput
from worker.protocol import Dtype, Shape
from worker.workloads.base import Array, Workload

_SAMPLES = 4096
_MAX_TERMS_PER_AXIS = 2**21
# Ample for any order of summation, and still tight enough that TF32 cannot pass for float32.
_ROUNDING_ERRORS = 16


class WrongResultError(Exception):
    pass


class Check:
    """What one shape's output must hold, at both ends of each axis and at random places."""

    def __init__(self, workload: Workload, dtype: Dtype, shape: Shape) -> None:
        self._dtype, self._dims = dtype, workload.output(**shape)
        terms = workload.terms(**shape)
        per_axis = min(round(_SAMPLES ** (1 / len(self._dims))), _MAX_TERMS_PER_AXIS // terms)
        rng = np.random.default_rng(0)
        at = tuple(
            np.unique([0, length - 1, *rng.integers(length, size=per_axis)])
            for length in self._dims
        )
        inputs = [ExactInput(i, dtype, dims) for i, dims in enumerate(workload.inputs(**shape))]
        self._positions = np.ravel_multi_index(np.ix_(*at), self._dims).ravel()
        self._expected = workload.reference(at, *inputs).ravel()
        # A sum of n unit terms, and its rounding error in units of that, both grow as √n.
        growth = math.sqrt(terms)
        relative = _ROUNDING_ERRORS * float(np.finfo(dtype).eps) * growth
        self._tolerance = relative * (growth + np.abs(self._expected))

    def verify(self, result: Array) -> None:
        if (result.shape, result.dtype) != (self._dims, self._dtype):
            raise WrongResultError(
                f"The result is {result.dtype} {result.shape}, not {self._dtype} {self._dims}."
            )
        # Outputs start as NaN, so one pass finds any element that was never written.
        if not math.isfinite(result.sum()):
            raise WrongResultError("Some of the result was never written, or is not finite.")
        actual = np.array(result.take(self._positions).tolist())
        worst = np.argmax(np.abs(actual - self._expected) / self._tolerance)
        if not abs(actual[worst] - self._expected[worst]) <= self._tolerance[worst]:
            raise WrongResultError(
                f"Element {self._positions[worst]} is {actual[worst]:.9g}, but should be "
                f"{self._expected[worst]:.9g} to within {self._tolerance[worst]:.2g}."
            )
