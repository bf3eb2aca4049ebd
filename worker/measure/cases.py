"""A case is a point before it is timed: what to run, and which arrays that takes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from worker.protocol import Dtype, Mode, Shape
from worker.workloads.base import Dims, Variant, Workload

Place = Literal["host", "pinned", "gpu"]

# About what a byte of memory traffic costs in FLOPs. It only scales one size's time to the next.
_FLOPS_PER_BYTE = 16


class Slot(NamedTuple):
    """An array that a sweep keeps: an input by its number, or the output."""

    place: Place
    operand: int | None


@dataclass(frozen=True, eq=False)
class Case:
    workload: Workload
    dtype: Dtype
    variant: Variant
    mode: Mode
    shape: Shape

    @property
    def flops(self) -> int:
        return self.workload.flops(**self.shape)

    @property
    def bytes(self) -> int:
        return self.workload.bytes(self.shape, self.dtype)

    @property
    def work(self) -> int:
        return self.flops + _FLOPS_PER_BYTE * self.bytes

    @property
    def feeds_a_peak(self) -> bool:
        return any(rule.covers(self.variant.name, self.mode) for rule in self.workload.peaks)

    def arguments(self) -> dict[Slot, Dims]:
        """The arrays that the variant's operation is called with, in order."""
        source, target = self._places()
        # In `pageable` mode cp.asarray makes the GPU's inputs, afresh each time.
        slots = {} if self.copies and self.mode == "pageable" else self._inputs(source)
        return slots | (self._output(target) if self.variant.takes_out else {})

    def host_copies(self) -> dict[Slot, Dims]:
        """The arrays uploaded before the operation, and in `pinned` the one filled after."""
        if not self.copies:
            return {}
        if self.mode == "pinned":
            return self._inputs("pinned") | self._output("pinned")
        return self._inputs("host")

    def slots(self) -> dict[Slot, Dims]:
        return self.arguments() | self.host_copies()

    def temporary_bytes(self) -> dict[Place, int]:
        """An upper bound on what a call allocates besides the slots."""
        *inputs, output = self.workload.array_bytes(self.shape, self.dtype)
        needs: dict[Place, int] = {"host": 0, "pinned": 0, "gpu": 0}
        if not self.variant.takes_out:
            # The result, and an intermediate as in `a + 3 * b` or a pool's rounding up.
            needs[self._places()[1]] += 2 * output
        if self.mode == "pageable":
            # cp.asarray stages each input in pinned memory, rounded up to a power of two.
            needs["pinned"] += 2 * sum(inputs)
        if self.mode == "pageable" and self.copies:
            needs["gpu"] += sum(inputs)
            needs["host"] += output
        return needs

    @property
    def copies(self) -> bool:
        """Whether the harness copies data to and from the GPU round the operation."""
        return self.workload.kind != "transfer" and self.mode in ("pinned", "pageable")

    def _places(self) -> tuple[Place, Place]:
        """Where the operation finds its inputs and leaves its result."""
        if self.workload.kind != "transfer":
            return ("host", "host") if self.mode == "cpu" else ("gpu", "gpu")
        host: Place = "pinned" if self.mode == "pinned" else "host"
        return (host, "gpu") if self.workload.ends_on_gpu else ("gpu", host)

    def _inputs(self, place: Place) -> dict[Slot, Dims]:
        return {Slot(place, i): dims for i, dims in enumerate(self.workload.inputs(**self.shape))}

    def _output(self, place: Place) -> dict[Slot, Dims]:
        return {Slot(place, None): self.workload.output(**self.shape)}
