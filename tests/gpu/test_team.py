import pytest

from tests.support import eventually
from tests.team import Team

pytestmark = pytest.mark.gpu


def test_a_worker_that_joins_a_team_measures_its_gpu(database_url, tmp_path):
    with Team(tmp_path, database_url) as team:
        team.add_worker("joined")
        [machine] = team.api.get("/machines").json()["items"]
        sweep = {"workload": "matmul", "dtype": "float32", "sizes": [16, 128, 1024]}
        answer = team.api.post("/runs", json={"machine": "joined", "gpu": 0, "sweeps": [sweep]})
        path = f"/runs/{answer.raise_for_status().json()['id']}"
        eventually(lambda: team.api.get(path).json()["finished_at"])
        run, findings = team.api.get(path).json(), team.api.get(f"{path}/findings").json()

    assert (run["status"], run["skipped"]) == ("succeeded", [])
    assert run["gpu_uuid"] == machine["gpus"][0]["uuid"]
    assert {peak["side"] for peak in findings["peaks"]} == {"cpu", "gpu"}
