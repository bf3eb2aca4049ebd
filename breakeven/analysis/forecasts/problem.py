"""What a forecast is asked about."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from breakeven.analysis.timings import Work
from breakeven.models.dtypes import DTYPES, Dtype
from breakeven.models.points import Mode
from breakeven.models.shapes import Shape
from breakeven.models.workloads import WorkloadInfo
from breakeven.workloads.base import Workload


@dataclass(frozen=True)
class Problem:
    definition: Workload
    dtype: Dtype
    shape: Shape
    reuse: int = 1
    """How many operations there are for one upload and one download."""

    @cached_property
    def workload(self) -> WorkloadInfo:
        """The workload without its code."""
        return self.definition.describe()

    @property
    def cpu_dtype(self) -> Dtype:
        """The dtype of the CPU's side."""
        return DTYPES[self.dtype].accumulator

    @property
    def gpu_bytes(self) -> int:
        """The memory for its inputs, its result and its temporaries."""
        return self._bytes_in(self.dtype)

    @property
    def cpu_bytes(self) -> int:
        """The same on the CPU's side."""
        return self._bytes_in(self.cpu_dtype)

    def _bytes_in(self, dtype: Dtype) -> int:
        largest = max(self.definition.array_bytes(self.shape, dtype))
        return self.definition.bytes(self.shape, dtype) + self.definition.temporaries * largest

    @cached_property
    def variants(self) -> dict[Mode, str]:
        """The plain code in each of its modes, or else the code that serves every dtype in CuPy."""
        every = self.definition.variants
        usual = [v for v in every if not (v.backend or v.dtypes)]
        chosen = [v for v in every if v.plain] or usual or every
        modes = (mode for mode in get_args(Mode) if mode != "overlapped")  # It is of many problems.
        return {mode: v.name for mode in modes for v in chosen if mode in v.modes}

    def as_run(self, mode: Mode, shape: Shape) -> Shape:
        """Return the shape that a mode's library works on when it is given this one."""
        if mode == "cpu" or not self.definition.is_tall_on_a_gpu:
            return shape
        return dict(zip(self.definition.axes, sorted(shape.values(), reverse=True), strict=True))

    def work_in(self, mode: Mode, shape: Shape) -> Work:
        """Return the work that a mode's code does at a shape."""
        return self.work(
            self.variants[mode], self.cpu_dtype if mode == "cpu" else self.dtype, shape
        )

    def work(self, variant: str, dtype: Dtype, shape: Shape) -> Work:
        """Return the work that a variant does in a dtype and at a shape."""
        workload = self.definition
        [chosen] = [each for each in workload.variants if each.name == variant]
        *inputs, output = workload.array_bytes(shape, dtype)
        flops, moved = workload.flops_of(chosen, shape), workload.bytes(shape, dtype)
        return Work(self.workload, variant, dtype, shape, flops, moved, sum(inputs), output)
