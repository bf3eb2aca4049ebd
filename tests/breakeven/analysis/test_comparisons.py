from itertools import combinations

import pytest

from app.imports import references
from breakeven.analysis.comparisons.runs import compare_runs
from breakeven.reports.comparisons import report_comparison
from tests.recorded import MODELS, recording, repeats, replayed, slowed, with_slow_memory
from tests.support import measurements_of, point_of

H100, H200 = (file for file in references.shipped() if file.suite == "standard")


def between(baseline, other):
    return report_comparison(compare_runs(baseline, other), ("A", "B"))


def peaks(found):
    return {r.quantity: r for r in found.peaks if (r.side, r.load) == ("gpu", "burst")}


def test_an_h200_has_faster_memory_than_an_h100_and_the_same_arithmetic():
    found = between(H100, H200)
    memory, product = peaks(found)["memory"], peaks(found)["matmul_float32"]
    assert (memory.verdict, memory.ratio) == ("faster", pytest.approx(1.4, abs=0.03))
    assert product.verdict == "same"
    assert found.sentence.startswith("B against A: on the GPU, memory is 1.42× faster;")
    assert peaks(between(H200, H100))["memory"].verdict == "slower"
    for ratios in (found.peaks, found.curves):
        sizes = [max(ratio.ratio, 1 / ratio.ratio) for ratio in ratios]
        assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize("model", MODELS)
def test_no_peak_or_curve_of_a_machine_differs_from_itself(model):
    """The H200's host runs Python at two speeds, 1.9 times apart, which it takes runs to learn."""
    for found in (between(*pair) for pair in combinations(repeats(model), 2)):
        assert not any(ratio.is_clear for ratio in found.peaks)
        assert peaks(found)["memory"].verdict == "same"
    for found in (between(*pair) for pair in combinations(replayed(repeats(model))[4:], 2)):
        assert not any(ratio.is_clear for ratio in found.peaks + found.curves)


def test_the_sentence_names_a_cpu_that_differs_beside_gpus_that_do_not():
    on_gpu, on_cpu = between(recording(), recording(model="h100")).sentence.split(". On the CPU, ")
    assert on_gpu.startswith("B against A: on the GPU, memory is 1.42× slower")
    assert on_cpu.startswith("matmul float64 is 1.8")


def test_a_tenth_less_memory_bandwidth_is_slower():
    found = between(recording(), with_slow_memory(recording(1)))
    assert "memory is 1.11× slower" in found.sentence


@pytest.mark.parametrize(
    ("mode", "rounds", "verdict"),
    [
        ("kernel", [1.02, 1.03, 1.04], "same"),
        ("pinned", [1.09, 1.09, 1.09], "too_noisy"),
        ("kernel", [1.11, 1.12, 1.13], "slower"),
        ("kernel", [0.50, 0.51, 0.52], "faster"),
        ("kernel", [0.80, 1.00, 1.30], "too_noisy"),
        ("kernel", [0.90, 1.50, 1.60], "too_noisy"),
        ("cpu", [1.30, 1.30, 1.30], "too_noisy"),
        ("cpu", [1.90, 1.90, 1.90], "slower"),
    ],
)
def test_a_verdict_needs_more_than_the_bands_and_the_drift(mode, rounds, verdict):
    variant = "numpy" if mode == "cpu" else "cupy"
    points = (point_of("add", variant, mode, 10**9, each) for each in ([1.0] * 3, rounds))
    runs = (measurements_of([point]) for point in points)
    assert [ratio.verdict for ratio in between(*runs).curves] == [verdict]


@pytest.mark.parametrize(
    ("seconds", "factor", "verdict"),
    [(2e-6, 1.35, "too_noisy"), (2e-6, 1.45, "slower"), (2e-4, 1.35, "slower")],
)
def test_a_kernel_that_is_mostly_its_launch_may_drift_further(seconds, factor, verdict):
    rounds = ([seconds] * 3, [seconds * factor] * 3)
    runs = (measurements_of([point_of("add", "cupy", "kernel", 10**6, r)]) for r in rounds)
    assert [ratio.verdict for ratio in between(*runs).curves] == [verdict]


@pytest.mark.parametrize(
    ("drift", "factor", "verdict"),
    [
        (None, 1.9, "slower"),
        (None, 1.3, "too_noisy"),
        (0.03, 1.3, "slower"),
        (0.3, 1.9, "too_noisy"),
    ],
)
def test_a_short_call_is_judged_by_the_drift_of_its_own_machine(drift, factor, verdict):
    points = (point_of("add", "cupy", "resident", 1000, [1e-5 * f] * 4) for f in (1, factor))
    runs = (measurements_of([point.model_copy(update={"drift": drift})]) for point in points)
    assert [ratio.verdict for ratio in between(*runs).curves] == [verdict]


def test_a_longer_ladder_gives_no_edge_and_what_is_left_out_is_said():
    short = recording()
    short.points = [p for p in short.points if p.workload != "matmul" or p.size <= 512]
    found = between(recording(), short)
    assert {ratio.ratio for ratio in (*found.peaks, *found.curves)} == {1}
    assert "matmul_float32" not in peaks(found)
    assert "that only the baseline has, of matmul." in found.left_out[0]
    assert "GPU matmul float32" in found.left_out[-1]


def test_another_method_and_a_disturbed_point_are_left_out():
    other = slowed(recording(), 0.5, "upload", flag="contended")
    other.environment.methods["triad"] = "2.1"
    found = between(recording(), other)
    assert {"upload", "triad"} & {ratio.workload for ratio in found.curves} == set()
    assert "another program disturbed in one of the runs, of upload" in found.left_out[0]
    assert "another version of the method, of triad" in found.left_out[1]
    assert found.sentence.endswith("disturbed GPU pinned upload, so that is left out.")


def test_runs_whose_shared_points_are_all_disturbed_say_so():
    busy = recording()
    for point in busy.points:
        point.flags = ["contended"]
    assert "disturbed the points that they share" in between(recording(), busy).answer


def test_runs_from_both_sides_of_an_upgrade_say_that_the_method_changed():
    later = recording()
    later.environment.methods = dict.fromkeys(later.environment.methods, "99.1")
    assert "the method of measuring changed between them" in between(recording(), later).answer
