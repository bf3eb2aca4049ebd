"""The messages that the service and its workers share."""

import math
import statistics
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, computed_field

Dtype = Literal["float64", "float32", "tf32", "float16", "bfloat16"]
Mode = Literal["cpu", "kernel", "resident", "pinned", "pageable"]
Load = Literal["burst", "held"]
Flag = Literal["noisy", "in_cache", "throttled", "contended"]
Kind = Literal["transfer", "memory", "compute", "latency"]
ThrottleReason = Literal["power_limit", "heat", "power_brake", "hardware_slowdown", "set_clocks"]
Outcome = Literal["succeeded", "failed", "cancelled", "interrupted"]
Shape = dict[str, int]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

# Raise it with any change that a worker of another release would misread.
PROTOCOL = 1
PROTOCOL_HEADER = "Breakeven-Protocol"
WAKE_TASK = "breakeven.wake"
HEARTBEAT_SECONDS = 10
HELD_SECONDS = 4
# The share of a GPU from which others count as using it. Drawing a desktop takes less.
BUSY_GPU = 0.2


class VariantInfo(BaseModel):
    """One way to compute a workload."""

    name: str
    summary: str
    modes: list[Mode]
    plain: bool = Field(description="Whether this is the code that people write first.")
    traffic: float = Field(default=1, description="The bytes that it moves, over the workload's.")
    loops_over: str | None = Field(default=None, description="An axis that Python steps along.")
    rival: str | None = Field(default=None, description="The variant that it races on the GPU.")


class PeakRule(BaseModel):
    """Which of a workload's points may stand for the hardware, and under what name."""

    quantity: str = Field(description="`{dtype}` stands for the point's dtype.")
    modes: list[Mode]
    variant: str | None = None
    min_bytes: int = 0

    def covers(self, variant: str, mode: Mode) -> bool:
        return mode in self.modes and self.variant in (None, variant)


class WorkloadInfo(BaseModel):
    """A workload without its code: all that findings, charts and forms need."""

    name: str
    formula: str
    summary: str
    kind: Kind
    axes: list[str]
    dtypes: list[Dtype]
    sizes: list[int] = Field(description="The ladder that suites take their sizes from.")
    fixed: Shape = Field(default={}, description="The usual lengths of axes that no size sets.")
    held_size: int | None = Field(default=None, description="The usual size of a `held` sweep.")
    uses_blas: bool = Field(default=False, description="Its arithmetic may be matrix products.")
    wants_powers_of_two: bool = Field(default=False, description="Other lengths can be far slower.")
    variants: list[VariantInfo]
    peaks: list[PeakRule]


class Sweep(BaseModel):
    """One workload and dtype over a list of shapes, with nothing left to choose."""

    workload: str
    dtype: Dtype
    load: Load = "burst"
    axes: list[str] = Field(description="The axes that the size sets; none for listed shapes.")
    shapes: list[Shape]
    rounds: int = Field(description="As planned. Precise points get fewer, and noisy ones more.")
    seconds: float = Field(description="The time allowed. Shapes that would overrun are skipped.")
    array_share: float = Field(default=1, description="The most of free GPU memory for one array.")
    variants: list[str] | None = Field(default=None, description="Null for all of them.")
    modes: list[Mode] | None = Field(default=None, description="Null for all of them.")
    for_forecasts: bool = Field(default=False, description="Its shapes get no findings or charts.")

    def covers(self, variant: str, mode: Mode) -> bool:
        return variant in (self.variants or [variant]) and mode in (self.modes or [mode])


class Telemetry(BaseModel):
    """The state of a point's processor over its rounds. A reading that was refused is null."""

    others_share: float | None = Field(
        default=None, description="How much of that processor other programs took, from 0 to 1."
    )
    sm_mhz: int | None = None
    memory_mhz: int | None = None
    celsius: int | None = None
    watts: float | None = Field(default=None, description="From the energy counter, when `held`.")
    throttle_reasons: list[ThrottleReason] | None = None
    pcie_generation: int | None = None
    pcie_width: int | None = None


class Point(BaseModel):
    """One variant at one shape in one mode. Times and rates all follow from `rounds`."""

    sweep: int = Field(description="The index of its sweep in the run.")
    workload: str
    variant: str
    dtype: Dtype
    mode: Mode
    load: Load = "burst"
    shape: Shape
    size: int | None
    rounds: list[Seconds] = Field(min_length=1, description="Each round's median, in seconds.")
    flops: int
    bytes: int
    input_bytes: int | None = Field(default=None, description="What a mode with copies uploads.")
    output_bytes: int | None = Field(default=None, description="What it downloads.")
    flags: list[Flag] = []
    telemetry: Telemetry | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seconds(self) -> float:
        """The median of the rounds."""
        return statistics.median(self.rounds)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def low(self) -> float:
        """The fast end of the band round `seconds`."""
        return band(self.rounds)[0]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def high(self) -> float:
        """The slow end of the band round `seconds`."""
        return band(self.rounds)[1]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gflops(self) -> float:
        return self.flops / self.seconds / 1e9

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gbps(self) -> float:
        return self.bytes / self.seconds / 1e9

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gflops_per_watt(self) -> float | None:
        """Null when contended, since the watts are then another program's too."""
        watts = self.telemetry and self.telemetry.watts
        return (
            self.gflops / watts if watts and self.flops and "contended" not in self.flags else None
        )


