import json

from plotly import graph_objects

from app.analysis.findings import find
from app.charts.parts import text
from app.charts.sections import chart_sections
from app.glossary import QUANTITIES
from app.runs import references
from tests.support import on_both_databases


def show_references(service, show):
    with service.database.write() as session:
        references.sync(session, show=show)


@on_both_databases
def test_a_reference_is_stored_once_and_exports_as_it_was_shipped(client, service):
    show_references(service, True)
    show_references(service, True)
    [shipped] = references.shipped()
    [run] = client.get("/api/v1/runs?source=reference").json()["items"]
    exported = client.get(f"/api/v1/runs/{run['id']}/export?format=json").json()
    assert exported == json.loads(shipped.model_dump_json())
    assert client.post(f"/runs/{run['id']}/again").status_code == 409


def test_the_home_page_labels_a_reference_with_its_date_until_references_are_hidden(
    client, service
):
    [shipped] = references.shipped()
    show_references(service, True)
    assert (
        f"a recording from {shipped.measured_at.day} {shipped.measured_at:%b %Y}"
        in client.get("/").text
    )
    show_references(service, False)
    assert shipped.gpu_name not in client.get("/").text
    assert client.get(f"/runs/{shipped.id}").status_code == 404


def test_a_reference_answers_every_question_and_has_no_wrong_result():
    for file in references.shipped():
        findings = find(file)
        on_gpu = [peak for peak in findings.peaks if peak.side == "gpu"]
        assert {peak.quantity for peak in on_gpu} == set(QUANTITIES)
        assert all(0 < peak.share_of_limit < 1 and not peak.provisional for peak in on_gpu)
        assert len(findings.crossovers) == 6 * sum(
            s.workload.kind in ("memory", "compute") and s.plan.load == "burst"
            for s in file.measured_sweeps()
        )
        assert "wrong_result" not in {skip.cause for skip in file.skipped}


def test_plotly_accepts_every_chart_of_a_reference():
    [file] = references.shipped()
    sections = chart_sections(file.measured_sweeps())
    assert len(sections) == 5
    for chart in (c for s in sections for panel in s.panels for c in panel.charts.values()):
        assert graph_objects.Figure(chart.figure).data


def test_text_in_a_chart_stays_text():
    assert text("<a>&%{x}") == "&lt;a&gt;&amp;&#37;{x}"
