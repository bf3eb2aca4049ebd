"""Turns a request into sweeps with nothing left to choose, or says what is wrong with it."""

from collections.abc import Iterable

from app.analysis import units
from app.errors import FieldError
from app.runs.requests import RunRequest, SweepRequest
from app.runs.suites import STANDARD, SUITES
from worker.protocol import Dtype, Gpu, Hardware, Shape, Sweep, WorkloadInfo
from worker.workloads import WORKLOADS
from worker.workloads.base import Workload

MAX_ARRAY_BYTES = 10**12
# Someone who names a size wants it measured, even if it is slow.
CHOSEN_SIZES_SECONDS = 120


def plan(request: RunRequest) -> list[Sweep]:
    if request.suite and request.sweeps:
        raise FieldError("suite", "Give a suite or sweeps, not both.")
    if not request.sweeps:
        if not request.suite:
            raise FieldError("suite", f"Give a suite ({', '.join(SUITES)}) or a list of sweeps.")
        if request.suite not in SUITES:
            raise _unknown("suite", "suite", request.suite, SUITES)
        return SUITES[request.suite].sweeps()
    sweeps = []
    for index, wanted in enumerate(request.sweeps):
        try:
            sweep = plan_sweep(wanted)
        except FieldError as error:
            raise FieldError(f"sweeps[{index}].{error.field}", error.message) from None
        if sweep not in sweeps:
            sweeps.append(sweep)
    return sweeps


def find_workload(name: str) -> Workload:
    if name not in WORKLOADS:
        raise _unknown("workload", "workload", name, WORKLOADS)
    return WORKLOADS[name]


def find_dtype(workload: Workload, name: str) -> Dtype:
    for dtype in workload.dtypes:
        if dtype == name:
            return dtype
    raise _unknown("dtype", f"{workload.name} dtype", name, workload.dtypes)


def plan_sweep(wanted: SweepRequest) -> Sweep:
    workload = find_workload(wanted.workload)
    dtype = find_dtype(workload, wanted.dtype)
    if wanted.load == "held" and not workload.held_size:
        choices = ", ".join(name for name, other in WORKLOADS.items() if other.held_size)
        raise FieldError("load", f"{workload.name} cannot be held. These can: {choices}.")
    ladder = STANDARD.sweep(workload, dtype, wanted.load)
    base, axes = wanted.shape or {}, _varied_axes(wanted, workload)
    seconds: float = CHOSEN_SIZES_SECONDS
    array_share = 1.0
    if wanted.shapes:
        if wanted.sizes or wanted.axes or wanted.shape:
            raise FieldError("shapes", "Give shapes alone, or else sizes, axes and shape.")
        axes = []
        shapes = [_checked(s, workload, dtype, f"shapes[{i}]") for i, s in enumerate(wanted.shapes)]
    elif base.keys() >= set(workload.axes) and not (wanted.sizes or wanted.axes):
        axes, shapes = [], [_checked(base, workload, dtype, "shape")]
    elif wanted.sizes:
        _checked(base | dict.fromkeys(axes, 1), workload, dtype, "shape")
        shapes = [
            _checked(base | dict.fromkeys(axes, size), workload, dtype, f"sizes[{i}]")
            for i, size in enumerate(wanted.sizes)
        ]
    else:
        rungs = (base | {axis: rung[axis] for axis in axes} for rung in ladder.shapes)
        shapes, seconds = [_checked(s, workload, dtype, "shape") for s in rungs], ladder.seconds
        array_share = ladder.array_share
    distinct = {tuple(shape.values()): shape for shape in shapes}
    return Sweep(
        workload=workload.name,
        dtype=dtype,
        load=wanted.load,
        axes=axes,
        shapes=sorted(
            distinct.values(), key=lambda s: (workload.bytes(s, dtype), workload.flops(**s))
        ),
        rounds=ladder.rounds,
        seconds=seconds,
        array_share=array_share,
    )


def choose_gpu(hardware: Hardware, wanted: str | None, sweeps: list[Sweep]) -> Gpu | None:
    gpu = _find_gpu(hardware, wanted)
    if gpu or any(map(_has_a_cpu_side, sweeps)):
        return gpu
    subjects = (s.workload if s.load == "burst" else f"held {s.workload}" for s in sweeps)
    names = units.listed(list(dict.fromkeys(subjects)))
    why = hardware.no_gpu_reason or "This run asks for none."
    raise FieldError("gpu", f"There is nothing to measure: {names} cannot run without a GPU. {why}")


def _has_a_cpu_side(sweep: Sweep) -> bool:
    variants = WORKLOADS[sweep.workload].variants
    return sweep.load == "burst" and any("cpu" in variant.modes for variant in variants)


def _find_gpu(hardware: Hardware, wanted: str | None) -> Gpu | None:
    choice = (wanted or "").lower()
    if hardware.gpu_is_broken and choice != "none":
        raise FieldError(
            "gpu", f'{hardware.no_gpu_reason} To measure the CPU alone, choose "none".'
        )
    if choice == "none" or (not choice and not hardware.gpus):
        return None
    for gpu in hardware.gpus:
        if choice in (str(gpu.index), gpu.uuid.lower()) or (not choice and len(hardware.gpus) == 1):
            return gpu
    if not hardware.gpus:
        raise FieldError("gpu", f'The only choice is "none". {hardware.no_gpu_reason}')
    problem = f"There is no GPU {wanted!r}." if wanted else "Say which GPU."
    options = ", ".join(f"{gpu.index} ({gpu.name}, {gpu.uuid})" for gpu in hardware.gpus)
    raise FieldError("gpu", f'{problem} Choose from {options} or "none".')


def describe_workloads(sweeps: list[Sweep]) -> list[WorkloadInfo]:
    return [WORKLOADS[name].describe() for name in dict.fromkeys(s.workload for s in sweeps)]


def _varied_axes(wanted: SweepRequest, workload: Workload) -> list[str]:
    for axis in wanted.axes or []:
        if axis not in workload.axes:
            raise _unknown("axes", f"{workload.name} axis", axis, workload.axes)
    free = [axis for axis in workload.axes if axis not in (wanted.shape or {})]
    return [axis for axis in workload.axes if axis in (wanted.axes or free or workload.axes)]


def _checked(shape: Shape, workload: Workload, dtype: Dtype, field: str) -> Shape:
    if shape.keys() != set(workload.axes):
        raise FieldError(
            field,
            f"A shape of {workload.name} has {', '.join(workload.axes)}; "
            f"this has {', '.join(shape) or 'nothing'}.",
        )
    for axis, length in shape.items():
        if not 1 <= length <= workload.max_size:
            shown = f"{length:,}" if abs(length) < 10**18 else "that"
            raise FieldError(field, f"{axis} must be from 1 to {workload.max_size:,}, not {shown}.")
    ordered = {axis: shape[axis] for axis in workload.axes}
    if (largest := max(workload.array_bytes(shape, dtype))) > MAX_ARRAY_BYTES:
        raise FieldError(
            field,
            f"{units.shape(ordered)} needs an array of {units.size_in_bytes(largest)} in {dtype}. "
            f"The limit is {units.size_in_bytes(MAX_ARRAY_BYTES)}.",
        )
    return ordered


def _unknown(field: str, noun: str, name: str, choices: Iterable[str]) -> FieldError:
    return FieldError(field, f"There is no {noun} {name!r}. Choose from {', '.join(choices)}.")
