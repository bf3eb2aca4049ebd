"""Turns a requested sweep into one with nothing left to choose, or says what is wrong with it."""

from collections.abc import Iterable

from app.analysis import units
from app.errors import FieldError
from app.runs.requests import SweepRequest
from app.runs.suites import usual_sweep
from worker.protocol import Dtype, Shape, Sweep
from worker.workloads import WORKLOADS
from worker.workloads.base import Workload

MAX_ARRAY_BYTES = 10**12
# Someone who names a size wants it measured, even if it is slow.
CHOSEN_SIZES_SECONDS = 120


def find_workload(name: str) -> Workload:
    if name not in WORKLOADS:
        raise unknown("workload", "workload", name, WORKLOADS)
    return WORKLOADS[name]


def find_dtype(workload: Workload, name: str) -> Dtype:
    for dtype in workload.dtypes:
        if dtype == name:
            return dtype
    raise unknown("dtype", f"{workload.name} dtype", name, workload.dtypes)


def plan_sweep(wanted: SweepRequest) -> Sweep:
    workload = find_workload(wanted.workload)
    dtype = find_dtype(workload, wanted.dtype)
    if wanted.load == "held" and not workload.held_size:
        choices = ", ".join(name for name, other in WORKLOADS.items() if other.held_size)
        raise FieldError("load", f"{workload.name} cannot be held. These can: {choices}.")
    ladder = usual_sweep(workload, dtype, wanted.load)
    given, axes = wanted.shape or {}, _varied_axes(wanted, workload)
    base = workload.fixed | given
    seconds: float = CHOSEN_SIZES_SECONDS
    array_share = 1.0
    if wanted.shapes:
        if wanted.sizes or wanted.axes or wanted.shape:
            raise FieldError("shapes", "Give shapes alone, or else sizes, axes and shape.")
        axes = []
        shapes = [checked(s, workload, dtype, f"shapes[{i}]") for i, s in enumerate(wanted.shapes)]
    elif given.keys() >= set(workload.axes) and not (wanted.sizes or wanted.axes):
        axes, shapes = [], [checked(base, workload, dtype, "shape")]
    elif wanted.sizes:
        checked(base | dict.fromkeys(axes, 1), workload, dtype, "shape")
        shapes = [
            checked(base | dict.fromkeys(axes, size), workload, dtype, f"sizes[{i}]")
            for i, size in enumerate(wanted.sizes)
        ]
    else:
        rungs = (base | dict.fromkeys(axes, rung[ladder.axes[0]]) for rung in ladder.shapes)
        shapes, seconds = [checked(s, workload, dtype, "shape") for s in rungs], ladder.seconds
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
        variants=_variants(wanted, workload),
    )


def _variants(wanted: SweepRequest, workload: Workload) -> list[str] | None:
    names = [variant.name for variant in workload.variants]
    for name in wanted.variants or []:
        if name not in names:
            raise unknown("variants", f"{workload.name} variant", name, names)
    chosen = [name for name in names if name in (wanted.variants or names)]
    return None if chosen == names else chosen


def _varied_axes(wanted: SweepRequest, workload: Workload) -> list[str]:
    for axis in wanted.axes or []:
        if axis not in workload.axes:
            raise unknown("axes", f"{workload.name} axis", axis, workload.axes)
    free = [axis for axis in workload.axes if axis not in (wanted.shape or {})]
    usual = [axis for axis in free if axis not in workload.fixed] or free or workload.sized_axes
    return [axis for axis in workload.axes if axis in (wanted.axes or usual)]


def checked(shape: Shape, workload: Workload, dtype: Dtype, field: str) -> Shape:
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


def unknown(field: str, noun: str, name: str, choices: Iterable[str]) -> FieldError:
    return FieldError(field, f"There is no {noun} {name!r}. Choose from {', '.join(choices)}.")
