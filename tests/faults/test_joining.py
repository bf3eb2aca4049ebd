"""A worker that may not work is told why, and one that works shows it."""

import sys

from tests.support import eventually

_OF_ANOTHER_RELEASE = (
    "from worker import client; client.PROTOCOL = 0; from app.cli.main import cli; cli()"
)


def last_words(worker):
    assert worker.process.wait(60) == 1
    return " ".join(worker.log.read_text().split())


def test_a_worker_of_another_protocol_is_told_what_to_install(team):
    token = team.api.post("/admin/machines", json={"name": "old"}).json()["token"]
    command = [sys.executable, "-c", _OF_ANOTHER_RELEASE, "worker", "--url", team.url]
    said = last_words(team.start("old", command, {"machine_token": token}))
    assert "speaks protocol 0" in said
    assert "Install the service's release" in said


def test_a_revoked_worker_stops_measuring_and_cannot_join_again(machine, team):
    run = machine.halfway()
    team.api.delete(f"/admin/machines/{machine.name}").raise_for_status()
    assert last_words(machine.worker).count("replaced or revoked") == 1
    run.ends("cancelled", saying="This run was cancelled")
    assert run.points() == run.acknowledged
    assert last_words(machine.worker.start()).count("replaced or revoked") == 2


def test_the_alive_file_is_touched_only_while_the_service_answers(add_machine, team, tmp_path):
    alive = tmp_path / "alive"
    log = add_machine(alive_file=alive).worker.log
    assert alive.exists()

    def failures():
        return log.read_text().count("A heartbeat failed")

    team.web.kill()
    eventually(failures)
    alive.unlink()
    eventually(lambda: failures() > 2)
    assert not alive.exists()
    team.web.start()
    eventually(alive.exists)
