"""The home page: every GPU against the headline figures, and the latest runs."""

from collections import Counter
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from app.fleet import devices, matrix
from app.fleet.schemas import FleetFilter
from app.machines.operations import all_machines, retired_machines
from app.machines.schemas import Machine
from app.runs import queries, references
from app.runs.questions import PRESETS
from app.runs.schemas import RunFilter
from app.service import CurrentService
from app.templating import render

router = APIRouter()

_RECENT_RUNS = 8


@router.get("/")
def fleet_page(service: CurrentService, query: Annotated[FleetFilter, Query()]) -> HTMLResponse:
    def address(**changes: object) -> str:
        kept = query.model_dump(exclude_defaults=True, exclude={"cursor"}) | changes
        return "/?" + urlencode({name: value for name, value in kept.items() if value})

    with service.database.read() as session:
        everything = devices.of_fleet(session)
        shown = matrix.arrange(everything, query)
        own = [d for d in everything if d.side == "gpu" and d.presence != "reference"]
        return render(
            "fleet.html",
            query=query,
            address=address,
            page=matrix.cut(shown, query),
            shown=len(shown),
            verdicts=Counter(device.health.verdict for device in own),
            models=sorted({device.name for device in everything if device.side == "gpu"}),
            tags=sorted({tag for device in everything for tag in device.tags}),
            machines=[Machine.of(row) for row in all_machines(session)],
            retired=retired_machines(session),
            presets=PRESETS.values(),
            answered=references.by_question(session),
            recent=queries.list_runs(session, RunFilter(limit=_RECENT_RUNS), references=False),
        )
