"""The choice of cases, against a bench whose clock is only arithmetic."""

import math

import pytest

from breakeven.harness.bench import sample_cost
from breakeven.harness.cases import Case
from breakeven.harness.selection import select
from breakeven.workloads.registry import WORKLOADS

MATMUL = WORKLOADS["matmul"]
ROUNDS = 5


class PaperBench:
    has_every_shape = True

    def __init__(self, flops_a_second, room=math.inf, watchdog=math.inf, overhead=1e-5):
        self.now, self.slowest, self.overhead = 0.0, 0.0, overhead
        self.longest_call = lambda case: watchdog
        self.flops_a_second, self.room = flops_a_second, room

    def why_not(self, case):
        return "No room." if case.bytes > self.room else None

    def seconds_to_reserve(self, case):
        return 0

    def try_out(self, case):
        seconds = self.overhead + case.flops / self.flops_a_second[case.mode]
        self.now += 3 * seconds
        self.slowest = max(self.slowest, seconds)
        return seconds


def choose(bench, sizes, seconds):
    curves = [
        [Case(MATMUL, "float32", MATMUL.variants[0], mode, MATMUL.cube(n)) for n in sizes]
        for mode in bench.flops_a_second
    ]
    return select(curves, bench, rounds=ROUNDS, seconds=seconds, clock=lambda: bench.now)


def sizes_in(selection, mode):
    return [case.shape["n"] for case in selection.chosen if case.mode == mode]


def test_a_slow_side_stops_in_time_while_the_fast_side_goes_on():
    bench = PaperBench({"cpu": 3e8, "resident": 5e13})
    selection = choose(bench, [2**n for n in range(3, 14)], seconds=4)
    rounds = sum(ROUNDS * sample_cost(case, call) for case, call in selection.chosen.items())
    assert bench.now + rounds <= 4
    assert max(sizes_in(selection, "resident")) >= 4096
    assert max(sizes_in(selection, "cpu")) == 256
    assert {omission.cause for omission in selection.omitted} == {"time"}


def test_a_lone_huge_size_is_judged_from_small_ones_without_being_run():
    bench = PaperBench({"cpu": 1e11, "resident": 5e13})
    selection = choose(bench, [30_000], seconds=120)
    assert (sizes_in(selection, "cpu"), sizes_in(selection, "resident")) == ([], [30_000])
    assert bench.slowest < 2


def test_one_stall_on_the_way_to_a_lone_size_does_not_cost_it_its_point():
    bench = PaperBench({"cpu": 1e11})
    try_out, stalls = bench.try_out, iter([0.3])
    bench.try_out = lambda case: try_out(case) + (case.shape["n"] > 100 and next(stalls, 0))
    assert sizes_in(choose(bench, [1000], seconds=5), "cpu") == [1000]


def test_a_stall_at_one_size_of_a_ladder_does_not_end_its_curve():
    def sizes(stall):
        bench = PaperBench({"cpu": 1e12})
        try_out = bench.try_out
        bench.try_out = lambda case: try_out(case) + stall * (case.shape["n"] == 256)
        return sizes_in(choose(bench, [2**n for n in range(3, 11)], seconds=0.8), "cpu")

    assert sizes(stall=0.025) == sizes(stall=0) == [2**n for n in range(3, 11)]


def test_a_tiny_size_does_not_make_a_large_one_look_too_slow():
    selection = choose(PaperBench({"cpu": 1e11}), [1, 2000], seconds=10)
    assert sizes_in(selection, "cpu") == [1, 2000]


def test_a_size_that_does_not_fit_is_left_out_alone():
    selection = choose(PaperBench({"cpu": 1e11}, room=10**6), [10, 100, 1000], seconds=10)
    assert sizes_in(selection, "cpu") == [10, 100]
    assert [(o.cause, o.reason) for o in selection.omitted] == [("memory", "No room.")]


def test_waiting_for_another_programs_turn_does_not_make_a_large_size_look_too_slow():
    selection = choose(PaperBench({"resident": 5e13}, overhead=0.005), [1, 4096], seconds=10)
    assert sizes_in(selection, "resident") == [1, 4096]


@pytest.mark.parametrize("wait", [0.034, 0.1])
def test_a_long_wait_in_a_tiny_call_does_not_rule_out_a_modest_size(wait):
    selection = choose(PaperBench({"resident": 5e13}, overhead=wait), [1, 300], seconds=60)
    assert sizes_in(selection, "resident") == [1, 300]


def test_slow_steps_toward_a_far_size_come_after_the_sizes_that_are_near():
    rates = {"cpu": 1e11, "resident": 5e13, "pinned": 5e13, "pageable": 5e13}
    selection = choose(PaperBench(rates, overhead=0.04), [1, 2, 4096], seconds=4)
    assert [sizes_in(selection, mode) for mode in rates] == [[1, 2]] * 4


def test_slow_steps_toward_a_far_size_end_with_the_sweeps_time():
    bench = PaperBench({"cpu": 1e11}, overhead=0.3)
    choose(bench, [1, 27, 39, 1912], seconds=2)
    assert bench.now <= 2


def test_a_step_toward_a_far_size_heeds_the_watchdog():
    bench = PaperBench({"kernel": 1e6}, watchdog=0.5)
    assert [o.cause for o in choose(bench, [16, 300], seconds=1000).omitted] == ["watchdog"]
    assert bench.slowest < 0.5


def test_no_call_comes_near_a_displays_watchdog():
    bench = PaperBench({"kernel": 4e11}, watchdog=0.5)
    selection = choose(bench, [1024, 4096, 8192, 16384], seconds=1000)
    assert sizes_in(selection, "kernel") == [1024, 4096]
    assert [(o.cause, len(o.cases)) for o in selection.omitted] == [("watchdog", 2)]
    assert bench.slowest < 0.5


def test_a_call_that_needs_no_warm_up_has_its_try_out_for_a_first_round():
    selection = choose(PaperBench({"cpu": 1e11, "resident": 1e11}), [100, 2000], seconds=60)
    assert [(case.mode, case.shape["n"]) for case in selection.first_rounds] == [("cpu", 2000)]


def test_noise_in_a_loop_of_tiny_calls_does_not_end_its_curve():
    bench = PaperBench({"cpu": 1e12}, overhead=0.002)
    try_out, noise = bench.try_out, iter([1, 2, 1, 1])
    bench.try_out = lambda case: next(noise) * try_out(case)
    assert sizes_in(choose(bench, [8, 16, 40, 100], seconds=0.3), "cpu") == [8, 16, 40, 100]


@pytest.mark.parametrize(("slower", "is_kept"), [(1.7, True), (20, False)])
def test_a_call_that_is_slower_than_predicted_leaves_the_others_their_rounds(slower, is_kept):
    bench = PaperBench({"cpu": 1e11})
    try_out = bench.try_out

    def over_a_cliff(case):
        bench.flops_a_second["cpu"] /= slower if case.shape["n"] == 2000 else 1
        return try_out(case)

    bench.try_out = over_a_cliff
    selection = choose(bench, [100, 1000, 2000], seconds=1.5)
    assert (2000 in sizes_in(selection, "cpu")) == is_kept
    rounds = sum(2 * sample_cost(case, call) for case, call in selection.chosen.items())
    assert 1.5 < bench.now + rounds <= 1.5 + selection.grace
