import json
import re

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.imports import references
from app.runs import queries
from breakeven.models.environments import Environment
from breakeven.models.run_files import RunFile
from breakeven.workloads.registry import WORKLOADS
from tests.generated import run_with
from tests.recorded import recording, send
from tests.support import CPU, changed, on_both_databases, point_of, with_gpus

GRAM = {"workload": "gram", "dtype": "float32", "shape": {"rows": 3000, "cols": 100}}


@pytest.fixture
def with_reference(client, service):
    references.sync(service.database, show=True)


def forecasts(client, **changes):
    answer = client.post("/api/v1/forecasts", json=GRAM | changes)
    assert answer.status_code == 200, answer.text
    return answer.json()["items"]


def finish_a_run(client, sizes, seconds, cpu=CPU):
    """With the test as the worker."""
    sweep = {"workload": "gram", "dtype": "float32", "sizes": sizes}
    run = client.post("/api/v1/runs", json={"sweeps": [sweep]}).json()
    client.post("/api/v1/worker/claim", json={"key": run["id"]})
    report = {
        "attempt": 1,
        "outcome": "succeeded",
        "environment": Environment(cpu=cpu, gpu=None, software={}).model_dump(),
        "points": [point_of("gram", "numpy", "cpu", n, seconds).model_dump() for n in sizes],
    }
    client.post(f"/api/v1/worker/runs/{run['id']}/finish", json=report).raise_for_status()


@pytest.mark.usefixtures("with_reference")
def test_there_is_an_item_for_each_machine_and_one_with_no_runs_says_so(client):
    own, reference, _ = forecasts(client)
    assert (own["machine"], own["basis"], own["winner"]) == ("bench", "not_measured", "unknown")
    assert "has never been measured on this CPU" in own["sentences"][0]
    assert (reference["source"], reference["basis"]) == ("reference", "forecast")
    assert all(time["low"] < time["seconds"] < time["high"] for time in reference["times"])


@pytest.mark.usefixtures("with_reference")
@pytest.mark.parametrize(("workload", "arrays"), [("upload", 1), ("duplex", 2), ("add", 3)])
def test_only_the_arrays_on_the_gpu_count_against_its_memory(client, workload, arrays):
    reference = forecasts(client, workload=workload, shape={"elements": 10**6})[1]
    assert reference["gpu_bytes"] == arrays * 4 * 10**6


@pytest.mark.usefixtures("with_reference")
def test_every_workload_of_the_standard_suite_gets_an_answer(client):
    for name, workload in ((n, w) for n, w in WORKLOADS.items() if w.suite == "standard"):
        shape = workload.cube(workload.ladder[3])
        reference = forecasts(client, workload=name, shape=shape)[1]
        assert (name, reference["basis"]) in ((name, "measured"), (name, "forecast"))
        assert (name, reference["gap"]) == (name, None)
        plain = {variant.name for variant in workload.variants if variant.plain}
        assert not plain or {time["variant"] for time in reference["times"]} <= plain


@pytest.mark.usefixtures("with_reference")
def test_an_fft_of_a_prime_length_gets_a_wide_range_and_the_reason(client):
    prime, round_ = (
        forecasts(client, workload="fft", shape={"elements": n})[-1] for n in (131_071, 131_072)
    )
    assert prime["times"][0]["high"] > 10 * round_["times"][0]["high"]
    assert prime["times"][0]["caveat"] == "odd_shape"
    assert "not a power of two" in " ".join(prime["sentences"])


@on_both_databases
@pytest.mark.usefixtures("with_reference")
def test_a_cpu_can_meet_another_machines_gpu(client):
    finish_a_run(client, [256], seconds=1)
    own, reference, _ = forecasts(client, shape={"rows": 256, "cols": 256}, cpu_of="Bench")
    assert (reference["cpu_of"], reference["winner"]) == ("bench", "gpu")
    assert reference["times"][0]["seconds"] == own["times"][0]["seconds"] == 1


def test_the_newest_time_counts_and_none_from_before_a_change_of_cpu(client):
    def seconds(size):
        return forecasts(client, shape={"rows": size, "cols": size})[0]["times"][0]["seconds"]

    finish_a_run(client, [8, 256], seconds=1)
    finish_a_run(client, [256], seconds=2)
    assert (seconds(8), seconds(256)) == (1, 2)
    finish_a_run(client, [256], seconds=3, cpu=changed(CPU, cores=64))
    assert (seconds(8), seconds(256)) == (None, 3)


def test_pages_hold_each_gpu_once_and_a_machine_can_be_chosen(client, join):
    def places(items):
        return [(item["machine"], item["gpu_index"]) for item in items]

    join("node", with_gpus(15))
    first = client.post("/api/v1/forecasts", json=GRAM).json()
    last = client.post(f"/api/v1/forecasts?cursor={first['next_cursor']}", json=GRAM).json()
    gpus = [("node", index) for index in range(15)]
    assert places(first["items"] + last["items"]) == [("bench", None), *gpus]
    assert last["next_cursor"] is None
    assert places(forecasts(client, machine="Node", cpu_of="bench")) == gpus[:12]


