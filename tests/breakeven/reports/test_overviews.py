"""What a run opens with: a short answer, and figures in tables."""

import re

import pytest

from breakeven.analysis.findings import analyse
from breakeven.models.points import Skip
from breakeven.reports.overviews.overview import overview_of
from breakeven.reports.overviews.plain_text import as_paragraphs
from breakeven.results import load
from tests.generated import curve_run, function_run, run_with
from tests.recorded import recording, slowed, with_half_the_lanes
from tests.support import ROOT, changed, findings_of, measurements_of, point_of

REFERENCES = sorted(path.stem for path in (ROOT / "app/reference").glob("*.json"))


def reference(name):
    return load(ROOT / f"app/reference/{name}.json").run


def on_the_cpu_alone(run):
    return changed(run, points=[point for point in run.points if point.mode == "cpu"])


def overview(run):
    return overview_of(analyse(run))


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


@pytest.mark.parametrize("change", [changed, on_the_cpu_alone])
@pytest.mark.parametrize("make", [*REFERENCES, recording, curve_run, function_run])
def test_any_run_has_an_answer_of_at_most_60_words_and_a_few_figures(make, change):
    found = overview(change(make() if callable(make) else reference(make)))
    assert 5 < len(found.answer.split()) <= 60
    assert 0 < len(found.headlines.figures) <= 6
    assert all(table.rows for table in found.tables)


def test_a_suites_answer_counts_what_its_crossovers_say():
    run = reference("h100")
    plain = [
        each
        for each in findings_of(run).crossovers
        if (each.subject.dtype, each.subject.mode) == ("float32", "pageable")
        and each.subject.variant != "best"
    ]
    wins = [each for each in plain if each.size or each.between or each.verdict == "always"]
    found = overview(run)
    assert f"With copies it wins in {len(wins)} of {len(plain)}" in found.answer
    assert not [each for each in found.reasons + found.remarks if "beats plain NumPy" in each]


def test_a_function_gets_both_crossovers_and_its_times_at_the_largest_size():
    found = overview(curve_run())
    assert found.answer == (
        "For blur in uint8, the GPU beats the CPU from about Edge = 70 with the data already on "
        "it. With copies it wins from about Edge = 100."
    )
    assert [(each.label, each.value, each.unit) for each in found.headlines.figures] == [
        ("CPU", "21.0", "ms"),
        ("Data already on the GPU", "415", "µs"),
        ("With copies", "1.25", "ms"),
    ]


def test_where_copies_lose_the_answer_says_how_many_calls_repay_them():
    # The CPU takes 30, the first call 90 and each later one 2.
    assert overview(run_with(1)).answer == (
        "For A @ B in float32 at 8 × 8 × 8, the GPU is 15.0× faster with the data already on it "
        "and 3.00× slower with copies. At that size, 4 calls on the same data would repay the "
        "copies."
    )


def test_a_run_on_the_cpu_gives_every_size():
    run = measurements_of([point_of("add", "numpy", "cpu", n, n * 1e-9) for n in (10, 100, 1000)])
    rows = [["10 elements", "10.0 ns"], ["100 elements", "100 ns"], ["1,000 elements", "1.00 µs"]]
    assert texts(overview(run).tables[0]) == rows
    assert all(f"{time} at {size}" in findings_of(run).sentences[0] for size, time in rows)


@pytest.mark.parametrize("name", ["many_products", "tiny_products"])
@pytest.mark.parametrize("ran_out_of_time", [False, True])
def test_a_question_blames_its_shape_only_if_that_was_too_large(name, ran_out_of_time):
    run = reference(f"h100-{name}")
    own = next(index for index, sweep in enumerate(run.sweeps) if not sweep.axes)
    work = run.sweeps[own].model_dump(include={"workload", "dtype", "shapes"})
    skipped = [Skip(sweep=own, cause="time", reason="", **work)] * ran_out_of_time
    points = [point for point in run.points if point.workload == "launch"]
    answer = overview(changed(run, points=points, skipped=skipped)).answer
    assert ("smaller shape" in answer or "Fewer steps" in answer) == ran_out_of_time


def test_what_was_disturbed_is_a_warning_and_is_marked_in_every_table():
    found = overview(slowed(recording(), 1, "matmul", flag="contended"))
    wins, peaks, _ = ({row[0]: row[1:] for row in texts(table)} for table in found.tables)
    assert found.warnings[0].startswith("Other programs were using")
    assert wins["A @ B, float32"][1].endswith("*")
    assert peaks["Matmul float32"][0].startswith("at least")


def test_a_terminal_gets_lines_that_fit_it():
    paragraphs = as_paragraphs(overview(recording()), width=80)
    assert paragraphs[1].splitlines()[1].split()[:3] == ["Memory", "4,400", "GB/s"]
    assert max(len(line) for each in paragraphs for line in each.splitlines()) <= 80


