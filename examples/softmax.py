"""Softmax along each row of a square matrix."""

from typing import Any

import numpy as np


def inputs(size: int) -> Any:
    return np.random.default_rng(0).standard_normal((size, size), dtype=np.float32)


def compute(xp: Any, scores: Any) -> Any:
    weights = xp.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
