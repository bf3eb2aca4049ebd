"""Faults of the web service and of PostgreSQL. Neither is the worker's, so no run starts again."""

from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.faults.stage import outlast_a_lease
from tests.support import eventually, has_ended


@contextmanager
def frozen(postgres):
    pid = Path(postgres.folder, "data", "postmaster.pid").read_text().split()[0]
    server = psutil.Process(int(pid))
    server.suspend()
    backends = server.children()
    try:
        for backend in backends:
            with suppress(psutil.NoSuchProcess):
                backend.suspend()
        yield
    finally:
        for process in (*backends, server):
            with suppress(psutil.NoSuchProcess):
                process.resume()


def test_a_run_that_ends_while_the_web_service_is_dead_is_delivered_later(machine, team):
    run = machine.halfway()
    team.web.kill()
    machine.go_on()
    outlast_a_lease()
    eventually(lambda: has_ended(run.child))
    team.web.start()
    run.succeeds()


def test_a_run_outlives_a_restart_of_postgresql(machine, postgres):
    run = machine.halfway()
    postgres.control("stop", "-m", "fast")
    machine.go_on()
    postgres.start()
    run.succeeds()


def test_a_run_outlives_a_crash_of_postgresql_that_is_longer_than_its_lease(
    machine, team, postgres
):
    run = machine.halfway()
    postgres.control("stop", "-m", "immediate")
    try:
        machine.go_on()
        page = team.api.get(f"{team.url}/runs/{run.id}")
        outlast_a_lease()
    finally:
        postgres.start()
    assert page.status_code == 503
    assert "The database is not answering" in page.text
    run.succeeds()


def test_a_run_outlives_postgresql_frozen_for_longer_than_its_lease(machine, postgres):
    run = machine.halfway()
    with frozen(postgres):
        outlast_a_lease()
    run.succeeds()


def test_two_web_processes_share_the_work_and_either_can_die(add_machine, team):
    other = team.add_web()
    machine = add_machine(url=other.url)
    run = machine.halfway()
    team.web.kill()
    team.web.start()
    run.succeeds()

    # Both sweepers see this lease run out, and it must count once.
    run = machine.halfway()
    machine.worker.kill()
    eventually(lambda: run["status"] == "queued")
    other.kill()
    machine.add_worker()
    run.succeeds(attempts=2)
