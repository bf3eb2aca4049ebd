"""Where the GPU wins, and how long each side takes."""

from collections import defaultdict
from itertools import groupby

from breakeven import units
from breakeven.analysis.crossovers import Crossover, crossovers_of
from breakeven.analysis.reuse import Reuse, find_reuse
from breakeven.analysis.series import BEST, PairedSample, SeriesComparison, compare_fastest
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import Mode, Point, library_name, side_of, usual_backend
from breakeven.models.shapes import shape_key
from breakeven.reports.sentences.libraries import (
    about_libraries,
    best_opening,
    libraries_of,
    library_of,
    placed_library_of,
)
from breakeven.reports.sentences.times import WAYS as WAYS
from breakeven.reports.sentences.times import outcome, time_of
from breakeven.reports.titles import fixed_axes, sweep_subject

# The most sizes that one sentence names.
_MOST_SIZES = 5


def opening(mode: Mode) -> str:
    return WAYS[mode][0].upper() + WAYS[mode][1:]


def rough_crossover(crossover: Crossover) -> str:
    """Return its size to two digits, or more if those would name one at which the subject lost."""
    size = crossover.size or 0
    rounded = (int(float(f"{size:.{digits}g}")) for digits in (2, 3))
    return f"{next((n for n in rounded if n > (crossover.last_behind or 0)), size):,}"


def rough_band(crossover: Crossover) -> list[str]:
    """Return its band's ends to two digits, unless those would meet or leave out its size."""
    ends = crossover.low or 0, crossover.high or 0
    low, high = (float(f"{end:.2g}") for end in ends)
    is_safe = low < high and low <= float(rough_crossover(crossover).replace(",", "")) <= high
    return [units.rough_size(end) if is_safe else f"{end:,}" for end in ends]


def about_narrow_dtypes(sweeps: list[MeasuredSweep]) -> list[str]:
    dtypes = dict.fromkeys(sweep.plan.dtype for sweep in sweeps if sweep.has_narrow_dtype)
    if not dtypes:
        return []
    return [
        f"NumPy has no fast arithmetic in {units.listed(list(dtypes))}, "
        "so there the CPU works in float32."
    ]


def about_sweep(sweep: MeasuredSweep, comparisons: list[SeriesComparison]) -> list[str]:
    if comparisons and sweep.has_rival_libraries and sweep.plan.variants:
        comparisons = [*comparisons, *compare_fastest(sweep)]
    crossovers = crossovers_of(comparisons)
    if any(crossover.smallest < crossover.largest for crossover in crossovers):
        return [_about_crossovers(sweep, crossovers, comparisons), *about_libraries(sweep)]
    plain = [curve for curve in sweep.curves.values() if sweep.is_plain(curve[0])]
    if sweep.plan.axes and [curve[0].mode for curve in plain] == ["cpu"] and plain[0][1:]:
        return [_about_cpu_curve(sweep, plain[0]), *about_libraries(sweep)]
    return _about_shapes(sweep, comparisons) + about_libraries(sweep)


def about_variants(sweep: MeasuredSweep, comparisons: list[SeriesComparison]) -> list[str]:
    sentences = []
    for comparison in comparisons:
        name, rival = comparison.subject.variant, comparison.against.variant
        if len(comparison.samples) > 1 and (crossovers := crossovers_of([comparison])):
            sentences.append(f"{_about(sweep)}, {_who_wins(name, rival, crossovers, sweep)}")
            continue
        sentences += [
            f"For {sweep_subject(sweep)} at {units.shape(sample.subject.shape)} on the "
            f"GPU, {name} takes "
            f"{time_of(sample.subject)} and {rival} "
            f"{time_of(sample.against)} ({name} is {outcome(sample)})."
            for sample in comparison.samples
        ]
    return sentences


def _about(sweep: MeasuredSweep) -> str:
    fixed = fixed_axes(sweep)
    return f"For {sweep_subject(sweep)}" + (f" with {fixed}" if fixed else "")


def _about_crossovers(
    sweep: MeasuredSweep, crossovers: list[Crossover], comparisons: list[SeriesComparison]
) -> str:
    """Describe the reader's own plain code, then best against best if that differs."""
    plain = [c for c in crossovers if c.subject.variant != BEST]
    best = [c for c in crossovers if c.subject.variant == BEST]
    parts = []
    if plain:
        # Just below a crossover a second operation always wins, which is not worth saying.
        ends = {
            comparison.subject.mode: comparison.samples[-1].subject.shape
            for comparison in comparisons
            if comparison.is_plain
        }
        lost = [r for r in _plain_reuse(comparisons) if r.shape == ends[r.subject.mode]]
        reuse = _about_reuse([r for r in lost if r.shape == lost[-1].shape], name_shape=True)
        gpu, cpu = libraries_of(next(each for each in comparisons if each.is_plain))
        parts.append(
            _who_wins(f"plain {gpu}", _on_cpu(f"plain {cpu}", sweep), plain, sweep) + reuse
        )
    if best and (len(plain) != len(best) or not all(map(_agree, plain, best))):
        parts.append(_who_wins("the GPU", _on_cpu("the CPU", sweep), best, sweep))
    return f"{_about(sweep)}, " + f" {best_opening(sweep)}, ".join(parts)


def _plain_reuse(comparisons: list[SeriesComparison]) -> list[Reuse]:
    return find_reuse([comparison for comparison in comparisons if comparison.is_plain])


def _about_reuse(at_one_shape: list[Reuse], *, name_shape: bool = False) -> str:
    if not at_one_shape:
        return ""
    where = f"At {units.shape(at_one_shape[0].shape)}, if" if name_shape else "If"
    alike = groupby(at_one_shape, key=_payback)
    ways = [
        f"{' and '.join(r.subject.mode for r in group)} copies {words}" for words, group in alike
    ]
    return f" {where} the data stays on the GPU for more work, {units.listed(ways)}."


