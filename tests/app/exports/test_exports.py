import io
import re
from urllib.parse import quote

import pandas
import pytest

from app.imports import references
from app.web.spreadsheets import as_csv
from tests.recorded import NVBANDWIDTH, recording, send
from tests.support import on_both_databases


def table(client, path, **query):
    answer = client.get(f"/api/v1{path}", params={"format": "csv", **query})
    assert answer.headers["content-type"].startswith("text/csv"), answer.text
    return pandas.read_csv(io.StringIO(answer.text))


def every_item(client, path, **query):
    page = client.get(f"/api/v1{path}", params=query).json()
    more = page["next_cursor"] and every_item(
        client, path, **query | {"cursor": page["next_cursor"]}
    )
    return page["items"] + (more or [])


@on_both_databases
def test_points_and_peaks_span_runs_as_pages_and_as_one_csv(client):
    runs = [recording(machine="a", days=30), recording(1, machine='b, "the big"; é')]
    for run in runs:
        send(client, run)
    points, listed = table(client, "/points"), every_item(client, "/points", limit=250)
    assert list(points.machine) == [run.machine for run in runs for _ in run.points]
    assert [point["seconds"] for point in listed] == [p.seconds for r in runs for p in r.points]
    assert list(points.gbps) == pytest.approx([point["gbps"] for point in listed])
    assert points.pcie_width.max() == 16
    peaks = table(client, "/peaks")
    assert list(peaks.value) == pytest.approx(
        [peak["value"] for peak in every_item(client, "/peaks", limit=3)]
    )
    assert peaks.provisional.dtype == bool

    client.patch("/api/v1/machines/a", json={"tags": ["old"]})
    before = f"{runs[0].measured_at:%Y-%m-%d}"
    for path in ("/points", "/peaks"):
        for choice in (
            {"machine": "A"},
            {"tag": "old"},
            {"until": before},
            {"gpu_uuid": "GPU-a-0"},
        ):
            found = table(client, path, workload="Matmul", dtype="float64", **choice)
            assert set(zip(found.machine, found.workload, found.dtype, strict=True)) == {
                ("a", "matmul", "float64")
            }
        assert table(client, path, machine="nobody").empty
        assert client.get(f"/api/v1{path}?workload=matmull").status_code == 422


def test_references_come_only_on_request(client, service):
    references.sync(service.database, show=True)
    assert every_item(client, "/peaks") == every_item(client, "/points") == []
    found = table(
        client, "/peaks", references=True, quantity="memory", side="gpu", suite="standard"
    )
    assert sorted(found.machine) == ["reference-h100", "reference-h200"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2", "@SUM(A1)", " =1", "\t=1", "\uff1d1"])
def test_what_a_spreadsheet_would_run_stays_text_and_numbers_stay_numbers(text):
    assert "".join(as_csv(["a", "b"], [{"a": text, "b": -2}])) == f'a,b\r\n"\'{text}",-2\r\n'


def test_a_run_exports_as_csv_and_as_a_report_that_names_no_other_file(client):
    [run] = send(client, recording(), label="=cmd()")
    assert set(table(client, f"/runs/{run['id']}/export").label) == {"'=cmd()"}
    report = client.get(f"/api/v1/runs/{run['id']}/export?format=HTML")
    assert report.headers["content-disposition"].endswith(".html")
    markup = re.sub(r"<script.*?</script>", "", report.text, flags=re.DOTALL)
    assert re.findall(r'(?:href|src|action)="(?!#|data:)[^"]*', markup) == []

    tool = send(client, NVBANDWIDTH)[0]
    assert list(table(client, f"/runs/{tool['id']}/export").value) == [24, 25]


@pytest.mark.parametrize(
    ("machine", "in_ascii", "in_full"),
    [
        ("Node-07", "node-07", "node-07"),
        ('../a"; b=\\c.exe', "a-b-c-exe", "a-b-c-exe"),
        ("Zoë’s 機", "zo_-s-_", "zoë-s-機"),
        ("x" * 200, "x" * 40, "x" * 40),
    ],
)
def test_a_download_is_named_for_its_machine_gpu_and_day(client, machine, in_ascii, in_full):
    [run] = send(client, recording(), machine=machine)
    rest = f"nvidia-h200-{run['measured_at'][:10]}-{run['id'][:8]}.json"
    assert client.get(f"/api/v1/runs/{run['id']}/export").headers["content-disposition"] == (
        f'attachment; filename="breakeven-{in_ascii}-{rest}"; '
        f"filename*=UTF-8''breakeven-{quote(in_full)}-{rest}"
    )
