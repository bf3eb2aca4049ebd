"""Enrolling machines, knowing their workers, and choosing where a run goes."""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.database import now
from app.errors import FieldError, UnauthorizedError
from app.machines.tables import MachineRow
from worker.protocol import Hardware


def enrol(session: Session, name: str, hardware: Hardware) -> tuple[MachineRow, str]:
    """Add or update a machine. Its new token is returned once, and any older one stops working."""
    machine = session.scalar(select(MachineRow).filter_by(name=name)) or MachineRow(name=name)
    token = secrets.token_urlsafe(32)
    machine.token_hash = _hash(token)
    machine.hardware = hardware.model_dump()
    machine.last_seen_at = now()
    session.add(machine)
    session.flush()
    return machine, token


def check_in(session: Session, token: str) -> MachineRow:
    """The machine that a token belongs to, locked so that its workers' calls take turns."""
    machine = session.scalar(
        select(MachineRow).filter_by(token_hash=_hash(token)).with_for_update()
    )
    if not machine:
        raise UnauthorizedError("Send a machine's token, as Authorization: Bearer TOKEN.")
    machine.last_seen_at = now()
    return machine


def all_machines(session: Session) -> Sequence[MachineRow]:
    return session.scalars(select(MachineRow).order_by(MachineRow.name)).all()


def choose(session: Session, name: str | None) -> MachineRow:
    machines = all_machines(session)
    matches = [m for m in machines if m.name == name] or [
        m for m in machines if not name or m.name.lower() == name.lower()
    ]
    if len(matches) == 1:
        return matches[0]
    if not machines:
        raise FieldError("machine", "No machine has joined yet.")
    problem = f"There is no machine {name!r}." if name else "Say which machine."
    raise FieldError("machine", f"{problem} Choose from {', '.join(m.name for m in machines)}.")


def _hash(token: str) -> str:
    # A token is 256 random bits, so it needs no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()
