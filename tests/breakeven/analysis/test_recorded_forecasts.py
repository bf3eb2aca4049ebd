"""Forecasts from real runs, for shapes that they did not measure."""

import random
from functools import cache

import pytest

from breakeven.analysis.forecasts.forecast import make_forecast
from breakeven.analysis.forecasts.predictors import Predictor
from breakeven.analysis.forecasts.problem import Problem
from breakeven.models.run_files import RunFile
from breakeven.reports.forecasts import report_forecast
from breakeven.workloads.registry import WORKLOADS
from tests.recorded import MODELS, repeats
from tests.support import ROOT, changed

FASTER_AND_SLOWER = [
    ("kernel", "resident"),
    *((faster, slower) for faster in ("kernel", "resident") for slower in ("pinned", "pageable")),
]
REFERENCES = sorted(file.stem for file in (ROOT / "app/reference").glob("*.json"))


@cache
def reference(name):
    return RunFile.model_validate_json((ROOT / f"app/reference/{name}.json").read_bytes())


def ask(run, name, shape, dtype="float32", reuse=1):
    workload = WORKLOADS[name]
    shape = shape if isinstance(shape, dict) else workload.cube(shape)
    problem = Problem(workload, dtype, shape, reuse)
    sides = Predictor(problem, [run]), Predictor(problem, [run], run.gpu)
    forecast = report_forecast(problem, make_forecast(problem, *sides))
    return forecast, {time.mode: time for time in forecast.times}


def assert_in_order(forecast, times):
    for time in forecast.times:
        assert not time.seconds or 0 < time.low <= time.seconds <= time.high
    copying = [times[mode] for mode in ("pinned", "pageable") if mode in times]
    if [time.basis for time in copying] == ["forecast", "forecast"]:
        assert times["pinned"].seconds <= times["pageable"].seconds
    for faster, slower in FASTER_AND_SLOWER:
        if faster in times and slower in times and times[slower].seconds:
            assert times[faster].seconds <= times[slower].seconds
            if times[slower].forecast:
                assert times[faster].forecast.seconds <= times[slower].forecast.seconds


@pytest.mark.parametrize("source", [*REFERENCES, *(f"quick {m}" for m in MODELS)])
def test_no_mode_is_missing_or_slower_where_one_that_does_more_has_a_time(source):
    rng, checked = random.Random(source), 0
    for run in repeats(source.split()[1]) if " " in source else [reference(source)]:
        for name in sorted({point.workload for point in run.points}):
            workload, own = WORKLOADS[name], [p for p in run.points if p.workload == name]
            needed = [p for p in run.points if p.workload in (name, "upload", "download")]
            # Any curve may have been cut short, or left out.
            lost = rng.choice([None, "kernel", "resident", "pinned"])
            kept = [p for p in needed if p.mode != lost or rng.random() < 0.1]
            for points in (needed, kept):
                point = rng.choice(own)
                stretch = rng.choice([1, 3, 30])
                shape = {
                    axis: max(round(length * stretch ** rng.uniform(-1, 1)), 1)
                    for axis, length in point.shape.items()
                }
                reuse = 1 if workload.kind == "transfer" else rng.choice([1, 7])
                part = run.model_copy(update={"points": points})
                forecast, times = ask(part, name, shape, point.dtype, reuse)
                assert_in_order(forecast, times)
                checked += any(time.seconds for time in forecast.times)
    assert checked


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("name", "shape", "dtype"),
    [
        ("matmul", 10_000, "float64"),
        ("fft", 1_000_000, "float32"),
        ("add", 35_000_000, "float32"),
        ("gram", {"rows": 85_209, "cols": 562}, "float64"),
        ("sum", 48_000_000, "float64"),
        ("sort", 8_600_000, "float64"),
        ("solve", 3000, "float32"),
        ("solve", 2048, "float32"),
    ],
)
def test_a_large_shape_has_a_time_in_every_mode_and_a_winner(model, name, shape, dtype):
    forecast, times = ask(reference(model), name, shape, dtype)
    assert (forecast.gap, times["resident"].winner) == (None, "gpu")
    assert all(time.seconds for time in forecast.times)
    assert_in_order(forecast, times)


def test_a_huge_product_runs_at_the_rate_that_was_measured_apart():
    forecast, times = ask(reference("h100"), "matmul", 10_000, "float64")
    # PyTorch reached 60.6 TFLOPS on this model.
    assert times["resident"].low < 2e12 / 60.6e12 < times["resident"].high
    assert (forecast.winner, times["cpu"].caveat) == ("gpu", "far")
    assert "scaled from the nearest" in " ".join(forecast.sentences)


def test_a_shape_that_overfills_the_host_gets_no_time_there():
    run = reference("h200")
    small = changed(run.environment, cpu=changed(run.environment.cpu, memory_bytes=2**30))
    forecast, times = ask(run.model_copy(update={"environment": small}), "add", 10**9)
    assert (forecast.gap, times["cpu"].seconds, forecast.fits) == ("too_large", None, True)
    assert "host’s memory" in forecast.sentences[-1]


@pytest.mark.parametrize(
    ("rows", "cols", "dtype", "in_a_loop"),
    [(176, 8335, "float64", 0.0210), (74, 19535, "float32", 0.00897)],
)
def test_a_wide_svd_is_forecast_as_a_plain_loop_timed_it_on_that_h100(rows, cols, dtype, in_a_loop):
    _, times = ask(reference("h100-science"), "svd", {"rows": rows, "cols": cols}, dtype)
    assert times["resident"].seconds == pytest.approx(in_a_loop, rel=0.3)


@pytest.mark.parametrize("shape", [{"rows": 5000, "cols": 100}, {"rows": 100, "cols": 5000}])
def test_a_mode_with_shapes_nearby_overrules_one_that_is_scaled_from_afar(shape):
    """With copies, 5,968 × 88 was measured at 10.6 ms and 5,221 × 134 at 16.7 ms."""
    forecast, times = ask(reference("h100-science"), "svd", shape)
    assert_in_order(forecast, times)
    assert all(0.0106 < times[mode].seconds < 0.0167 for mode in ("resident", "pinned", "pageable"))


def test_a_noisy_pinned_time_is_not_shown_above_the_pageable_one():
    _, times = ask(reference("h200"), "row_chain", 16, "float64")
    pinned, pageable = times["pinned"], times["pageable"]
    assert (pinned.basis, pinned.caveat, pinned.seconds) == ("measured", "capped", pageable.seconds)
