"""The admins' page of machines: adding one, and its token."""

from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse

from app.errors import FieldError, parse
from app.machines import joining, operations
from app.machines.joining import NewMachine, Ticket
from app.machines.schemas import Machine
from app.service import CurrentService, Service
from app.templating import render
from app.text import Line

router = APIRouter(prefix="/admin/machines")


@router.get("")
def machines_page(service: CurrentService) -> HTMLResponse:
    return _render(service)


@router.post("")
def add_machine(
    service: CurrentService,
    name: Annotated[str, Form()] = "",
    replace: Annotated[bool, Form()] = False,
) -> HTMLResponse:
    try:
        ticket = joining.admit(service, parse(NewMachine, {"name": name, "replace": replace}))
    except FieldError as error:
        return _render(service, typed=name, error=error.message)
    return _render(service, ticket)


@router.post("/revoke")
def revoke_machine(service: CurrentService, name: Annotated[Line, Form()]) -> RedirectResponse:
    joining.revoke(service, name)
    return RedirectResponse("/admin/machines", 303)


def _render(
    service: Service, ticket: Ticket | None = None, typed: str = "", error: str = ""
) -> HTMLResponse:
    with service.database.read() as session:
        rows = [*operations.all_machines(session), *operations.retired_machines(session)]
    machines = [
        Machine.of(row) for row in rows if row.token_hash and row.name != service.own_machine
    ]
    shown = {"machines": machines, "ticket": ticket, "typed": typed, "error": error}
    return render("accounts/machines.html", 422 if error else 200, **shown)
