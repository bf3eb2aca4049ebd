"""Named lists of sweeps."""

from dataclasses import dataclass

from worker.protocol import Dtype, Sweep
from worker.workloads import WORKLOADS
from worker.workloads.base import Workload

_GIB = 2**30


@dataclass(frozen=True)
class Suite:
    name: str
    summary: str
    subjects: tuple[tuple[str, Dtype], ...]
    rung_step: int
    largest_array: int
    rounds: int
    seconds: float
    """For the whole suite, less starting up."""

    def sweep(self, workload: Workload, dtype: Dtype) -> Sweep:
        shapes = [workload.cube(size) for size in workload.ladder[:: self.rung_step]]
        return Sweep(
            workload=workload.name,
            dtype=dtype,
            axes=list(workload.axes),
            shapes=[s for s in shapes if max(workload.array_bytes(s, dtype)) <= self.largest_array],
            rounds=self.rounds,
            seconds=self.seconds / len(self.subjects),
        )

    def sweeps(self) -> list[Sweep]:
        return [self.sweep(WORKLOADS[name], dtype) for name, dtype in self.subjects]


# A copy's speed does not depend on what the bytes mean, so one dtype stands for all.
_EVERYTHING = tuple(
    (workload.name, dtype)
    for workload in WORKLOADS.values()
    for dtype in (workload.dtypes[-1:] if workload.kind == "transfer" else workload.dtypes)
)

QUICK = Suite(
    name="quick",
    summary="The headline figures: transfers, memory and matrix products.",
    subjects=(
        ("upload", "float32"),
        ("download", "float32"),
        ("increment", "float64"),
        ("triad", "float32"),
        ("matmul", "float64"),
        ("matmul", "float32"),
    ),
    rung_step=2,
    largest_array=_GIB,
    rounds=5,
    seconds=22,
)
STANDARD = Suite(
    name="standard",
    summary="Every workload in every dtype, at twice as many sizes.",
    subjects=_EVERYTHING,
    rung_step=1,
    largest_array=2 * _GIB,
    rounds=7,
    seconds=165,
)
FULL = Suite(
    name="full",
    summary="The same, with more rounds and up to the largest arrays that fit.",
    subjects=_EVERYTHING,
    rung_step=1,
    largest_array=32 * _GIB,
    rounds=9,
    seconds=500,
)
SUITES = {suite.name: suite for suite in (QUICK, STANDARD, FULL)}
