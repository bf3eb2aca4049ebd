from fastapi import APIRouter

from app.forecasts import operations
from app.forecasts.schemas import Forecast, ForecastRequest
from app.paging import Page
from app.service import CurrentService

router = APIRouter(tags=["forecasts"])


@router.post("/forecasts")
def make_forecasts(service: CurrentService, request: ForecastRequest) -> Page[Forecast]:
    """One item for each machine and GPU, references included. Nothing is measured or stored."""
    with service.database.read() as session:
        return Page(items=operations.forecast(session, request), next_cursor=None)
