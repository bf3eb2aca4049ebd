"""Looks at a result where it lies. CuPy's own `sum` and `take` would spend seconds compiling."""

from worker.kernels.sources import compiled
from worker.workloads.base import Array
from worker.workloads.dtypes import Format

WORDS = {2: "unsigned short", 4: "unsigned int", 8: "unsigned long long"}
_BLOCKS, _THREADS = 2048, 256


def inspect(result: Array, positions: Array, form: Format) -> tuple[bool, Array]:
    """Whether every value is finite, and the values at these flat positions."""
    import cupy

    module = compiled("inspect", WORD=WORDS[form.bits.itemsize], EXPONENT=f"{form.exponent_mask}u")
    out = cupy.zeros(positions.size + 1, form.bits)
    arguments = cupy.ascontiguousarray(result), result.size, cupy.asarray(positions), positions.size
    module.get_function("inspect")((_BLOCKS,), (_THREADS,), (*arguments, out))
    words = out.get()
    return not words[-1], words[:-1].view(form.numpy)
