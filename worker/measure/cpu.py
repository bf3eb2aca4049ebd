"""The CPU, as the harness uses it."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from threadpoolctl import ThreadpoolController

from worker.protocol import Cpu
from worker.workloads.base import Array, Operation

# Waking a thread costs about as much as streaming this through one core.
_BYTES_PER_THREAD = 2**20


class CpuDevice:
    def __init__(self, cpu: Cpu) -> None:
        self.info = cpu
        self.blas = ThreadpoolController().select(user_api="blas")
        if any(pool["num_threads"] > cpu.cores for pool in self.blas.info()):
            self.blas.limit(limits=cpu.cores)
        self._threads = ThreadPoolExecutor(cpu.cores)

    def fill(self, flat: Array, block: Array, *, filled: int = 0) -> None:
        def write(start: int) -> None:
            part = flat[start : start + block.size]
            part[:] = block[: part.size]

        # The first touch of a page is slow, and threads share that cost well.
        list(self._threads.map(write, range(filled - filled % block.size, flat.size, block.size)))

    def across_cores(self, operation: Operation) -> Operation:
        cores = self.info.cores

        def shared(*arrays: Array) -> list[Array]:
            first = arrays[0]
            parts = min(cores, first.nbytes // _BYTES_PER_THREAD)
            if parts < 2:
                return [operation(*arrays)]
            edges = [first.size * part // parts for part in range(parts + 1)]
            *others, own = ([array[i:j] for array in arrays] for i, j in pairwise(edges))
            futures = [self._threads.submit(operation, *part) for part in others]
            last = operation(*own)
            return [*(future.result() for future in futures), last]

        return shared