def band(rounds: Sequence[float]) -> tuple[float, float]:
    """The narrowest pair of rounds that holds the true median 7 times in 8."""
    dropped, ordered = _outliers(len(rounds)), sorted(rounds)
    return ordered[dropped], ordered[-1 - dropped]


@cache
def _outliers(rounds: int) -> int:
    dropped = 0
    while 16 * sum(math.comb(rounds, i) for i in range(dropped + 2)) <= 2**rounds:
        dropped += 1
    return dropped


SkipCause = Literal["no_gpu", "memory", "time", "watchdog", "unsupported", "wrong_result", "error"]


class Skip(BaseModel):
    """Shapes that have no point, and why. With no variant and mode, it is the GPU's whole side."""

    sweep: int
    workload: str
    dtype: Dtype
    variant: str | None = None
    mode: Mode | None = None
    shapes: list[Shape]
    cause: SkipCause
    reason: str


class Cpu(BaseModel):
    name: str
    cores: int = Field(description="The logical cores that affinity and quota allow.")
    cache_bytes: int | None = Field(description="L2 and L3 of those cores together.")
    memory_bytes: int
    affinity: int | None = Field(default=None, description="The logical cores that it may run on.")
    quota: float | None = Field(default=None, description="The cores' worth of time it may use.")
    numa_nodes: list[int] = Field(default=[], description="The nodes of the cores it may run on.")


class Gpu(BaseModel):
    index: int = Field(description="In CUDA's order, which may differ from nvidia-smi's.")
    uuid: str
    name: str
    compute_capability: str
    cache_bytes: int
    memory_bytes: int
    multiprocessors: int | None = None
    threads: int | None = Field(default=None, description="How many it can hold at once.")
    sm_mhz: int | None = Field(default=None, description="The rated boost clock.")
    memory_mhz: int | None = None
    memory_bus_bits: int | None = None
    is_slice: bool = Field(default=False, description="A MIG slice of a larger GPU.")
    is_integrated: bool = Field(default=False, description="Its memory is the host's.")
    on_pcie: bool = Field(default=True, description="False if integrated, or joined by NVLink.")
    max_pcie_generation: int | None = None
    max_pcie_width: int | None = None
    numa_node: int | None = None
    power_limit_watts: float | None = None
    default_power_limit_watts: float | None = None
    has_watchdog: bool = Field(default=False, description="Whether long kernels get killed.")

    @property
    def power_limit_is_lowered(self) -> bool:
        limit, default = self.power_limit_watts, self.default_power_limit_watts
        return bool(limit and default and limit < default)


class Hardware(BaseModel):
    cpu: Cpu
    gpus: list[Gpu]
    no_gpu_reason: str | None = Field(default=None, description="What is missing, and its fix.")
    gpu_is_broken: bool = Field(default=False, description="There is a GPU, but it cannot be used.")


class Environment(BaseModel):
    """What a run was measured on."""

    cpu: Cpu
    gpu: Gpu | None
    no_gpu_reason: str | None = None
    software: dict[str, str]
    methods: dict[str, str] = Field(
        default={}, description="Each workload's version. Times compare only where they agree."
    )
    on_battery: bool | None = None
    other_gpu_processes: int | None = Field(default=None, description="At the start, idle or not.")
    start_up_seconds: float | None = Field(default=None, description="It is in no point's time.")
    launch_gap_seconds: float | None = Field(
        default=None, description="The GPU's pause between kernels, which `kernel` mode leaves out."
    )


class Progress(BaseModel):
    fraction: float = 0
    activity: str = "Starting"
    gpu_is_busy: bool = Field(default=False, description="It waits for another program to end.")


class Welcome(BaseModel):
    """The answer to a heartbeat."""

    machine: str
    broker_url: str | None = Field(description="With none, a worker goes by `has_work` alone.")
    queue: str
    has_work: bool


class ClaimRequest(BaseModel):
    key: UUID = Field(description="Repeating a claim with its key gives the same attempt.")


class Claim(BaseModel):
    """A run that the worker now holds a lease on."""

    run_id: UUID
    attempt: int
    gpu_uuid: str | None
    even_if_busy: bool = False
    sweeps: list[Sweep]


class Report(BaseModel):
    """All that an attempt knows, less the points that the service has acknowledged."""

    attempt: int
    progress: Progress = Progress()
    environment: Environment | None = None
    skipped: list[Skip] = []
    first_point: int = Field(default=0, ge=0, description="How many points came before these.")
    points: list[Point] = []


class Finish(Report):
    """The last report. An `interrupted` run goes back to the queue."""

    outcome: Outcome
    error: str | None = None


class Receipt(BaseModel):
    cancelled: bool
