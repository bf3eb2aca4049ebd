from collections import defaultdict
from dataclasses import replace

import pytest

from breakeven.analysis.findings import analyse
from breakeven.analysis.series import compare_with_cpu
from breakeven.harness.cases import Case
from breakeven.harness.ladders import LARGE_BYTES, Ladder
from breakeven.models.repeats import pooled
from breakeven.planning.choices import Choice
from breakeven.workloads.registry import WORKLOADS
from tests.slow_machines import MACHINES, measure_on
from tests.support import changed

ADD = WORKLOADS["add"]
POWERS = range(10, 30)


def climbed(**times):
    """Return the ladder, and for each mode the powers of two that it tried."""
    plain = {mode: v for v in ADD.variants if v.plain for mode in v.modes}
    ladder = Ladder(
        [[Case(ADD, "float32", plain[m], m, {"elements": 2**n}) for n in POWERS] for m in times]
    )
    waiting, tried = [case for curve in ladder.curves for case in curve], []
    while waiting:
        case = min(waiting, key=lambda case: case.work)
        waiting.remove(case)
        tried.append(case)
        waiting += ladder.note(case, times[case.mode](case.shape["elements"]))
    powers = {
        mode: sorted(c.shape["elements"].bit_length() - 1 for c in tried if c.mode == mode)
        for mode in times
    }
    return ladder, powers


SHARED = [*range(10, 23, 2), 25]


def test_a_straight_stretch_gets_every_other_size_and_a_large_one():
    _, tried = climbed(cpu=lambda n: n, pageable=lambda n: 2 * n, kernel=lambda n: n)
    assert tried == {"cpu": SHARED, "pageable": SHARED, "kernel": sorted([*SHARED, 24, 26, 28])}


def test_a_crossover_gets_the_size_in_between_on_both_of_its_sides_alone():
    _, tried = climbed(cpu=lambda n: n, pinned=lambda n: 10**5 + n / 4, pageable=lambda n: 2 * n)
    assert tried["cpu"] == tried["pinned"] == sorted([*SHARED, 17])
    assert tried["pageable"] == SHARED


def test_a_crossover_on_the_long_stride_gets_all_of_its_sizes():
    _, tried = climbed(cpu=lambda n: n, pinned=lambda n: 10**7 + n / 4)
    assert tried["cpu"] == tried["pinned"] == sorted([*SHARED, 23, 24])


def test_where_the_large_size_is_out_of_reach_every_mode_gets_the_one_passed_over():
    ladder, _ = climbed(cpu=lambda n: n, pageable=lambda n: 2 * n)
    found = [
        (case.mode, case.shape["elements"]) for case in ladder.instead_of(ladder.curves[0][-1])
    ]
    assert found == [("cpu", 2**24), ("pageable", 2**24)]


def test_overlapped_problems_are_set_against_the_cpu_one_at_a_time():
    ladder, tried = climbed(cpu=lambda n: n, overlapped=lambda n: 30 * (10**5 + n / 4))
    assert tried["overlapped"] == sorted([*SHARED, 17])
    assert not ladder.leads(ladder.curves[1][-1])


@pytest.mark.parametrize("factor", [3, 0.1])
def test_so_does_a_step(factor):
    _, tried = climbed(cpu=lambda n: n * (factor if n > 2**20 else 1))
    assert tried["cpu"] == sorted([*SHARED, 21])


def test_the_cpu_leads_and_so_does_a_mode_that_has_not_beaten_it():
    ladder, _ = climbed(cpu=lambda n: n, pinned=lambda n: 10**5 + n / 4, pageable=lambda n: 2 * n)
    assert [ladder.leads(curve[-1]) for curve in ladder.curves] == [True, False, True]


def test_a_narrow_lead_is_not_yet_a_win():
    ladder, _ = climbed(cpu=lambda n: n, pinned=lambda n: n / 2, pageable=lambda n: n / 1.2)
    assert [ladder.leads(curve[-1]) for curve in ladder.curves] == [True, False, True]


def test_a_mode_does_not_lead_at_a_size_that_the_cpu_has_not_reached():
    climbing, _ = climbed(cpu=lambda n: n, pageable=lambda n: 2 * n)
    ladder = Ladder(climbing.curves)
    on_cpu, with_copies = ladder.curves
    ladder.note(on_cpu[0], 1), ladder.note(with_copies[0], 2)
    assert not ladder.leads(with_copies[1])
    ladder.note(on_cpu[1], 4)
    assert ladder.leads(with_copies[1])


def test_one_blas_thread_gets_no_further_than_all_of_them():
    run, _ = measure_on(MACHINES["gtx_1650"], Choice(suite="standard"))
    sizes = defaultdict(set)
    for point in run.points:
        if (point.workload, point.dtype) == ("matmul", "float32") and point.size:
            sizes[point.variant].add(point.size)
    assert max(sizes["one_core"]) < max(sizes["numpy"])
    assert len(sizes["one_core"]) < len(sizes["numpy"]) - 3


def test_that_copies_never_pay_for_element_wise_work_rests_on_large_arrays():
    run, _ = measure_on(MACHINES["h100"], Choice(suite="standard"))
    lost = [
        comparison.samples[-1]
        for sweep in run.measured_sweeps()
        if sweep.workload.kind == "memory"
        for comparison in compare_with_cpu(sweep)
        if comparison.is_plain and comparison.samples[-1].speed_up < 1
    ]
    assert len(lost) >= 10
    assert min(sample.subject.bytes for sample in lost) >= LARGE_BYTES


def test_a_narrow_dtype_is_set_against_the_cpus_own_times_in_float32():
    run, _ = measure_on(MACHINES["h100"], Choice(suite="standard"))
    on_cpu = defaultdict(list)
    for point in run.points:
        if (point.workload, point.mode, point.dtype) == ("matmul", "cpu", "float32") and point.size:
            on_cpu[run.sweeps[point.sweep].dtype].append((point.variant, point.size, point.rounds))
    assert on_cpu["float32"] == on_cpu["tf32"] == on_cpu["float16"] == on_cpu["bfloat16"] != []
    # The four copies are of one measurement, so its rounds count once.
    shown = [p for p in pooled(run.points) if (p.workload, p.mode, p.size) == ("matmul", "cpu", 12)]
    assert {len(point.rounds) - len(set(point.rounds)) for point in shown} == {0}


def test_a_slow_and_noisy_host_with_a_huge_cache_still_gets_its_peaks_and_its_rounds():
    """An H200's virtual machine is such a host."""
    usual = MACHINES["h100"]
    host, cpu = replace(usual.host, gbps=25), changed(usual.cpu, cache_bytes=300 * 2**20)
    run, _ = measure_on(replace(usual, host=host, cpu=cpu, noise=0.2), Choice(suite="standard"))
    peaks = {(peak.side, peak.quantity) for peak in analyse(run).peaks}
    assert {("cpu", "memory"), ("cpu", "memory_read"), ("gpu", "download_pageable")} < peaks
    assert min(len(point.rounds) for point in run.points if point.size) >= 3
