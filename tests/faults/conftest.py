import sys

import pytest

from tests.faults.stage import LEASE_SECONDS, Machine
from tests.team import Postgres, Team


@pytest.fixture(scope="module")
def postgres():
    """Not the one that other tests share, since these stop it."""
    if sys.platform != "linux":
        pytest.skip("These faults need Linux's signals and limits.")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with Team(folder, postgres.new_database(), lease_seconds=LEASE_SECONDS) as team:
        yield team


@pytest.fixture
def add_machine(team):
    machines = []

    def add_machine(**options):
        machines.append(Machine(team, **options))
        return machines[-1]

    yield add_machine
    for machine in machines:
        machine.close()


@pytest.fixture(scope="module")
def spares():
    return []


@pytest.fixture
def machine(team, spares):
    """A worker takes seconds to start, so one that came through a test serves the next."""
    machine = spares.pop() if spares else Machine(team)
    yield machine
    if machine.is_as_new():
        spares.append(machine)
    else:
        machine.close()
