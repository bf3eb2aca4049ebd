"""A run's peaks, with the GPU's beside the CPU's."""

from collections import defaultdict

from breakeven import units
from breakeven.analysis.peaks import Peak
from breakeven.models.points import Side
from breakeven.reports.glossary import DOUBTS, LAYOUTS, QUANTITIES, quantity_name
from breakeven.reports.tables.table import NOT_MEASURED, Cell, Table

_SIDES: tuple[Side, ...] = ("gpu", "cpu")
_BOOSTED = "A card that boosts its clock can pass its rating."


def peaks_table(peaks: list[Peak]) -> Table | None:
    """Return a row for each quantity and load."""
    order = {quantity: place for place, quantity in enumerate(QUANTITIES)}
    found: dict[str, dict[Side, Peak]] = defaultdict(dict)
    for peak in sorted(peaks, key=lambda p: (p.load == "held", order.get(p.quantity, len(order)))):
        found[quantity_name(peak.quantity) + ", held" * (peak.load == "held")][peak.side] = peak
    sides = [side for side in _SIDES if any(side in row for row in found.values())]
    rows = [
        [Cell(name), *(_cell(row[side]) if side in row else NOT_MEASURED for side in sides)]
        for name, row in found.items()
    ]
    columns = [Cell("Quantity"), *(Cell(side.upper()) for side in sides)]
    notes = [_BOOSTED] * any((peak.share_of_limit or 0) > 1 for peak in peaks)
    notes += [LAYOUTS] * any(peak.workload == "matmul_peak" for peak in peaks)
    return Table("Peaks", columns, rows, " ".join(notes)) if rows else None


def about_doubts(peak: Peak) -> str:
    """Return why a peak is provisional, or nothing."""
    doubts = ", ".join(DOUBTS[doubt].label for doubt in peak.doubts)
    return doubts and f"Provisional: {doubts}"


def chart_of(peak: Peak) -> str | None:
    return None if peak.sweep is None else f"rate-{peak.sweep}"


def _cell(peak: Peak) -> Cell:
    notes = [about_doubts(peak)]
    if peak.limit and peak.share_of_limit:
        limit = units.rate(peak.limit, peak.unit)
        notes.insert(0, f"{units.percent(peak.share_of_limit)} of a rated {limit}")
    if peak.quantity.startswith("matmul_best"):
        notes.insert(0, f"{units.shape(peak.shape)}, {peak.variant}")
    elif peak.quantity in ("memory", "memory_best") and peak.sweep is not None:
        notes.insert(0, f"By {peak.workload}")
    rate = "at least " * peak.provisional + units.rate(peak.value, peak.unit)
    return Cell(rate, ". ".join(filter(None, notes)), chart_of(peak))
