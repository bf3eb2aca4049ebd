import numpy as np

from worker.protocol import PeakRule
from worker.workloads.base import Array
from worker.workloads.vectors import elementwise

# With smaller blocks, many threads spend their time queueing for the GIL.
_BLOCK_BYTES = 2 * 2**20


def _in_blocks(a: Array, b: Array, out: Array) -> None:
    # NumPy needs two passes. In blocks, the second finds its data still in the cache.
    step = _BLOCK_BYTES // out.itemsize
    for start in range(0, out.size, step):
        block = slice(start, start + step)
        np.multiply(b[block], 3, out=out[block])
        np.add(out[block], a[block], out=out[block])


WORKLOAD = elementwise(
    "triad",
    formula="A + 3 * B",
    summary="STREAM's triad, the usual measure of memory bandwidth.",
    operands=2,
    flops_each=2,
    plain=lambda a, b: a + 3 * b,
    into=_in_blocks,
    cuda="a + 3 * b",
    peaks=(
        PeakRule(quantity="memory", modes=["cpu"], variant="all_cores"),
        PeakRule(quantity="memory", modes=["kernel"], variant="tuned"),
    ),
)
