"""Named lists of sweeps."""

import math
from dataclasses import dataclass, replace

from breakeven.models.burns import BURN
from breakeven.models.dtypes import DTYPES, Dtype
from breakeven.models.points import Load
from breakeven.models.sweeps import HELD_SECONDS, Sweep
from breakeven.models.workloads import Kind, is_function
from breakeven.planning.scatter import scattered_shapes
from breakeven.workloads.base import Workload
from breakeven.workloads.declared import FUNCTION_LADDER
from breakeven.workloads.registry import WORKLOADS

_GIB = 2**30
# An edge of 8192. Beyond it, the peak would depend on how far each run happened to get.
_LARGE_PRODUCT = 1.2e12
_ARRAY_SHARE = 0.25
# Each sweep's part of a suite's time. Only peaks need the largest sizes, which take the longest.
_WEIGHTS: dict[Kind, float] = {"transfer": 0.9, "memory": 1.6, "compute": 1.7, "latency": 0.3}
_WEIGHT_WITHOUT_CPU_PEAKS, _WEIGHT_OF_KERNELS_ALONE, _WEIGHT_OF_LARGE_PRODUCTS = 0.9, 0.6, 2.3
_WEIGHT_OF_A_SCATTERED_SHAPE = 0.023
_SCATTERED_ROUNDS = 3
_HELD_ROUNDS = 5
# Checking a slow GPU's result, and emptying its queue at the end.
_HELD_SPARE_SECONDS = 3
_LONE_LADDER_SECONDS = 9
# A function's. With starting up, the first gives an answer in about 20 s.
_OPEN_LADDER_SECONDS, _OWN_SIZES_SECONDS, _SECONDS_A_VARIANT = 11, 30, 5


def _weight(workload: Workload, dtype: Dtype, is_adaptive: bool) -> float:
    weight = _WEIGHTS[workload.kind]
    if {mode for variant in workload.variants for mode in variant.modes} == {"kernel"}:
        return _WEIGHT_OF_KERNELS_ALONE
    if not workload.peaks or DTYPES[dtype].is_narrow:
        return min(weight, _WEIGHT_WITHOUT_CPU_PEAKS)
    return _WEIGHT_OF_LARGE_PRODUCTS if is_adaptive and workload.kind == "compute" else weight


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    summary: str
    bursts: tuple[tuple[str, Dtype], ...]
    scatters: bool = False
    """Whether it also gathers the shapes that forecasts learn from."""
    searches: bool = False
    """Whether it also looks for each dtype's fastest product, and times streams and graphs."""
    held: tuple[tuple[str, Dtype], ...] = ()
    size_step: int = 1
    is_adaptive: bool = False
    rounds_without_peaks: int | None = None
    """Fewer rounds, for workloads that give no peak."""
    largest_array: int
    most_flops: float
    rounds: int
    burst_seconds: float
    """For all the bursts together. Starting up, the search and held sweeps come on top."""

    @property
    def scattered(self) -> list[tuple[str, Dtype]]:
        wide = ((name, dtype) for name, dtype in self.bursts if not DTYPES[dtype].is_narrow)
        return [pair for pair in wide if self.scatters and WORKLOADS[pair[0]].scattered]

    def ladder(self, workload: Workload, dtype: Dtype, seconds: float) -> Sweep:
        """Return a sweep of a workload's usual sizes, within this suite's limits."""
        is_minor = not workload.peaks and workload.kind != "latency"
        return Sweep(
            workload=workload.name,
            dtype=dtype,
            axes=workload.sized_axes,
            shapes=[
                shape
                for shape in map(workload.cube, workload.ladder[:: self.size_step])
                if max(workload.array_bytes(shape, dtype)) <= self.largest_array
                and workload.flops(**shape) <= self.most_flops
            ],
            rounds=(is_minor and self.rounds_without_peaks) or self.rounds,
            seconds=seconds,
            array_share=_ARRAY_SHARE,
            streams=self.searches,
            is_adaptive=self.is_adaptive and workload.kind != "latency",
        )

    def sweeps(self) -> list[Sweep]:
        ladders = [(WORKLOADS[name], dtype) for name, dtype in self.bursts]
        bursts = [
            *(self.ladder(w, d, _weight(w, d, self.is_adaptive)) for w, d in ladders),
            *(_scattered(WORKLOADS[name], dtype) for name, dtype in self.scattered),
        ]
        scale = self.burst_seconds / sum(sweep.seconds for sweep in bursts)
        for sweep in bursts:
            sweep.seconds *= scale
        # Held sweeps heat the GPU, so they go last.
        return [*bursts, *(_held(WORKLOADS[name], dtype) for name, dtype in self.held)]


