"""The whole path, in real processes: HTTP, Celery, the worker, the measuring process, SQLite."""

import signal

import pytest

from tests.support import SLOW, TINY, Up, eventually, has_ended


def points_of_the_first_sweep(up, run_id):
    """The next sweep may have had time for some points too."""
    return [p for p in up.api.get(f"/runs/{run_id}/points").json()["items"] if p["sweep"] == 0]


def test_a_run_is_measured_stored_and_summed_up(up):
    too_large = {"workload": "matmul", "dtype": "float32", "sizes": [64, 400_000]}
    run = up.ended(up.submit(too_large, TINY))
    points = up.api.get(f"/runs/{run['id']}/points").json()["items"]
    findings = up.api.get(f"/runs/{run['id']}/findings").json()
    assert (run["status"], run["error"]) == ("succeeded", None)
    assert {(p["workload"], p["size"]) for p in points} == {
        ("matmul", 64),
        ("add", 1000),
        ("add", 4000),
    }
    assert {skip["cause"] for skip in run["skipped"]} == {"memory", "no_gpu"}
    assert [(p["quantity"], p["side"]) for p in findings["peaks"]] == [("matmul_float32", "cpu")]
    assert up.api.get(f"/runs/{run['id']}/export?format=json").json()["points"] == points


@pytest.mark.parametrize(
    ("ending", "words"), [("SIGSEGV", "Segmentation fault"), ("SIGKILL", "memory")]
)
def test_a_crash_fails_its_run_keeps_its_points_and_the_next_run_works(up, ending, words):
    crashing, following = up.submit(*SLOW), up.submit(TINY)
    up.measuring_process(crashing).send_signal(getattr(signal, ending))
    run = up.ended(crashing)
    assert (run["status"], run["attempts"]) == ("failed", 1)
    assert len(points_of_the_first_sweep(up, crashing)) == 4
    assert words in run["error"]
    assert up.ended(following)["status"] == "succeeded"


def test_cancel_ends_the_measuring_process(up):
    run_id = up.submit(*SLOW)
    process = up.measuring_process(run_id)
    up.api.post(f"/runs/{run_id}/cancel")
    eventually(lambda: has_ended(process), seconds=5)
    assert up.ended(up.submit(TINY))["status"] == "succeeded"
    assert up.run(run_id)["status"] == "cancelled"
    assert len(points_of_the_first_sweep(up, run_id)) == 4


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_restart_loses_no_run_and_leaves_no_process(up, ending):
    running, queued = up.submit(*SLOW), up.submit(TINY)
    process = up.measuring_process(running)
    up.process.send_signal(getattr(signal, ending))
    up.process.communicate(timeout=20)
    eventually(lambda: has_ended(process), seconds=5)

    up.start()
    eventually(lambda: up.run(running)["attempts"] == 2, seconds=15)
    assert up.api.post(f"/runs/{running}/cancel").json()["status"] == "cancelled"
    assert len(points_of_the_first_sweep(up, running)) == 4
    assert up.ended(queued)["status"] == "succeeded"


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.slow
def test_ctrl_c_stops_it_cleanly(tmp_path, capfd, busy):
    up = Up(tmp_path / "data").start()
    if busy:
        up.measuring_process(up.submit(*SLOW))
    up.process.send_signal(signal.SIGINT)
    printed, _ = up.process.communicate(timeout=20)
    up.api.close()
    assert (up.process.returncode, printed, capfd.readouterr().err) == (0, "", "")
