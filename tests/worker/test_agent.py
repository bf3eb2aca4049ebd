"""A real agent and measuring process, against the real service over a line that drops replies."""

from itertools import cycle

import httpx2

from tests.support import NO_GPU, TINY
from worker import agent
from worker.client import Client


def test_no_point_is_lost_or_doubled_when_every_other_reply_is(client, monkeypatch, tmp_path):
    drops = cycle([True, False])

    def post(self, path, content):
        headers = {"Content-Type": "application/json"}
        reply = client.request("POST", f"/api/v1/worker{path}", content=content, headers=headers)
        if next(drops):
            raise httpx2.ReadError("The reply was lost.")
        return reply

    sweeps = [TINY | {"workload": name} for name in ("add", "copy", "triad")]
    run = client.post("/api/v1/runs", json={"sweeps": sweeps}).headers["Location"]
    monkeypatch.setattr(httpx2.Client, "post", post)
    monkeypatch.setattr(agent, "_REPORT_SECONDS", 0.02)
    monkeypatch.setattr(agent, "_RETRY_SECONDS", 0.02)
    agent.Agent(Client("http://localhost", "unused"), NO_GPU, tmp_path / "lock").empty_the_queue()

    points = client.get(f"{run}/points").json()["items"]
    assert len({(p["workload"], p["variant"], p["size"]) for p in points}) == len(points) == 12
    assert [client.get(run).json()[key] for key in ("status", "attempts")] == ["succeeded", 1]