def usual_sweep(workload: Workload, dtype: Dtype, load: Load = "burst") -> Sweep:
    """Return what a sweep with no sizes of its own measures."""
    if load == "held":
        return _held(workload, dtype)
    if is_function(workload.name):
        return _of_function(workload, dtype)
    every_size = replace(STANDARD, is_adaptive=False, rounds_without_peaks=None)
    return every_size.ladder(workload, dtype, _LONE_LADDER_SECONDS)


def _of_function(workload: Workload, dtype: Dtype) -> Sweep:
    is_open_ended = workload.ladder[-1] == FUNCTION_LADDER[-1]
    more = max(sum("cpu" in variant.modes for variant in workload.variants) - 1, 0)
    seconds = _OPEN_LADDER_SECONDS if is_open_ended else _OWN_SIZES_SECONDS
    shapes = [workload.cube(size) for size in workload.ladder]
    return Sweep(
        workload=workload.name,
        dtype=dtype,
        axes=workload.sized_axes,
        shapes=[shape for shape in shapes if workload.bytes(shape, dtype) <= FULL.largest_array],
        rounds=STANDARD.rounds,
        seconds=seconds + _SECONDS_A_VARIANT * more,
    )


def _scattered(workload: Workload, dtype: Dtype) -> Sweep:
    shapes = sorted(scattered_shapes(workload), key=lambda shape: workload.bytes(shape, dtype))
    return Sweep(
        workload=workload.name,
        dtype=dtype,
        axes=[],
        shapes=shapes,
        rounds=_SCATTERED_ROUNDS,
        seconds=_WEIGHT_OF_A_SCATTERED_SHAPE * len(shapes),
        array_share=_ARRAY_SHARE,
        variants=[variant.name for variant in workload.variants if variant.plain],
        for_forecasts=True,
    )


def _held(workload: Workload, dtype: Dtype) -> Sweep:
    assert workload.held_size, "planning refuses a workload that cannot be held"
    variants = sum("kernel" in variant.modes for variant in workload.variants)
    return Sweep(
        workload=workload.name,
        dtype=dtype,
        load="held",
        axes=workload.sized_axes,
        shapes=[workload.cube(workload.held_size)],
        rounds=_HELD_ROUNDS,
        seconds=variants * (HELD_SECONDS + _HELD_SPARE_SECONDS),
        array_share=_ARRAY_SHARE,
    )


# Neither a copy nor a launch depends on what the bytes mean, so one dtype stands for all.
_EVERYTHING = tuple(
    (workload.name, dtype)
    for workload in WORKLOADS.values()
    for dtype in workload.dtypes
    if workload.suite == "standard"
    if dtype == "float32" or workload.kind not in ("transfer", "latency")
)
_SCIENCE = tuple((w.name, d) for w in WORKLOADS.values() for d in w.dtypes if w.suite == "science")
_PRODUCTS = tuple(("matmul", dtype) for dtype in WORKLOADS["matmul"].dtypes)

QUICK = Suite(
    name="quick",
    summary="The headline figures: transfers, memory, matrix products and latency.",
    bursts=(
        ("launch", "float32"),
        ("upload", "float32"),
        ("download", "float32"),
        ("increment", "float64"),
        ("triad", "float32"),
        ("matmul", "float64"),
        ("matmul", "float32"),
    ),
    size_step=2,
    largest_array=_GIB,
    most_flops=_LARGE_PRODUCT,
    rounds=5,
    burst_seconds=22,
)
STANDARD = Suite(
    name="standard",
    summary="Every basic workload and dtype, the shapes that forecasts need, and held products.",
    bursts=_EVERYTHING,
    scatters=True,
    held=_PRODUCTS,
    is_adaptive=True,
    rounds_without_peaks=3,
    largest_array=2 * _GIB,
    most_flops=_LARGE_PRODUCT,
    rounds=7,
    burst_seconds=156,
)
FULL = Suite(
    name="full",
    summary="The same at larger sizes, with streams and a search for each dtype’s peak.",
    bursts=_EVERYTHING,
    scatters=True,
    held=_PRODUCTS,
    searches=True,
    is_adaptive=True,
    largest_array=64 * _GIB,
    most_flops=math.inf,
    rounds=9,
    burst_seconds=446,
)
SCIENCE = Suite(
    name="science",
    summary="Factorisations, transforms, filters, sparse products, random numbers and statistics.",
    bursts=_SCIENCE,
    scatters=True,
    is_adaptive=True,
    largest_array=_GIB // 2,
    most_flops=_LARGE_PRODUCT,
    rounds=4,
    burst_seconds=230,
)
SUITES = {suite.name: suite for suite in (QUICK, STANDARD, FULL, SCIENCE)}
SUITE_NAMES = (*SUITES, BURN)
"""With that of the burn, whose sweep depends on its GPUs and its length."""
