"""Two ways to compute the same result, by time, since they may do different FLOPs."""

from app.analysis import units
from app.analysis.races import Race
from app.charts import parts
from app.charts.parts import Chart, Json
from worker.protocol import Point


def duel_chart(duel: Race) -> Chart:
    traces = [
        *_curve([heat.against for heat in duel.heats], duel, dashed=False),
        *_curve([heat.subject for heat in duel.heats], duel, dashed=True),
    ]
    layout = parts.layout(duel.sweep, traces, "ms a call", log_y=True)
    return Chart("The time of each", {"data": traces, "layout": layout})


def _curve(points: list[Point], duel: Race, *, dashed: bool) -> list[Json]:
    return parts.curve(
        points[0].variant,
        parts.COLOURS[points[0].mode],
        [parts.x_of(point, duel.sweep) for point in points],
        [1000 * point.seconds for point in points],
        [(1000 * point.low, 1000 * point.high) for point in points],
        [parts.hover(point, units.duration(point.seconds)) for point in points],
        dashed=dashed,
        hollow=[bool(point.flags) for point in points],
    )
