"""A case is a point before it is timed: what to run, and which arrays that takes."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Literal, NamedTuple

from breakeven.models.dtypes import DTYPES, Dtype
from breakeven.models.points import Mode, library_behind, usual_backend
from breakeven.models.shapes import Shape, ShapeKey, shape_key
from breakeven.models.workloads import PeakRule
from breakeven.workloads.base import Dims, Variant, Workload

Place = Literal["host", "pinned", "gpu"]
_WITH_COPIES: tuple[Mode, ...] = ("pinned", "pageable", "overlapped")

# About what a byte of memory traffic costs in FLOPs. It only scales one size's time to the next.
_FLOPS_PER_BYTE = 16
# A curve that gives a peak may cost this many times as much as another, and still go first.
_PEAK_PRIORITY = 4
# For the GPU's own peaks, and for the sizes without which there would be no peak at all.
_TOP_PRIORITY = 16
_BEYOND_ANY_CACHE = 2.2e9
# In `overlapped` mode: a stream each for the problem going up, the one at work and the one coming
# down. Only the first upload and the last download overlap nothing, so a call is of many problems.
_STREAMS, _PROBLEMS = 3, 30
_OVERLAPPED_PRIORITY = 0.25


class Slot(NamedTuple):
    """An array that a sweep keeps: an input by its number, or the output."""

    place: Place
    operand: int | None
    dtype: Dtype
    backend: str | None = None
    """Whose array it is, on the GPU. All back ends share the host's."""
    shape: ShapeKey | None = None
    """The shape that it is made for. With none, every shape is a view of its start."""
    stream: int = 0

    @property
    def itemsize(self) -> int:
        return DTYPES[self.dtype].itemsize


