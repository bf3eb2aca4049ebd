"""The pages of runs: the list, and one run with the parts that refresh while it is live."""

from collections import defaultdict
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, RedirectResponse
from sqlalchemy.orm import Session

from app.analysis.bottlenecks import by_point
from app.analysis.breakdowns import Breakdown
from app.analysis.findings import find
from app.analysis.holds import find_holds
from app.analysis.limits import link_under_load
from app.charts.sections import chart_sections
from app.machines.schemas import Machine
from app.machines.tables import MachineRow
from app.runs import operations, queries, references
from app.runs.schemas import RunFilter
from app.runs.tables import RunRow
from app.service import CurrentService
from app.templating import render

router = APIRouter(prefix="/runs")


@router.get("")
def runs_page(service: CurrentService, query: Annotated[RunFilter, Query()]) -> HTMLResponse:
    with service.database.read() as session:
        page = queries.list_runs(session, query)
    older = query.model_dump(exclude_defaults=True) | {"cursor": page.next_cursor}
    return render("runs.html", page=page, older=older)


@router.get("/{run_id:uuid}")
def run_page(service: CurrentService, run_id: UUID) -> HTMLResponse:
    with service.database.read() as session:
        row = queries.get(session, run_id)
        return render("run/page.html", **status_of(session, row) | _results(session, row))


@router.get("/{run_id:uuid}/status")
def status_part(service: CurrentService, run_id: UUID) -> HTMLResponse:
    with service.database.read() as session:
        return render("run/status.html", **status_of(session, queries.get(session, run_id)))


@router.get("/{run_id:uuid}/results")
def results_part(service: CurrentService, run_id: UUID) -> HTMLResponse:
    with service.database.read() as session:
        return render("run/results.html", **_results(session, queries.get(session, run_id)))


@router.post("/{run_id:uuid}/cancel")
def cancel(service: CurrentService, run_id: UUID) -> RedirectResponse:
    with service.database.write() as session:
        operations.cancel(session, run_id)
    return RedirectResponse(f"/runs/{run_id}", 303)


@router.post("/{run_id:uuid}/again")
def run_again(service: CurrentService, run_id: UUID) -> RedirectResponse:
    return RedirectResponse(f"/runs/{operations.run_again(service, run_id).id}", 303)


def status_of(session: Session, row: RunRow) -> dict[str, Any]:
    machine = session.get(MachineRow, row.machine_id) if row.machine_id else None
    return {"run": queries.describe(session, row), "online": machine and Machine.of(machine).online}


def _results(session: Session, row: RunRow) -> dict[str, Any]:
    file = queries.run_file(session, row)
    sweeps, findings = file.measured_sweeps(), find(file)
    gpu = file.environment and file.environment.gpu
    return {
        "link": gpu and link_under_load(gpu, sweeps),
        "holds": find_holds(sweeps),
        "file": file,
        "sweeps": sweeps,
        "findings": findings,
        "sections": chart_sections(file, findings),
        "bars": _bars(findings.breakdowns),
        "bottleneck_of": by_point(findings.bottlenecks),
        "reference_id": references.like(session, file.question),
    }


def _bars(breakdowns: list[Breakdown]) -> list[list[Breakdown]]:
    """By workload and shape. The CPU's alone would show nothing."""
    groups = defaultdict(list)
    for each in breakdowns:
        groups[each.sweep, *each.shape.values()].append(each)
    return [group for group in groups.values() if any(each.mode != "cpu" for each in group)]
