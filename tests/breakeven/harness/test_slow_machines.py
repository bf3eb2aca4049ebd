"""Whole suites and questions on slow and small GPUs, against a clock that is only arithmetic."""

from dataclasses import replace
from itertools import product

import pytest

from breakeven.analysis.findings import analyse
from breakeven.analysis.forecasts.forecast import make_forecast
from breakeven.analysis.forecasts.predictors import Predictor
from breakeven.analysis.forecasts.problem import Problem
from breakeven.analysis.series import compare_with_cpu
from breakeven.errors import UnreadableError
from breakeven.harness.ladders import LARGE_BYTES
from breakeven.planning.choices import Choice
from breakeven.planning.questions import QUESTIONS
from breakeven.planning.suites import SCIENCE, STANDARD
from breakeven.readers.run_files import parse_run_file
from breakeven.reports.answers import answer
from breakeven.reports.answers.facts import Facts
from breakeven.workloads.registry import WORKLOADS
from tests.slow_machines import MACHINES, measure_on

SLOW = [name for name in MACHINES if name != "h100"]
WITH_PEAKS = ["quick", "standard", "full"]
ANSWERS = {
    "machine": ["Memory moves", "products in float64", "products in float32", "Pinned", "fft(A)"],
    "many_products": ["with cp.asarray and .get()", "with pinned copies", "with no copies"],
    "tiny_products": [
        "Because each step",
        "as a CUDA graph, ",
        "Fused into one kernel",
        "beats NumPy’s once B",
    ],
    "add_or_matmul": ["Because memory binds", "bound changes at", "What helps", "With pinned"],
    "syrk_or_gemm": ["with its mirroring", "the widest measured", "NumPy turns"],
}


def findings_in_time(machine, choice):
    run, clock = measure_on(machine, choice)
    assert clock.now <= sum(sweep.seconds for sweep in run.sweeps)
    assert clock.longest_kernel < 1 or not machine.gpu.has_watchdog
    return analyse(run)


def true_rates(machine):
    rates = {f"matmul_{dtype}": rate for dtype, rate in machine.device.gflops.items()}
    return rates | {
        "arithmetic_float64": rates["matmul_float64"],
        "arithmetic_float32": rates["matmul_float32"],
        "memory": machine.device.gbps,
        "memory_read": machine.device.gbps,
        "upload": machine.link_gbps,
        "download": machine.link_gbps,
        "duplex": 2 * machine.link_gbps,
    }


def assert_sure_peaks(findings, load, rates):
    peaks = [p for p in findings.peaks if (p.side, p.load) == ("gpu", load) and not p.provisional]
    found = {peak.quantity: peak.value for peak in peaks if peak.quantity in rates}
    assert found == pytest.approx(rates, rel=0.15)


# `full` takes the longest, so it runs only under the watchdog and on the slowest machine.
@pytest.mark.parametrize(
    ("name", "suite"), [pair for pair in product(SLOW, WITH_PEAKS) if pair != ("gtx_1650", "full")]
)
def test_a_suite_ends_in_time_with_its_peaks_and_crossovers(name, suite):
    machine = MACHINES[name]
    findings, rates = findings_in_time(machine, Choice(suite=suite)), true_rates(machine)
    if suite == "quick":
        wanted = ("memory", "matmul_float64", "matmul_float32", "upload", "download")
        rates = {quantity: rates[quantity] for quantity in wanted}
    else:
        assert_sure_peaks(findings, "held", {q: r for q, r in rates.items() if "matmul" in q})
    assert_sure_peaks(findings, "burst", rates)
    on_cpu = {peak.quantity for peak in findings.peaks if peak.side == "cpu"}
    assert on_cpu >= {"memory", "matmul_float64", "matmul_float32"}
    verdicts = {
        (c.subject.dtype, c.subject.mode): c.verdict
        for c in findings.crossovers
        if (c.workload, c.subject.variant) == ("matmul", "cupy")
    }
    assert {verdicts["float32", mode] for mode in ("resident", "pinned", "pageable")} == {
        "from_size"
    }
    is_faster = machine.device.gflops["float64"] > machine.host.gflops["float64"]
    # A laptop's lead with copies, of about 15%, is within the drift that a first run assumes.
    assert verdicts["float64", "pageable"] in (
        ("from_size", "unclear") if is_faster else ("never",)
    )


