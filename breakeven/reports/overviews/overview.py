"""A run's answer, its headline figures and its tables, then what those leave unsaid."""

from collections.abc import Iterator
from dataclasses import dataclass

from breakeven.analysis.findings import Findings
from breakeven.analysis.health.readings import find_handicaps
from breakeven.analysis.setups import setup_of
from breakeven.analysis.win_ranges import Operation, operations_of
from breakeven.reports import answers
from breakeven.reports.answers import function
from breakeven.reports.answers.facts import Facts
from breakeven.reports.findings import FindingsReport, report_findings, warnings_of
from breakeven.reports.overviews.focus import headline_peaks, is_about_the_machine
from breakeven.reports.overviews.headlines import Headlines, headlines_of
from breakeven.reports.overviews.leads import lead
from breakeven.reports.reported import about_reported
from breakeven.reports.sentences import conditions, crossovers
from breakeven.reports.sentences.bottlenecks import about_ridges
from breakeven.reports.sentences.causes import about_cause
from breakeven.reports.sentences.libraries import about_libraries
from breakeven.reports.sentences.rates import Rates, about_held
from breakeven.reports.tables.costs import calls_table, shares_table
from breakeven.reports.tables.libraries import scipy_table
from breakeven.reports.tables.peaks import peaks_table
from breakeven.reports.tables.table import Table
from breakeven.reports.tables.times import cpu_curves_table, times_table
from breakeven.reports.tables.wins import wins_table

_MOST_TABLES = 24
_MOST_CPU_TABLES = 3


@dataclass(frozen=True)
class Overview:
    answer: str
    warnings: list[str]
    """What casts doubt on it."""
    headlines: Headlines | None
    reasons: list[str]
    """The rest of a question's answer, or a function's."""
    tables: list[Table]
    remarks: list[str]
    """Whatever else the findings say, that no table does."""


def overview_of(findings: Findings, report: FindingsReport | None = None) -> Overview:
    """Return what a run opens with. Give its report if that is at hand."""
    run, report = findings.run, report or report_findings(findings)
    operations = operations_of(findings)
    if (run.question or run.burns) and report.answer:
        answer = report.answer[0]
    elif run.reported:
        answer = about_reported(run.reported, findings.peaks)[0]
    else:
        answer = lead(findings, operations)
    warnings = warnings_of(run)
    if run.environment:
        warnings += map(about_cause, find_handicaps(run.environment, setup_of(run)))
    headlines = headlines_of(findings, operations)
    tables = list(filter(None, _tables(findings, operations, headlines)))
    said = {answer, *warnings, *_tabulated(findings), *(s for each in tables for s in each.says)}
    remarks = [each for each in report.sentences if each not in said]
    if function.is_of_functions(run):
        # Its answer says all that bears on it.
        remarks = [conditions.about_hardware(run.environment)] if run.environment else []
    return Overview(
        answer=answer,
        warnings=warnings,
        headlines=headlines,
        reasons=[each for each in report.answer if each not in said],
        tables=tables,
        remarks=remarks,
    )


def _tables(
    findings: Findings, operations: list[Operation], headlines: Headlines | None
) -> Iterator[Table | None]:
    of_machine, question = is_about_the_machine(findings), findings.run.question
    bursts = [each for each in findings.by_sweep if each.sweep.plan.load == "burst"]
    yield from answers.tables(Facts(question, findings)) if question else ()
    yield wins_table(bursts, with_best=not of_machine)
    # A suite that was stopped before any peak has only its times to show.
    if not (of_machine and headline_peaks(findings)):
        # The map and the table above stand for several curves.
        mapped = {each.sweep for each in operations} if operations[1:] else set()
        own = [s for s in findings.sweeps if not question and s.index not in mapped][:_MOST_TABLES]
        on_the_cpu = [s for s in own if s.plan.axes and all(p.mode == "cpu" for p in s.points)]
        if len(on_the_cpu) > _MOST_CPU_TABLES:
            yield cpu_curves_table(on_the_cpu)
            own = [sweep for sweep in own if sweep not in on_the_cpu]
        # The headline figures have all of a run of one shape.
        yield from map(times_table, own if sum(len(each.shapes) for each in own) > 1 else [])
    if not function.is_of_functions(findings.run):
        yield scipy_table(findings.sweeps)
        yield shares_table(bursts)
    # The headline figures may have every peak.
    shown = len(headlines.figures) if of_machine and headlines else 0
    if (of_machine or not question) and len(findings.peaks) > shown:
        yield peaks_table(findings.peaks)
    yield from (calls_table(s) for s in findings.sweeps if s.workload.kind == "latency")


def _tabulated(findings: Findings) -> Iterator[str]:
    """Yield the API's sentences whose figures stand in a table or a chart."""
    rates, of_machine = Rates(findings.peaks), is_about_the_machine(findings)
    yield from (*rates.of_peaks(findings.link), rates.in_brief("gpu"), rates.in_brief("cpu"))
    yield from about_ridges(findings.roofs)
    yield from (about_held(*hold) for hold in findings.holds)
    for found in findings.by_sweep:
        sweep = found.sweep
        kept = [] if of_machine else about_libraries(sweep)
        yield from (s for s in crossovers.about_sweep(sweep, found.against_cpu) if s not in kept)
        yield from function.about_times(found) if function.is_of_functions(findings.run) else ()
        if of_machine or findings.run.question:
            yield from crossovers.about_variants(sweep, found.between_variants)
