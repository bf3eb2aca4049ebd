"""Makes a forecast for every machine and GPU, and measures a shape to set beside it."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy.orm import Session

from app.forecasts.functions import KnownFunctions
from app.forecasts.hosts import Host, all_hosts
from app.forecasts.kept import Kept
from app.forecasts.queries import Predictors
from app.forecasts.schemas import USUAL_DTYPE, ForecastRequest, MachineForecast
from app.machines.functions import full_name
from app.web.paging import Page, Paging, page_of
from breakeven.analysis.forecasts.forecast import Forecast, make_forecast
from breakeven.analysis.forecasts.functions import forecast_function
from breakeven.analysis.forecasts.problem import Problem
from breakeven.errors import FieldError, unknown_choice
from breakeven.models.environments import Gpu
from breakeven.models.run_files import RunFile
from breakeven.models.shapes import shape_key
from breakeven.models.workloads import is_function
from breakeven.planning.requests import RunRequest, SweepRequest
from breakeven.planning.sizes import shape_from_text
from breakeven.planning.sweeps import checked_shape, find_dtype
from breakeven.reports.forecasts import report_forecast
from breakeven.workloads.base import Workload
from breakeven.workloads.declared import DeclaredWorkload
from breakeven.workloads.registry import WORKLOADS

_Made = tuple[Forecast, dict[UUID, datetime]]
"""A forecast, and when each run that it rests on was measured."""
_forecasts = Kept[_Made](256)


class Forecaster:
    """Answers one request."""

    def __init__(
        self, session: Session, request: ForecastRequest, hosts: Sequence[Host] | None = None
    ) -> None:
        self._functions = KnownFunctions(session)
        self.hosts = all_hosts(session) if hosts is None else hosts
        self._machine = _find(self.hosts, "machine", request.machine)
        self._cpu_host = _find(self.hosts, "cpu_of", request.cpu_of)
        self.problem = self._problem_of(request)
        self._is_function = is_function(self.problem.workload.name)
        self._predictors = Predictors(session, self.problem)

    def page(self, paging: Paging) -> Page[MachineForecast]:
        """Return a forecast for each machine and GPU on one page."""
        rest = list(enumerate(self._matches(self._chosen()), start=1))[paging.cursor or 0 :]
        return page_of(
            rest, paging.limit, cursor=lambda row: row[0], item=lambda row: self._on(*row[1])
        )

    def every(self, hosts: Sequence[Host] | None = None) -> list[MachineForecast]:
        """Return the forecasts of these machines, or else of all that the request is for."""
        return [
            self._on(*each) for each in self._matches(self._chosen() if hosts is None else hosts)
        ]

    def run_to_measure(self, machine: str, gpu: str) -> RunRequest:
        """Return the request for a run of the forecast's shape."""
        name, dtype, shape = self.problem.workload.name, self.problem.dtype, self.problem.shape
        sweep = SweepRequest(workload=name, dtype=dtype, shapes=[shape])
        return RunRequest(machine=machine, gpu=gpu, label="To check a forecast", sweeps=[sweep])

    def _problem_of(self, request: ForecastRequest) -> Problem:
        machine = self._machine.name if self._machine else None
        workload = self._workload(request.workload, machine)
        dtype = find_dtype(workload, request.dtype or self._usual_dtype(workload, machine))
        if workload.kind == "transfer" and request.reuse > 1:
            why = f"{workload.name} is only a copy, so there is nothing to reuse."
            raise FieldError("reuse", why)
        if request.shape_text is None:
            axes = {axis.lower(): axis for axis in workload.axes}
            given = {axes.get(axis, axis): length for axis, length in request.shape.items()}
            shape = checked_shape(workload.fixed | given, workload, dtype, "shape")
        elif request.shape:
            raise FieldError("shape_text", "Give either this or shape.")
        else:
            shape = shape_from_text(request.shape_text, workload, dtype)
        return Problem(workload, dtype, shape, request.reuse)

    def _workload(self, name: str, machine: str | None) -> Workload:
        if name in WORKLOADS:
            return WORKLOADS[name]
        if described := self._functions.describe(full_name(name), machine):
            return DeclaredWorkload.of(described)
        if full_name(name) in self._functions.names:
            raise FieldError("workload", f"No run of {name} got as far as measuring it.")
        raise unknown_choice("workload", "workload", name, [*WORKLOADS, *self._functions.names])

    def _usual_dtype(self, workload: Workload, machine: str | None) -> str:
        if not is_function(workload.name):
            return USUAL_DTYPE
        measured = self._functions.measured_dtypes(workload.name, machine)
        return USUAL_DTYPE if USUAL_DTYPE in measured else [*measured, *workload.dtypes][0]

    def _chosen(self) -> Sequence[Host]:
        if self._machine or not self._is_function:
            return [self._machine] if self._machine else self.hosts
        own = set(self._functions.machines_of(self.problem.workload.name))
        return [host for host in self.hosts if host.name in own]

    def _matches(self, hosts: Sequence[Host]) -> list[tuple[Host, Gpu | None]]:
        alone: list[Gpu | None] = [None]
        return [
            (host, gpu)
            for host in hosts
            for gpu in host.gpus or alone
            # With another's CPU, a machine that has no GPU has nothing of its own to show.
            if gpu or self._cpu_host in (None, host)
        ]

    def _on(self, host: Host, gpu: Gpu | None) -> MachineForecast:
        problem, cpu_host = self.problem, self._cpu_host or host
        forecast, used = (self._of_function if self._is_function else self._of_built_in)(
            cpu_host, host, gpu
        )
        return MachineForecast(
            workload=problem.workload.name,
            dtype=problem.dtype,
            shape=problem.shape,
            machine=host.name,
            source=host.source,
            gpu_uuid=gpu.uuid if gpu else None,
            gpu_name=gpu.name if gpu else None,
            gpu_index=gpu.index if gpu else None,
            shares_index=sum(each.index == gpu.index for each in host.gpus) > 1 if gpu else False,
            cpu_of=cpu_host.name,
            cpu=cpu_host.cpu,
            runs=sorted(used, key=used.__getitem__, reverse=True),
            measured_at=max(used.values(), default=None),
            **dict(report_forecast(problem, forecast)),
        )

    def _of_built_in(self, cpu_host: Host, host: Host, gpu: Gpu | None) -> _Made:
        problem, predictors = self.problem, self._predictors
        asked = problem.workload.name, problem.dtype, shape_key(problem.shape), problem.reuse
        bases = predictors.basis_of(cpu_host, None), gpu and predictors.basis_of(host, gpu)

        def make() -> _Made:
            on_cpu = predictors.predictor_of(cpu_host, None)
            on_gpu = predictors.predictor_of(host, gpu) if gpu else None
            runs = [*on_cpu.runs, *(on_gpu.runs if on_gpu else ())]
            return make_forecast(problem, on_cpu, on_gpu), self._used(runs)

        return _forecasts.get((asked, bases), make)

    def _of_function(self, cpu_host: Host, host: Host, gpu: Gpu | None) -> _Made:
        on_cpu = self._functions.predictor_of(self.problem, cpu_host, None)
        on_gpu = self._functions.predictor_of(self.problem, host, gpu) if gpu else None
        runs = [*on_cpu.runs, *(on_gpu.runs if on_gpu else ())]
        return forecast_function(self.problem, on_cpu, on_gpu), self._used(runs)

    def _used(self, runs: Sequence[RunFile]) -> dict[UUID, datetime]:
        name = self.problem.workload.name
        return {
            run.id: run.measured_at
            for run in runs
            if run.measured_at and any(point.workload == name for point in run.points)
        }


def _find(hosts: Sequence[Host], field: str, name: str | None) -> Host | None:
    if not name:
        return None
    exact = [host for host in hosts if host.name == name]
    if matches := exact or [host for host in hosts if host.name.lower() == name.lower()]:
        return matches[0]
    raise unknown_choice(field, "machine", name, [host.name for host in hosts])
