"""Squared distances from each of many points in 64 dimensions to each of 256 centres."""

from typing import Any

import numpy as np

DIMENSIONS, CENTRES = 64, 256
SIZES = [2**power for power in range(2, 21)]


def inputs(size: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    return rng.standard_normal((size, DIMENSIONS)), rng.standard_normal((CENTRES, DIMENSIONS))


def compute(xp: Any, points: Any, centres: Any) -> Any:
    lengths = xp.sum(points**2, axis=1)[:, None] + xp.sum(centres**2, axis=1)
    return lengths - 2 * points @ centres.T


def flops(size: int) -> int:
    return 2 * size * CENTRES * (DIMENSIONS + 1)
