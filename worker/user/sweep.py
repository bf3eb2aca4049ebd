"""Measures a sweep of a user's function: makes its samples, then hands over to the harness."""

import time
from collections.abc import Callable

from worker.measure import limits
from worker.measure.devices import Devices
from worker.measure.sweep import measure_sweep
from worker.protocol import Point, Skip, Sweep
from worker.user.errors import guarded
from worker.user.file import UserFile
from worker.user.samples import make_sample, make_samples
from worker.user.supply import UserSupply
from worker.user.workload import workload_of

_SHARE_OF_TIME = 0.2
# Each array is also kept pinned and, for the reference, in float64.
_SHARE_OF_HOST = 0.125
_SHARE_OF_GPU = 0.25


def measure_user_sweep(
    index: int,
    sweep: Sweep,
    file: UserFile,
    devices: Devices,
    *,
    seconds: float,
    on_round: Callable[[int], None] = lambda number: None,
) -> tuple[list[Point], list[Skip]]:
    deadline, room = time.perf_counter() + seconds, _SHARE_OF_HOST * limits.free_memory()
    if devices.optional_gpu:
        room = min(room, _SHARE_OF_GPU * devices.gpu.free_bytes())
    samples, stop = make_samples(
        guarded(lambda size: make_sample(file, size, sweep.dtype), file.path),
        [shape["size"] for shape in sweep.shapes],
        seconds=_SHARE_OF_TIME * seconds,
        room=room,
    )
    workload = workload_of(file, samples)
    points, skipped = measure_sweep(
        index,
        sweep.model_copy(update={"shapes": sweep.shapes[: len(samples)]}),
        workload,
        devices,
        seconds=deadline - time.perf_counter(),
        on_round=on_round,
        supply=lambda devices, elements: UserSupply(samples, devices),
    )
    if stop:
        what = sweep.model_dump(include={"workload", "dtype"}) | vars(stop)
        skipped += [
            Skip(
                sweep=index, variant=v.name, mode=mode, shapes=sweep.shapes[len(samples) :], **what
            )
            for v in workload.variants
            for mode in v.modes
            if devices.optional_gpu or mode == "cpu"
        ]
    return points, skipped
