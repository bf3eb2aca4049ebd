"""The time of each call against how many are made before waiting."""

from breakeven import units
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Point
from breakeven.reports.charts import parts
from breakeven.reports.charts.figures import Chart, Json, chart
from breakeven.reports.glossary import MODES
from breakeven.reports.titles import sweep_title


def latency_chart(sweep: MeasuredSweep) -> Chart:
    traces = [trace for points in sweep.curves.values() for trace in _curve(points, sweep)]
    layout = parts.layout(sweep, traces, "µs a call", log_y=True)
    return chart(f"{sweep_title(sweep)}: {sweep.workload.formula}", traces, layout)


def _curve(points: list[Point], sweep: MeasuredSweep) -> list[Json]:
    # Each call is one FLOP, so `flops` counts the calls.
    return parts.curve(
        f"{MODES[points[0].mode].label}, {points[0].variant}",
        parts.COLOURS[points[0].mode],
        [parts.x_of(point, sweep) for point in points],
        [1e6 * point.seconds / point.flops for point in points],
        [(1e6 * point.low / point.flops, 1e6 * point.high / point.flops) for point in points],
        [parts.hover(p, f"{units.duration(p.seconds / p.flops)} a call") for p in points],
        style=parts.style_of(points[0], sweep),
        hollow=[bool(point.flags) for point in points],
    )
