"""Arranges a run's charts in sections, by the kind of each workload."""

from collections import defaultdict
from collections.abc import Iterator

from breakeven.analysis.findings import Findings, SweepFindings
from breakeven.analysis.roofs import Roofs
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.workloads import Kind, is_function
from breakeven.reports.charts.burns import burn_sections
from breakeven.reports.charts.figures import Chart, Panel, Section
from breakeven.reports.charts.latency import latency_chart
from breakeven.reports.charts.rates import rate_chart
from breakeven.reports.charts.roofline import roofline_panel
from breakeven.reports.charts.speed_ups import names_of, speed_up_chart
from breakeven.reports.charts.times import modes_chart, time_chart
from breakeven.reports.glossary import HEADLINES, LAYOUTS
from breakeven.reports.sentences.crossovers import about_variants
from breakeven.reports.sentences.libraries import about_libraries
from breakeven.reports.tables.wins import wins_table
from breakeven.reports.titles import sweep_details

_KINDS: dict[Kind, tuple[str, str]] = {
    "transfer": (
        "Transfer bandwidth",
        "The copy alone. Solid lines allocate the destination, and dotted ones reuse it. "
        "A star marks a curve’s peak among large arrays.",
    ),
    "memory": (
        "Memory bandwidth",
        "Bytes read and written in a second. Solid lines are the plain code. Hollow points fit in "
        "the cache or are in doubt. A star marks the best size that is too large for the cache.",
    ),
    "compute": (
        "Arithmetic",
        "Arithmetic done in a second, counting the time of any copies. "
        "A star marks a curve’s peak, and hollow points are in doubt.",
    ),
    "latency": (
        "Launch latency",
        "The cost of a call that has next to no work. One call pays for the whole wait, and "
        "many share it. Solid lines are the plain code.",
    ),
}
KIND_TITLES = {kind: title for kind, (title, _) in _KINDS.items()}
_SPEED_UP, _VARIANTS, _ROOFLINE = "Speed-up over the CPU", "One way against another", "Roofline"
_SPEED_UP_NOTE = (
    "Above the grey line the GPU wins. "
    "A diamond marks a crossover, and its bar how far off that may be."
)
_TIME, _TIME_NOTE = "Time", "One call at each size. The lowest line is the fastest."
_VARIANTS_NOTE = "Two ways to the same result, with the data already on the GPU."
_ROOFLINE_NOTE = (
    "Work that does few FLOPs for each byte is bound by memory, left of the ridge, and the rest by "
    "arithmetic. Each workload stands at its chosen shape, or else at its fastest beyond the "
    "cache or its largest, in the colour of its mode. Point at one for its bottleneck."
)
# Above a chart. Listed shapes get one each, and the findings have them all.
_MOST_SENTENCES = 12
# The part of a run's page that has each section, where that is not its rates.
PARTS = {_SPEED_UP: "speed-ups", _VARIANTS: "speed-ups", _TIME: "time", _ROOFLINE: "time"}
# The sections that bear a question's answer out.
_LEADING = {
    "many_products": (_SPEED_UP,),
    "tiny_products": (_SPEED_UP, _VARIANTS),
    "add_or_matmul": (_ROOFLINE,),
    "syrk_or_gemm": (_VARIANTS,),
}


def chart_sections(findings: Findings) -> list[Section]:
    """Return all of a run's charts, with those that bear its answer out first."""
    if findings.run.burns:
        return burn_sections(findings.run.burns)
    question = findings.run.question
    # Held points are few, and have a table.
    bursts = [each for each in findings.by_sweep if each.sweep.plan.load == "burst"]
    # A question's own shape is in its answer and its bars, and one point makes a poor chart.
    curved = [each for each in bursts if each.sweep.plan.axes or not question]
    functions = [each.sweep for each in curved if is_function(each.sweep.workload.name)]
    # A function's bytes say little of its work, so it has a rate only if it counts its FLOPs.
    rated = [
        e.sweep
        for e in curved
        if not is_function(e.sweep.workload.name) or e.sweep.workload.kind == "compute"
    ]
    # A peak links to its chart, even if the question's own shape gave it.
    unseen = {peak.sweep for peak in findings.peaks} - {each.sweep.index for each in curved}
    rated += [each.sweep for each in bursts if each.sweep.index in unseen]
    times = {f"time-{sweep.index}": modes_chart(sweep) for sweep in functions}
    sections = [Section(_TIME, _TIME_NOTE, [Panel("", times)] if times else [])]
    sections += [
        Section(title, note, _rate_panels([each for each in rated if each.workload.kind == kind]))
        for kind, (title, note) in _KINDS.items()
    ]
    curved.sort(
        key=lambda e: (e.sweep.workload.name != "matmul", e.sweep.workload.kind != "compute")
    )
    sections += [
        Section(_SPEED_UP, _SPEED_UP_NOTE, [_speed_up_panel(e) for e in curved if e.against_cpu]),
        Section(_VARIANTS, _VARIANTS_NOTE, [panel for e in curved for panel in _variant_panels(e)]),
        Section(_ROOFLINE, _ROOFLINE_NOTE, _roofline_panels(bursts, findings.roofs)),
    ]
    leading = _LEADING.get(question.name, ()) if question else ()
    leading += (_TIME, _SPEED_UP) if functions else ()
    sections.sort(key=lambda section: section.title not in leading)
    return [section for section in sections if section.panels]


