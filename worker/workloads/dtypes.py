"""What each dtype means: how it is stored, how exact it is, and what can compute in it."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from worker.protocol import Dtype


@dataclass(frozen=True)
class Format:
    numpy: np.dtype[Any]
    on_cpu: Dtype
    """NumPy has no BLAS below float32, and takes minutes where float32 takes a second."""
    coarseness: float = 0
    """The error allowed for narrow inputs or outputs, beyond that of a sum in `on_cpu`."""
    min_capability: float = 0

    @property
    def bits(self) -> np.dtype[Any]:
        return np.dtype(f"u{self.numpy.itemsize}")

    @property
    def exponent_mask(self) -> int:
        """These bits are all set in an infinity or a NaN, and in nothing else."""
        return int(np.array(np.inf, self.numpy).view(self.bits))


FORMATS: dict[Dtype, Format] = {
    "float64": Format(np.dtype(np.float64), "float64"),
    "float32": Format(np.dtype(np.float32), "float32"),
    "tf32": Format(np.dtype(np.float32), "float32", 2**-6, min_capability=8.0),
    "float16": Format(np.dtype(np.float16), "float32", 2**-8, min_capability=5.3),
    "bfloat16": Format(np.dtype(ml_dtypes.bfloat16), "float32", 2**-5, min_capability=8.0),
}
