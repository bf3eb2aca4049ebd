"""What holds a piece of work back, and what would help."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from app.analysis.evidence import MeasuredSweep, side_of
from app.analysis.reported import Side
from app.analysis.roofs import Roofs
from app.analysis.timings import COPYING_MODES, Timing, Work, timings_of
from worker.protocol import Dtype, Mode, Point, Shape

Bound = Literal["launch", "transfer", "memory", "compute", "underused"]

# Below this, a copy's time is mostly that of its call.
SMALL_COPY = 2**18
_NEAR_A_ROOF = 0.5
# With no kernel time to go by: the most FLOPs, bytes and seconds of a step that is mostly overhead.
_TRIFLES: dict[Side, tuple[float, float, float]] = {
    "gpu": (1e7, 2**20, 300e-6),
    "cpu": (1e4, 2**14, 10e-6),
}
_FEWER_CALLS = "Make fewer, larger calls: batch them or fuse them."
_PIN = "Copy through pinned arrays that you reuse, or keep the data on the GPU for more work."
_KEEP = "Keep the data on the GPU for more work, or move fewer bytes."
_FEWER_PASSES = "Make fewer passes over memory: fuse steps, or use a narrower dtype."
_FEWER_FLOPS = "Only fewer FLOPs or a faster dtype will help."
_FEED = "Give each call more work, in larger and rounder shapes, or try another routine."
_STREAM: dict[Side, str] = {
    "gpu": "Give each call more data, and fuse steps that pass over the same memory.",
    "cpu": "Use more cores, write into existing arrays, and fuse steps over the same memory.",
}


class Diagnosis(NamedTuple):
    bound: Bound
    advice: str
    share_of_roof: float | None = None


class Bottleneck(BaseModel):
    sweep: int
    workload: str
    variant: str
    dtype: Dtype
    mode: Mode
    shape: Shape
    bound: Bound = Field(description="`underused` is near no roof.")
    advice: str
    share_of_roof: float | None = Field(
        description="Of the nearer one, unless calls or copies bind."
    )


def find_bottlenecks(sweep: MeasuredSweep, roofs: Roofs) -> list[Bottleneck]:
    return [
        Bottleneck(
            sweep=point.sweep,
            workload=point.workload,
            variant=point.variant,
            dtype=point.dtype,
            mode=point.mode,
            shape=point.shape,
            **found._asdict(),
        )
        for point, timing in timings_of(sweep)
        if (found := diagnose(timing, point.mode, roofs))
    ]


def by_point(bottlenecks: list[Bottleneck]) -> Callable[[Point], Bottleneck | None]:
    def key(each: Bottleneck | Point) -> tuple[object, ...]:
        return each.sweep, each.variant, each.mode, *each.shape.values()

    found = {key(bottleneck): bottleneck for bottleneck in bottlenecks}
    return lambda point: found.get(key(point))


def diagnose(timing: Timing, mode: Mode, roofs: Roofs) -> Diagnosis | None:
    """None if that takes a roof or a time that was not measured."""
    work, seconds = timing.work, timing.seconds[mode]
    kernel = timing.seconds.get("kernel")
    if work.workload.kind == "latency":
        return Diagnosis("launch", _FEWER_CALLS)
    if work.workload.kind == "transfer":
        return _copying(mode, work.bytes)
    if mode in COPYING_MODES:
        inner: Mode = "resident" if "resident" in timing.seconds else "kernel"
        if inner not in timing.seconds:
            return None
        if timing.seconds[inner] < seconds / 2:
            return _copying(mode, work.input_bytes + work.output_bytes)
        return diagnose(timing, inner, roofs)
    if mode == "cpu" or not kernel:
        is_overhead = _is_a_trifle(work, seconds, side_of(mode))
    else:
        is_overhead, seconds = kernel < seconds / 2, kernel
    if is_overhead:
        return Diagnosis("launch", _FEWER_CALLS)
    return _against_roofs(work, seconds, side_of(mode), roofs)


def _copying(mode: Mode, copied: int) -> Diagnosis:
    if copied < SMALL_COPY:
        return Diagnosis("launch", _FEWER_CALLS)
    return Diagnosis("transfer", _PIN if mode == "pageable" else _KEEP)


def _is_a_trifle(work: Work, seconds: float, side: Side) -> bool:
    amounts = zip((work.flops, work.bytes, seconds), _TRIFLES[side], strict=True)
    return all(amount / work.steps < most for amount, most in amounts)


def _against_roofs(work: Work, seconds: float, side: Side, roofs: Roofs) -> Diagnosis | None:
    memory = roofs.get(side, "memory")
    compute = roofs.of_flops(side, work.dtype, uses_blas=work.workload.uses_blas)
    of_memory = work.bytes_moved / seconds / 1e9 / memory.value if memory else 0
    of_compute = work.flops / seconds / 1e9 / compute.value if compute else 0
    share = max(of_memory, of_compute)
    if share >= _NEAR_A_ROOF and of_memory > of_compute:
        return Diagnosis("memory", _FEWER_PASSES, share)
    if share >= _NEAR_A_ROOF:
        return Diagnosis("compute", _FEWER_FLOPS, share)
    # A user's function may do any amount of arithmetic without counting it.
    knows_arithmetic = compute if work.flops else not work.workload.uses_blas
    if not (memory and knows_arithmetic):
        return None
    # A loop goes over its arrays at every step, which its count of bytes leaves out.
    streams = of_memory > of_compute or work.steps > 1
    return Diagnosis("underused", _STREAM[side] if streams else _FEED, share)
