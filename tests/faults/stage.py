"""A machine whose runs stop halfway, and what must hold of a run after any fault."""

import html
import json
import sys
import time
from pathlib import Path
from uuid import uuid4

import psutil

from tests.support import TINY, eventually, has_ended

LEASE_SECONDS = 6
SWEEPS = [TINY, TINY | {"workload": "copy"}]
STARTED_AGAIN = "Its worker stopped on the way"

_GATED = [sys.executable, "-P", str(Path(__file__).with_name("gated.py"))]


def outlast_a_lease():
    time.sleep(LEASE_SECONDS + 1)


def measurements(points):
    return [(p["workload"], p["variant"], p["size"], p["rounds"]) for p in points]


def _is_measuring(process):
    try:
        return process.cmdline() == _GATED
    except psutil.NoSuchProcess:
        return False


class Machine:
    def __init__(self, team, **options):
        self.team, self.name = team, f"machine-{uuid4().hex[:8]}"
        self.gate, self.late, self._points = (
            team.folder / f"{self.name}.{kind}" for kind in ("gate", "late", "points")
        )
        self.workers, self._children = [], []
        self.worker = self.add_worker(**options)

    def add_worker(self, **options):
        token = self.workers[0].token if self.workers else None
        self.workers.append(self.team.add_worker(self.name, token, program=_GATED, **options))
        return self.workers[-1]

    def children(self):
        alive = [each.process.pid for each in self.workers if each.process.poll() is None]
        return [child for pid in alive for child in psutil.Process(pid).children()]

    def submit(self, sweeps=SWEEPS):
        request = {"machine": self.name, "gpu": "none", "sweeps": sweeps}
        return Run(self, self.team.api.post("/runs", json=request).raise_for_status().json()["id"])

    def halfway(self, sweeps=SWEEPS):
        """A run that waits at the gate, with its first points acknowledged."""
        self.gate.touch()
        run = self.submit(sweeps)
        run.acknowledged = eventually(run.points)
        run.child = self.child()
        return run

    def child(self):
        # A worker that is starting lists its hardware in a child too.
        [child] = eventually(lambda: list(filter(_is_measuring, self.children())))
        self._children.append(child)
        return child

    def go_on(self):
        self.gate.unlink(missing_ok=True)

    def measured(self):
        return measurements(map(json.loads, self._points.read_text().splitlines()))

    def has_left_nothing_behind(self):
        return not self.children() and all(map(has_ended, self._children))

    def is_as_new(self):
        is_one_alive = [worker.process.poll() for worker in self.workers] == [None]
        return is_one_alive and not (self.children() or self.gate.exists() or self.late.exists())

    def close(self):
        for worker in self.workers:
            worker.kill()


class Run:
    def __init__(self, machine, run_id):
        self.machine, self.team, self.id = machine, machine.team, run_id

    def __getitem__(self, field):
        return self.team.api.get(f"/runs/{self.id}").raise_for_status().json()[field]

    def points(self):
        return measurements(self.team.api.get(f"/runs/{self.id}/points").json()["items"])

    def page(self):
        answer = self.team.api.get(f"{self.team.url}/runs/{self.id}")
        return html.unescape(answer.raise_for_status().text)

    def cancel(self):
        return self.team.api.post(f"/runs/{self.id}/cancel").raise_for_status().json()

    def ends(self, status, attempts=1, saying=""):
        eventually(lambda: self["status"] not in ("queued", "running"))
        assert (self["status"], self["attempts"]) == (status, attempts), self["error"]
        assert saying in self.page()
        eventually(self.machine.has_left_nothing_behind)

    def succeeds(self, attempts=1):
        """With exactly the points that its last attempt measured."""
        self.machine.go_on()
        self.ends("succeeded", attempts)
        assert self.points() == self.machine.measured()
        assert {workload for workload, *_ in self.points()} >= {"add", "copy"}
        assert (STARTED_AGAIN in self.page()) == (attempts > 1)
