"""Where the time goes. Each mode adds one cost to the one before, so the parts are differences."""

import numpy as np
from pydantic import BaseModel, Field

from app.analysis.bottlenecks import SMALL_COPY
from app.analysis.evidence import MeasuredSweep
from app.analysis.timings import COPYING_MODES, Timing, timings_of
from worker.protocol import Dtype, Mode, Point, Shape


class Breakdown(BaseModel):
    """The parts are in seconds, and add up to `seconds`."""

    sweep: int | None = Field(default=None, description="Null in a forecast.")
    workload: str
    variant: str
    dtype: Dtype
    mode: Mode
    shape: Shape
    seconds: float
    upload: float
    compute: float
    download: float
    overhead: float | None = Field(description="Null with no kernel time: it is then in `compute`.")

    @property
    def parts(self) -> dict[str, float]:
        names = ("upload", "compute", "download", "overhead")
        return {name: seconds for name in names if (seconds := getattr(self, name))}

    def label(self, part: str) -> str:
        return "compute and overhead" if part == "compute" and self.overhead is None else part


def find_breakdowns(sweep: MeasuredSweep, transfers: list[Point]) -> list[Breakdown]:
    """Of the plain code, at shapes that someone chose."""
    if not sweep.has_chosen_shapes or sweep.workload.kind in ("transfer", "latency"):
        return []
    return [
        breakdown.model_copy(update={"sweep": sweep.index})
        for point, timing in timings_of(sweep)
        if sweep.is_plain(point) and (breakdown := break_down(timing, point.mode, transfers))
    ]


def break_down(timing: Timing, mode: Mode, transfers: list[Point]) -> Breakdown | None:
    if mode == "kernel" or not (mode == "cpu" or "resident" in timing.seconds):
        return None
    work, whole = timing.work, timing.seconds[mode]
    kernel = None if mode == "cpu" else timing.seconds.get("kernel")
    call = min(timing.seconds["resident"], whole) if mode in COPYING_MODES else whole
    compute = min(kernel or call, call)
    costs = [
        _copy_seconds(transfers, "upload", mode, work.input_bytes),
        _copy_seconds(transfers, "download", mode, work.output_bytes),
    ]
    up, down = (
        costs if all(costs) else (work.input_bytes + SMALL_COPY, work.output_bytes + SMALL_COPY)
    )
    return Breakdown(
        workload=work.workload.name,
        variant=work.variant,
        dtype=work.dtype,
        mode=mode,
        shape=work.shape,
        seconds=whole,
        upload=(whole - call) * up / (up + down),
        compute=compute,
        download=(whole - call) * down / (up + down),
        overhead=call - compute if kernel else None,
    )


def _copy_seconds(transfers: list[Point], direction: str, mode: Mode, size: int) -> float:
    """By the curve of such copies alone, or 0 if there is none."""
    wanted = direction, "reuse" if mode == "pinned" else "allocate", mode
    curve = sorted(
        (p.bytes, p.seconds) for p in transfers if (p.workload, p.variant, p.mode) == wanted
    )
    if len(curve) < 2:
        return 0
    sizes, times = zip(*curve, strict=True)
    return float(np.interp(size, sizes, times) * max(size / sizes[-1], 1))
