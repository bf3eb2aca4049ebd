"""SciPy beside plain NumPy, for each operation that both can do."""

from collections.abc import Sequence

from breakeven import units
from breakeven.models.measurements import MeasuredSweep
from breakeven.reports.sentences.libraries import about_scipy, scipy_against_numpy
from breakeven.reports.sentences.times import outcome, time_of
from breakeven.reports.tables.table import Cell, Table
from breakeven.reports.titles import short_subject

_TITLE = "SciPy against plain NumPy"
_NOTE = "Both are on the CPU, at the largest size that both reached."
_COLUMNS = "Operation", "Size", "NumPy", "SciPy", "SciPy is"


def scipy_table(sweeps: Sequence[MeasuredSweep]) -> Table | None:
    """Return a row for each sweep. A single one is left to its sentence."""
    found = [(sweep, sample) for sweep in sweeps if (sample := scipy_against_numpy(sweep))]
    rows = [
        [
            Cell(short_subject(sweep)),
            Cell(units.shape(sample.subject.shape)),
            Cell(time_of(sample.against)),
            Cell(time_of(sample.subject)),
            Cell(outcome(sample)),
        ]
        for sweep, sample in found
    ]
    says = tuple(sentence for sweep, _ in found for sentence in about_scipy(sweep))
    return Table(_TITLE, [*map(Cell, _COLUMNS)], rows, _NOTE, says=says) if rows[1:] else None
