"""The machines and references that a forecast can be made for."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from app.fleet.devices import gpus_in_place
from app.machines.queries import in_service
from app.runs import queries
from app.runs.schemas import Source
from app.runs.tables import RunRow
from breakeven.models.environments import Cpu, Environment, Gpu

# A shared host's speed changes between recordings, so only a reference's suites stand for it.
_IS_A_REFERENCE = and_(RunRow.source == "reference", RunRow.suite.is_not(None))


@dataclass(frozen=True, eq=False)
class Host:
    name: str
    source: Source
    cpu: Cpu
    gpus: list[Gpu]
    machine_id: int | None = None

    @property
    def owns(self) -> ColumnElement[bool]:
        """The condition that selects its runs."""
        if self.source == "reference":
            return and_(_IS_A_REFERENCE, RunRow.machine == self.name)
        return RunRow.machine_id == self.machine_id


def all_hosts(session: Session) -> list[Host]:
    """Return the team's machines, and then the references."""
    machines = in_service(session)
    gpus = gpus_in_place(session, machines)
    own = [
        Host(each.name, "measured" if each.has_worker else "imported", each.cpu, gpus[n], n)
        for n, each in machines.items()
        if each.cpu
    ]
    recorded = select(RunRow).where(_IS_A_REFERENCE).options(*queries.WITHOUT_PLANS)
    references = {
        run.machine: Host(run.machine, "reference", found.cpu, [found.gpu] if found.gpu else [])
        for run in session.scalars(recorded.order_by(RunRow.machine, RunRow.measured_at))
        if (found := environment_of(run))
    }
    return [*own, *references.values()]


def environment_of(row: RunRow) -> Environment | None:
    found = row.shown_attempt and row.shown_attempt.environment
    return Environment.model_validate(found) if found else None
