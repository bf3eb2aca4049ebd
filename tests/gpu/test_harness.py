from dataclasses import replace

import pytest

from tests.support import sweep_of
from worker.measure import hardware
from worker.measure.devices import CpuDevice, Devices, GpuDevice
from worker.measure.rounds import measure_sweep
from worker.workloads import WORKLOADS
from worker.workloads.base import GPU_MODES, Variant

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def devices():
    machine = hardware.survey()
    return Devices(CpuDevice(machine.cpu), GpuDevice(machine.gpus[0]))


def measure(devices, sweep, *variants):
    workload = WORKLOADS[sweep.workload]
    workload = replace(workload, variants=variants or workload.variants)
    try:
        return measure_sweep(0, sweep, workload, devices, seconds=60)
    finally:
        devices.gpu.empty_pools()


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", WORKLOADS)
def test_every_variant_passes_its_check_in_every_mode_at_awkward_sizes(devices, name, dtype):
    sizes = [1, 7, 515] if name == "matmul" else [1, 3, 1025, 2_500_003]
    points, skipped = measure(devices, sweep_of(name, sizes, dtype, rounds=1))
    declared = [(v.name, mode) for v in WORKLOADS[name].variants for mode in v.modes]
    assert skipped == []
    assert [(p.variant, p.mode, p.size) for p in points] == [
        (*d, n) for d in declared for n in sizes
    ]


def test_a_kernel_that_computes_the_wrong_thing_is_caught_in_every_mode(devices):
    wrong = Variant("wrong", "", GPU_MODES, lambda kit: kit.kernel("a - b"), takes_out=True)
    points, skipped = measure(devices, sweep_of("add", [1000]), wrong)
    assert points == []
    assert {(s.mode, s.cause) for s in skipped} == {(mode, "wrong_result") for mode in GPU_MODES}


def test_one_element_that_a_kernel_leaves_unwritten_is_caught(devices):
    def build(kit):
        def with_a_gap(a, b, out):
            for part in (slice(None, 1_234_567), slice(1_234_568, None)):
                kit.kernel("a + b")(a[part], b[part], out[part])

        return with_a_gap

    variant = Variant("gap", "", ("resident",), build, takes_out=True)
    points, skipped = measure(devices, sweep_of("add", [3_000_000]), variant)
    assert points == []
    assert "never written" in skipped[0].reason


def test_the_gpu_is_idle_when_a_timed_call_returns(devices):
    import cupy

    idle = []

    def product(a, b):
        idle.append(cupy.cuda.get_current_stream().done)
        return a @ b

    measure(
        devices, sweep_of("matmul", [2048]), Variant("spy", "", ("resident",), lambda kit: product)
    )
    assert idle
    assert all(idle)


@pytest.mark.parametrize("mode", ["pinned", "pageable"])
def test_a_download_lands_in_the_kind_of_memory_that_its_mode_names(devices, mode):
    from cupy.cuda.pinned_memory import is_memory_pinned

    pinned = set()

    def spying_on(variant):
        def build(kit):
            def download(*arrays):
                result = variant.build(kit)(*arrays)
                pinned.add(is_memory_pinned(result.ctypes.data))
                return result

            return download

        return replace(variant, modes=(mode,), build=build)

    measure(devices, sweep_of("download", [1000]), *map(spying_on, WORKLOADS["download"].variants))
    assert pinned == {mode == "pinned"}


def test_a_size_beyond_the_gpus_memory_is_skipped_and_the_rest_goes_on(devices):
    tuned = replace(WORKLOADS["add"].variants[-1], modes=("resident",))
    points, skipped = measure(devices, sweep_of("add", [1000, 10**11]), tuned)
    assert [point.size for point in points] == [1000]
    assert "GB of GPU memory" in skipped[0].reason


def test_the_kernel_reaches_past_two_billion_elements(devices):
    if devices.gpu.free_bytes() < 30e9:
        pytest.skip("This needs 30 GB of GPU memory.")
    tuned = replace(WORKLOADS["increment"].variants[-1], modes=("resident",))
    points, skipped = measure(devices, sweep_of("increment", [2**31 + 5], rounds=1), tuned)
    assert (len(points), skipped) == (1, [])


def test_a_refusal_to_pin_counts_as_running_out_of_memory(devices, monkeypatch):
    from cupy import cuda

    def refuse(size):
        raise cuda.runtime.CUDARuntimeError(2)

    monkeypatch.setattr(cuda, "PinnedMemory", refuse)
    points, skipped = measure(devices, sweep_of("upload", [1000], rounds=1))
    assert {point.mode for point in points} == {"pageable"}
    assert {(skip.mode, skip.cause) for skip in skipped} == {("pinned", "memory")}