def _payback(reuse: Reuse) -> str:
    if reuse.operations and reuse.high:
        return f"pay from {units.rough_size(reuse.operations)} operations"
    return "may never pay" if reuse.low else "never pay, however many operations follow"


def _no_crossover(crossover: Crossover, against: str) -> str:
    match crossover.clear_wins:
        case [only]:
            return f"beats {against} only at {only:,}"
        case [first, *_, last]:
            return f"beats {against} only at some sizes from {first:,} to {last:,}"
    return f"{'never' if crossover.verdict == 'never' else 'never clearly'} beats {against}"


def _agree(one: Crossover, other: Crossover) -> bool:
    if one.size and other.low and other.high:
        return other.low <= one.size <= other.high
    return one.verdict == other.verdict


def _who_wins(subject: str, against: str, crossovers: list[Crossover], sweep: MeasuredSweep) -> str:
    def size(text: str) -> str:
        axes = sweep.plan.axes
        is_a_count = len(sweep.workload.axes) == 1 and axes[0].endswith("s")
        return f"{text} {axes[0]}" if is_a_count else " = ".join([*axes, text])

    wins, others = [], []
    unplaced = defaultdict(list)
    if always := [crossover for crossover in crossovers if crossover.verdict == "always"]:
        smallest = size(f"{max(crossover.smallest for crossover in always):,}")
        ways = units.listed([WAYS[crossover.subject.mode] for crossover in always])
        wins.append(f"from the smallest size measured ({smallest}) {ways}")
    for crossover in (crossover for crossover in crossovers if crossover not in always):
        way = WAYS[crossover.subject.mode]
        if crossover.size:
            wins.append(
                "from about "
                f"{rough_crossover(crossover) if wins else size(rough_crossover(crossover))} {way}"
            )
        elif crossover.between:
            lead = f"{way} ({units.speed_up(crossover.speed_up)})"
            unplaced[crossover.largest, *crossover.between].append(lead)
        elif any(crossover.largest < (other.size or 0) for other in crossovers):
            # Another way wins further on, so "never" would only mean that this curve was cut short.
            others.append(f"was measured {way} only up to {size(f'{crossover.largest:,}')}")
        else:
            last = f"{units.speed_up(crossover.speed_up)} at {size(f'{crossover.largest:,}')}"
            others.append(
                f"{_no_crossover(crossover, f'{against} {way}')} ({last}, the largest measured)"
            )
    clauses = [f"beats {against} {units.listed(wins)}"] if wins else []
    clauses += [
        f"beats {against} at {size(f'{largest:,}')}, the largest measured, {units.listed(leads)}. "
        f"The crossover lies somewhere between {below:,} and {above:,}"
        for (largest, below, above), leads in unplaced.items()
    ]
    clauses += [units.listed(others)] if others else []
    first, *rest = clauses
    again = subject[0].upper() + subject[1:] if unplaced else "It"
    return " ".join([f"{subject} {first}.", *(f"{again} {clause}." for clause in rest)])


def _about_cpu_curve(sweep: MeasuredSweep, curve: list[Point]) -> str:
    times = [f"{time_of(p)} at {units.shape(p.shape)}" for p in units.spread(curve, _MOST_SIZES)]
    name = _on_cpu(placed_library_of(curve[0]), sweep)
    return f"For {sweep_subject(sweep)}, {name} takes {units.listed(times)}."


def _about_shapes(sweep: MeasuredSweep, comparisons: list[SeriesComparison]) -> list[str]:
    """Say how long the plain code takes: at each listed shape, or else at the largest size."""
    plain, samples, lost = defaultdict(list), defaultdict(list), defaultdict(list)
    for point in filter(sweep.is_plain, sweep.points):
        plain[shape_key(point.shape)].append(point)
    for sample in (sample for each in comparisons if each.is_plain for sample in each.samples):
        samples[shape_key(sample.subject.shape)].append(sample)
    for reuse in _plain_reuse(comparisons):
        lost[shape_key(reuse.shape)].append(reuse)
    measured = samples if samples and sweep.plan.axes else plain
    keys = [key for key in map(shape_key, sweep.shapes) if key in measured]
    return [
        _about_shape(sweep, plain[key], samples[key]) + _about_reuse(lost[key])
        for key in (keys[-1:] if sweep.plan.axes else keys)
    ]


def _about_shape(sweep: MeasuredSweep, plain: list[Point], samples: list[PairedSample]) -> str:
    against_cpu = {each.subject.mode: f" ({outcome(each)})" for each in samples}
    times = {p.mode: time_of(p) for p in plain}
    names = {side_of(point.mode): library_of(point) for point in plain}
    takes = []
    if "cpu" in times:
        # Only NumPy has no other side to be taken for.
        where = "" if names["cpu"] == library_name(usual_backend("cpu")) else f" {WAYS['cpu']}"
        takes.append(f"{_on_cpu(names['cpu'], sweep)} takes {times.pop('cpu')}{where}")
    if times:
        ways = [f"{time} {WAYS[mode]}{against_cpu.get(mode, '')}" for mode, time in times.items()]
        takes.append(f"{names['gpu']} takes {units.listed(ways)}")
    return f"For {sweep_subject(sweep)} at {units.shape(plain[0].shape)}, {'; '.join(takes)}."


def _on_cpu(name: str, sweep: MeasuredSweep) -> str:
    return f"{name} in float32" if sweep.has_narrow_dtype else name
