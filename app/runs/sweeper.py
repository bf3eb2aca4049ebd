"""Ends leases that ran out, wakes idle machines that have work, and digests what was missed."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select

from app.database import now
from app.fleet.digests import digest_next
from app.machines.schemas import Machine
from app.machines.tables import MachineRow
from app.runs import leases
from app.runs.tables import RunRow
from app.service import Service

_PERIOD_SECONDS = 2
_DIGEST_SECONDS = 1

log = logging.getLogger(__name__)


@contextmanager
def sweeping(service: Service) -> Iterator[None]:
    def loop() -> None:
        while True:
            try:
                sweep(service)
            except Exception:
                log.exception("The sweeper failed, and will try again.")
            if stopping.wait(_PERIOD_SECONDS):
                return

    with service.database.write() as session:
        leases.extend_all(session, service.lease_end())
    stopping = threading.Event()
    thread = threading.Thread(target=loop, name="sweeper", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def sweep(service: Service) -> None:
    queued, running = (select(RunRow.machine_id).filter_by(status=s) for s in ("queued", "running"))
    with service.database.write() as session:
        leases.expire(session, ended_before=now())
        idle = session.scalars(
            select(MachineRow).where(MachineRow.id.in_(queued), MachineRow.id.not_in(running))
        ).all()
    for machine in idle:
        # Messages for a machine that is off or paused would only pile up.
        if Machine.of(machine).presence == "online":
            service.wakeups.wake(machine.id)
    # After an upgrade there may be thousands, so each takes its own turn at the database.
    deadline, found = time.monotonic() + _DIGEST_SECONDS, True
    while found and time.monotonic() < deadline:
        with service.database.write() as session:
            found = digest_next(session)
