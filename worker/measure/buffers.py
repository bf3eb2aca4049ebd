"""A sweep's arrays. Each slot has one buffer, and every shape is a view of its start.

Time may run out before the largest size, so a host buffer is filled and pinned only as far as it
is needed. Pages that are never touched cost nothing.
"""

import math
import mmap
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Protocol

from worker.measure import inputs
from worker.measure.alignment import CACHE_LINE, empty_aligned
from worker.measure.cases import Case, Place, Slot
from worker.measure.check import Check, SolutionCheck
from worker.measure.devices import Devices
from worker.protocol import Dtype
from worker.workloads.base import Array, Dims
from worker.workloads.dtypes import FORMATS

# Smaller steps are mostly overhead, and say little about the cost of large ones.
_TELLING_BYTES = 8 * 2**20


class Supply(Protocol):
    """Where a sweep gets its arrays, and the means to check its results."""

    has_every_shape: bool
    """Besides the sweep's own."""

    def seconds_to_reserve(self, case: Case) -> float: ...
    def reserve(self, case: Case) -> None: ...
    def views(self, case: Case, slots: dict[Slot, Dims]) -> list[Array]: ...
    def poison(self, case: Case) -> None: ...
    def verify(self, case: Case, result: Array) -> None: ...
    def close(self) -> None: ...


MakeSupply = Callable[[Devices, Mapping[Slot, int]], Supply]


class Buffers:
    has_every_shape = True

    def __init__(self, devices: Devices, elements: Mapping[Slot, int]) -> None:
        self._checks: dict[tuple[Dtype, tuple[int, ...]], Check | SolutionCheck] = {}
        self._devices, self._elements = devices, elements
        self._buffers: dict[Slot, Array] = {}
        self._ready = Counter[Slot]()
        self._pinned: set[Slot] = set()
        self._seconds_per_byte: dict[Place, float] = {"host": 1e-9, "pinned": 1e-9, "gpu": 1e-11}

    def close(self) -> None:
        for slot in list(self._pinned):
            self._pin(slot, 0)
        self._buffers.clear()

    def seconds_to_reserve(self, case: Case) -> float:
        return sum(
            (elements - self._ready[slot]) * slot.itemsize * self._seconds_per_byte[slot.place]
            for slot, elements in self._unready(case).items()
        )

    def reserve(self, case: Case) -> None:
        for slot, elements in self._unready(case).items():
            start, before = time.perf_counter(), self._ready[slot]
            if slot not in self._buffers:
                self._buffers[slot] = self._allocate(slot)
            self._prepare(slot, elements)
            if (size := (self._ready[slot] - before) * slot.itemsize) >= _TELLING_BYTES:
                self._seconds_per_byte[slot.place] = (time.perf_counter() - start) / size

    def views(self, case: Case, slots: dict[Slot, Dims]) -> list[Array]:
        return [self._buffers[s][: math.prod(dims)].reshape(dims) for s, dims in slots.items()]

    def poison(self, case: Case) -> None:
        """Fill with NaN all that a call must write: its outputs, and the inputs that it uploads."""
        for slot, dims in case.slots().items():
            if slot.operand is None or (case.copies and slot.place == "gpu"):
                device = self._devices.gpu if slot.place == "gpu" else self._devices.cpu
                device.fill(self._buffers[slot][: math.prod(dims)], inputs.nans(slot.dtype))

    def verify(self, case: Case, result: Array) -> None:
        key = case.dtype, tuple(case.shape.values())
        if key not in self._checks:
            check = SolutionCheck if case.workload.solves_equations else Check
            self._checks[key] = check(case.workload, case.dtype, case.shape)
        self._checks[key].verify(result)

    def _unready(self, case: Case) -> dict[Slot, int]:
        wanted = {slot: math.prod(dims) for slot, dims in case.slots().items()}
        return {slot: n for slot, n in wanted.items() if n > self._ready[slot]}

    def _allocate(self, slot: Slot) -> Array:
        if slot.place == "gpu":
            return self._devices.gpu.empty(self._elements[slot], slot.dtype)
        boundary = mmap.PAGESIZE if slot.place == "pinned" else CACHE_LINE
        if slot.place == "host" and slot.operand is not None:
            boundary = 1  # Wherever malloc puts it, as in the reader's own code.
        return empty_aligned(self._elements[slot], FORMATS[slot.dtype].numpy, boundary)

    def _prepare(self, slot: Slot, elements: int) -> None:
        flat, before, dtype = self._buffers[slot], self._ready[slot], slot.dtype
        block = inputs.nans(dtype) if slot.operand is None else inputs.block(slot.operand, dtype)
        if slot.place == "gpu":
            self._devices.gpu.fill(flat, block)
            elements = flat.size
        else:
            self._devices.cpu.fill(flat[:elements], block, filled=before)
        if slot.place == "pinned":
            try:
                self._pin(slot, elements)
            except MemoryError:
                self._pin(slot, before)  # The smaller cases still need theirs.
                raise
        self._ready[slot] = elements

    def _pin(self, slot: Slot, elements: int) -> None:
        # One copy cannot span two pinned ranges, so the whole start is pinned anew.
        if slot in self._pinned:
            self._pinned.remove(slot)
            self._devices.gpu.unpin(self._buffers[slot])
        if elements:
            self._devices.gpu.pin(self._buffers[slot][:elements])
            self._pinned.add(slot)
