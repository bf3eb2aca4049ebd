"""Measures a sweep in shuffled rounds.

A host's speed drifts for seconds at a time, so samples taken back to back agree with each other
and not with the next minute's. Each round visits every case once, in a new order, which spreads
the drift over all sizes and shows it in the differences between rounds.
"""

import random
import time
from collections.abc import Callable

from worker.measure.bench import Bench
from worker.measure.cases import Case
from worker.measure.devices import Devices
from worker.measure.selection import Omission, select
from worker.protocol import Flag, Point, Skip, Sweep
from worker.workloads.base import Workload

_MIN_ROUNDS = 3
# BLAS threads spin for a while after a call, and would slow the thread that drives the GPU.
_BLAS_REST_SECONDS = 0.1
_CACHES_TO_ESCAPE = 4


def measure_sweep(
    index: int,
    sweep: Sweep,
    workload: Workload,
    devices: Devices,
    *,
    seconds: float,
    on_round: Callable[[int], None] = lambda number: None,
) -> tuple[list[Point], list[Skip]]:
    deadline = time.perf_counter() + seconds
    curves = [
        [Case(workload, sweep.dtype, variant, mode, shape) for shape in sweep.shapes]
        for variant in workload.variants
        for mode in variant.modes
        if mode == "cpu" or devices.optional_gpu
    ]
    rest = _BLAS_REST_SECONDS if workload.kind == "compute" and devices.optional_gpu else 0
    bench = Bench(devices, sweep.dtype)
    selection = select(curves, bench, rounds=sweep.rounds, seconds=seconds - sweep.rounds * rest)

    times: dict[Case, list[float]] = {case: [] for case in selection.chosen}
    for done in range(sweep.rounds):
        if done >= _MIN_ROUNDS and time.perf_counter() > deadline:
            break
        on_round(done + 1)
        for on_cpu, pause in ((True, rest), (False, 0)):
            cases = [case for case in times if (case.mode == "cpu") == on_cpu]
            for case in random.sample(cases, len(cases)):
                try:
                    times[case].append(bench.visit(case, selection.chosen[case]))
                except MemoryError as error:  # Another program can take what was free.
                    del times[case]
                    selection.omitted.append(Omission([case], "memory", f"Memory ran out: {error}"))
            time.sleep(pause)

    in_order = (case for curve in curves for case in curve if case in times)
    points = [_point(index, sweep, case, times[case], devices) for case in in_order]
    return points, [_skip(index, omission) for omission in selection.omitted]


def _point(index: int, sweep: Sweep, case: Case, rounds: list[float], devices: Devices) -> Point:
    return Point(
        sweep=index,
        workload=sweep.workload,
        variant=case.variant.name,
        dtype=sweep.dtype,
        mode=case.mode,
        load=sweep.load,
        shape=case.shape,
        size=case.shape[sweep.axes[0]] if sweep.axes else None,
        rounds=rounds,
        flops=case.flops,
        bytes=case.bytes,
        flags=_flags(case, devices),
    )


def _flags(case: Case, devices: Devices) -> list[Flag]:
    if case.workload.kind != "memory" or case.copies:
        return []
    device = devices.cpu if case.mode == "cpu" else devices.gpu
    return ["in_cache"] if case.bytes < _CACHES_TO_ESCAPE * device.cache_bytes else []


def _skip(index: int, omission: Omission) -> Skip:
    first = omission.cases[0]
    return Skip(
        sweep=index,
        workload=first.workload.name,
        dtype=first.dtype,
        variant=first.variant.name,
        mode=first.mode,
        shapes=[case.shape for case in omission.cases],
        cause=omission.cause,
        reason=omission.reason,
    )
