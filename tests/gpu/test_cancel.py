"""How soon a cancel frees the GPU is for `benchmarks/cancel.py` to say."""

import psutil
import pynvml
import pytest

from tests.support import eventually, has_ended

pytestmark = pytest.mark.gpu

HELD = [{"workload": "matmul", "dtype": d, "load": "held"} for d in ("float32", "float64")]


def test_a_cancel_under_load_gives_the_gpu_back(up):
    pynvml.nvmlInit()
    [machine] = up.api.get("/machines", params={"name": "bench"}).json()["items"]
    gpu = pynvml.nvmlDeviceGetHandleByUUID(machine["gpus"][0]["uuid"])

    # In a container NVML's process ids are the host's, so memory has to tell.
    def megabytes():
        return pynvml.nvmlDeviceGetMemoryInfo(gpu).used / 1e6

    def percent():
        return pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu

    idle, run_id = megabytes(), up.submit(*HELD, gpu=0)
    eventually(lambda: megabytes() > idle + 500 and percent() > 90)
    [child] = psutil.Process(up.process.pid).children()

    assert up.api.post(f"/runs/{run_id}/cancel").json()["status"] == "cancelled"
    eventually(lambda: has_ended(child) and megabytes() < idle + 32 and percent() <= 5)
    points = up.api.get(f"/runs/{run_id}/points").json()["items"]
    assert "float64" not in {point["dtype"] for point in points}
    sweep = {"workload": "matmul", "dtype": "float32", "sizes": [128]}
    assert up.ended(up.submit(sweep, gpu=0))["status"] == "succeeded"