def test_a_suite_with_no_peaks_leads_with_speed_ups_and_gives_each_sides_fastest_code():
    found = overview(reference("h100-science"))
    assert {each.unit for each in found.headlines.figures} == {"faster"}
    assert "its fastest code" in [name for name, *_ in texts(found.tables[0])]
    assert ["cholesky(A), float64", "n = 2,048", "144 ms", "41.5 ms", "3.46× faster"] in texts(
        found.tables[1]
    )
    assert not any("SciPy takes" in remark for remark in found.remarks)


@pytest.mark.parametrize("name", ["h100", "h100-science"])
def test_a_suites_crossovers_are_rounded_and_no_lead_is_of_nothing(name):
    cells = [cell for row in overview(reference(name)).tables[0].rows for cell in row]
    sizes = [cell.text[5:] for cell in cells if cell.text.startswith("from ")]
    assert max(len(size.replace(",", "").rstrip("0")) for size in sizes) <= 3
    assert not any("1.00×" in cell.note for cell in cells)


def test_many_curves_on_the_cpu_share_one_table():
    names = ("add", "copy", "multiply", "sort")
    points = [
        point_of(name, "numpy", "cpu", n, n * 1e-9, sweep=index)
        for index, name in enumerate(names)
        for n in (10, 100, 1000)
    ]
    found = overview(measurements_of(points))
    [table] = found.tables
    assert texts(table)[0][2:] == ["10.0 ns at 10", "100 ns at 100", "1.00 µs at 1,000"]
    assert found.answer.endswith("The tables have 3 more workloads.")


@pytest.mark.parametrize("name", REFERENCES)
def test_rows_of_figures_are_never_sentences_and_fit_a_terminal(name):
    found = overview(reference(name))
    # A noisy time is given as a range, which counts once.
    measures = re.compile(r"\d(%| (ns|µs|ms|GB/s|[GT]FLOPS))(?! to \d)")
    assert [s for s in found.reasons + found.remarks if len(measures.findall(s)) > 2] == []
    lines = [line for each in as_paragraphs(found, width=100) for line in each.splitlines()]
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize("name", REFERENCES)
def test_a_table_has_the_figures_of_the_sentences_that_it_stands_for(name):
    figures = re.compile(r"[\d.,]+(?:×| (?:ns|µs|ms|GB/s|[GT]FLOPS))")
    for table in overview(reference(name)).tables:
        cells = " ".join(cell.text for row in table.rows for cell in row)
        assert set(figures.findall(" ".join(table.says))) <= set(figures.findall(cells))


def test_a_copys_share_of_its_limit_names_the_link_that_it_had():
    figures = overview(with_half_the_lanes(recording())).headlines.figures
    shares = {each.label: each.notes[0].partition(" of ")[2] for each in figures}
    assert (shares["Pinned upload"], shares["Memory"]) == ("PCIe 5.0 x8", "its rated limit")


def test_no_table_only_repeats_the_headline_figures():
    found = overview(on_the_cpu_alone(recording()))
    assert len(found.headlines.figures) == 3
    assert found.tables == []


def test_a_time_of_other_code_does_not_pass_for_that_of_the_plain_code():
    points = [point_of("add", "all_cores", "cpu", n, n * 1e-9) for n in (10, 100)]
    found = overview(measurements_of(points))
    [table] = found.tables
    assert found.answer.startswith("On the CPU, A + B in float32 (all_cores) takes")
    assert found.headlines.title == "Time of A + B in float32 (all_cores)"
    assert "all_cores" in table.columns[1].text + table.columns[1].note
    points.append(point_of("add", "tuned", "resident", 100, 1e-5))
    labels = [each.label for each in overview(measurements_of(points)).headlines.figures]
    assert labels == ["CPU (all_cores)", "Data already on the GPU (tuned)"]


def test_a_curve_of_two_sizes_has_no_middle_one():
    points = [
        point_of(name, "numpy", "cpu", n, n * 1e-9, sweep=index)
        for index, name in enumerate(("add", "copy", "multiply", "sort"))
        for n in (10, 100)
    ]
    [table] = overview(measurements_of(points)).tables
    assert texts(table)[0][2:] == ["10.0 ns at 10", "–", "100 ns at 100"]


def test_a_suite_that_stopped_before_any_peak_has_the_tables_that_its_answer_promises():
    run = on_the_cpu_alone(recording())
    found = overview(changed(run, points=[p for p in run.points if p.sweep in (0, 3)]))
    assert found.answer.endswith("The tables have 1 more workload.")
    assert "Time of A + 1 in float64 at each size" in [table.title for table in found.tables]
