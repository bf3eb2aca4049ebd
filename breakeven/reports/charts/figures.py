"""A chart as Plotly takes it, and the panels and sections that charts are arranged in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from breakeven.models.points import Mode
from breakeven.reports.tables.table import Table


class KeyLine(NamedTuple):
    """A line that is named above its charts, to keep their legends short."""

    words: str
    mode: Mode
    dash: str


_MOST_TABS = 8
_MOST_LEVEL_LABELS, _PLOT_PIXELS, _PIXELS_A_CHARACTER = 3, 300, 7
Json = dict[str, Any]

LEGEND: Json = {
    "orientation": "h",
    "xref": "container",
    "x": 0.02,
    "yref": "container",
    "y": 0,
    "yanchor": "bottom",
    "tracegroupgap": 0,
}
_LAYOUT = {"margin": {"t": 28, "r": 16, "b": 48, "l": 56}, "showlegend": True, "legend": LEGEND}


@dataclass(frozen=True)
class Chart:
    title: str
    figure: Json | None
    """None once it has been stored apart, to be fetched when it is shown."""
    wide: bool = False
    height: int | None = None
    """In pixels and without its legend, where that depends on what it shows."""


@dataclass(frozen=True)
class Panel:
    """Charts that are shown together, each under the id that links to it."""

    label: str
    charts: dict[str, Chart]
    sentences: Sequence[str] = ()
    key: Sequence[KeyLine] = ()
    table: Table | None = None
    group: str | None = None
    """A workload's name. `label` then tells the panel from that workload's others."""

    @property
    def title(self) -> str:
        """What it is called where it is not among its group."""
        return f"{self.group} in {self.label}" if self.group else self.label


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    panels: list[Panel]

    @property
    def groups(self) -> dict[str, list[Panel]]:
        """Its panels by their groups, where one row of tabs would be too long. Otherwise empty."""
        groups: dict[str, list[Panel]] = {}
        for panel in self.panels if len(self.panels) > _MOST_TABS else ():
            if panel.group:
                groups.setdefault(panel.group, []).append(panel)
        return groups


def chart(
    title: str,
    traces: list[Json],
    layout: Json,
    unit: str = "",
    *,
    wide: bool = False,
    height: int | None = None,
) -> Chart:
    """Return a chart that lacks only a page's colours. The unit is that of its y values."""
    if unit == "GFLOPS":
        traces, layout = _with_scaled_flops(traces, layout)
    if layout["xaxis"].get("type") == "category":
        height = height or _height_above_labels({x for trace in traces for x in trace["x"]})
    axes = {axis: layout[axis] | {"automargin": True} for axis in ("xaxis", "yaxis")}
    return Chart(title, {"data": traces, "layout": _LAYOUT | layout | axes}, wide, height)


def _height_above_labels(labels: set[str]) -> int | None:
    """Plotly stands many labels on end, and takes their room from the plot."""
    if len(labels) <= _MOST_LEVEL_LABELS:
        return None
    return _PLOT_PIXELS + _PIXELS_A_CHARACTER * max(map(len, labels))


def _with_scaled_flops(traces: list[Json], layout: Json) -> tuple[list[Json], Json]:
    """Make the axis read as the tables do: 60 TFLOPS, or 60T on a logarithmic scale."""
    axis = dict(layout["yaxis"])
    if axis.get("type") == "log":
        factor = 1e9
        axis |= {"title": {"text": "FLOPS"}, "tickformat": "~s"}
    elif any(rate >= 1000 for trace in traces for rate in trace["y"]):
        factor = 1e-3
        axis |= {"title": {"text": "TFLOPS"}}
    else:
        return traces, layout

    def scaled(rates: Iterable[float]) -> list[float]:
        return [rate * factor for rate in rates]

    def scale(trace: Json) -> Json:
        bars = {name: scaled(lengths) for name, lengths in trace.get("error_y", {}).items()}
        return trace | {"y": scaled(trace["y"])} | ({"error_y": bars} if bars else {})

    if ends := axis.get("range"):
        # The range of a logarithmic axis is in powers of ten.
        axis["range"] = [end + 9 for end in ends] if axis.get("type") == "log" else scaled(ends)
    return [scale(trace) for trace in traces], layout | {"yaxis": axis}
