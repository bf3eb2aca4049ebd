"""A user's inputs at each size, with the result that they must give.

Nothing says how large or slow a size is until it has been made. So sizes are made smallest first,
and the growth from one to the next says when to stop.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from worker.measure.check import WrongResultError, on_host, require_form
from worker.protocol import Dtype, SkipCause
from worker.user.file import UserFile, cast, dtype_of
from worker.workloads.base import Array

# Arithmetic seldom grows faster than this power of the memory that it works on.
_WORK_POWER = 1.5
_TELLING_SECONDS = 0.03


@dataclass(frozen=True)
class Sample:
    inputs: list[Array]
    expected: Array
    """NumPy's result from the same values in float64."""
    result_dtype: np.dtype[Any]
    tolerance: float

    @property
    def array_bytes(self) -> list[int]:
        return [*(a.nbytes for a in self.inputs), self.expected.size * self.result_dtype.itemsize]

    def verify(self, result: Array) -> None:
        if not hasattr(result, "dtype"):
            raise WrongResultError(f"The result is a {type(result).__name__}, not an array.")
        require_form(result, self.expected.shape, self.result_dtype)
        actual, expected = np.ravel(on_host(result)), self.expected.ravel()
        sizes = np.abs(expected[np.isfinite(expected)].astype(np.result_type(expected, float)))
        # An element near zero may be what is left of terms as large as the usual element.
        floor = self.tolerance * float(sizes.mean()) if sizes.size else 0
        agree = np.isclose(actual, expected, self.tolerance, floor, equal_nan=True)
        if not agree.all():
            at = int(agree.argmin())
            raise WrongResultError(
                f"Element {at} is {actual[at]:.9g}, but NumPy in float64 gives {expected[at]:.9g}, "
                f"which is over {self.tolerance:.2g} of it away. If that is only rounding, set "
                "TOLERANCE in the file."
            )


@dataclass(frozen=True)
class Stop:
    cause: SkipCause
    reason: str


def make_sample(file: UserFile, size: int, dtype: Dtype) -> Sample:
    made = file.inputs(size)
    inputs = [_frozen(array) for array in (made if dtype_of(made) == dtype else cast(made, dtype))]
    result = file.on_cpu(inputs)
    exact = cast(inputs, "float64")
    is_exact = all(wide is given for wide, given in zip(exact, inputs, strict=True))
    expected = result if is_exact else file.on_cpu(exact)
    # Half of the digits, since nothing is known of how the function's errors grow.
    usual = math.sqrt(np.finfo(dtype).eps) if result.dtype.kind in "fc" else 0
    if result.dtype.name in ("float32", "complex64"):
        usual = math.sqrt(np.finfo(np.float32).eps)
    tolerance = usual if file.tolerance is None else float(file.tolerance)
    return Sample(inputs, np.array(expected), result.dtype, tolerance)


def make_samples(
    make: Callable[[int], Sample],
    sizes: list[int],
    *,
    seconds: float,
    room: float,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[dict[int, Sample], Stop | None]:
    samples: dict[int, Sample] = {}
    weights: dict[int, int] = {}
    deadline, took = clock() + seconds, 0.0
    for size in sizes:
        weight = _predict(weights, size)
        if sum(weights.values()) + weight > room:
            reason = f"With the smaller sizes, its arrays would take over {room / 1e9:,.1f} GB."
            return samples, Stop("memory", reason)
        # A quick size is mostly overhead, and says nothing of a far larger one.
        growth = weight / max(weights.values()) if took > _TELLING_SECONDS else 0
        if clock() + took * growth**_WORK_POWER > deadline:
            return samples, Stop("time", "Making its inputs and reference would take too long.")
        start = clock()
        try:
            samples[size] = make(size)
        except MemoryError as error:
            return samples, Stop("memory", f"Memory ran out: {error}")
        took, weights[size] = clock() - start, sum(samples[size].array_bytes)
    return samples, None


def _predict(weights: dict[int, int], size: int) -> float:
    """The bytes at a size, if they go on growing as the same power of it."""
    match list(weights.items())[-2:]:
        case [(before, lighter), (last, weight)]:
            power = max(math.log(weight / lighter) / math.log(last / before), 0)
            return float(weight * (size / last) ** power)
        case [(last, weight)]:
            return weight * size / last
    return 0


def _frozen(array: Array) -> Array:
    """Contiguous, as an upload needs, and safe from a function that would change it."""
    dense = np.array(array, order="A")
    dense.flags.writeable = False
    return dense
