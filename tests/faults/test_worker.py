"""Faults of a worker and of its measuring process."""

import signal
from datetime import timedelta

import pytest
from sqlalchemy import update

from app.database import now
from app.machines.tables import MachineRow
from tests.faults.stage import STARTED_AGAIN
from tests.support import eventually, has_ended


def test_a_killed_workers_run_starts_again_once_and_then_fails(machine):
    run = machine.halfway()
    machine.worker.kill()
    eventually(lambda: has_ended(run.child) and run["status"] == "queued")
    assert run.points() == run.acknowledged
    assert STARTED_AGAIN in run.page()

    machine.worker.start()
    machine.child()
    machine.worker.kill()
    run.ends("failed", attempts=2, saying="The worker was lost twice")
    assert run.points() in (run.acknowledged, machine.measured())


def test_a_worker_that_is_stopped_puts_its_run_back_and_that_never_counts(machine):
    run = machine.halfway()
    for _ in range(2):
        child = machine.child()
        machine.worker.process.terminate()
        assert machine.worker.process.wait(60) == 0
        assert has_ended(child)
        assert run["status"] == "queued"
        machine.worker.start()
    run.succeeds(attempts=3)


def test_a_killed_measuring_process_fails_its_run_and_not_the_next(machine):
    run = machine.halfway()
    run.child.kill()
    run.ends("failed", saying="was ended by signal 9")
    assert run.points() == run.acknowledged
    machine.submit().succeeds()


def test_a_hung_measurement_fails_its_run_and_not_the_next(machine):
    run = machine.halfway()
    run.child.suspend()
    machine.late.touch()
    run.ends("failed", saying="The run hung")
    assert run.points() == run.acknowledged
    machine.late.unlink()
    machine.submit().succeeds()


def test_a_stale_worker_that_reports_late_is_refused(machine):
    run, stale = machine.halfway(), machine.worker
    stale.process.send_signal(signal.SIGSTOP)
    machine.go_on()  # Its whole run is then waiting to be reported.
    machine.add_worker()
    eventually(lambda: run["status"] == "succeeded")

    stale.process.send_signal(signal.SIGCONT)
    eventually(lambda: "Attempt 1 has already ended: lost" in stale.log.read_text())
    run.succeeds(attempts=2)
    assert stale.process.poll() is None


def test_two_workers_with_one_token_measure_each_run_once(machine):
    machine.add_worker()
    first = machine.halfway()
    runs = [first, *(machine.submit() for _ in range(3))]
    assert [run["status"] for run in runs] == ["running", "queued", "queued", "queued"]
    runs[-1].succeeds()
    for run in runs:
        run.ends("succeeded")
        assert len(run.points()) == len(runs[-1].points())
    logs = "".join(worker.log.read_text() for worker in machine.workers)
    assert [logs.count(f"{run.id}: starting") for run in runs] == [1] * len(runs)


def test_a_cancel_ends_the_measuring_process_and_keeps_its_points(machine):
    run = machine.halfway()
    run.cancel()
    run.ends("cancelled", saying="This run was cancelled")
    assert run.points() == run.acknowledged
    machine.submit().succeeds()


@pytest.mark.parametrize("moment", ["last points", "exit"])
def test_a_cancel_that_races_the_finish_answers_with_the_state_that_stays(machine, moment):
    run = machine.halfway()
    machine.go_on()
    eventually(lambda: machine.measured() != run.acknowledged)
    eventually(lambda: moment != "exit" or has_ended(run.child))
    status = run.cancel()["status"]
    eventually(lambda: machine.worker.log.read_text().count(f"Run {run.id}:") == 2)
    if status == "succeeded":
        run.succeeds()
    else:
        run.ends("cancelled", saying="This run was cancelled")
        assert run.points() in (run.acknowledged, machine.measured())


def test_a_run_for_an_offline_machine_waits_and_says_so(machine, team):
    machine.worker.kill()
    run = machine.submit()

    def page_after_a_silent_minute():
        with team.database.write() as session:
            own = update(MachineRow).filter_by(name=machine.name)
            session.execute(own.values(last_seen_at=now() - timedelta(minutes=1)))
        return run.page()

    # The worker's last heartbeat may still be on its way.
    words = "That machine is offline, and the run will wait for it."
    eventually(lambda: words in page_after_a_silent_minute())
    machine.worker.start()
    run.succeeds()
