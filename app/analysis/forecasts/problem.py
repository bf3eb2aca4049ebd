"""What a forecast is asked about."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from app.analysis.timings import Work
from worker.protocol import Dtype, Mode, Shape, WorkloadInfo


@dataclass(frozen=True)
class Problem:
    workload: WorkloadInfo
    dtype: Dtype
    cpu_dtype: Dtype
    shape: Shape
    reuse: int
    gpu_bytes: int
    work: Callable[[str, Dtype, Shape], Work]
    """Of a variant, in a dtype and at a shape."""

    @cached_property
    def variants(self) -> dict[Mode, str]:
        """The plain code in each of its modes, or the only code of a workload that has none."""
        chosen = [v for v in self.workload.variants if v.plain] or self.workload.variants
        return {mode: v.name for mode in get_args(Mode) for v in chosen if mode in v.modes}

    def work_in(self, mode: Mode, shape: Shape) -> Work:
        dtype = self.cpu_dtype if mode == "cpu" else self.dtype
        return self.work(self.variants[mode], dtype, shape)
