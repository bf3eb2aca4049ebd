"""Times one case for one round, by the host's clock."""

import statistics
import time
from collections.abc import Callable
from itertools import repeat

VISIT_SECONDS = 0.002
# Faster calls are timed in batches, so that reading the clock is under 1% of a sample.
_SHORTEST_SAMPLE = 20e-6


def visit(
    call: Callable[[], object], *, warm_up: bool, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median seconds a call, over about VISIT_SECONDS and at least one call."""
    if warm_up:
        call()
    samples: list[float] = []
    batch, end = 1, clock() + VISIT_SECONDS
    while True:
        start = clock()
        for _ in repeat(None, batch):
            call()
        stop = clock()
        if stop - start < _SHORTEST_SAMPLE:
            batch *= 2
            continue
        samples.append((stop - start) / batch)
        if stop >= end:
            return statistics.median(samples)
