"""Full disks: a tmpfs of 1 MB where one can be mounted, and limits on the size of files."""

import errno
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from sqlalchemy import text

from tests.faults.stage import LEASE_SECONDS, SWEEPS, Machine, outlast_a_lease
from tests.support import TINY, eventually
from tests.team import Team

# More points than fit in what is left of a database's page.
MANY_POINTS = [*SWEEPS, TINY | {"workload": "triad", "sizes": list(range(100, 130))}]


@pytest.fixture
def small_disk(postgres):
    disk = Path(postgres.folder, "small")
    disk.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m,nr_inodes=100", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a tmpfs is not allowed here.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def full(disk):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (disk / "ballast").write_bytes(bytes(2**21))
    yield
    (disk / "ballast").unlink()


@contextmanager
def unable_to_write(process):
    limited = psutil.Process(process.pid)
    before = limited.rlimit(psutil.RLIMIT_FSIZE)
    limited.rlimit(psutil.RLIMIT_FSIZE, (0, before[1]))
    yield
    limited.rlimit(psutil.RLIMIT_FSIZE, before)


def move_points(team, *statements):
    with team.database.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as to:
        for statement in statements:
            to.execute(text(statement))


def test_a_run_waits_for_room_on_postgresqls_disk(machine, team, postgres, small_disk):
    shutil.chown(small_disk, postgres.user)
    move_points(
        team,
        f"CREATE TABLESPACE small LOCATION '{small_disk}'",
        "ALTER TABLE points SET TABLESPACE small",
    )
    try:
        run = machine.halfway(MANY_POINTS)
        with full(small_disk):
            machine.go_on()
            eventually(lambda: "no room left on its disk" in machine.worker.log.read_text())
            outlast_a_lease()
            assert run["status"] == "running"
            assert run.points()[: len(run.acknowledged)] == run.acknowledged
        run.succeeds()
    finally:
        move_points(team, "ALTER TABLE points SET TABLESPACE pg_default", "DROP TABLESPACE small")


@pytest.mark.usefixtures("postgres")  # For its skip.
def test_a_run_waits_until_sqlite_can_write_again(tmp_path, database_url):
    with Team(tmp_path, database_url, lease_seconds=LEASE_SECONDS) as team:
        machine = Machine(team)
        run = machine.halfway()
        with unable_to_write(team.web.process):
            machine.go_on()
            outlast_a_lease()
            request = {"machine": machine.name, "gpu": "none", "sweeps": SWEEPS}
            assert team.api.post("/runs", json=request).status_code == 503
        run.succeeds()
        assert len(team.api.get("/runs").json()["items"]) == 1


def test_a_worker_measures_though_it_can_write_no_file(team):
    worker = team.add_worker("no-room")
    with unable_to_write(worker.process):
        request = {"machine": "no-room", "gpu": "none", "sweeps": SWEEPS}
        path = f"/runs/{team.api.post('/runs', json=request).json()['id']}"
        eventually(lambda: team.api.get(path).json()["finished_at"])
    run = team.api.get(path).json()
    assert (run["status"], run["attempts"], run["point_count"]) == ("succeeded", 1, 8)
    worker.kill()


def test_a_worker_with_no_room_for_its_lock_file_says_so_and_lives(add_machine, small_disk):
    files = {"lock_file": small_disk / "lock", "alive_file": small_disk / "alive"}
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        [(small_disk / f"ballast-{number}").touch() for number in range(100)]
    machine = add_machine(**files)
    machine.submit().ends("failed", saying=os.strerror(errno.ENOSPC))

    for ballast in small_disk.glob("ballast-*"):
        ballast.unlink()
    machine.submit().ends("succeeded")
    eventually(files["alive_file"].exists)
