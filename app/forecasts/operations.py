"""Makes a forecast for every machine and GPU, and measures a shape to set beside it."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy.orm import Session

from app.analysis.evidence import Evidence
from app.analysis.forecasts.outlook import look_ahead
from app.analysis.forecasts.problem import Problem
from app.analysis.sentences.forecasts import about_outlook
from app.analysis.timings import Work
from app.errors import FieldError
from app.forecasts.queries import Host, Library, all_hosts
from app.forecasts.schemas import Forecast, ForecastRequest
from app.runs import planning
from app.runs.requests import RunRequest, SweepRequest
from worker.protocol import Dtype, Gpu, Shape, WorkloadInfo
from worker.workloads.base import Workload
from worker.workloads.dtypes import FORMATS


def pose(request: ForecastRequest) -> Problem:
    workload = planning.find_workload(request.workload)
    dtype = planning.find_dtype(workload, request.dtype)
    if workload.kind == "transfer" and request.reuse > 1:
        raise FieldError("reuse", f"{workload.name} is only a copy, so there is nothing to reuse.")
    shape = planning.checked(workload.fixed | request.shape, workload, dtype, "shape")
    arrays, info = workload.array_bytes(shape, dtype), workload.describe()
    return Problem(
        workload=info,
        dtype=dtype,
        cpu_dtype=FORMATS[dtype].on_cpu,
        shape=shape,
        reuse=request.reuse,
        gpu_bytes=sum(arrays) + workload.temporaries * max(arrays),
        work=partial(work_at, workload, info),
    )


def forecast(session: Session, request: ForecastRequest) -> list[Forecast]:
    problem, hosts = pose(request), all_hosts(session)
    rival = _find(hosts, request.cpu_of) if request.cpu_of else None
    library = Library(session, problem)
    alone: list[Gpu | None] = [None]
    return [
        _forecast(problem, library, host, gpu, rival or host)
        for host in hosts
        for gpu in host.gpus or alone
        # With another's CPU, a machine that has no GPU has nothing of its own to show.
        if gpu or rival in (None, host)
    ]


def run_to_measure(request: ForecastRequest, machine: str, gpu: str) -> RunRequest:
    problem = pose(request)
    sweep = SweepRequest(workload=request.workload, dtype=problem.dtype, shapes=[problem.shape])
    return RunRequest(machine=machine, gpu=gpu, label="To check a forecast", sweeps=[sweep])


def _forecast(
    problem: Problem, library: Library, host: Host, gpu: Gpu | None, rival: Host
) -> Forecast:
    on_cpu, on_gpu = library.runs_of(rival, None), library.runs_of(host, gpu) if gpu else []
    outlook = look_ahead(problem, on_cpu, gpu, on_gpu)
    used = {
        run.id: run.measured_at
        for run in (*on_cpu, *on_gpu)
        if run.measured_at and _has(run, problem.workload.name)
    }
    return Forecast(
        machine=host.name,
        source=host.source,
        gpu_uuid=gpu.uuid if gpu else None,
        gpu_name=gpu.name if gpu else None,
        cpu_of=rival.name,
        cpu=rival.cpu,
        sentences=about_outlook(problem, outlook),
        runs=sorted(used, key=used.__getitem__, reverse=True),
        measured_at=max(used.values(), default=None),
        **dict(outlook),
    )


def _has(run: Evidence, workload: str) -> bool:
    return any(point.workload == workload for point in run.points)


def _find(hosts: Sequence[Host], name: str) -> Host:
    exact = [host for host in hosts if host.name == name]
    if matches := exact or [host for host in hosts if host.name.lower() == name.lower()]:
        return matches[0]
    raise planning.unknown("cpu_of", "machine", name, [host.name for host in hosts])


def work_at(
    workload: Workload, info: WorkloadInfo, variant: str, dtype: Dtype, shape: Shape
) -> Work:
    [chosen] = [each for each in workload.variants if each.name == variant]
    *inputs, output = workload.array_bytes(shape, dtype)
    flops = (chosen.flops or workload.flops)(**shape)
    return Work(
        info, variant, dtype, shape, flops, workload.bytes(shape, dtype), sum(inputs), output
    )
