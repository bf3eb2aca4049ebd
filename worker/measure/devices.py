"""The processors of one run."""

from dataclasses import dataclass

from worker.measure.cpu import CpuDevice
from worker.measure.gpu import GpuDevice


@dataclass(frozen=True)
class Devices:
    cpu: CpuDevice
    optional_gpu: GpuDevice | None

    @property
    def gpu(self) -> GpuDevice:
        assert self.optional_gpu, "GPU modes are left out when there is no GPU"
        return self.optional_gpu
