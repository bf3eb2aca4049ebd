"""Which array library a time belongs to, and which of several is the fastest."""

from collections import defaultdict
from dataclasses import replace

from breakeven import units
from breakeven.analysis.series import (
    COMPARED_MODES,
    PairedSample,
    SeriesComparison,
    compare_fastest,
)
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import (
    SCIPY,
    USUAL_BACKENDS,
    Mode,
    Point,
    library_behind,
    library_name,
    side_of,
)
from breakeven.models.shapes import ShapeKey, shape_key
from breakeven.reports.sentences.times import WAYS, compared, outcome, time_of
from breakeven.reports.titles import sweep_subject


def library_of(point: Point) -> str:
    return library_name(library_behind(point.variant, point.backend))


def placed_library_of(point: Point) -> str:
    """Return a point's library, with its side unless the library has only one."""
    side = "" if point.backend in USUAL_BACKENDS else f" on the {side_of(point.mode).upper()}"
    return library_of(point) + side


def libraries_of(comparison: SeriesComparison) -> tuple[str, str]:
    """Return what a comparison's two sides are called. One library on both is told apart."""
    gpu, cpu = library_of(comparison.samples[0].subject), library_of(comparison.samples[0].against)
    return (f"{gpu} on the GPU", f"{cpu} on the CPU") if gpu == cpu else (gpu, cpu)


def title_with_libraries(comparisons: list[SeriesComparison]) -> str | None:
    """Return a title for the GPU against the CPU, unless it is just CuPy against NumPy."""
    first = comparisons[0]
    samples = [sample for comparison in comparisons for sample in comparison.samples]
    if first.is_plain:
        is_usual = {samples[0].subject.backend, samples[0].against.backend} <= {*USUAL_BACKENDS}
        return None if is_usual else "Plain {} against plain {}".format(*libraries_of(first))
    if all(point.backend in USUAL_BACKENDS for point in first.sweep.points):
        return None
    gpu = " or ".join(dict.fromkeys(library_of(sample.subject) for sample in samples))
    cpu = " or ".join(dict.fromkeys(library_of(sample.against) for sample in samples))
    return f"Best against best: {gpu} against {cpu}"


def best_opening(sweep: MeasuredSweep) -> str:
    """A sweep that left variants out cannot say which is the best."""
    return "With the faster library on each side" if sweep.plan.variants else "Best against best"


def about_libraries(sweep: MeasuredSweep) -> list[str]:
    """Name each side's fastest code: at each listed shape, or else at one large size."""
    if not sweep.has_rival_libraries or sweep.workload.kind == "latency":
        return about_scipy(sweep)
    at_shape: dict[ShapeKey, list[Point]] = defaultdict(list)
    for point in sweep.points:
        at_shape[shape_key(point.shape)].append(point)
    groups = [at_shape[shape_key(shape)] for shape in sweep.shapes]
    if sweep.plan.axes:
        # Where a variant ran out of time, a slower one must not pass for the fastest.
        groups = [max(reversed(groups), key=len)]
    at_one_shape = (replace(sweep, points=points) for points in groups)
    return [_about_shape(each) for each in at_one_shape if each.has_rival_libraries]


def scipy_against_numpy(sweep: MeasuredSweep) -> PairedSample | None:
    """Set SciPy against plain NumPy, at the largest shape that both reached."""
    plain = {shape_key(point.shape): point for point in sweep.curves.get(("numpy", "cpu"), [])}
    for point in reversed(sweep.curves.get((SCIPY, "cpu"), [])):
        if numpy := plain.get(shape_key(point.shape)):
            return PairedSample(point, numpy)
    return None


def about_scipy(sweep: MeasuredSweep) -> list[str]:
    if not (sample := scipy_against_numpy(sweep)):
        return []
    return [
        f"For {sweep_subject(sweep)} at {units.shape(sample.subject.shape)}, SciPy takes "
        f"{time_of(sample.subject)}, which is {compared(sample, 'plain NumPy')}."
    ]


def _about_shape(sweep: MeasuredSweep) -> str:
    measured = {point.mode for point in sweep.points}
    on_gpu = next((mode for mode in COMPARED_MODES if mode in measured), None)
    modes: tuple[Mode | None, ...] = (on_gpu, "cpu")
    winners = units.listed([_winner(sweep, mode) for mode in modes if mode and mode in measured])
    shape = units.shape(sweep.points[0].shape)
    text = f"For {sweep_subject(sweep)} at {shape}, the fastest code is {winners}."
    if not (best := _samples(sweep)):
        return text
    ways = [f"{outcome(sample)} {WAYS[mode]}" for mode, sample in best.items()]
    return f"{text} {best_opening(sweep)}, the GPU is {units.listed(ways)}.{_changes(sweep, best)}"


def _winner(sweep: MeasuredSweep, mode: Mode) -> str:
    best, *others = sorted((p for p in sweep.points if p.mode == mode), key=lambda p: p.seconds)
    lead = ""
    if rival := next((point for point in others if point.backend != best.backend), None):
        lead = f" against {time_of(rival)} in {_code_of(rival, sweep)}"
        lead += f": {outcome(PairedSample(best, rival))}"
    return f"{_code_of(best, sweep)} {WAYS[mode]} ({time_of(best)}{lead})"


def _code_of(point: Point, sweep: MeasuredSweep) -> str:
    name = library_of(point)
    return (
        name
        if sweep.is_plain_code(point) or point.variant == SCIPY
        else f"{name}’s {point.variant}"
    )


def _samples(sweep: MeasuredSweep) -> dict[Mode, PairedSample]:
    return {each.subject.mode: each.samples[0] for each in compare_fastest(sweep)}


def _changes(sweep: MeasuredSweep, best: dict[Mode, PairedSample]) -> str:
    """Say where the other side would clearly win if only the plain code's libraries counted."""
    own = {(side_of(point.mode), point.backend) for point in filter(sweep.is_plain, sweep.points)}
    kept = [point for point in sweep.points if (side_of(point.mode), point.backend) in own]
    ways = [
        WAYS[mode]
        for mode, before in _samples(replace(sweep, points=kept)).items()
        if before.at_best < 1 < best[mode].at_worst or best[mode].at_best < 1 < before.at_worst
    ]
    others = dict.fromkeys(library_of(point) for point in sweep.points if point not in kept)
    return (
        f" So {units.listed(list(others))} changes the winner {units.listed(ways)}." if ways else ""
    )
