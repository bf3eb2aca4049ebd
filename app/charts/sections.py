"""Arranges a run's charts in sections, by the kind of each workload."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.analysis.evidence import MeasuredSweep
from app.analysis.findings import about_sweep
from app.analysis.races import find_races
from app.charts.latency import latency_chart
from app.charts.parts import Chart
from app.charts.rates import rate_chart
from app.charts.speed_ups import speed_up_chart
from app.glossary import HEADLINES
from worker.protocol import Kind

_KINDS: dict[Kind, tuple[str, str]] = {
    "transfer": (
        "Transfer bandwidth",
        "The copy alone. Solid lines allocate the destination, and dotted ones reuse it. "
        "A star marks a curve’s peak among large arrays.",
    ),
    "memory": (
        "Memory bandwidth",
        "Bytes read plus bytes written, over time. Solid lines are the plain code. Hollow points "
        "are flagged, mostly as in the cache. A star marks the best of those beyond it.",
    ),
    "compute": (
        "Arithmetic",
        "GFLOPS over the whole time, so the pinned and pageable curves pay for their copies. "
        "A star marks a curve’s peak, and hollow points are flagged.",
    ),
    "latency": (
        "Launch latency",
        "The cost of a call that has next to no work. One call pays for the whole wait, and "
        "many share it. Solid lines are the plain code.",
    ),
}
_SPEED_UP_NOTE = (
    "Above the grey line the GPU wins. "
    "A diamond marks a crossover, and its bar how far off that may be."
)


@dataclass(frozen=True)
class Panel:
    """Charts that are shown together, each under the id that links to it."""

    label: str
    charts: dict[str, Chart]
    sentences: Sequence[str] = ()


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    panels: list[Panel]


def chart_sections(measured: list[MeasuredSweep]) -> list[Section]:
    # Held points are few, and have a table.
    sweeps = [sweep for sweep in measured if sweep.plan.load == "burst"]
    sections = [
        Section(title, note, _rate_panels([s for s in sweeps if s.workload.kind == kind]))
        for kind, (title, note) in _KINDS.items()
    ]
    arithmetic_first = sorted(sweeps, key=lambda sweep: sweep.workload.kind != "compute")
    races = [panel for sweep in arithmetic_first if (panel := _race_panel(sweep))]
    sections.append(Section("Speed-up over the CPU", _SPEED_UP_NOTE, races))
    return [section for section in sections if section.panels]


def _rate_panels(sweeps: list[MeasuredSweep]) -> list[Panel]:
    """A panel for each workload, unless all the charts fit side by side."""
    panels: dict[str, Panel] = {}
    for sweep in sorted(sweeps, key=_headlines_first):
        label = sweep.workload.name if len(sweeps) > 2 else ""
        if label and sweep.has_narrow_dtype:
            label += ", less precise"
        panel = panels.setdefault(label, Panel(label, {}))
        chart = latency_chart if sweep.workload.kind == "latency" else rate_chart
        panel.charts[f"rate-{sweep.index}"] = chart(sweep)
    return list(panels.values())


def _headlines_first(sweep: MeasuredSweep) -> tuple[bool, bool]:
    rules = sweep.workload.peaks
    return not rules, not any(rule.quantity in HEADLINES for rule in rules)


def _race_panel(sweep: MeasuredSweep) -> Panel | None:
    races = find_races(sweep)
    charts = {
        f"{name}-{sweep.index}": speed_up_chart(title, group)
        for name, title, group in (
            ("plain", "Plain CuPy against plain NumPy", [r for r in races if r.is_plain]),
            ("best", "Best against best", [r for r in races if not r.is_plain]),
        )
        if group
    }
    return Panel(sweep.title, charts, about_sweep(sweep)) if charts else None
