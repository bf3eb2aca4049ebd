"""Real repeat runs of healthy GPUs, and faults to put into them."""

import lzma
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from uuid import uuid4

from breakeven.harness.history import History
from breakeven.models.run_files import RunFile

MODELS = ("h100", "h200")
NVBANDWIDTH = """nvbandwidth Version: v0.8
Driver Version: 570.1

host-a
Device 0: Test GPU (00000000:01:00)
Device 1: Test GPU (00000000:02:00)

Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0     24.00      6.00

SUM host_to_device_memcpy_ce 30.00

Running device_to_host_memcpy_ce.
memcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)
           0         1
 0     25.00      6.25

SUM device_to_host_memcpy_ce 31.25
"""


@cache
def _texts(model):
    files = sorted((Path(__file__).parent / "recordings").glob(f"{model}-quick-*.json.xz"))
    return [lzma.decompress(file.read_bytes()) for file in files]


def repeats(model="h200"):
    """`quick`, eight times in a row on one GPU."""
    return [RunFile.model_validate_json(text) for text in _texts(model)]


def replayed(runs):
    """Each with the drift that the runs before it would have given it."""
    times, result = {}, []
    for run in runs:
        history = History(times, run.environment.methods)
        measured = [point.model_copy(update={"drift": None}) for point in run.points]
        result.append(run.model_copy(update={"points": history.with_drift(measured)}))
        history.add(run.points)
        times = history.times
    return result


def recording(number=0, *, machine=None, gpu=None, days=0, model="h200"):
    """One of those as a new run, perhaps of another machine or GPU, or from days before."""
    run = RunFile.model_validate_json(_texts(model)[number])
    run.id, run.machine = uuid4(), machine or run.machine
    run.measured_at -= timedelta(days=days)
    run.finished_at -= timedelta(days=days)
    if machine or gpu is not None:
        run.environment.gpu.index = gpu or 0
        run.gpu_uuid = run.environment.gpu.uuid = f"GPU-{run.machine}-{gpu or 0}"
    return run


def fresh(*, machine="node", days=0):
    """One that was measured just now, or days ago."""
    run = recording(machine=machine)
    run.measured_at = run.finished_at = datetime.now(UTC) - timedelta(days=days)
    return run


def slowed(run, factor, *workloads, flag=None, **readings):
    """The GPU's side of these workloads, at this share of its rate."""
    for point in run.points:
        if point.mode != "cpu" and point.workload in workloads:
            point.rounds = [seconds / factor for seconds in point.rounds]
            point.flags += [flag] if flag else []
            point.telemetry = point.telemetry.model_copy(update=readings)
    return run


def with_half_the_lanes(run):
    return slowed(run, 0.5, "upload", "download", pcie_width=8)


def with_a_quarter_of_the_lanes(run):
    """Unlike half of them, that is a fault with nothing to compare it with."""
    return slowed(run, 0.25, "upload", "download", pcie_width=4)


def with_less_power(run, factor=0.75):
    run.environment.gpu.power_limit_watts = 350
    return slowed(run, factor, "matmul", flag="throttled", throttle_reasons=["power_limit"])


def with_slow_memory(run):
    return slowed(run, 0.9, "triad", "increment")


def send(client, run, **names):
    """Imports a run or a text, and gives the stored runs."""
    content = run.model_dump_json() if isinstance(run, RunFile) else run
    answer = client.post("/api/v1/imports", params=names, content=content)
    assert answer.status_code == 201, answer.text
    return answer.json()["items"]
