"""Whole sweeps on this machine's real CPU."""

import platform
from dataclasses import replace

import numpy as np
import pytest

from tests.support import CPU, sweep_of
from worker.measure.alignment import usual_alignment
from worker.measure.bench import Bench
from worker.measure.devices import CpuDevice, Devices
from worker.measure.rounds import measure_sweep
from worker.workloads import WORKLOADS
from worker.workloads.base import Variant

ON_THE_CPU = [name for name, workload in WORKLOADS.items() if workload.kind != "transfer"]


def measure(sweep, workload=None):
    devices = Devices(CpuDevice(CPU), None)
    return measure_sweep(0, sweep, workload or WORKLOADS[sweep.workload], devices, seconds=60)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ON_THE_CPU)
def test_every_cpu_variant_passes_its_check_at_awkward_sizes(name, dtype):
    sizes = [1, 7, 131] if name == "matmul" else [1, 1023, 2_500_001]
    points, skipped = measure(sweep_of(name, sizes, dtype))
    variants = [v.name for v in WORKLOADS[name].variants if "cpu" in v.modes]
    assert skipped == []
    assert [(p.variant, p.size) for p in points] == [(v, n) for v in variants for n in sizes]
    assert {len(point.rounds) for point in points} == {3}


@pytest.mark.parametrize("operation", [lambda a, b, out: out.fill(1), lambda a, b, out: None])
def test_a_wrong_variant_gets_no_point_and_the_others_go_on(operation):
    add = WORKLOADS["add"]
    wrong = Variant("wrong", "", ("cpu",), lambda kit: operation, takes_out=True)
    points, skipped = measure(
        sweep_of("add", [1000]), replace(add, variants=(*add.variants, wrong))
    )
    assert [point.variant for point in points] == ["numpy", "all_cores"]
    assert [(skip.variant, skip.cause) for skip in skipped] == [("wrong", "wrong_result")]


def test_a_size_that_does_not_fit_is_skipped_with_its_reason():
    points, skipped = measure(sweep_of("add", [1000, 10**11], "float64"))
    assert {point.size for point in points} == {1000}
    assert {skip.cause for skip in skipped} == {"memory"}
    assert "GB of host memory" in skipped[0].reason


def test_arrays_near_the_size_of_the_cache_are_flagged():
    points, _ = measure(sweep_of("add", [2**22, 2**23]))
    assert {(p.size, *p.flags) for p in points} == {(2**22, "in_cache"), (2**23,)}


def test_each_round_visits_every_case_in_a_new_order(monkeypatch):
    visited = []
    monkeypatch.setattr(Bench, "visit", lambda self, case, expected: visited.append(case) or 1.0)
    measure(sweep_of("add", range(1, 11), rounds=2))
    first, second = visited[:20], visited[20:]
    assert len(set(first)) == 20
    assert set(first) == set(second)
    assert first != second


def test_memory_that_runs_out_between_rounds_costs_only_that_point(monkeypatch):
    def visit(self, case, expected):
        if case.shape["elements"] == 20:
            raise MemoryError("None left.")
        return 1.0

    monkeypatch.setattr(Bench, "visit", visit)
    points, skipped = measure(sweep_of("add", [10, 20]))
    assert [point.size for point in points] == [10, 10]
    assert [skip.reason for skip in skipped] == ["Memory ran out: None left."] * 2


def test_a_tuned_output_starts_on_a_cache_line():
    offsets = set()

    def add(a, b, out):
        offsets.add(np.add(a, b, out).ctypes.data % 64)

    spy = Variant("spy", "", ("cpu",), lambda kit: add, takes_out=True)
    measure(sweep_of("add", range(1000, 9000, 1001)), replace(WORKLOADS["add"], variants=(spy,)))
    assert offsets == {0}


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other allocators differ.")
def test_a_plain_result_does_not():
    aligned = 0
    for size in range(10_000, 200_000, 1000):
        with usual_alignment(size):
            aligned += np.empty(size, np.uint8).ctypes.data % 64 == 0
    assert aligned < 10  # Of 190. By luck it would be a quarter.
