"""The routes that workers call, with their machine's token."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.machines.operations import check_in
from app.runs import leases
from app.service import CurrentService
from worker.protocol import Claim, ClaimRequest, Finish, Hardware, Receipt, Report

# Room for every point of the largest run, should the service have been away for all of it.
_MAX_BODY_BYTES = 16_000_000

# Left out of the API's docs, since this protocol is internal.
router = APIRouter(prefix="/worker", include_in_schema=False, max_body_size=_MAX_BODY_BYTES)
Bearer = Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]


@router.post("/heartbeat", status_code=204)
def heartbeat(service: CurrentService, bearer: Bearer, hardware: Hardware) -> None:
    with service.database.write() as session:
        check_in(session, bearer.credentials).hardware = hardware.model_dump()


@router.post("/claim")
def claim(service: CurrentService, bearer: Bearer, request: ClaimRequest) -> Claim | None:
    with service.database.write() as session:
        machine = check_in(session, bearer.credentials)
        return leases.claim(session, machine, request.key, service.lease_end())


@router.post("/runs/{run_id}/report")
def report(service: CurrentService, bearer: Bearer, run_id: UUID, news: Report) -> Receipt:
    with service.database.write() as session:
        machine = check_in(session, bearer.credentials)
        return leases.report(session, machine, run_id, news, service.lease_end())


@router.post("/runs/{run_id}/finish", status_code=204)
def finish(service: CurrentService, bearer: Bearer, run_id: UUID, news: Finish) -> None:
    with service.database.write() as session:
        leases.finish(session, check_in(session, bearer.credentials), run_id, news)
