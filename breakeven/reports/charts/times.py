"""Charts of time, for work whose FLOPs differ between its variants or are not known."""

from collections import Counter

from breakeven import units
from breakeven.analysis.series import SeriesComparison
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Mode, Point
from breakeven.reports.charts import parts
from breakeven.reports.charts.figures import Chart, Json, chart
from breakeven.reports.glossary import MODES
from breakeven.reports.titles import sweep_subject

# With more, the lines of several variants could not be told apart.
_MODES_OF_RIVALS = ("cpu", "resident", "pageable")


def time_chart(comparison: SeriesComparison) -> Chart:
    """Draw the times of two ways to the same result."""
    against = [sample.against for sample in comparison.samples]
    subject = [sample.subject for sample in comparison.samples]
    curves = [(against[0].variant, against, 0), (subject[0].variant, subject, 1)]
    return _chart("The time of each", comparison.sweep, curves, against)


def modes_chart(sweep: MeasuredSweep) -> Chart:
    """Draw a sweep's time in each mode. Several variants differ in their dashes."""
    curves, seen = [], Counter[Mode]()
    has_rivals = len({mode for _, mode in sweep.curves}) < len(sweep.curves)
    for (variant, mode), points in sweep.curves.items():
        if not has_rivals or mode in _MODES_OF_RIVALS:
            name = MODES[mode].label + f", {variant}" * has_rivals
            curves.append((name, points, seen[mode]))
            seen[mode] += 1
    return _chart(sweep_subject(sweep), sweep, curves, sweep.points)


def _chart(
    title: str,
    sweep: MeasuredSweep,
    curves: list[tuple[str, list[Point], int]],
    slowest: list[Point],
) -> Chart:
    unit, scale = ("µs", 1e6) if all(point.seconds < 1e-3 for point in slowest) else ("ms", 1e3)
    traces = [trace for each in curves for trace in _curve(*each, sweep, scale)]
    return chart(title, traces, parts.layout(sweep, traces, f"{unit} a call", log_y=True))


def _curve(
    name: str, points: list[Point], style: int, sweep: MeasuredSweep, scale: float
) -> list[Json]:
    return parts.curve(
        name,
        parts.COLOURS[points[0].mode],
        [parts.x_of(point, sweep) for point in points],
        [scale * point.seconds for point in points],
        [(scale * point.low, scale * point.high) for point in points],
        [parts.hover(point, units.duration(point.seconds)) for point in points],
        style=style,
        # Being in the cache casts doubt on a rate of memory, and none on a time.
        hollow=[bool(set(point.flags) - {"in_cache"}) for point in points],
    )
