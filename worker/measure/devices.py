"""The CPU and the GPU, as the harness uses them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from threadpoolctl import ThreadpoolController

from worker import kernels
from worker.measure import limits
from worker.protocol import Cpu, Dtype, Gpu
from worker.workloads.base import Array, Dims, Operation

# Waking a thread costs about as much as streaming this through one core.
_BYTES_PER_THREAD = 2**20
_ASSUMED_CACHE_BYTES = 128 * 2**20
_CUDA_OUT_OF_MEMORY = 2


class CpuDevice:
    def __init__(self, cpu: Cpu) -> None:
        self.cores = cpu.cores
        self.cache_bytes = cpu.cache_bytes or _ASSUMED_CACHE_BYTES
        self.blas = ThreadpoolController().select(user_api="blas")
        if any(pool["num_threads"] > cpu.cores for pool in self.blas.info()):
            self.blas.limit(limits=cpu.cores)
        self._threads = ThreadPoolExecutor(cpu.cores)

    def free_bytes(self) -> int:
        return limits.free_memory()

    def fill(self, flat: Array, block: Array) -> None:
        def write(start: int) -> None:
            part = flat[start : start + block.size]
            part[:] = block[: part.size]

        # The first touch of a page is slow, and threads share that cost well.
        list(self._threads.map(write, range(0, flat.size, block.size)))

    def across_cores(self, operation: Operation) -> Operation:
        def shared(*arrays: Array) -> None:
            out = arrays[-1]
            parts = min(self.cores, out.nbytes // _BYTES_PER_THREAD)
            if parts < 2:
                operation(*arrays)
                return
            edges = [out.size * part // parts for part in range(parts + 1)]
            *others, own = ([array[i:j] for array in arrays] for i, j in pairwise(edges))
            futures = [self._threads.submit(operation, *part) for part in others]
            operation(*own)
            for future in futures:
                future.result()

        return shared


class GpuDevice:
    def __init__(self, gpu: Gpu) -> None:
        import cupy
        import cupyx

        cupy.cuda.Device(gpu.index).use()
        self._cupy = cupy
        self.cache_bytes = gpu.cache_bytes
        self.kernel = kernels.elementwise
        self.asarray = cupy.asarray
        self.synchronize = cupy.cuda.get_current_stream().synchronize
        self._from_pinned_pool = cupyx.empty_pinned

    def free_bytes(self) -> int:
        return int(self._cupy.cuda.Device().mem_info[0])

    def empty(self, elements: int, dtype: Dtype) -> Array:
        # Cut from a larger block in the pool, a lasting array would keep all of that block in use.
        self._cupy.get_default_memory_pool().free_all_blocks()
        return self._cupy.empty(elements, dtype)

    def empty_pinned(self, elements: int, dtype: Dtype) -> Array:
        # Not from CuPy's pool, which rounds up to a power of two and keeps what is freed.
        cuda = self._cupy.cuda
        memory = self._pin(cuda.PinnedMemory, elements * np.dtype(dtype).itemsize)
        return np.ndarray(elements, dtype, buffer=cuda.PinnedMemoryPointer(memory, 0))

    def empty_from_pinned_pool(self, dims: Dims, dtype: Dtype) -> Array:
        return self._pin(self._from_pinned_pool, dims, dtype)

    def _pin(self, allocate: Operation, *arguments: object) -> Array:
        # Some systems, such as WSL, pin much less than they have free.
        try:
            return allocate(*arguments)
        except self._cupy.cuda.runtime.CUDARuntimeError as error:
            if error.status == _CUDA_OUT_OF_MEMORY:
                raise MemoryError("The system would pin no more.") from error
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
        self._cupy.get_default_memory_pool().free_all_blocks()
        self._cupy.get_default_pinned_memory_pool().free_all_blocks()


@dataclass(frozen=True)
class Devices:
    cpu: CpuDevice
    optional_gpu: GpuDevice | None

    @property
    def gpu(self) -> GpuDevice:
        assert self.optional_gpu, "GPU modes are left out when there is no GPU"
        return self.optional_gpu