def test_the_pages_links_and_buttons_keep_its_machine_and_its_place(client, join):
    join("node", with_gpus(14))
    assert "machine=node&amp;cursor=12" in client.get("/forecasts?machine=node").text
    page = client.get("/forecasts?machine=node&cursor=12").text
    assert ("GPU 13," in page, "GPU 11," in page, ">Next<" in page) == (True, False, False)
    form = {"machine": "node", "cursor": 12, "on": "node", "gpu": "GPU-13abc"}
    assert "machine=node&cursor=12&run=" in str(client.post("/forecasts/measure", data=form).url)


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"shape": {"rows": 0, "cols": 5}}, "shape", "must be from 1"),
        ({"shape": {"rows": 10**400, "cols": 5}}, "shape", "must be from 1"),
        ({"shape": {"rows": 10**8, "cols": 10**8}}, "shape", "The limit is 1.00 TB"),
        ({"shape": {"m": 5}}, "shape", "has rows, cols"),
        ({"workload": "user:mine"}, "workload", "Choose from"),
        ({"dtype": "float16"}, "dtype", "float64, float32"),
        ({"reuse": 0}, "reuse", "1 or more"),
        ({"machine": "nobody"}, "machine", "Choose from bench"),
        ({"cpu_of": "nobody"}, "cpu_of", "Choose from bench"),
    ],
)
def test_an_absurd_request_is_refused_with_its_cause(client, changes, field, words):
    answer = client.post("/api/v1/forecasts", json=GRAM | changes)
    [error] = answer.json()["errors"]
    assert (answer.status_code, error["field"], words in error["message"]) == (422, field, True)


def test_the_page_keeps_a_mistake_as_text_beside_its_field(client):
    page = client.get("/forecasts", params={"shape": '"><b>'})
    assert (page.status_code, "<b>" in page.text, "is not a size" in page.text) == (
        422,
        False,
        True,
    )


@pytest.mark.usefixtures("with_reference")
def test_the_page_and_the_terminal_say_what_the_api_says(client):
    sentence = forecasts(client, reuse=1000)[1]["answer"]
    assert sentence in client.get("/forecasts?workload=gram&shape=3000x100&reuse=1,000").text
    command = ["forecast", "gram", "--shape", "rows=3k,cols=100", "--reuse", "1e3"]
    assert sentence in CliRunner().invoke(cli, command).output


def on_gpu_at(client, shape):
    problem = {"workload": "matmul", "dtype": "float32", "shape": shape, "machine": "node-h200"}
    [forecast] = client.post("/api/v1/forecasts", json=problem).json()["items"]
    return next(time for time in forecast["times"] if time["mode"] == "resident")


def test_a_file_with_sorted_keys_lends_no_shape_anothers_time(client):
    run, shape = run_with(1), {"m": 8, "n": 64, "k": 512}
    for point in run.points:
        point.shape, point.flops, point.bytes = (
            shape,
            8 * 64 * 1023,
            WORKLOADS["matmul"].bytes(shape, "float32"),
        )
    run.sweeps[0].shapes = [shape]
    send(client, json.dumps(run.model_dump(mode="json"), sort_keys=True))
    assert on_gpu_at(client, shape)["basis"] == "measured"
    assert on_gpu_at(client, {"m": 512, "n": 8, "k": 64})["basis"] == "not_measured"


def test_of_a_huge_run_a_forecast_reads_only_what_it_uses(client, monkeypatch):
    monkeypatch.setattr("app.forecasts.queries._HUGE_RUN", 100)
    monkeypatch.setattr("app.forecasts.queries.MOST_SHAPES", 10)
    read, run_file = [], queries.run_file
    send(client, run_with(50))
    monkeypatch.setattr(
        queries, "run_file", lambda *a, **k: read.append(run_file(*a, **k)) or read[-1]
    )
    assert on_gpu_at(client, dict.fromkeys("mnk", 50))["basis"] == "measured"
    assert [len(run.points) for run in read] == [5 * (10 + 1)]


def times_of(client, workload="matmul", size=1024, **more):
    shape = WORKLOADS[workload].cube(size)
    [forecast] = forecasts(client, workload=workload, shape=shape, **more)
    return {time["mode"]: time["seconds"] for time in forecast["times"]}


@pytest.mark.usefixtures("with_reference")
def test_a_measured_shape_has_the_time_that_its_runs_page_shows(client):
    [run] = client.get("/api/v1/runs?machine=reference-h100&suite=science").json()["items"]
    file = RunFile.model_validate_json(client.get(f"/api/v1/runs/{run['id']}/export").text)

    def of_svd(points):
        work = "svd", "float32", "numpy", {"rows": 32, "cols": 32}
        return [p for p in points if (p.workload, p.dtype, p.variant, p.shape) == work]

    [shown] = of_svd(point for sweep in file.measured_sweeps() for point in sweep.points)
    assert len({point.seconds for point in of_svd(file.points)}) == 2
    assert times_of(client, "svd", 32, machine="reference-h100")["cpu"] == shown.seconds


