"""The real CuPy and CUDA 12's compiler, neither of which needs a GPU for this."""

import re
from importlib import metadata
from types import SimpleNamespace

import pytest

from tests.support import missing
from worker.kernels import elementwise_source
from worker.workloads import WORKLOADS

CAPABILITIES = [70, 72, 75, 80, 86, 87, 89, 90, 100, 120]
SOURCES = {
    f"{workload.name}-{dtype}": variant.build(
        SimpleNamespace(
            kernel=lambda expression, dtype=dtype: elementwise_source(expression, dtype)
        )
    )
    for workload in WORKLOADS.values()
    for variant in workload.variants
    for dtype in workload.dtypes
    if variant.name == "tuned"
}


@pytest.fixture(scope="module")
def nvrtc():
    try:
        metadata.version("cupy-cuda12x")
    except metadata.PackageNotFoundError:
        missing("cupy-cuda12x is not installed. CI=true scripts/test installs it.")
    from cupy.cuda import nvrtc

    assert nvrtc.getVersion()[0] == 12
    return nvrtc


def compiled(nvrtc, source, capability, read):
    program = nvrtc.createProgram(source, "elementwise.cu", [], [])
    try:
        nvrtc.compileProgram(program, [f"-arch=sm_{capability}"])
        return read(program)
    finally:
        nvrtc.destroyProgram(program)


@pytest.mark.parametrize("name", SOURCES)
def test_every_kernel_compiles_for_every_gpu(nvrtc, name):
    for capability in CAPABILITIES:
        assert compiled(nvrtc, SOURCES[name], capability, nvrtc.getCUBIN).startswith(b"\x7fELF")


@pytest.mark.parametrize(("name", "loads"), [("increment-float32", 1), ("triad-float64", 2)])
def test_a_thread_loads_sixteen_bytes_from_each_input_and_no_more(nvrtc, name, loads):
    ptx = compiled(nvrtc, SOURCES[name], 90, nvrtc.getPTX).decode()
    assert len(re.findall(r"ld\.global\S*\.v(4\.\w32|2\.\w64)", ptx)) == loads


def test_cupy_for_cuda_12_has_all_that_the_harness_calls(nvrtc):
    import cupy
    import cupyx

    for owner, names in (
        (cupy, "RawKernel empty asarray get_default_memory_pool get_default_pinned_memory_pool"),
        (cupy.cuda, "Device PinnedMemory PinnedMemoryPointer get_current_stream"),
        (cupy.cuda.runtime, "getDeviceCount getDeviceProperties runtimeGetVersion"),
        (cupyx, "empty_pinned"),
    ):
        assert set(names.split()) <= set(dir(owner))
