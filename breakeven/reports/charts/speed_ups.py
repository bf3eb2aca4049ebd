"""How many times faster one series is than another, by size, with the crossovers marked."""

from breakeven import units
from breakeven.analysis.crossovers import find_crossover
from breakeven.analysis.series import PairedSample, SeriesComparison
from breakeven.reports.charts import parts
from breakeven.reports.charts.figures import Chart, Json, chart
from breakeven.reports.glossary import MODES
from breakeven.reports.sentences.crossovers import rough_crossover
from breakeven.reports.sentences.libraries import title_with_libraries

_VERDICTS = {"always": "always wins", "never": "no win up to {:,}", "unclear": "unclear"}
_BREAK_EVEN: Json = {
    "type": "line",
    "xref": "paper",
    "x0": 0,
    "x1": 1,
    "y0": 1,
    "y1": 1,
    "line": {"color": "#888", "width": 1.5},
}


def speed_up_chart(title: str, comparisons: list[SeriesComparison]) -> Chart:
    traces = [trace for comparison in comparisons for trace in _curve(comparison)]
    subject, against = names_of(comparisons[0])
    layout = parts.layout(
        comparisons[0].sweep, traces, f"Speed-up of {subject}, × {against}", log_y=True
    )
    if comparisons[0].against.mode == "cpu":
        title = title_with_libraries(comparisons) or title
    return chart(title, traces, layout | {"shapes": [_BREAK_EVEN]})


def names_of(comparison: SeriesComparison) -> tuple[str, str]:
    """Return what a comparison's two sides are called."""
    if comparison.against.mode == "cpu":
        return "the GPU", "the CPU"
    return comparison.subject.variant, comparison.against.variant


def _curve(comparison: SeriesComparison) -> list[Json]:
    mode = comparison.subject.mode
    name, crossover = MODES[mode].label, find_crossover(comparison)
    if crossover and crossover.size:
        name += f": from {rough_crossover(crossover)}"
    elif crossover and crossover.between:
        name += f": wins by {crossover.between[1]:,}"
    elif crossover and crossover.verdict == "unclear" and crossover.clear_wins:
        name += ": wins at some sizes"
    elif crossover:
        name += f": {_VERDICTS[crossover.verdict].format(crossover.largest)}"
    traces = parts.curve(
        name,
        parts.COLOURS[mode],
        [parts.x_of(sample.subject, comparison.sweep) for sample in comparison.samples],
        [sample.speed_up for sample in comparison.samples],
        [(sample.at_worst, sample.at_best) for sample in comparison.samples],
        [_hover(sample, comparison) for sample in comparison.samples],
    )
    if crossover and crossover.size and crossover.low and crossover.high:
        diamond = parts.decoration(name) | {
            "mode": "markers",
            "x": [crossover.size],
            "y": [1],
            "marker": {"symbol": "diamond", "size": 13, "color": parts.COLOURS[mode]},
            "error_x": {
                "array": [crossover.high - crossover.size],
                "arrayminus": [crossover.size - crossover.low],
                "color": parts.COLOURS[mode],
                "thickness": 3,
            },
        }
        traces.append(diamond)
    return traces


def _hover(sample: PairedSample, comparison: SeriesComparison) -> str:
    lines = [
        units.shape(sample.subject.shape),
        f"{units.speed_up(sample.speed_up)} than {names_of(comparison)[1]}",
        *(
            f"{MODES[point.mode].label}, {point.variant}: {units.duration(point.seconds)}"
            for point in (sample.subject, sample.against)
        ),
    ]
    return parts.lines_of(lines)