def test_a_suite_in_another_library_leaves_the_forecasts_as_they_were(client):
    send(client, recording(machine="node", days=1))
    before, in_torch = times_of(client, machine="node"), recording(1, machine="node")
    in_torch.environment.software = {"torch": "2.9"}
    for sweep in in_torch.sweeps:
        sweep.backends = ["torch"]
    for workload in in_torch.workloads:
        modes = ["cpu", "resident", "pinned", "pageable"]
        workload.variants = [changed(workload.variants[0], name="torch", modes=modes)]
    in_torch.points = [
        changed(point, variant="torch", backend="torch")
        for point in in_torch.points
        if (point.workload, point.variant, point.mode) == ("matmul", "cupy", "resident")
    ]
    send(client, in_torch)
    assert all(before.values())
    assert times_of(client, machine="node") == before


def test_a_card_that_was_taken_out_gets_no_forecast(client):
    [old] = send(client, recording(days=9), machine="node")
    [new] = send(client, recording(1, machine="node", gpu=1))
    assert len(forecasts(client, machine="node")) == 2
    client.patch("/api/v1/machines/node", json={"taken_out": {old["id"]: True}})
    assert [each["gpu_uuid"] for each in forecasts(client, machine="node")] == [new["gpu_uuid"]]


@pytest.mark.usefixtures("with_reference")
@pytest.mark.parametrize(
    ("workload", "size", "opening", "outcomes"),
    [("matmul", 4096, "Yes.", 1), ("add", 64, "No.", 1), ("add", 2**20, "It depends", 2)],
)
def test_the_answer_is_a_verdict_with_no_row_of_figures(client, workload, size, opening, outcomes):
    shape = WORKLOADS[workload].cube(size)
    [forecast] = forecasts(client, workload=workload, shape=shape, machine="reference-h100")
    assert forecast["answer"].startswith(opening)
    assert forecast["answer"].count("×") == outcomes
    assert forecast["notes"] == forecast["sentences"][1:]


@pytest.mark.usefixtures("with_reference")
def test_ones_own_cpu_is_measured_against_a_reference_and_the_address_outlasts_the_run(client):
    fields = {"shape": "64", "machine": "reference-h100", "cpu_of": "bench"}
    page = client.get("/forecasts", params=fields).text
    assert page.count("Measure this shape") == page.count("on bench’s CPU") == 1
    sent = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page))
    address = client.post("/forecasts/measure", data=sent).url
    run = client.get(f"/api/v1/runs/{address.params['run']}").json()
    assert (run["machine"], run["gpu_name"]) == ("bench", None)

    client.post(f"/api/v1/runs/{run['id']}/cancel")
    assert client.delete(f"/api/v1/runs/{run['id']}").is_success
    assert "Measure this shape" in client.get(address).text


@pytest.mark.usefixtures("with_reference")
def test_with_no_time_for_the_cpu_the_answer_says_that_it_has_no_verdict(client):
    [forecast] = forecasts(client, machine="reference-h100", cpu_of="bench")
    assert forecast["answer"].startswith("The CPU’s time is not known")


def test_with_no_time_for_the_gpu_the_answer_says_that_it_has_no_verdict(client):
    run = recording(machine="eos")
    run.points = [point for point in run.points if point.mode == "cpu"]
    send(client, run)
    shape = {"m": 100, "n": 100, "k": 100}
    [forecast] = forecasts(client, machine="eos", workload="matmul", shape=shape)
    assert forecast["answer"].startswith("The GPU’s time is not known")


@pytest.mark.usefixtures("with_reference")
def test_ones_own_cpu_against_a_reference_leads_with_the_verdict(client):
    run = recording(machine="desk")
    run.points = [point for point in run.points if point.mode == "cpu"]
    run.environment.gpu = run.gpu_uuid = run.gpu_name = None
    [stored] = send(client, run)
    for confirmed in ("", f"&run={stored['id']}"):
        page = client.get(f"/forecasts?cpu_of=desk&shape=512{confirmed}").text
        assert "the GPU is" in re.search(r'class="lead">(.*?)</', page, re.DOTALL)[1]


def test_two_cards_that_had_one_number_are_told_apart(client):
    def titles():
        page = client.get("/forecasts?workload=matmul&shape=1024&machine=node").text
        return set(re.findall(r"(GPU 0[^,<]*), NVIDIA", page))

    send(client, recording(machine="node", days=1))
    assert titles() == {"GPU 0"}
    other = recording(machine="node")
    other.gpu_uuid = other.environment.gpu.uuid = "GPU-other"
    send(client, other)
    assert titles() == {"GPU 0 (GPU-node-0)", "GPU 0 (GPU-other)"}