def leading_section(findings: Findings, sections: list[Section]) -> Section | None:
    """Return the one that best bears out the answer to the run's question, if it has one."""
    question = findings.run.question
    titles = _LEADING.get(question.name, ()) if question else ()
    return next((section for section in sections if section.title in titles), None)


def main_chart(findings: Findings) -> Chart | None:
    """Return the chart that says the most: a speed-up if there is one, and otherwise the first."""
    sections = sorted(chart_sections(findings), key=lambda section: section.title != _SPEED_UP)
    return next(iter(sections[0].panels[0].charts.values())) if sections else None


def _rate_panels(sweeps: list[MeasuredSweep]) -> list[Panel]:
    """A panel for each workload, unless all the charts fit side by side."""
    panels: dict[str, Panel] = {}
    for sweep in sorted(sweeps, key=headlines_first):
        name = sweep.workload.name
        label = name if len(sweeps) > 2 else ""
        if label and sweep.has_narrow_dtype:
            label += ", less precise"
        panel = panels.setdefault(label, Panel(label, {}, [LAYOUTS] * (name == "matmul_peak")))
        chart = latency_chart if sweep.workload.kind == "latency" else rate_chart
        panel.charts[f"rate-{sweep.index}"] = chart(sweep)
    return list(panels.values())


def headlines_first(sweep: MeasuredSweep) -> tuple[bool, bool]:
    rules = sweep.workload.peaks
    headlines = (rule.quantity.replace("{dtype}", "float32") in HEADLINES for rule in rules)
    return not any(headlines), not rules


def _speed_up_panel(found: SweepFindings) -> Panel:
    sweep, comparisons = found.sweep, found.against_cpu
    # Where all of the code is plain, the best would be the same chart again.
    has_others = not all(map(sweep.is_plain, sweep.points))
    charts = {
        f"{name}-{sweep.index}": speed_up_chart(title, group)
        for name, title, group in (
            ("plain", "Plain CuPy against plain NumPy", [c for c in comparisons if c.is_plain]),
            ("best", "Best against best", [c for c in comparisons if not c.is_plain]),
        )
        if group and (has_others or name == "plain")
    }
    table = wins_table([found], with_best=True)
    sentences = about_libraries(sweep)[:_MOST_SENTENCES]
    return Panel(sweep_details(sweep), charts, sentences, table=table, group=sweep.workload.name)


def _variant_panels(found: SweepFindings) -> Iterator[Panel]:
    sweep, has_several = found.sweep, len(found.between_variants) > 1
    for number, comparison in enumerate(found.between_variants):
        name = f"{sweep.index}{'-more' * number}"
        title = " against ".join(names_of(comparison))
        charts = {
            f"times-{name}": time_chart(comparison),
            f"variants-{name}": speed_up_chart(title, [comparison]),
        }
        sentences = about_variants(sweep, [comparison])[:_MOST_SENTENCES]
        label = sweep_details(sweep) + f", {names_of(comparison)[0]}" * has_several
        yield Panel(label, charts, sentences, group=sweep.workload.name)


def _roofline_panels(found: list[SweepFindings], roofs: Roofs) -> list[Panel]:
    by_dtype = defaultdict(list)
    for each in found:
        if each.sweep.workload.kind in ("memory", "compute"):
            by_dtype[each.sweep.plan.dtype].append(each)
    return [
        panel
        for dtype, own in sorted(by_dtype.items(), key=lambda item: -len(item[1]))
        if (panel := roofline_panel(dtype, own, roofs))
    ]
