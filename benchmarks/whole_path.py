"""Runs suites through `breakeven up` over HTTP, then times bare CuPy copies on the same GPU.

python benchmarks/whole_path.py quick standard --machine reference-h100 --save-to FOLDER
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2

from app.analysis import units
from app.analysis.findings import find
from app.runs.files import RunFile
from worker.protocol import Gpu

COPY_BYTES = 2**28
PAIRS = 3


@contextmanager
def service(machine: str) -> Iterator[httpx2.Client]:
    with tempfile.TemporaryDirectory() as data:
        command = ["breakeven", "up", "--port", "0", "--data-dir", data]
        environment = os.environ | {"BREAKEVEN_MACHINE": machine}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as up:
            try:
                url = next(m[0] for line in up.stdout or () if (m := re.search(r"http\S+", line)))
                yield httpx2.Client(base_url=f"{url}/api/v1", trust_env=False)
            finally:
                up.terminate()


def measure(api: httpx2.Client, **request: object) -> tuple[RunFile, float]:
    start = time.perf_counter()
    path = f"/runs/{api.post('/runs', json=request).raise_for_status().json()['id']}"
    while api.get(path).json()["status"] in ("queued", "running"):
        time.sleep(0.25)
    seconds = time.perf_counter() - start
    return RunFile.model_validate_json(api.get(f"{path}/export").content), seconds


def bare_copies(gpu_index: int) -> dict[str, float]:
    """GB/s of pinned copies with none of our harness."""
    import cupy
    import cupyx

    device = cupy.cuda.Device(gpu_index)
    device.use()
    host, on_gpu = cupyx.zeros_pinned(COPY_BYTES, "uint8"), cupy.empty(COPY_BYTES, "uint8")
    copies = {
        "upload": lambda: (on_gpu.set(host), device.synchronize()),
        "download": lambda: on_gpu.get(out=host),
    }
    return {
        name: COPY_BYTES / statistics.median(timeit.repeat(copy, number=1, repeat=100)) / 1e9
        for name, copy in copies.items()
    }


def print_run(run: RunFile, seconds: float) -> None:
    print(f"\n{run.suite}: {run.status} in {seconds:.1f} s {run.error or ''}")
    for peak in find(run).peaks:
        rate = units.rate(peak.value, peak.unit)
        print(
            f"  {peak.quantity:18} {peak.side} {rate:>12}  {peak.dtype} {units.shape(peak.shape)}"
        )
    for point in run.points:
        subject = point.workload, point.variant, point.mode, point.dtype
        if subject == ("triad", "tuned", "resident", "float32") and point.bytes >= 3 * 2**30:
            print(f"  tuned float32 triad {point.gbps:,.0f} GB/s at {units.shape(point.shape)}")


def print_copies(run: RunFile, gpu: Gpu) -> None:
    bare = bare_copies(gpu.index)
    ours = {
        point.workload: point.gbps
        for point in run.points
        if (point.variant, point.mode, point.bytes) == ("reuse", "pinned", COPY_BYTES)
    }
    print(
        "  "
        + "; ".join(
            f"{n} {v:.1f} GB/s, bare {bare[n]:.1f}: {v / bare[n]:.3f}×" for n, v in ours.items()
        )
    )


def print_alternating_copies(api: httpx2.Client, gpu: Gpu) -> None:
    """A shared host's link can drift between a suite's first sweep and its end."""
    print("\nCopies alone, alternating with bare ones")
    sweeps = [
        {"workload": name, "dtype": "float32", "sizes": [COPY_BYTES // 4]}
        for name in ("upload", "download")
    ]
    for _ in range(PAIRS):
        print_copies(measure(api, sweeps=sweeps, gpu=gpu.uuid)[0], gpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--gpu")
    parser.add_argument("--machine", default="benchmark")
    parser.add_argument("--save-to", type=Path)
    options = parser.parse_args()
    with service(options.machine) as api:
        for suite in options.suites:
            run, seconds = measure(api, suite=suite, gpu=options.gpu)
            print_run(run, seconds)
            if options.save_to:
                (options.save_to / f"{suite}.json").write_text(run.model_dump_json(), "utf-8")
            if gpu := run.environment and run.environment.gpu:
                print_copies(run, gpu)
        if gpu:
            print_alternating_copies(api, gpu)


if __name__ == "__main__":
    main()
