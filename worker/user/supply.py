"""Puts a user's arrays wherever a mode needs them. Each size has its own."""

import mmap
from collections.abc import Mapping

import numpy as np

from worker.measure.alignment import empty_aligned
from worker.measure.cases import Case, Place, Slot
from worker.measure.devices import Devices
from worker.user.samples import Sample
from worker.workloads.base import Array, Dims

_SECONDS_A_BYTE = 1e-9


class UserSupply:
    has_every_shape = False

    def __init__(self, samples: Mapping[int, Sample], devices: Devices) -> None:
        self._samples, self._devices = samples, devices
        self._arrays: dict[tuple[int, Slot], Array] = {}
        self._pinned: list[Array] = []

    def seconds_to_reserve(self, case: Case) -> float:
        return _SECONDS_A_BYTE * sum(case.array_bytes)

    def reserve(self, case: Case) -> None:
        size = case.shape["size"]
        sample = self._samples[size]
        for slot in case.slots():
            if (size, slot) in self._arrays:
                continue
            if slot.operand is None:
                source = np.empty(sample.result.shape, sample.result.dtype)
            else:
                source = sample.inputs[slot.operand]
            self._arrays[size, slot] = self._place(source, slot.place)

    def views(self, case: Case, slots: dict[Slot, Dims]) -> list[Array]:
        return [self._arrays[case.shape["size"], slot] for slot in slots]

    def poison(self, case: Case) -> None:
        """A user's function makes its own result, so nothing old can pass for it."""

    def verify(self, case: Case, result: Array) -> None:
        self._samples[case.shape["size"]].verify(result)

    def close(self) -> None:
        while self._pinned:
            self._devices.gpu.unpin(self._pinned.pop())
        self._arrays.clear()

    def _place(self, source: Array, place: Place) -> Array:
        if place == "host":
            return source
        if place == "gpu":
            return self._devices.gpu.asarray(source)
        # Whole pages, since two pinned ranges cannot share one.
        block = empty_aligned(source.nbytes + mmap.PAGESIZE, np.dtype(np.uint8), mmap.PAGESIZE)
        self._devices.gpu.pin(block[: max(source.nbytes, 1)])
        self._pinned.append(block)
        order = "C" if source.flags.c_contiguous else "F"
        pinned = np.ndarray(source.shape, source.dtype, buffer=block, order=order)  # type: ignore[arg-type]
        pinned[...] = source
        return pinned
