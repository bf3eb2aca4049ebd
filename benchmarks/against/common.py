"""What the parts share: the GPU, the product's own harness, and the rows of the table."""

import importlib
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from app.runs.files import RunFile
from app.runs.planning import plan_sweep
from app.runs.requests import SweepRequest
from worker.measure import environment, hardware
from worker.measure.cpu import CpuDevice
from worker.measure.devices import Devices
from worker.measure.gpu import GpuDevice
from worker.measure.sweep import measure_sweep
from worker.protocol import Dtype, Mode, Point
from worker.workloads import WORKLOADS
from worker.workloads.base import Workload

HEADER = "| | Breakeven | Peer | Result | Target | |\n|---|---|---|---|---|---|"


class MissingPeerError(Exception):
    pass


@dataclass(frozen=True)
class Row:
    subject: str
    ours: str = ""
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None

    @classmethod
    def absent(cls, subject: str, error: MissingPeerError) -> Self:
        return cls(subject, result=f"Not compared: {error}")

    @classmethod
    def ratio(cls, subject: str, ours: str, peer: str, ratio: float, least: float) -> Self:
        return cls(subject, ours, peer, f"{ratio:.3f}×", f"at least {least:.2f}×", ratio >= least)

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        cells = self.subject, self.ours, self.peer, self.result, self.target, verdict
        return f"| {' | '.join(cells)} |"


def program(name: str, peer: str) -> str:
    if not (path := shutil.which(name)):
        raise MissingPeerError(f"{peer} is not on PATH as {name}")
    return path


def module(name: str, peer: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingPeerError(f"{peer} is not installed") from None


def narrowed(name: str, variant: str, mode: Mode) -> Workload:
    workload = WORKLOADS[name]
    [chosen] = [each for each in workload.variants if each.name == variant]
    return replace(workload, variants=(replace(chosen, modes=(mode,)),))


class Setting:
    def __init__(self, machine: str, folder: Path | None) -> None:
        found = hardware.survey()
        if not found.gpus:
            sys.exit(found.no_gpu_reason)
        self.machine, self._folder = machine, folder
        self.devices = Devices(CpuDevice(found.cpu), GpuDevice(found.gpus[0]))

    def describe(self) -> str:
        found = environment.describe(self.devices, {})
        versions = ", ".join(f"{name} {version}" for name, version in found.software.items())
        return (
            f"{self.devices.gpu.info.name}; {found.cpu.name}, {found.cpu.cores} cores; {versions}"
        )

    def measure(self, workload: Workload, dtype: Dtype, sizes: list[int]) -> list[Point]:
        """As a user's sweep of these sizes would be, checks included."""
        sweep = plan_sweep(SweepRequest(workload=workload.name, dtype=dtype, sizes=sizes))
        points, skipped = measure_sweep(0, sweep, workload, self.devices, seconds=sweep.seconds)
        self.devices.gpu.empty_pools()
        if skipped:
            raise RuntimeError(f"{workload.name} was left out: {skipped[0].reason}")
        return points

    def save(self, run: RunFile, name: str) -> None:
        if self._folder:
            (self._folder / f"{name}.json").write_text(run.model_dump_json(), "utf-8")
