"""A figure is whole as Python makes it, since a notebook has none of the pages' scripts."""

import pytest
from plotly.graph_objects import Figure

from app.imports import references
from breakeven.analysis.findings import analyse
from breakeven.planning.choices import Choice
from breakeven.reports.charts.figures import chart
from breakeven.reports.charts.sections import chart_sections
from tests.recorded import recording
from tests.slow_machines import MACHINES, measure_on


def charts_of(run):
    panels = (panel for section in chart_sections(analyse(run)) for panel in section.panels)
    return {name: each for panel in panels for name, each in panel.charts.items()}


def curves_of(each):
    return [trace for trace in each.figure["data"] if "name" in trace]


def test_a_curve_that_was_cut_short_does_not_pass_for_the_slower():
    [run] = (run for run in references.shipped() if run.machine == "reference-h200")
    legends = {
        each.title.partition(":")[0]: [curve["name"] for curve in curves_of(each)]
        for each in charts_of(run).values()
    }
    assert ["at least" in name for name in legends["solve in float32"]] == [True] * 4
    assert "Kernel alone, cupy: 51.3 TFLOPS" in legends["matmul in float32"]


@pytest.mark.parametrize("workload", ["matmul_peak", "launch", "row_chain"])
def test_no_two_curves_of_a_chart_look_alike_and_no_two_tabs_share_a_name(workload):
    run, _ = measure_on(MACHINES["h100"], Choice(workload=workload, target={"streams": True}))
    for section in chart_sections(analyse(run)):
        assert len({panel.title for panel in section.panels}) == len(section.panels)
    rates = [each for name, each in charts_of(run).items() if name.startswith("rate")]
    assert rates
    for curves in map(curves_of, rates):
        assert len({str(curve["line"]) for curve in curves}) == len(curves)


def test_plotly_accepts_every_figure_of_a_run():
    for each in charts_of(recording()).values():
        assert Figure(each.figure).data


@pytest.mark.parametrize(
    ("axis", "gflops", "title", "drawn"),
    [({"type": "log"}, 60, "FLOPS", 60e9), ({}, 60_000, "TFLOPS", 60), ({}, 600, "GFLOPS", 600)],
)
def test_an_axis_of_flops_reads_as_the_tables_do(axis, gflops, title, drawn):
    trace = {"y": [gflops], "error_y": {"array": [gflops]}}
    layout = {"xaxis": {}, "yaxis": axis | {"title": {"text": "GFLOPS"}}}
    figure = chart("", [trace], layout, "GFLOPS").figure
    assert figure["layout"]["yaxis"]["title"]["text"] == title
    assert figure["data"] == [{"y": [drawn], "error_y": {"array": [drawn]}}]
    assert trace["y"] == [gflops]


def test_the_headline_crossover_is_plain_square_float32_matmul_with_pageable_copies():
    found = analyse(recording()).headline_crossover
    assert (found.workload, found.subject.variant, found.subject.dtype, found.subject.mode) == (
        "matmul",
        "cupy",
        "float32",
        "pageable",
    )
