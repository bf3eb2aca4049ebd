"""Carries out a job's sweeps, one after another, and tells of each."""

import time
from collections.abc import Callable
from functools import partial

from worker.events import Event, Job
from worker.measure import hardware
from worker.measure.devices import CpuDevice, Devices, GpuDevice
from worker.measure.rounds import measure_sweep
from worker.protocol import Environment, Gpu, Hardware, Progress, Skip, Sweep
from worker.workloads import WORKLOADS


def carry_out(job: Job, tell: Callable[[Event], None]) -> None:
    machine = hardware.survey()
    gpu = _find_gpu(machine, job.gpu_uuid) if job.gpu_uuid else None
    devices = Devices(CpuDevice(machine.cpu), GpuDevice(gpu) if gpu else None)
    no_gpu = None if gpu else machine.no_gpu_reason or "The run asked for the CPU alone."
    software = hardware.software(with_gpu=gpu is not None)
    tell(
        Event(
            environment=Environment(
                cpu=machine.cpu, gpu=gpu, no_gpu_reason=no_gpu, software=software
            )
        )
    )

    def tell_progress(index: int, round_number: int) -> None:
        sweep = job.sweeps[index]
        step = f"round {round_number} of {sweep.rounds}" if round_number else "checking results"
        progress = Progress(
            fraction=(index + round_number / (sweep.rounds + 1)) / len(job.sweeps),
            activity=f"{sweep.workload} in {sweep.dtype}: {step}",
        )
        tell(Event(progress=progress))

    deadline = time.perf_counter()
    for index, sweep in enumerate(job.sweeps):
        tell_progress(index, 0)
        # Time that a sweep leaves over, or overruns by, passes to the next.
        deadline += sweep.seconds
        points, skipped = measure_sweep(
            index,
            sweep,
            WORKLOADS[sweep.workload],
            devices,
            seconds=min(max(deadline - time.perf_counter(), sweep.seconds / 2), 2 * sweep.seconds),
            on_round=partial(tell_progress, index),
        )
        if no_gpu:
            skipped.append(_gpu_side(index, sweep, no_gpu))
        else:
            devices.gpu.empty_pools()
        tell(Event(points=points, skipped=skipped))


def _find_gpu(machine: Hardware, uuid: str) -> Gpu:
    for gpu in machine.gpus:
        if gpu.uuid == uuid:
            return gpu
    raise hardware.NoGpuError(f"{uuid} is not on this machine now. {machine.no_gpu_reason or ''}")


def _gpu_side(index: int, sweep: Sweep, reason: str) -> Skip:
    return Skip(
        sweep=index,
        workload=sweep.workload,
        dtype=sweep.dtype,
        shapes=sweep.shapes,
        cause="no_gpu",
        reason=reason,
    )
