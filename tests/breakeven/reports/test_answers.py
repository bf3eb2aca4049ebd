"""The answers, from the H100 recordings and from changed copies of them."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.imports import references
from breakeven import units
from breakeven.reports.sentences.times import time_of
from tests.support import changed, findings_of

RECORDED = {file.question.name: file for file in references.shipped() if file.question}


def at_the_shape(name, workload, variant, mode):
    file = RECORDED[name]
    listed = (point for point in file.points if not file.sweeps[point.sweep].axes)
    return next(p for p in listed if (p.workload, p.variant, p.mode) == (workload, variant, mode))


def answer(name, **slowness):
    """With each mode, or each variant, so many times slower."""
    file = RECORDED[name]
    points = [
        changed(p, rounds=[slowness.get(p.mode, slowness.get(p.variant, 1)) * r for r in p.rounds])
        for p in file.points
    ]
    return findings_of(changed(file, points=points)).answer


def test_the_machines_answer_has_its_rates_its_link_and_its_precision_ratio():
    text = " ".join(answer("machine"))
    for words in ("PCIe", "than float64 ones", "Pageable", "A + 1", "solve(A, b)", "fft(A)"):
        assert words in text


@pytest.mark.parametrize(
    ("slowness", "start"),
    [
        ({"cpu": 100}, "Yes, however you copy"),
        ({"pageable": 1.05}, "Yes, but narrowly unless you copy through pinned"),
        ({"pageable": 1000, "pinned": 0.1}, "Yes, if you copy through pinned"),
        ({"pageable": 1000, "pinned": 1000, "overlapped": 1000}, "Only if the data stays"),
        ({"cpu": 0.001}, "No."),
    ],
)
def test_the_verdict_on_many_products_follows_the_times(slowness, start):
    assert answer("many_products", **slowness)[0].startswith(start)


def test_tiny_products_are_blamed_on_calls_only_while_the_gpu_loses():
    text = " ".join(answer("tiny_products"))
    assert text.startswith("Because each step pays")
    for variant, mode in (("loop", "cpu"), ("loop", "resident"), ("fused", "resident")):
        point = at_the_shape("tiny_products", "row_chain", variant, mode)
        assert time_of(point) in text
    assert "once B is about" in text
    assert answer("tiny_products", cpu=1000)[0].startswith("The loop")


def test_the_sum_is_bound_by_memory_and_the_product_by_arithmetic():
    text = " ".join(answer("add_or_matmul"))
    assert text.startswith("Because memory binds the sum")
    assert units.rate(at_the_shape("add_or_matmul", "add", "cupy", "kernel").gbps, "GB/s") in text


def test_syrk_is_explained_only_while_it_is_slower():
    text = " ".join(answer("syrk_or_gemm"))
    assert text.startswith("Because syrk leaves")
    assert "syrk wins from about" in text
    assert answer("syrk_or_gemm", gemm=1000)[0].startswith("At 500,000 × 12")


@pytest.mark.parametrize("name", RECORDED)
def test_with_no_gpu_an_answer_gives_the_cpus_half_and_points_to_the_reference(name):
    file = RECORDED[name]
    on_cpu = [point for point in file.points if point.mode == "cpu"]
    said = findings_of(
        changed(file, points=on_cpu, environment=changed(file.environment, gpu=None))
    ).answer
    assert any(character.isdigit() for character in said[0])
    assert "reference run" in said[-1]


@settings(max_examples=60)
@given(st.sampled_from(sorted(RECORDED)), st.floats(0, 1), st.integers(0, 10**6))
def test_whatever_points_are_missing_an_answer_is_whole_sentences(name, kept, seed):
    rng = random.Random(seed)
    points = [point for point in RECORDED[name].points if rng.random() < kept]
    said = findings_of(changed(RECORDED[name], points=points)).answer
    assert said
    assert all(text.endswith(".") and "None" not in text and " ." not in text[-2:] for text in said)
