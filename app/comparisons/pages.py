from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from app.comparisons import operations, views
from app.comparisons.schemas import ComparisonRequest
from app.errors import FieldError, parse
from app.runs import queries
from app.runs.schemas import RunFilter
from app.service import CurrentService
from app.templating import render

router = APIRouter()


@router.get("/compare")
def comparison_page(
    service: CurrentService,
    runs: Annotated[list[str] | None, Query()] = None,
    baseline: str | None = None,
) -> HTMLResponse:
    """With too few runs, or too many, it offers the latest to choose from."""
    with service.database.read() as session:
        try:
            request = parse(ComparisonRequest, {"runs": runs or [], "baseline": baseline or None})
            files = operations.load(session, request)
        except FieldError as error:
            offered = queries.list_runs(session, RunFilter()).items
            ticked = ",".join(runs or []).split(",")
            return render("choose_runs.html", runs=offered, ticked=ticked, error=error.message)
    return render("compare.html", **views.page_of(operations.compare(files), files))
