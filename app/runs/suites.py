"""Named lists of sweeps."""

import math
from dataclasses import dataclass

from worker.protocol import HELD_SECONDS, Dtype, Kind, Load, Sweep
from worker.workloads import WORKLOADS
from worker.workloads.base import Workload

_GIB = 2**30
# An edge of 8192. Beyond it, the peak would depend on how far each run happened to get.
_LARGE_PRODUCT = 1.2e12
_ARRAY_SHARE = 0.25
_WEIGHTS: dict[Kind, float] = {"transfer": 0.8, "memory": 1.4, "compute": 1.7, "latency": 0.25}
_WEIGHT_WITHOUT_PEAKS = 0.9
_HELD_ROUNDS = 5
# Checking a slow GPU's result, and emptying its queue at the end.
_HELD_SPARE_SECONDS = 3


def _weight(workload: Workload) -> float:
    """Its part of a suite's time. Only peaks need the largest sizes, which take the longest."""
    weight = _WEIGHTS[workload.kind]
    return weight if workload.peaks else min(weight, _WEIGHT_WITHOUT_PEAKS)


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    summary: str
    bursts: tuple[tuple[str, Dtype], ...]
    held: tuple[tuple[str, Dtype], ...] = ()
    rung_step: int = 1
    largest_array: int
    most_flops: float
    rounds: int
    burst_seconds: float
    """For all the bursts together. Starting up and held sweeps come on top."""

    def sweep(self, workload: Workload, dtype: Dtype, load: Load = "burst") -> Sweep:
        if load == "held" and workload.held_size:
            variants = sum("kernel" in variant.modes for variant in workload.variants)
            shapes, rounds = [workload.cube(workload.held_size)], _HELD_ROUNDS
            seconds: float = variants * (HELD_SECONDS + _HELD_SPARE_SECONDS)
        else:
            shapes = [
                shape
                for shape in map(workload.cube, workload.ladder[:: self.rung_step])
                if max(workload.array_bytes(shape, dtype)) <= self.largest_array
                and workload.flops(**shape) <= self.most_flops
            ]
            weights = sum(_weight(WORKLOADS[name]) for name, _ in self.bursts)
            rounds, seconds = self.rounds, self.burst_seconds * _weight(workload) / weights
        return Sweep(
            workload=workload.name,
            dtype=dtype,
            load=load,
            axes=list(workload.axes),
            shapes=shapes,
            rounds=rounds,
            seconds=seconds,
            array_share=_ARRAY_SHARE,
        )

    def sweeps(self) -> list[Sweep]:
        # Held sweeps heat the GPU, so they go last.
        return [
            *(self.sweep(WORKLOADS[name], dtype) for name, dtype in self.bursts),
            *(self.sweep(WORKLOADS[name], dtype, "held") for name, dtype in self.held),
        ]


# Neither a copy nor a launch depends on what the bytes mean, so one dtype stands for all.
_EVERYTHING = tuple(
    (workload.name, dtype)
    for workload in WORKLOADS.values()
    for dtype in workload.dtypes
    if dtype == "float32" or workload.kind not in ("transfer", "latency")
)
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
    rung_step=2,
    largest_array=_GIB,
    most_flops=_LARGE_PRODUCT,
    rounds=5,
    burst_seconds=22,
)
STANDARD = Suite(
    name="standard",
    summary="Every workload in every dtype at twice as many sizes, and products held for seconds.",
    bursts=_EVERYTHING,
    held=_PRODUCTS,
    largest_array=2 * _GIB,
    most_flops=_LARGE_PRODUCT,
    rounds=7,
    burst_seconds=130,
)
FULL = Suite(
    name="full",
    summary="The same, with more rounds and arrays of up to a quarter of the GPU’s memory.",
    bursts=_EVERYTHING,
    held=_PRODUCTS,
    largest_array=64 * _GIB,
    most_flops=math.inf,
    rounds=9,
    burst_seconds=390,
)
SUITES = {suite.name: suite for suite in (QUICK, STANDARD, FULL)}
