import subprocess
import sys

import pytest

from worker.workloads import WORKLOADS


@pytest.mark.parametrize(
    ("name", "shape", "flops", "bytes_in_float64"),
    [
        ("upload", {"elements": 100}, 0, 800),
        ("download", {"elements": 100}, 0, 800),
        ("duplex", {"elements": 100}, 0, 1600),
        ("sum", {"elements": 100}, 99, 808),
        ("launch", {"launches": 100}, 100, 16),
        ("copy", {"elements": 100}, 0, 1600),
        ("increment", {"elements": 100}, 100, 1600),
        ("add", {"elements": 100}, 100, 2400),
        ("multiply", {"elements": 100}, 100, 2400),
        ("triad", {"elements": 100}, 200, 2400),
        ("matmul", {"m": 10, "n": 10, "k": 10}, 2 * 10**3 - 10**2, 2400),
        ("matmul", {"m": 2, "n": 3, "k": 5}, 54, 8 * (10 + 15 + 6)),
    ],
)
def test_flops_and_bytes_are_counted_as_documented(name, shape, flops, bytes_in_float64):
    workload = WORKLOADS[name]
    assert workload.flops(**shape) == flops
    assert workload.bytes(shape, "float64") == bytes_in_float64
    assert workload.bytes(shape, "float32") == bytes_in_float64 / 2


def test_the_service_never_loads_cupy():
    code = "import sys, app.main, app.cli.up; print('cupy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