def test_the_full_suite_compares_every_vector_operation_beyond_the_caches():
    run, _ = measure_on(MACHINES["h100"], Choice(suite="full"))
    largest = [
        comparison.samples[-1].subject.bytes
        for sweep in run.measured_sweeps()
        for comparison in compare_with_cpu(sweep)
        if comparison.is_plain and sweep.workload.kind == "memory"
    ]
    assert min(largest) >= LARGE_BYTES


def test_the_science_suite_ends_in_time_with_a_verdict_and_a_forecast_for_each_workload():
    findings = findings_in_time(MACHINES["rtx_3060_laptop"], Choice(suite="science"))
    compared = {(c.workload, c.subject.dtype, c.subject.mode) for c in findings.crossovers}
    assert compared == {
        (*each, mode) for each in SCIENCE.bursts for mode in ("resident", "pinned", "pageable")
    }
    run = findings.run
    for name, dtype in SCIENCE.bursts:
        workload = WORKLOADS[name]
        problem = Problem(workload, dtype, workload.cube(workload.ladder[5] * 3 // 2 + 1))
        found = make_forecast(
            problem, Predictor(problem, [run]), Predictor(problem, [run], run.gpu)
        )
        assert all(0 < t.low <= t.seconds <= t.high < 1 for t in found.times), name


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("name", SLOW)
def test_a_question_ends_in_time_with_each_part_of_its_answer(name, question, dtype):
    findings = findings_in_time(MACHINES[name], Choice(question=question, dtypes=[dtype]))
    text = " ".join(answer(Facts(findings.run.question, findings)))
    assert [part for part in ANSWERS[question] if part not in text] == []


@pytest.mark.parametrize("name", ["gtx_1650", "rtx_3060_laptop"])
@pytest.mark.parametrize("gflops", [7, 200, 1300, 1600, 1900, 2100, 2300, 2600, 5000])
def test_a_product_is_held_however_long_the_usual_size_takes(name, gflops):
    machine = MACHINES[name]
    machine = replace(machine, device=replace(machine.device, gflops={"float32": gflops}))
    choice = Choice(workload="matmul", dtypes=["float32"], loads=["held"])
    findings = findings_in_time(machine, choice)
    assert_sure_peaks(findings, "held", {"matmul_float32": gflops})
    [point] = findings.run.points
    assert len(point.rounds) >= 4
    assert len(findings.run.skipped) == (point.size < 8192)


def test_a_vector_that_does_not_fit_is_held_smaller_and_its_run_file_opens():
    choice = Choice(workload="triad", dtypes=["float64"], loads=["held"])
    run = findings_in_time(MACHINES["gtx_1650"], choice).run
    assert {(p.variant, p.size) for p in run.points} == {("cupy", 2**26), ("tuned", 2**26)}
    assert {skip.cause for skip in run.skipped} == {"memory"}
    assert len(parse_run_file(run.model_dump_json()).points) == 2
    run.points[0].shape = {"elements": 2**28}
    with pytest.raises(UnreadableError, match="not part of its sweep"):
        parse_run_file(run.model_dump_json())


def test_a_named_size_is_never_swapped_for_another():
    held = Choice(workload="matmul", dtypes=["float64"], loads=["held"], shapes="6144")
    assert findings_in_time(MACHINES["gtx_1650"], held).run.points == []
    asked = Choice(question="add_or_matmul", dtypes=["float64"], shapes="8000")
    assert measure_on(MACHINES["gtx_1650"], asked)[0].question.shrunk is None


def test_nothing_is_made_smaller_on_an_h100():
    machine = MACHINES["h100"]
    findings = findings_in_time(machine, Choice(suite="standard"))
    assert findings.run.sweeps == STANDARD.sweeps()
    assert [hold.point.size for hold in findings.holds] == [8192] * 5
    assert_sure_peaks(findings, "burst", true_rates(machine))
