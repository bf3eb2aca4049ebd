"""Measures one sweep: chooses and checks its cases, times them, and makes its points."""

import time
from collections.abc import Callable
from contextlib import closing

from worker.measure import held
from worker.measure.bench import Bench
from worker.measure.buffers import Buffers, MakeSupply
from worker.measure.cases import Case
from worker.measure.devices import Devices
from worker.measure.records import Record
from worker.measure.rounds import Rounds, round_overhead
from worker.measure.selection import Omission, Selection, select
from worker.protocol import Point, Skip, Sweep
from worker.workloads.base import Workload
from worker.workloads.dtypes import FORMATS


def measure_sweep(
    index: int,
    sweep: Sweep,
    workload: Workload,
    devices: Devices,
    *,
    seconds: float,
    on_round: Callable[[int], None] = lambda number: None,
    supply: MakeSupply = Buffers,
) -> tuple[list[Point], list[Skip]]:
    deadline = time.perf_counter() + seconds
    curves = _curves(sweep, workload, with_gpu=devices.optional_gpu is not None)
    cases = [case for curve in curves for case in curve]
    with closing(Bench(devices, cases, sweep.array_share, supply)) as bench:
        if sweep.load == "held":
            selection = select(curves, bench, rounds=0, seconds=seconds)
            records = _hold_each(bench, selection, sweep.rounds, deadline)
        else:
            seconds -= sweep.rounds * round_overhead(cases)
            selection = select(curves, bench, rounds=sweep.rounds, seconds=seconds)
            deadline += selection.start_up
            records = Rounds(bench, selection, deadline).take(sweep.rounds, on_round)
    points = [_point(index, sweep, c, records[c], devices) for c in cases if c in records]
    return points, [_skip(index, omission) for omission in selection.omitted]


def _curves(sweep: Sweep, workload: Workload, *, with_gpu: bool) -> list[list[Case]]:
    return [
        [
            Case(
                workload, FORMATS[sweep.dtype].on_cpu if mode == "cpu" else sweep.dtype, v, mode, s
            )
            for s in sweep.shapes
        ]
        for v in workload.variants
        for mode in v.modes
        if sweep.covers(v.name, mode)
        if (with_gpu or mode == "cpu") and (sweep.load == "burst" or mode == "kernel")
    ]


def _hold_each(
    bench: Bench, selection: Selection, rounds: int, deadline: float
) -> dict[Case, Record]:
    records = {}
    for case, seconds in selection.chosen.items():
        if reason := held.why_not(seconds):
            selection.omitted.append(Omission([case], "unsupported", reason))
        elif time.perf_counter() + held.seconds_needed(seconds) > deadline:
            selection.omitted.append(Omission([case], "time", "No time was left to hold it."))
        else:
            records[case] = bench.hold(case, seconds, rounds)
    return records


def _point(index: int, sweep: Sweep, case: Case, record: Record, devices: Devices) -> Point:
    gpu = devices.gpu.info if devices.optional_gpu else None
    return Point(
        sweep=index,
        workload=sweep.workload,
        variant=case.variant.name,
        dtype=case.dtype,
        mode=case.mode,
        load=sweep.load,
        shape=case.shape,
        size=case.shape[sweep.axes[0]] if sweep.axes else None,
        # No clock here resolves more digits, and they would fill half of a run file.
        rounds=[float(f"{seconds:.6g}") for seconds in record.rounds],
        flops=case.flops,
        bytes=case.bytes,
        input_bytes=sum(case.array_bytes[:-1]) if case.copies else None,
        output_bytes=case.array_bytes[-1] if case.copies else None,
        flags=record.flags(case, devices.cpu.info, gpu),
        telemetry=record.telemetry(),
    )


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