@dataclass(frozen=True, eq=False)
class Case:
    workload: Workload
    dtype: Dtype
    variant: Variant
    mode: Mode
    shape: Shape

    @property
    def backend(self) -> str:
        return self.variant.backend or usual_backend(self.mode)

    @property
    def library(self) -> str:
        """Whose threads do its work."""
        return library_behind(self.variant.name, self.backend)

    @property
    def is_plain_code(self) -> bool:
        """Whether it is the plain code in its own library."""
        return self.variant.plain or self.variant.name == self.variant.backend

    @cached_property
    def flops(self) -> int:
        return self.workload.flops_of(self.variant, self.shape)

    @cached_property
    def bytes(self) -> int:
        return self.workload.bytes(self.shape, self.dtype)

    @cached_property
    def work(self) -> int:
        return self.flops + _FLOPS_PER_BYTE * self.bytes

    @cached_property
    def array_bytes(self) -> list[int]:
        return self.workload.array_bytes(self.shape, self.dtype)

    @cached_property
    def _peak_rules(self) -> list[PeakRule]:
        # One thread can win a small product, but never a large one.
        rules = () if self.variant.one_blas_thread else self.workload.peaks
        return [rule for rule in rules if rule.covers(self.variant.name, self.mode)]

    @property
    def gives_a_peak(self) -> bool:
        """Whether its curve does."""
        return bool(self._peak_rules)

    @cached_property
    def priority(self) -> float:
        """Its place in the order of curves when time or memory is short.

        Peaks need the largest sizes, so their curves go first when time or memory is short.
        """
        if self.mode == "overlapped":
            return _OVERLAPPED_PRIORITY
        rules = self._peak_rules
        least = _BEYOND_ANY_CACHE if self.workload.kind == "memory" else 0
        if any(self.mode == "kernel" or self.bytes <= (rule.min_bytes or least) for rule in rules):
            return _TOP_PRIORITY
        # The last crossover is between these two, so both must get that far.
        is_last_to_cross = self.is_plain_code and self.mode in ("cpu", "pageable")
        return (
            _PEAK_PRIORITY if rules or (is_last_to_cross and self.workload.kind == "compute") else 1
        )

    @property
    def on_gpu_alone(self) -> bool:
        return self.mode in ("kernel", "resident")

    @property
    def streams(self) -> int:
        """How many problems are under way at once, each in arrays of its own."""
        return _STREAMS if self.mode == "overlapped" else 1

    @property
    def problems(self) -> int:
        """How many times one timed call does its work."""
        return _PROBLEMS if self.mode == "overlapped" else 1

    def arguments(self, stream: int = 0) -> dict[Slot, Dims]:
        """Return the arrays that the variant's operation is called with, in order."""
        sources, targets = self._places()
        # In `pageable` mode the upload makes the GPU's inputs, afresh each time.
        slots = {} if self.copies and self.mode == "pageable" else self._inputs(*sources)
        return _of_stream(
            slots | (self._outputs(*targets) if self.variant.takes_out else {}), stream
        )

    def host_copies(self, stream: int = 0) -> dict[Slot, Dims]:
        """Return the arrays uploaded before the operation, and if pinned the one filled after."""
        if not self.copies:
            return {}
        if self.mode == "pageable":
            return self._inputs("host")
        return self._inputs("pinned") | _of_stream(self._outputs("pinned"), stream)

    def originals(self) -> dict[Slot, Dims]:
        """Return the inputs on the host, if the check reads them or the others are their copies."""
        return self._inputs("host") if self.workload.identities or self.workload.make else {}

    def slots(self) -> dict[Slot, Dims]:
        slots = self.originals()
        for stream in range(self.streams):
            slots |= self.arguments(stream) | self.host_copies(stream)
        return slots

    def temporary_bytes(self) -> dict[Place, int]:
        """Return an upper bound on what a call allocates besides the slots."""
        *inputs, output = self.array_bytes
        needs: dict[Place, int] = {"host": 0, "pinned": 0, "gpu": 0}
        if not self.variant.takes_out:
            # The result, and an intermediate as in `a + 3 * b` or a pool's rounding up.
            needs[self._places()[1][0]] += 2 * output
            needs[self._places()[1][0]] += self.workload.temporaries * max(self.array_bytes)
        if self.mode == "pageable":
            # A library may stage each input in pinned memory, rounded up to a power of two.
            needs["pinned"] += 2 * sum(inputs)
        if self.mode == "pageable" and self.copies:
            needs["gpu"] += sum(inputs)
            needs["host"] += output
        if self.workload.identities:
            # They are worked out on the host, in float64.
            needs["host"] = max(needs["host"], 3 * sum(self.array_bytes))
        needs["gpu"] *= self.streams
        return needs

    @property
    def copies(self) -> bool:
        """Whether the harness copies data to and from the GPU round the operation."""
        return self.workload.kind != "transfer" and self.mode in _WITH_COPIES

    def _places(self) -> tuple[list[Place], list[Place]]:
        """Where the operation finds its inputs and leaves its results."""
        if not (directions := self.workload.directions):
            return (["host"], ["host"]) if self.mode == "cpu" else (["gpu"], ["gpu"])
        host: Place = "pinned" if self.mode == "pinned" else "host"
        sources: list[Place] = [host if way == "up" else "gpu" for way in directions]
        return sources, ["gpu" if way == "up" else host for way in directions]

    def _inputs(self, *places: Place) -> dict[Slot, Dims]:
        inputs = zip(cycle(places), self.workload.inputs(**self.shape))
        return {self._slot(place, i): dims for i, (place, dims) in enumerate(inputs)}

    def _outputs(self, *places: Place) -> dict[Slot, Dims]:
        """Several results lie one after another in a vector."""
        first, *more = each = self.workload.outputs(self.shape)
        dims = (sum(map(math.prod, each)),) if more else first
        return {self._slot(place, None): dims for place in places}

    def _slot(self, place: Place, operand: int | None) -> Slot:
        dtype = self.workload.dtype_of(operand, self.dtype)
        owner = self.backend if place == "gpu" else None
        is_made = self.workload.make and operand is not None
        return Slot(place, operand, dtype, owner, shape_key(self.shape) if is_made else None)


def _of_stream(slots: dict[Slot, Dims], stream: int) -> dict[Slot, Dims]:
    return {slot._replace(stream=stream): dims for slot, dims in slots.items()} if stream else slots
