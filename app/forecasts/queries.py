"""Finds each machine's GPUs, and the runs that still speak for them."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.forecasts.problem import Problem
from app.analysis.reported import Side
from app.machines.operations import all_machines
from app.runs import queries
from app.runs.files import ACTIVE, RunFile
from app.runs.schemas import Run, Source
from app.runs.tables import RunRow
from worker.protocol import Cpu, Environment, Gpu, Hardware, Sweep

_MOST_OTHER_RUNS = 40
_ARITHMETIC_ROOFS = ("matmul", "intensity")
_OTHER_ROOFS = ("triad", "upload", "download")
_SOFTWARE: dict[Side, tuple[str, ...]] = {
    "cpu": ("numpy", "blas", "blas_threads"),
    "gpu": ("cupy", "cublas"),
}


@dataclass(frozen=True)
class Host:
    name: str
    source: Source
    cpu: Cpu
    gpus: list[Gpu]
    runs: list[RunRow]
    """Newest first."""


def all_hosts(session: Session) -> list[Host]:
    """The team's machines, and then the references."""
    ended = select(RunRow).where(RunRow.status.not_in(ACTIVE))
    ended = ended.order_by(RunRow.measured_at.desc())
    hosts = []
    for machine in all_machines(session):
        if machine.hardware:
            hardware = Hardware.model_validate(machine.hardware)
            runs = list(session.scalars(ended.filter_by(machine_id=machine.id)))
            source: Source = "measured" if machine.token_hash else "imported"
            hosts.append(Host(machine.name, source, hardware.cpu, hardware.gpus, runs))
    # A reference question may have been recorded on another host, so only suites count.
    recorded = select(RunRow).where(RunRow.source == "reference", RunRow.suite.is_not(None))
    for run in session.scalars(recorded.order_by(RunRow.machine)):
        if found := Run.of(run, None).environment:
            gpus = [found.gpu] if found.gpu else []
            hosts.append(Host(run.machine, "reference", found.cpu, gpus, [run]))
    return hosts


class Library:
    """Loads the points that bear on one workload, each run's only once."""

    def __init__(self, session: Session, problem: Problem) -> None:
        self._session, self._workload = session, problem.workload.name
        self._dtypes = {problem.dtype, problem.cpu_dtype}
        self._files: dict[int, RunFile] = {}

    def runs_of(self, host: Host, gpu: Gpu | None) -> list[RunFile]:
        """Those of one GPU or, with none, of the CPU."""
        rows = [row for row in host.runs if not gpu or row.gpu_uuid == gpu.uuid]
        found = [(row, e) for row in self._useful(rows) if (e := Run.of(row, None).environment)]
        # Times from before a change of hardware, library or method do not hold after it.
        setups = [_setup(environment, "gpu" if gpu else "cpu") for _, environment in found]
        methods = [environment.methods.get(self._workload) for _, environment in found]
        method = next(filter(None, methods), None)
        return [
            self._load(row)
            for (row, _), setup, own in zip(found, setups, methods, strict=True)
            if setup == setups[0] and own in (None, method)
        ]

    def _useful(self, rows: list[RunRow]) -> list[RunRow]:
        """The latest success of each suite, and the latest other runs of this workload."""
        suites: dict[str, RunRow] = {}
        others = []
        for row in rows:
            if row.suite and row.status == "succeeded":
                suites.setdefault(row.suite, row)
            elif any(workload["name"] == self._workload for workload in row.workloads):
                others.append(row)
        chosen = [*suites.values(), *others[:_MOST_OTHER_RUNS]]
        return [row for row in rows if row in chosen]

    def _load(self, row: RunRow) -> RunFile:
        if row.number not in self._files:
            sweeps = map(Sweep.model_validate, row.sweeps)
            wanted = [index for index, sweep in enumerate(sweeps) if self._needs(sweep)]
            self._files[row.number] = queries.run_file(self._session, row, sweeps=wanted)
        return self._files[row.number]

    def _needs(self, sweep: Sweep) -> bool:
        if sweep.workload == self._workload:
            return sweep.dtype in self._dtypes
        if sweep.workload in _ARITHMETIC_ROOFS:
            return sweep.dtype in self._dtypes and not sweep.for_forecasts
        return sweep.workload in _OTHER_ROOFS


def _setup(environment: Environment, side: Side) -> tuple[object, ...]:
    versions = (environment.software.get(name) for name in _SOFTWARE[side])
    return environment.cpu.name, environment.cpu.cores, *versions
