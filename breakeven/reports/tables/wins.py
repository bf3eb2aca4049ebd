"""From what size the GPU wins, with a column for each way of moving the data."""

from collections.abc import Sequence

from breakeven import units
from breakeven.analysis.crossovers import Crossover, crossovers_of
from breakeven.analysis.findings import SweepFindings
from breakeven.analysis.series import COMPARED_MODES, SeriesComparison
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Mode
from breakeven.reports.sentences.crossovers import rough_band, rough_crossover
from breakeven.reports.tables.table import NOT_MEASURED, Cell, Table, mode_heading
from breakeven.reports.titles import fixed_axes, short_subject

_TITLE = "Sizes at which the GPU wins"
_NOTE = "Each size is an estimate."
_PROVISIONAL = " A star marks one that is provisional, since its points were disturbed."
_Row = tuple[Cell, MeasuredSweep, list[SeriesComparison]]


def wins_table(found: Sequence[SweepFindings], *, with_best: bool) -> Table | None:
    """Return a row for each sweep's plain code, and perhaps one for each side's fastest code."""
    rows: list[_Row] = []
    for each in found:
        sweep, plain = each.sweep, [c for c in each.against_cpu if c.is_plain]
        name = short_subject(sweep)
        rows.append((Cell(name, fixed_axes(sweep), f"plain-{sweep.index}"), sweep, plain))
        if with_best and not all(map(sweep.is_plain, sweep.points)):
            best = Cell("its fastest code", "on each side", chart=f"best-{sweep.index}")
            rows.append((best, sweep, [c for c in each.against_cpu if not c.is_plain]))
    return _table(rows)


def _table(rows: list[_Row]) -> Table | None:
    curves = [
        (name, sweep, {c.subject.mode: c for c in crossovers_of(comparisons)})
        for name, sweep, comparisons in rows
        if sweep.plan.axes and any(len(each.samples) > 1 for each in comparisons)
    ]
    modes = [mode for mode in COMPARED_MODES if any(mode in found for *_, found in curves)]
    cells = [[name, *_cells(sweep, found, modes)] for name, sweep, found in curves]
    columns = [Cell("Operation"), Cell("Size"), *map(mode_heading, modes)]
    has_doubts = any(c.provisional for *_, found in curves for c in found.values())
    return Table(_TITLE, columns, cells, _NOTE + _PROVISIONAL * has_doubts) if cells else None


def _cells(sweep: MeasuredSweep, found: dict[Mode, Crossover], modes: list[Mode]) -> list[Cell]:
    wins = [_cell(found[mode]) if mode in found else NOT_MEASURED for mode in modes]
    return [Cell(" = ".join(sweep.plan.axes)), *wins]


def _cell(crossover: Crossover) -> Cell:
    largest = f"{crossover.largest:,}"
    lead = units.speed_up(crossover.speed_up)
    note = f"{'level' if lead.startswith('1.00×') else lead} at {largest}"
    if crossover.size and crossover.low and crossover.high:
        text = f"from {rough_crossover(crossover)}"
        note = f"between {units.listed(rough_band(crossover))}"
    elif crossover.between:
        text = f"by {crossover.between[1]:,}"
        note = f"from somewhere above {crossover.between[0]:,}"
    elif crossover.verdict == "always":
        text = f"all, from {crossover.smallest:,}"
    elif crossover.clear_wins:
        text, note = "only some", f"no clear win above {crossover.clear_wins[-1]:,}"
    else:
        text = f"{'none' if crossover.verdict == 'never' else 'unclear'} up to {largest}"
    return Cell(text + "*" * crossover.provisional, note)
