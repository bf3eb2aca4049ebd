"""CUDA sources, compiled at run time for the GPU at hand."""

from functools import cache
from importlib import resources

from worker.protocol import Dtype
from worker.workloads.base import Array, Operation

_C_TYPES: dict[Dtype, str] = {"float64": "double", "float32": "float"}
_THREADS_PER_BLOCK = 256
_BYTES_PER_THREAD = 16


def elementwise_source(expression: str, dtype: Dtype) -> str:
    body = resources.files(__name__).joinpath("elementwise.cu").read_text(encoding="utf-8")
    return f"#define REAL {_C_TYPES[dtype]}\n#define EXPRESSION ({expression})\n{body}"


@cache
def elementwise(expression: str, dtype: Dtype) -> Operation:
    """`launch(a, out)` or `launch(a, b, out)`, for contiguous arrays on a 16-byte boundary."""
    import cupy

    kernel = cupy.RawKernel(elementwise_source(expression, dtype), "elementwise")

    def launch(*arrays: Array) -> None:
        out = arrays[-1]
        blocks = -(-out.nbytes // (_THREADS_PER_BLOCK * _BYTES_PER_THREAD))
        kernel((blocks,), (_THREADS_PER_BLOCK,), (arrays[0], arrays[-2], out, out.size))

    return launch
