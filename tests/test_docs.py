import json
import re
from pathlib import Path

import typer

from app.cli.main import cli
from app.settings import Settings
from tests.support import sweep_of
from worker.measure import hardware
from worker.measure.cpu import CpuDevice
from worker.measure.devices import Devices
from worker.measure.sweep import measure_sweep

DOCS = {path.stem: path.read_text("utf-8") for path in Path(__file__).parents[1].glob("docs/*.md")}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", DOCS[page], re.DOTALL)


def test_every_setting_command_and_option_is_documented():
    for name in Settings.model_fields:
        assert f"`BREAKEVEN_{name.upper()}`" in DOCS["using"]
    for name, command in typer.main.get_command(cli).commands.items():
        usage = re.search(rf"^\| `breakeven {name}\b.*", DOCS["using"], re.MULTILINE)[0]
        assert all(o in usage for p in command.params for o in p.opts if o.startswith("-"))


def test_every_route_is_documented(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            route = f"`{method.upper()} {path.removeprefix('/api/v1')}`"
            assert route in DOCS["api"] or f"`{path}`" in DOCS["api"]


def test_the_api_examples_are_what_the_service_does(client):
    request, problem = map(json.loads, blocks("api", "json"))
    assert client.post("/api/v1/runs", json=request).status_code == 202
    bad = {"sweeps": [{"workload": "add", "dtype": "float32", "sizes": [1, 0]}]}
    assert client.post("/api/v1/runs", json=bad).json()["errors"] == problem["errors"]


def test_the_example_workload_measures():
    module = {}
    exec(blocks("architecture", "python")[0], module)
    devices = Devices(CpuDevice(hardware.describe_cpu()), None)
    sweep = sweep_of("add", [1000]).model_copy(update={"workload": "subtract"})
    points, skipped = measure_sweep(0, sweep, module["WORKLOAD"], devices, seconds=60)
    assert ([point.variant for point in points], skipped) == (["numpy", "all_cores"], [])
