"""A sweep's arrays. Each slot has one buffer, and every shape is a view of its start."""

import math
import time
from collections import Counter

import numpy as np

from worker.measure import inputs
from worker.measure.alignment import empty_aligned
from worker.measure.cases import Case, Place, Slot
from worker.measure.devices import Devices
from worker.protocol import Dtype
from worker.workloads.base import Array, Dims

HOST_SHARE = 0.5
GPU_SHARE = 0.8
# Smaller allocations are mostly overhead, and say little about the cost of large ones.
_TELLING_BYTES = 8 * 2**20


class Buffers:
    def __init__(self, devices: Devices, dtype: Dtype) -> None:
        self._devices, self._dtype = devices, dtype
        self._itemsize = np.dtype(dtype).itemsize
        self._nans = np.full(inputs.PERIOD, np.nan, dtype)
        self._buffers: dict[Slot, Array] = {}
        self._temporaries: Counter[Place] = Counter()
        self._seconds_per_byte: dict[Place, float] = {"host": 1e-9, "pinned": 1e-9, "gpu": 1e-11}
        self._host_limit = HOST_SHARE * devices.cpu.free_bytes()
        self._gpu_limit = GPU_SHARE * devices.gpu.free_bytes() if devices.optional_gpu else 0

    def why_not(self, case: Case) -> str | None:
        """Why the case does not fit in memory beside those already reserved, if it does not."""
        needs = self._temporaries | Counter(case.temporary_bytes())
        for slot, buffer in self._buffers.items():
            needs[slot.place] += buffer.nbytes
        for slot, elements in self._too_small(case).items():
            needs[slot.place] += (elements - self._capacity(slot)) * self._itemsize
        for memory, need, limit, share in (
            ("host", needs["host"] + needs["pinned"], self._host_limit, HOST_SHARE),
            ("GPU", needs["gpu"], self._gpu_limit, GPU_SHARE),
        ):
            if need > limit:
                return (
                    f"It needs {need / 1e9:,.1f} GB of {memory} memory, and a run may use "
                    f"{limit / 1e9:,.1f} GB ({share:.0%} of what is free)."
                )
        return None

    def seconds_to_reserve(self, case: Case) -> float:
        return sum(
            elements * self._itemsize * self._seconds_per_byte[slot.place]
            for slot, elements in self._too_small(case).items()
        )

    def reserve(self, case: Case) -> None:
        """Make room for a case. Buffers grow on demand, since time may run out before the top."""
        self._temporaries |= Counter(case.temporary_bytes())
        for slot, elements in self._too_small(case).items():
            start, before = time.perf_counter(), self._capacity(slot)
            self._buffers.pop(slot, None)
            try:
                self._buffers[slot] = self._allocate(slot, elements)
            except MemoryError:
                # The smaller cases still need theirs.
                self._buffers[slot] = self._allocate(slot, max(before, 1))
                raise
            if (size := elements * self._itemsize) >= _TELLING_BYTES:
                self._seconds_per_byte[slot.place] = (time.perf_counter() - start) / size

    def views(self, slots: dict[Slot, Dims]) -> list[Array]:
        return [self._buffers[s][: math.prod(dims)].reshape(dims) for s, dims in slots.items()]

    def poison(self, case: Case) -> None:
        """Fill with NaN all that a call must write: its outputs, and the inputs that it uploads."""
        for slot, dims in case.slots().items():
            if slot.operand is None or (case.copies and slot.place == "gpu"):
                self._fill(slot, self._buffers[slot][: math.prod(dims)], self._nans)

    def _capacity(self, slot: Slot) -> int:
        return int(self._buffers[slot].size) if slot in self._buffers else 0

    def _too_small(self, case: Case) -> dict[Slot, int]:
        wanted = {slot: math.prod(dims) for slot, dims in case.slots().items()}
        return {slot: n for slot, n in wanted.items() if n > self._capacity(slot)}

    def _allocate(self, slot: Slot, elements: int) -> Array:
        match slot.place:
            case "host" if slot.operand is None:
                flat = empty_aligned(elements, self._dtype)
            case "host":
                flat = np.empty(elements, self._dtype)
            case "pinned":
                flat = self._devices.gpu.empty_pinned(elements, self._dtype)
            case "gpu":
                flat = self._devices.gpu.empty(elements, self._dtype)
        block = self._nans if slot.operand is None else inputs.block(slot.operand, self._dtype)
        self._fill(slot, flat, block)
        return flat

    def _fill(self, slot: Slot, flat: Array, block: Array) -> None:
        device = self._devices.gpu if slot.place == "gpu" else self._devices.cpu
        device.fill(flat, block)
