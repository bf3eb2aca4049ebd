"""A sweep's bandwidth or GFLOPS against size, with each curve's peak marked."""

from breakeven import units
from breakeven.analysis.peaks import has_levelled_off, rate_of, top_of, unit_of
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Point
from breakeven.reports.charts import parts
from breakeven.reports.charts.figures import Chart, Json, chart
from breakeven.reports.glossary import MODES
from breakeven.reports.titles import sweep_title


def rate_chart(sweep: MeasuredSweep) -> Chart:
    kind, unit = sweep.workload.kind, unit_of(sweep)
    # With copies, element-wise work shows the link's speed and says nothing of memory.
    shown = [
        points
        for (_, mode), points in sweep.curves.items()
        if kind != "memory" or mode in ("cpu", "kernel", "resident")
    ]
    # The legend gives every peak. A label on any but the highest would cross other curves.
    tops = [top for points in shown if (top := top_of(points, sweep))]
    highest = max(tops, key=lambda point: rate_of(point, unit), default=None)
    traces = [trace for points in shown for trace in _curve(points, sweep, highest)]
    layout = parts.layout(sweep, traces, unit, log_y=kind != "transfer")
    return chart(f"{sweep_title(sweep)}: {sweep.workload.formula}", traces, layout, unit)


def _curve(points: list[Point], sweep: MeasuredSweep, highest: Point | None) -> list[Json]:
    unit, mode = unit_of(sweep), points[0].mode
    rates = [rate_of(point, unit) for point in points]
    top = top_of(points, sweep)
    name = f"{MODES[mode].label}, {points[0].variant}"
    if points[0].dtype != sweep.plan.dtype:
        name += f" in {points[0].dtype}"
    if top:
        # Curves stop at different sizes, so one that is cut short must not pass for the slower.
        is_rising = sweep.is_a_curve and top is points[-1] and not has_levelled_off(top, sweep)
        name += f": {'at least ' * is_rising}{units.rate(rate_of(top, unit), unit)}"
    traces = parts.curve(
        name,
        parts.COLOURS[mode],
        [parts.x_of(point, sweep) for point in points],
        rates,
        [parts.rate_band(p, r) for p, r in zip(points, rates, strict=True)],
        [
            parts.hover(p, f"{units.rate(r, unit)} in {units.duration(p.seconds)}")
            for p, r in zip(points, rates, strict=True)
        ],
        style=parts.style_of(points[0], sweep),
        hollow=[bool(point.flags) for point in points],
    )
    if top:
        star = parts.decoration(name) | {
            "mode": "markers+text",
            "x": [parts.x_of(top, sweep)],
            "y": [rate_of(top, unit)],
            "textposition": "top right" if top is points[0] else "top left",
            "cliponaxis": False,
            "marker": {"symbol": "star", "size": 14, "color": parts.COLOURS[mode]},
        }
        if top is highest and sweep.is_a_curve:
            star["text"] = [f"<b>{units.rate(rate_of(top, unit), unit)}</b>"]
        traces.append(star)
    return traces
