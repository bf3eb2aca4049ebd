import json

import pytest
from plotly import graph_objects

from app.imports import references
from breakeven.analysis.findings import analyse
from breakeven.harness.environment import HARNESS_VERSION
from breakeven.planning.questions import QUESTIONS
from breakeven.planning.suites import SCIENCE, STANDARD
from breakeven.reports.charts.parts import text
from breakeven.reports.charts.sections import chart_sections
from breakeven.reports.glossary import OWN_QUANTITIES
from breakeven.workloads.registry import WORKLOADS
from tests.support import findings_of, on_both_databases

SHIPPED = references.shipped()
SUITES = [file for file in SHIPPED if file.suite == "standard"]
SUITE = SUITES[0]


def show_references(service, show):
    references.sync(service.database, show=show)


@on_both_databases
def test_a_reference_is_stored_once_and_exports_as_it_was_shipped(client, service):
    show_references(service, True)
    show_references(service, True)
    [run] = client.get("/api/v1/runs?machine=reference-h100&suite=standard").json()["items"]
    exported = client.get(f"/api/v1/runs/{run['id']}/export?format=json").json()
    assert exported == json.loads(SUITE.model_dump_json())
    assert client.post(f"/runs/{run['id']}/again").status_code == 409


def test_references_are_listed_newest_first(client, service):
    show_references(service, True)
    dates = [run["measured_at"] for run in client.get("/api/v1/runs").json()["items"]]
    assert (len(dates), dates) == (len(SHIPPED), sorted(dates, reverse=True))


def test_the_home_page_labels_a_reference_with_its_date_until_references_are_hidden(
    client, service
):
    show_references(service, True)
    page = client.get("/").text
    assert page.count("Not your machine") == 2
    assert f"{SUITE.measured_at.day} {SUITE.measured_at:%b %Y}" in page
    show_references(service, False)
    assert SUITE.gpu_name not in client.get("/").text
    assert client.get(f"/runs/{SUITE.id}").status_code == 404


@pytest.mark.parametrize("file", SUITES, ids=lambda file: file.machine)
def test_a_suites_reference_has_every_peak_and_crossover(file):
    findings = findings_of(file)
    on_gpu = [peak for peak in findings.peaks if peak.side == "gpu"]
    assert all(0 < peak.share_of_limit < 1 for peak in on_gpu)
    assert {peak.quantity for peak in on_gpu} - {"memory_best"} == set(OWN_QUANTITIES)
    # A pageable copy goes through the host, which may be noisy.
    assert all(peak.mode == "pageable" for peak in on_gpu if peak.provisional)
    raced = {c.workload for c in findings.crossovers if c.smallest < c.largest}
    assert raced == {name for name, _ in STANDARD.bursts} - {
        "upload",
        "download",
        "duplex",
        "launch",
        "intensity",
    }


def test_the_h100s_references_are_of_one_gpu_and_have_every_workload_by_the_present_method():
    of_h100 = [file for file in SHIPPED if file.machine == "reference-h100"]
    assert len({file.gpu_uuid for file in of_h100}) == 1
    measured = {(point.workload, point.dtype) for file in of_h100 for point in file.points}
    assert measured >= {*STANDARD.bursts, *SCIENCE.bursts}
    for file in SHIPPED:
        methods = file.environment.methods
        assert methods == {name: f"{HARNESS_VERSION}.{WORKLOADS[name].version}" for name in methods}
        assert not file.environment.diagnostics.serial


def test_every_question_has_a_reference_at_its_own_shape():
    questions = [file.question for file in SHIPPED if file.question]
    assert {q.name: q.shape for q in questions} == {n: p.shape for n, p in QUESTIONS.items()}


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.suite or file.question.name)
def test_a_reference_has_no_wrong_result_and_plotly_accepts_its_charts(file):
    assert "wrong_result" not in {skip.cause for skip in file.skipped}
    sections = chart_sections(analyse(file))
    charts = [chart for s in sections for panel in s.panels for chart in panel.charts.values()]
    assert len(charts) >= 3
    assert all(graph_objects.Figure(chart.figure).data for chart in charts)


def test_text_in_a_chart_stays_text():
    assert text("<a>&%{x}") == "&lt;a&gt;&amp;&#37;{x}"
