"""The messages that the service and its workers share."""

import math
import statistics
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, computed_field

Dtype = Literal["float64", "float32"]
Mode = Literal["cpu", "resident", "pinned", "pageable"]
Load = Literal["burst"]
Flag = Literal["in_cache"]
Kind = Literal["transfer", "memory", "compute"]
Outcome = Literal["succeeded", "failed", "cancelled", "interrupted"]
Shape = dict[str, int]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

WAKE_TASK = "breakeven.wake"
HEARTBEAT_SECONDS = 10


class VariantInfo(BaseModel):
    """One way to compute a workload."""

    name: str
    summary: str
    modes: list[Mode]
    plain: bool = Field(description="Whether this is the code that people write first.")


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
    variants: list[VariantInfo]
    peaks: list[PeakRule]


class Sweep(BaseModel):
    """One workload and dtype over a list of shapes, with nothing left to choose."""

    workload: str
    dtype: Dtype
    load: Load = "burst"
    axes: list[str] = Field(description="The axes that the size sets; none for listed shapes.")
    shapes: list[Shape]
    rounds: int
    seconds: float = Field(description="The time allowed. Shapes that would overrun are skipped.")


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
    flags: list[Flag] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seconds(self) -> float:
        """The median of the rounds."""
        return statistics.median(self.rounds)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def low(self) -> float:
        """The fast end of the band round `seconds`."""
        return sorted(self.rounds)[_outliers(len(self.rounds))]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def high(self) -> float:
        """The slow end of the band round `seconds`."""
        return sorted(self.rounds)[-1 - _outliers(len(self.rounds))]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gflops(self) -> float:
        return self.flops / self.seconds / 1e9

    @computed_field  # type: ignore[prop-decorator]
    @property
    def gbps(self) -> float:
        return self.bytes / self.seconds / 1e9


def _outliers(rounds: int) -> int:
    """How many rounds each end may drop, with the rest holding the true median 7 times in 8."""
    dropped = 0
    while 16 * sum(math.comb(rounds, i) for i in range(dropped + 2)) <= 2**rounds:
        dropped += 1
    return dropped


SkipCause = Literal["no_gpu", "memory", "time", "wrong_result"]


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


class Gpu(BaseModel):
    index: int = Field(description="In CUDA's order, which may differ from nvidia-smi's.")
    uuid: str
    name: str
    compute_capability: str
    cache_bytes: int
    memory_bytes: int


class Hardware(BaseModel):
    cpu: Cpu
    gpus: list[Gpu]
    no_gpu_reason: str | None = Field(default=None, description="What is missing, and its fix.")


class Environment(BaseModel):
    """What a run was measured on."""

    cpu: Cpu
    gpu: Gpu | None
    no_gpu_reason: str | None = None
    software: dict[str, str]


class Progress(BaseModel):
    fraction: float = 0
    activity: str = "Starting"


class ClaimRequest(BaseModel):
    key: UUID = Field(description="Repeating a claim with its key gives the same attempt.")


class Claim(BaseModel):
    """A run that the worker now holds a lease on."""

    run_id: UUID
    attempt: int
    gpu_uuid: str | None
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
