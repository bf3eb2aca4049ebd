"""The home page: each machine with its headline figures, and the latest runs."""

from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.analysis.findings import Findings, find
from app.machines.operations import all_machines
from app.machines.schemas import Machine
from app.machines.tables import MachineRow
from app.runs import queries, references
from app.runs.files import RunFile
from app.runs.questions import PRESETS
from app.runs.schemas import RunFilter
from app.runs.tables import RunRow
from app.service import CurrentService
from app.templating import render

router = APIRouter()

_RECENT_RUNS = 8


@dataclass(frozen=True)
class Headline:
    run: RunFile
    findings: Findings


@dataclass(frozen=True)
class Card:
    machine: Machine
    cpu: Headline | None
    gpus: dict[str, Headline | None]


@router.get("/")
def home(service: CurrentService) -> HTMLResponse:
    with service.database.read() as session:
        recorded = references.all_stored(session)
        return render(
            "home.html",
            cards=[_card(session, machine) for machine in all_machines(session)],
            references=[_headline(session, run) for run in recorded if run.suite],
            presets=PRESETS.values(),
            answered={run.question["name"]: run.id for run in recorded if run.question},
            recent=queries.list_runs(session, RunFilter(source="measured", limit=_RECENT_RUNS)),
        )


def _card(session: Session, row: MachineRow) -> Card:
    def latest(**where: str) -> Headline | None:
        # Only a suite is sure to try the sizes at which the hardware peaks.
        suites = select(RunRow).where(RunRow.suite.is_not(None)).order_by(RunRow.number.desc())
        run = session.scalar(
            suites.filter_by(machine_id=row.id, status="succeeded", **where).limit(1)
        )
        headline = _headline(session, run) if run else None
        return headline if headline and headline.run.environment else None

    machine = Machine.of(row)
    return Card(machine, latest(), {gpu.uuid: latest(gpu_uuid=gpu.uuid) for gpu in machine.gpus})


def _headline(session: Session, run: RunRow) -> Headline:
    file = queries.run_file(session, run)
    return Headline(file, find(file))
