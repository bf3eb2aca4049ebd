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

COPY_BYTES = 2**28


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


def run_suite(api: httpx2.Client, suite: str, gpu: str | None) -> tuple[RunFile, float]:
    start = time.perf_counter()
    run = api.post("/runs", json={"suite": suite, "gpu": gpu}).raise_for_status().json()
    while run["status"] in ("queued", "running"):
        time.sleep(0.25)
        run = api.get(f"/runs/{run['id']}").json()
    seconds = time.perf_counter() - start
    return RunFile.model_validate_json(api.get(f"/runs/{run['id']}/export").content), seconds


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
        name: COPY_BYTES / statistics.median(timeit.repeat(copy, number=1, repeat=200)) / 1e9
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


def print_copies(run: RunFile, bare: dict[str, float]) -> None:
    for point in run.points:
        if (point.variant, point.mode, point.bytes) == ("reuse", "pinned", COPY_BYTES):
            ours, theirs = point.gbps, bare[point.workload]
            print(f"  {point.workload} {ours:.1f} GB/s, bare {theirs:.1f}: {ours / theirs:.3f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--gpu")
    parser.add_argument("--machine", default="benchmark")
    parser.add_argument("--save-to", type=Path)
    options = parser.parse_args()
    with service(options.machine) as api:
        for suite in options.suites:
            run, seconds = run_suite(api, suite, options.gpu)
            print_run(run, seconds)
            if options.save_to:
                (options.save_to / f"{suite}.json").write_text(run.model_dump_json(), "utf-8")
            if run.environment and run.environment.gpu:
                print_copies(run, bare_copies(run.environment.gpu.index))


if __name__ == "__main__":
    main()
