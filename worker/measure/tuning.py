"""Picks a kernel's launch shape by racing the candidates on the GPU at hand."""

import statistics
from collections.abc import Callable
from functools import partial

from worker.workloads.base import Array, Operation

_HEATS = 3
# From here up every array streams alike, and racing again would only take longer.
_LARGEST_CLASS = 28
_BATCH_ELEMENTS = 2**24
_LARGEST_BATCH = 8


def fastest_of(
    candidates: list[Operation], period: Callable[[Callable[[], object], int], float]
) -> Operation:
    """The race is run on the first call at each power of two, with that call's arrays."""
    winners: dict[int, Operation] = {}

    def race(arrays: tuple[Array, ...]) -> Operation:
        batch = min(max(_BATCH_ELEMENTS // arrays[0].size, 1), _LARGEST_BATCH)
        candidates[0](*arrays)  # Loading a kernel can wait for the GPU, which a timer forbids.
        heats = [[period(partial(c, *arrays), batch) for c in candidates] for _ in range(_HEATS)]
        times = [statistics.median(lane) for lane in zip(*heats, strict=True)]
        return candidates[times.index(min(times))]

    def launch(*arrays: Array) -> None:
        size_class = min(arrays[0].size.bit_length(), _LARGEST_CLASS)
        if size_class not in winners:
            winners[size_class] = race(arrays)
        winners[size_class](*arrays)

    return launch
