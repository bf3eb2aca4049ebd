"""Puts the web service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import metadata, resources

from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from threadpoolctl import threadpool_limits

from app import problems
from app.accounts import admin_pages as people_pages
from app.accounts import api as accounts_api
from app.accounts import own_pages, sign_in_pages
from app.accounts.guard import Guard
from app.body_limit import BodyLimit
from app.charts import library
from app.comparisons import api as comparisons_api
from app.comparisons import pages as comparison_pages
from app.exports import api as exports_api
from app.fleet import api as fleet_api
from app.fleet import pages as fleet_pages
from app.forecasts import api as forecasts_api
from app.forecasts import pages as forecast_pages
from app.imports import api as imports_api
from app.imports import pages as import_pages
from app.machines import admin_pages as joining_pages
from app.machines import api as machines_api
from app.machines import pages as machine_pages
from app.monitoring import metrics, probes
from app.monitoring.request_log import RequestLog
from app.paging import refuse_repeats
from app.runs import api as runs_api
from app.runs import batch_api, batch_pages, catalog_api, form_pages, pages, references, worker_api
from app.runs.sweeper import sweeping
from app.same_origin import SameOrigin
from app.service import Service

# Only so that the docs offer a token. The guard checks it.
_TOKEN = HTTPBearer(auto_error=False, description="An API token, from your account's page.")
_API = (
    *(runs_api, batch_api, fleet_api, comparisons_api, forecasts_api, imports_api, exports_api),
    *(machines_api, accounts_api, catalog_api, worker_api),
)
_PAGES = (
    *(fleet_pages, machine_pages, form_pages, pages, batch_pages, comparison_pages),
    *(forecast_pages, import_pages, library),
    *(sign_in_pages, own_pages, people_pages, joining_pages),
)


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with service.database.write() as session:
            references.sync(session, show=service.settings.show_references)
        # After a forecast, BLAS threads would spin on the cores that a run may be measuring.
        with sweeping(service), threadpool_limits(1, "blas"):
            yield

    app: FastAPI = FastAPIOffline(
        title="Breakeven",
        summary="How fast is this machine, and from what size is the GPU worth it?",
        version=metadata.version("breakeven"),
        lifespan=lifespan,
        redoc_url=None,
        favicon_url="/static/icon.svg",
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, service=service)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    app.add_middleware(SameOrigin, allowed_hosts=service.settings.hosts)
    app.add_middleware(RequestLog)
    problems.install(app)

    api = APIRouter(
        prefix="/api/v1",
        responses=problems.DOCUMENTED,
        dependencies=[Depends(refuse_repeats), Depends(_TOKEN)],
    )
    for module in _API:
        api.include_router(module.router)
    app.include_router(api)
    for module in _PAGES:
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=str(resources.files("app") / "static")))

    for module in (probes, metrics):
        app.include_router(module.router)
    return app
