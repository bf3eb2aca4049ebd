"""What all charts share: colours, axes, curves with their bands, and safe text."""

import html
import math
import re
import textwrap
from collections.abc import Iterable

from breakeven import units
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Mode, Point
from breakeven.reports.charts.figures import Json
from breakeven.reports.glossary import FLAGS, MODES

# From Okabe and Ito's palette for colour-blind readers. The stylesheet has the same.
COLOURS: dict[Mode, str] = {
    "cpu": "#e69f00",
    "kernel": "#d5490f",
    "resident": "#2f8fd0",
    "pinned": "#009e73",
    "pageable": "#cc79a7",
    "overlapped": "#8a7fd6",
}
# The dashes and markers of curves that share a colour. The first are those of the plain code.
_STYLES = (
    ("solid", "circle"),
    ("dot", "square"),
    ("dash", "diamond"),
    ("dashdot", "triangle-up"),
    ("longdash", "triangle-down"),
)
# About what fits on a phone.
_LEGEND_CHARACTERS = 38


def text(words: str) -> str:
    """Escape words for Plotly, which would act on tags and on %{...}."""
    return html.escape(words, quote=False).replace("%", "&#37;")


def lines_of(lines: Iterable[str]) -> str:
    return text("\n".join(lines)).replace("\n", "<br>")


def legend(name: str) -> str:
    """Wrap a name for the legend, where Plotly would cut a long one off."""
    if len(name) <= _LEGEND_CHARACTERS:
        return text(name)
    # A figure after the colon stays in one piece.
    pieces = re.split("(?<=: )", name)
    wrapped = (textwrap.wrap(each, _LEGEND_CHARACTERS, drop_whitespace=False) for each in pieces)
    return lines_of(line for lines in wrapped for line in lines)


def stroke(colour: str, *, dashed: bool) -> Json:
    return {"color": colour, "width": 2, "dash": "dot" if dashed else "solid"}


def style_of(point: Point, sweep: MeasuredSweep) -> int:
    """Return the number of the style that tells a point's variant from the others in its mode."""
    others = [
        variant
        for (variant, mode), points in sweep.curves.items()
        if mode == point.mode and not sweep.is_plain(points[0])
    ]
    return others.index(point.variant) + 1 if point.variant in others else 0


def hover(point: Point, figure: str) -> str:
    lines = [
        f"{MODES[point.mode].label}, {point.variant}",
        units.shape(point.shape),
        figure,
        *(FLAGS[flag].label for flag in point.flags),
    ]
    return lines_of(lines)


def rate_band(point: Point, rate: float) -> tuple[float, float]:
    work = rate * point.seconds
    return work / point.high, work / point.low


def x_of(point: Point, sweep: MeasuredSweep) -> int | str:
    if not (point.size and sweep.is_a_curve):
        return text(units.shape(point.shape))
    return point.bytes if sweep.workload.kind == "transfer" else point.size


def curve(
    name: str,
    colour: str,
    x: list[int | str],
    y: list[float],
    band: list[tuple[float, float]],
    hover: list[str],
    *,
    style: int = 0,
    hollow: list[bool] | None = None,
) -> list[Json]:
    """Return the traces of one curve.

    Listed shapes have no order to draw a line through, so they get error bars and no band.
    """
    joined = len(x) > 1 and not isinstance(x[0], str)
    lows, highs = zip(*band, strict=True)
    dash, symbol = _STYLES[style % len(_STYLES)]
    line: Json = {
        "type": "scatter",
        "name": legend(name),
        "legendgroup": name,
        "mode": "lines+markers" if joined else "markers",
        "x": x,
        "y": y,
        "hovertext": hover,
        "hoverinfo": "text",
        "line": stroke(colour, dashed=False) | {"dash": dash},
        "marker": {
            "size": 6 if joined else 10,
            "symbol": [f"{symbol}-open" if flag else symbol for flag in hollow]
            if hollow
            else symbol,
        },
    }
    if not joined:
        line["error_y"] = {
            "array": [high - value for high, value in zip(highs, y, strict=True)],
            "arrayminus": [value - low for low, value in zip(lows, y, strict=True)],
        }
        return [line]
    shade = decoration(name) | {
        "mode": "none",
        "x": x + x[::-1],
        "y": highs + lows[::-1],
        "fill": "toself",
        "fillcolor": colour,
        "opacity": 0.15,
    }
    return [shade, line]


def decoration(curve_name: str) -> Json:
    """Return the settings of a trace that belongs to a curve, and is hidden with it."""
    return {"type": "scatter", "legendgroup": curve_name, "showlegend": False, "hoverinfo": "skip"}


def layout(sweep: MeasuredSweep, traces: list[Json], y_title: str, *, log_y: bool) -> Json:
    if sweep.is_a_curve:
        x_axis = _log_axis([x for trace in traces for x in trace["x"]], crowded_above=100)
        x_axis |= {"tickformat": "~s", "title": {"text": text(" = ".join(sweep.plan.axes))}}
        if sweep.workload.kind == "transfer":
            x_axis |= {"ticksuffix": "B", "title": {"text": "array size, bytes"}}
    else:
        x_axis = {"type": "category", "title": {"text": text(" × ".join(sweep.workload.axes))}}
    ys = [y for trace in traces for y in _heights(trace)]
    y_axis = _log_axis(ys, crowded_above=1000) if log_y and ys else {"rangemode": "tozero"}
    return {
        "xaxis": x_axis,
        "yaxis": y_axis | {"title": {"text": text(y_title)}, "tickformat": ",.9~g"},
    }


def _heights(trace: Json) -> list[float]:
    """With the ends of its error bars, which stretch the axis as well."""
    heights = list(trace["y"])
    if bars := trace.get("error_y"):
        for y, up, down in zip(trace["y"], bars["array"], bars["arrayminus"], strict=True):
            heights += [y - down, y + up]
    return heights


def decades(title: str, span: tuple[float, float] | None = None) -> Json:
    axis: Json = {"type": "log", "dtick": 1, "title": {"text": title}, "tickformat": ",.9~g"}
    return axis | {"range": [math.log10(end) for end in span]} if span else axis


def _log_axis(values: list[float], *, crowded_above: float) -> Json:
    """Left to itself, Plotly labels every digit of a short range, and the labels overlap."""
    drawn = [value for value in values if value > 0]
    span = max(drawn, default=1) / min(drawn, default=1)
    if span < 5:
        return {"type": "log", "nticks": 6, "minorloglabels": "complete"}
    return {
        "type": "log",
        "dtick": 1 if span > crowded_above else "D2",
        "minorloglabels": "complete",
    }
