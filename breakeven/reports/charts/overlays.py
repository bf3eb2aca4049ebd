"""Several runs' curves and roofs, on the same axes."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple, get_args

from breakeven import units
from breakeven.analysis.comparisons.pairs import curve_of
from breakeven.analysis.peaks import can_give_peak, rate_of, unit_of
from breakeven.analysis.roofs import Roofs, find_roofs
from breakeven.models.dtypes import Dtype
from breakeven.models.measurements import MeasuredSweep, curves
from breakeven.models.points import Mode, Point, Side
from breakeven.models.run_files import RunFile
from breakeven.reports.charts import parts
from breakeven.reports.charts.colours import LineStyle, line_styles
from breakeven.reports.charts.figures import Chart, Json, Panel, Section, chart
from breakeven.reports.charts.roofline import LEFT, RIGHT
from breakeven.reports.charts.sections import KIND_TITLES, headlines_first
from breakeven.reports.glossary import MODES
from breakeven.reports.titles import sweep_details, sweep_title

_NOTE = "Each chart is one way to do the work, with a line for each run. Hollow points are flagged."
_ROOFS_NOTE = "The most that each could do: memory on the slope, and matrix products on the flat."
# A chart for every variant in every mode would bury these: the GPU's best, and the plain code.
_BEST_OF: tuple[tuple[Mode, ...], ...] = (("kernel", "resident", "pinned"), ("pageable",), ("cpu",))


class _Line(NamedTuple):
    name: str
    style: LineStyle
    sweep: MeasuredSweep
    points: list[Point]


def overlay_sections(runs: Mapping[str, RunFile], only: Dtype | None = None) -> list[Section]:
    """Draw several runs on the same charts. The runs are by name, the baseline first."""
    devices = [(run.machine, run.gpu_index) for run in runs.values()]
    styles = dict(zip(runs, line_styles(devices), strict=True))
    lines: dict[Hashable, dict[str, _Line]] = defaultdict(dict)
    for name, run in runs.items():
        for sweep in run.measured_sweeps():
            if only not in (None, sweep.plan.dtype) and sweep.workload.kind != "transfer":
                continue
            for points in curves(p for p in sweep.points if p.dtype == sweep.plan.dtype).values():
                if sweep.plan.axes and len(points) > 1:
                    key = curve_of(points[0], sweep), run.version_of(sweep.workload.name)
                    lines[key][name] = _Line(name, styles[name], sweep, points)
    shared: dict[int, list[list[_Line]]] = defaultdict(list)
    for first, *others in (by_name.values() for by_name in lines.values()):
        if others and first.name == next(iter(runs)):
            shared[first.sweep.index].append([first, *others])
    groups = sorted(shared.values(), key=lambda group: headlines_first(group[0][0].sweep))
    sections = [
        Section(title, _NOTE, [_panel(g) for g in groups if g[0][0].sweep.workload.kind == kind])
        for kind, title in KIND_TITLES.items()
        if kind != "latency"
    ]
    sections.append(Section("Rooflines", _ROOFS_NOTE, _roofline_panels(runs, styles, only)))
    return [section for section in sections if section.panels]


def _panel(group: list[list[_Line]]) -> Panel:
    sweep, charts = group[0][0].sweep, {}
    for modes in _BEST_OF:
        if fit := [lines for lines in group if lines[0].points[0].mode in modes]:
            lines = max(fit, key=lambda lines: _merit(lines[0], modes))
            charts[f"overlay-{sweep.index}-{modes[0]}"] = _chart(lines)
    return Panel(sweep_details(sweep), charts, group=sweep.workload.name)


def _merit(line: _Line, modes: tuple[Mode, ...]) -> tuple[int, bool, float]:
    last = line.points[-1]
    gives_a_peak = any(can_give_peak(rule, last) for rule in line.sweep.workload.peaks)
    is_wanted = gives_a_peak if modes[1:] else line.sweep.is_plain(last)
    return -modes.index(last.mode), is_wanted, last.gbps


def _chart(lines: list[_Line]) -> Chart:
    sweep, first = lines[0].sweep, lines[0].points[0]
    unit, traces = unit_of(sweep), []
    for line in lines:
        rates = [rate_of(point, unit) for point in line.points]
        pairs = list(zip(line.points, rates, strict=True))
        traces += parts.curve(
            line.name,
            line.style.colour,
            [parts.x_of(point, line.sweep) for point in line.points],
            rates,
            [parts.rate_band(point, rate) for point, rate in pairs],
            [f"{parts.text(line.name)}<br>{parts.hover(p, units.rate(r, unit))}" for p, r in pairs],
            style=int(line.style.dashed),
            hollow=[bool(point.flags) for point in line.points],
        )
    layout = parts.layout(sweep, traces, unit, log_y=False)
    title = f"{sweep_title(sweep)}: {MODES[first.mode].label}, {first.variant}"
    return chart(title, traces, layout, unit)


def _roofline_panels(
    runs: Mapping[str, RunFile], styles: Mapping[str, LineStyle], only: Dtype | None
) -> list[Panel]:
    dtypes = [only] if only else list(get_args(Dtype))
    # Without a GPU given, no rated limit stands in for a roof that was not measured.
    roofs = {name: find_roofs(run.measured_sweeps(), None, dtypes) for name, run in runs.items()}
    panels = []
    for dtype in dtypes:
        charts = {
            f"roofline-{side}-{dtype}": found
            for side in get_args(Side)
            if (found := _roofline(roofs, styles, side, dtype))
        }
        panels += [Panel(dtype, charts)] if charts else []
    return panels


def _roofline(
    runs: Mapping[str, Roofs], styles: Mapping[str, LineStyle], side: Side, dtype: Dtype
) -> Chart | None:
    traces: list[Json] = []
    for name, roofs in runs.items():
        memory, flat = roofs.get(side, "memory"), roofs.get(side, "matmul", dtype)
        if memory and flat and flat.ridge:
            rates = f"{units.rate(memory.value, memory.unit)}, {units.rate(flat.value, flat.unit)}"
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": parts.legend(f"{name}: ") + f"<br>{rates}",
                    "x": [LEFT, flat.ridge, RIGHT],
                    "y": [LEFT * memory.value, flat.value, flat.value],
                    "hoverinfo": "text",
                    "hovertext": parts.text(f"{name}: ridge at {units.digits(flat.ridge)}"),
                    "line": parts.stroke(styles[name].colour, dashed=styles[name].dashed),
                }
            )
    if len(traces) < 2:
        return None
    axes = {"xaxis": parts.decades("FLOPs for each byte moved"), "yaxis": parts.decades("GFLOPS")}
    return chart(f"{side.upper()} roofline in {dtype}", traces, axes, "GFLOPS")
