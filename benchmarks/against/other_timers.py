"""Other people's timers, each at its defaults, and the plain CuPy calls that they time."""

import json
import math
import multiprocessing
import operator
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from against.common import module
from breakeven.harness import values
from breakeven.workloads.registry import WORKLOADS

_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "triad": lambda a, b: a + 3 * b,
    "matmul": operator.matmul,
}
_PROFILED_CALLS = 5
_PROFILED_SHORT_CALLS = 21
_REST_SECONDS = 0.3


class Subject(NamedTuple):
    workload: str
    size: int

    def call(self) -> Callable[[], object]:
        """Return the call, compiled already, on the harness's values in float32."""
        import cupy

        workload = WORKLOADS[self.workload]
        arrays = [
            cupy.resize(cupy.asarray(values.block(number, "float32")), dims)
            for number, dims in enumerate(workload.inputs(**workload.cube(self.size)))
        ]
        call = partial(_OPERATIONS[self.workload], *arrays)
        call()
        cupy.cuda.Device().synchronize()
        return call


def _own_process() -> ProcessPoolExecutor:
    """Return a new process. It skips C's exit handlers, in which PyTorch's profiler can abort."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"))


def cupti(is_short: dict[Subject, bool]) -> dict[Subject, float]:
    """Add up the durations of each call's kernels, as PyTorch's profiler reports them."""
    with _own_process() as process:  # A profiler that has been attached slows every later launch.
        return dict(zip(is_short, process.map(_cupti, is_short, is_short.values()), strict=True))


def _cupti(subject: Subject, is_short: bool) -> float:
    call, calls = subject.call(), _PROFILED_SHORT_CALLS if is_short else _PROFILED_CALLS
    profiler, cuda = module("torch.profiler", "PyTorch"), module("torch.cuda", "PyTorch")
    cuda.init()
    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
        time.sleep(0 if is_short else _REST_SECONDS)
        for _ in range(calls):
            call()
        cuda.synchronize()
    events = [e for e in profile.profiler.kineto_results.events() if e.device_type().name == "CUDA"]
    durations = [e.duration_ns() for e in sorted(events, key=lambda event: event.start_ns())]
    # The profiler can miss the first kernels, so calls are counted off from the end.
    kernels = math.ceil(len(durations) / calls)
    whole = np.reshape(durations[len(durations) % kernels :], (-1, kernels))
    return float(statistics.median(whole.sum(axis=1))) / 1e9


def do_bench(subject: Subject) -> float:
    return float(module("triton.testing", "Triton").do_bench(subject.call())) / 1000


def cupyx_benchmark(subject: Subject) -> float:
    found = module("cupyx.profiler", "CuPy").benchmark(subject.call(), name=subject.workload)
    return float(found.gpu_times.mean())


class NvbenchTimes(NamedTuple):
    cold: float
    batch: float
    spent: float
    """The seconds that measuring took, without setting up."""


def nvbench(subjects: list[Subject]) -> dict[Subject, NvbenchTimes]:
    module("cuda.bench", "cuda-bench")
    with _own_process() as process:  # It expects to own one.
        return process.submit(_nvbench, subjects).result()


def _nvbench(subjects: list[Subject]) -> dict[Subject, NvbenchTimes]:
    import cupy

    def measure(state: Any) -> None:
        with cupy.cuda.Stream.from_external(state.get_stream()) as stream:
            call = subjects[state.get_int64("subject")].call()
            stream.synchronize()
            state.exec(lambda launch: call())
        cupy.get_default_memory_pool().free_all_blocks()

    bench = module("cuda.bench", "cuda-bench")
    bench.register(measure).add_int64_axis("subject", list(range(len(subjects))))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "nvbench.json")
        bench.run_all_benchmarks(["nvbench", "--quiet", "--json", str(file)])
        states = json.loads(file.read_bytes())["benchmarks"][0]["states"]
    return {subject: _times(state) for subject, state in zip(subjects, states, strict=True)}


def _times(state: dict[str, Any]) -> NvbenchTimes:
    summaries = {summary["tag"]: summary for summary in state["summaries"]}
    cold, batch, *spent = (
        float(summaries[f"nv/{tag}"]["data"][0]["value"])
        for tag in ("cold/time/gpu/mean", "batch/time/gpu/mean", "cold/walltime", "batch/walltime")
    )
    return NvbenchTimes(cold, batch, sum(spent))
