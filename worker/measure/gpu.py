"""The GPU, as the harness uses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from worker.kernels import streaming
from worker.kernels.sources import C_TYPES, compiled
from worker.measure.cases import UnsupportedError
from worker.measure.kernel_timer import KernelTimer
from worker.measure.sensors import Sensors
from worker.measure.tuning import fastest_of
from worker.protocol import Dtype, Gpu
from worker.workloads.base import Array, Dims, Operation
from worker.workloads.dtypes import FORMATS

# Out of memory, refused by the operating system, and not supported.
_REFUSALS_TO_PIN = (2, 304, 801)
# CuPy's numbers for its compute types, which it does not export.
_COMPUTE_DEFAULT, _COMPUTE_TF32 = 1, 7
# Several of the turns that processes get, which last about 2 ms.
_WATCH_NANOSECONDS = 10_000_000
_SHORTEST_TURN_NANOSECONDS = 100_000


class GpuDevice:
    def __init__(self, gpu: Gpu) -> None:
        import cupy
        import cupy.cublas  # Workloads reach it through `xp`, and CuPy does not import it.
        import cupyx

        cupy.cuda.Device(gpu.index).use()
        self.info, self.cupy, self._cupyx = gpu, cupy, cupyx
        self.sensors, self.timer = Sensors(gpu.uuid), KernelTimer()
        self.asarray = cupy.asarray
        self.synchronize = cupy.cuda.get_current_stream().synchronize
        self.kernel, self.sum_kernel = cache(self._kernel), cache(self._sum_kernel)
        # A sweep has more sizes than CuPy keeps plans for, and making one is no part of a call.
        cupy.fft.config.get_plan_cache().set_size(-1)
        self._lost_share = cupy.empty(1, "float32")

    def _kernel(self, expression: str, dtype: Dtype) -> Operation:
        return fastest_of(streaming.elementwise(expression, dtype), self.timer.period)

    def _sum_kernel(self, dtype: Dtype) -> Operation:
        return fastest_of(streaming.total(dtype), self.timer.period)

    def raw_kernel(self, name: str, dtype: Dtype, **macros: int) -> Operation:
        module = compiled(name, REAL=C_TYPES[dtype], **macros)
        kernel: Operation = module.get_function(name)
        return kernel

    def compute_in(self, dtype: Dtype) -> None:
        """Both are stored as float32. Choosing every time overrules CUPY_TF32."""
        kind = _COMPUTE_TF32 if dtype == "tf32" else _COMPUTE_DEFAULT
        self.cupy._core.set_compute_type(np.float32, kind)

    def side_by_side(self, *operations: Operation) -> Operation:
        streams = [self.cupy.cuda.Stream() for _ in operations]

        def call(*arrays: Array) -> None:
            for stream, operation in zip(streams, operations, strict=True):
                with stream:
                    operation(*arrays)
            for stream in streams:
                stream.synchronize()

        return call

    def others_share(self) -> float:
        """How much of the GPU's time other processes take just now, when we want all of it."""
        arguments = _WATCH_NANOSECONDS, _SHORTEST_TURN_NANOSECONDS, self._lost_share
        compiled("clocks").get_function("watch")((1,), (1,), arguments)
        return float(self._lost_share.get()[0])

    def free_bytes(self) -> int:
        return int(self.cupy.cuda.Device().mem_info[0])

    def limit_pool(self, more_bytes: int) -> None:
        pool = self.cupy.get_default_memory_pool()
        pool.set_limit(pool.total_bytes() + more_bytes)

    @contextmanager
    def compiling(self) -> Iterator[None]:
        try:
            yield
        except self.cupy.cuda.compiler.CompileException as error:
            cause = " ".join(str(error).split())[:300]
            raise UnsupportedError(f"It did not compile. Run breakeven doctor. {cause}") from error

    def empty(self, elements: int, dtype: Dtype) -> Array:
        # Cut from a larger block in the pool, a lasting array would keep all of that block in use.
        self.cupy.get_default_memory_pool().free_all_blocks()
        return self.cupy.empty(elements, FORMATS[dtype].numpy)

    def pin(self, array: Array) -> None:
        with self._pinning():
            self.cupy.cuda.runtime.hostRegister(array.ctypes.data, array.nbytes, 0)

    def unpin(self, array: Array) -> None:
        self.synchronize()
        self.cupy.cuda.runtime.hostUnregister(array.ctypes.data)

    def empty_from_pinned_pool(self, dims: Dims, dtype: Dtype) -> Array:
        with self._pinning():
            return self._cupyx.empty_pinned(dims, FORMATS[dtype].numpy)

    @contextmanager
    def _pinning(self) -> Iterator[None]:
        # Some systems, such as WSL, pin much less than they have free.
        try:
            yield
        except self.cupy.cuda.runtime.CUDARuntimeError as error:
            if error.status in _REFUSALS_TO_PIN:
                raise MemoryError(f"The system would pin no more ({error}).") from error
            raise

    def fill(self, flat: Array, block: Array) -> None:
        filled = min(flat.size, block.size)
        flat[:filled].set(block[:filled])
        while filled < flat.size:
            count = min(filled, flat.size - filled)
            flat[filled:].data.copy_from_device(flat.data, count * flat.itemsize)
            filled += count
        self.synchronize()

    def empty_pools(self) -> None:
        self.synchronize()
        self.cupy.fft.config.get_plan_cache().clear()
        self.cupy.get_default_memory_pool().free_all_blocks()
        self.cupy.get_default_memory_pool().set_limit(0)
        self.cupy.get_default_pinned_memory_pool().free_all_blocks()
