"""What holds a piece of work back, and what would help."""

from typing import Literal, NamedTuple

from breakeven.analysis.roofs import Roofs
from breakeven.analysis.timings import COPYING_MODES, Timing, Work, timings_of
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Mode, Point, Side, side_of

Bound = Literal["launch", "transfer", "memory", "compute", "underused"]
Remedy = Literal[
    "fewer_calls",
    "pin",
    "keep_on_gpu",
    "fewer_passes",
    "fewer_flops",
    "more_work",
    "more_data",
    "more_cores",
]

_TO_STREAM: dict[Side, Remedy] = {"gpu": "more_data", "cpu": "more_cores"}

# Below this, a copy's time is mostly that of its call.
SMALL_COPY = 2**18
# From this share of a roof, no other cause can cost more than the roof does.
_NEAR_A_ROOF = 0.5
# With no kernel time to go by: the most FLOPs, bytes and seconds of a step that is mostly overhead.
_MOSTLY_OVERHEAD: dict[Side, tuple[float, float, float]] = {
    "gpu": (1e7, 2**20, 300e-6),
    "cpu": (1e4, 2**14, 10e-6),
}


class Bottleneck(NamedTuple):
    bound: Bound
    remedy: Remedy
    share_of_roof: float | None = None


def find_bottlenecks(sweep: MeasuredSweep, roofs: Roofs) -> list[tuple[Point, Bottleneck | None]]:
    """Return each of a sweep's points with its bottleneck, where that can be told."""
    return [
        (point, find_bottleneck(timing, point.mode, roofs)) for point, timing in timings_of(sweep)
    ]


def find_bottleneck(timing: Timing, mode: Mode, roofs: Roofs) -> Bottleneck | None:
    """Return what limits a time, or None if a roof or a time that this takes was not measured."""
    work, seconds = timing.work, timing.seconds[mode]
    kernel = timing.seconds.get("kernel")
    if work.workload.kind == "latency":
        return Bottleneck("launch", "fewer_calls")
    if work.workload.kind == "transfer":
        return _copying(mode, work.bytes)
    if mode in (*COPYING_MODES, "overlapped"):
        inner: Mode = "resident" if "resident" in timing.seconds else "kernel"
        if inner not in timing.seconds:
            return None
        if timing.seconds[inner] < seconds / 2:
            return _copying(mode, work.input_bytes + work.output_bytes)
        return find_bottleneck(timing, inner, roofs)
    if mode == "cpu" or not kernel:
        is_overhead = _is_mostly_overhead(work, seconds, side_of(mode))
    else:
        is_overhead, seconds = kernel < seconds / 2, kernel
    if is_overhead:
        return Bottleneck("launch", "fewer_calls")
    return _against_roofs(work, seconds, side_of(mode), roofs)


def _copying(mode: Mode, copied: int) -> Bottleneck:
    if copied < SMALL_COPY:
        return Bottleneck("launch", "fewer_calls")
    return Bottleneck("transfer", "pin" if mode == "pageable" else "keep_on_gpu")


def _is_mostly_overhead(work: Work, seconds: float, side: Side) -> bool:
    amounts = zip((work.flops, work.bytes, seconds), _MOSTLY_OVERHEAD[side], strict=True)
    return all(amount / work.steps < most for amount, most in amounts)


def _against_roofs(work: Work, seconds: float, side: Side, roofs: Roofs) -> Bottleneck | None:
    memory = roofs.get(side, "memory")
    compute = roofs.of_flops(side, work.dtype, uses_blas=work.workload.uses_blas)
    of_memory = work.bytes_moved / seconds / 1e9 / memory.value if memory else 0
    of_compute = work.flops / seconds / 1e9 / compute.value if compute else 0
    share = max(of_memory, of_compute)
    if share >= _NEAR_A_ROOF and of_memory > of_compute:
        # Only a cache passes the memory's roof, even a rated one.
        return Bottleneck("memory", "fewer_passes", share if share <= 1 else None)
    if share >= _NEAR_A_ROOF:
        # A card may boost past its rating. Above a measured roof, the work's count is off.
        is_above = share > 1 and compute and compute.measured
        return Bottleneck("compute", "fewer_flops", None if is_above else share)
    # A user's function may do any amount of arithmetic without counting it.
    knows_arithmetic = compute if work.flops else not work.workload.uses_blas
    if not (memory and knows_arithmetic):
        return None
    # A loop goes over its arrays at every step, which its count of bytes leaves out.
    streams = of_memory > of_compute or work.steps > 1
    return Bottleneck("underused", _TO_STREAM[side] if streams else "more_work", share)
