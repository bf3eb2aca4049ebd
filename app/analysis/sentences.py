"""Findings in words, the same on the page, in the API and in the terminal."""

from app.analysis import units
from app.analysis.crossovers import Crossover
from app.analysis.evidence import MeasuredSweep, Side, side_of
from app.analysis.peaks import Peak
from app.analysis.races import BEST, Heat, Race
from worker.protocol import Cpu, Environment, Mode, Point, Shape, Skip

_WAYS: dict[Mode, str] = {
    "resident": "with the data already on the GPU",
    "pinned": "with pinned copies",
    "pageable": "with pageable copies",
}


def cpu_in_words(cpu: Cpu) -> str:
    return f"{cpu.name} ({cpu.cores} {'core' if cpu.cores == 1 else 'cores'})"


def about_hardware(environment: Environment) -> str:
    cpu = cpu_in_words(environment.cpu)
    if environment.gpu:
        text = f"This run sets the {environment.gpu.name} against the {cpu}."
    else:
        text = f"This run measures only the CPU, {cpu}."
    if threads := environment.software.get("blas_threads"):
        text += f" Plain NumPy uses {threads} of those for matrix products, and 1 for the rest."
    return f"{text} {environment.no_gpu_reason or ''}".strip()


def about_wrong_results(skipped: list[Skip]) -> list[str]:
    wrong = {
        f"{s.workload} ({s.variant}, {s.dtype})": s for s in skipped if s.cause == "wrong_result"
    }
    return [
        f"{name} gave a wrong result, which has no time here. {s.reason}"
        for name, s in wrong.items()
    ]


def about_omissions(skipped: list[Skip]) -> list[str]:
    """One line for each cause. The run's `skipped` list has every case."""
    sentences = []
    for cause, why in (("memory", "did not fit in memory"), ("time", "would have taken too long")):
        if skips := [skip for skip in skipped if skip.cause == cause]:
            first, count = skips[0], sum(len(skip.shapes) for skip in skips)
            sentences.append(
                f"{count} {'point' if count == 1 else 'points'} {why}, such as {first.workload} in "
                f"{first.dtype} at {units.shape(first.shapes[0])} ({first.variant}, {first.mode}). "
                f"{first.reason}"
            )
    return sentences


def about_peaks(peaks: list[Peak]) -> list[str]:
    found = {(peak.quantity, peak.side): peak for peak in peaks}

    def listed(*parts: tuple[str, Side, str]) -> str:
        return _join([f"{_peak(found[q, s])} {words}" for q, s, words in parts if (q, s) in found])

    def both_sides(quantity: str) -> str:
        text = listed((quantity, "gpu", "on the GPU"), (quantity, "cpu", "on the CPU"))
        gpu, cpu = found.get((quantity, "gpu")), found.get((quantity, "cpu"))
        if gpu and cpu and not (gpu.provisional or cpu.provisional):
            text += f": the GPU is {units.speed_up(gpu.value / cpu.value)}"
        return text

    def copies(suffix: str) -> str:
        return listed(
            (f"upload{suffix}", "gpu", "to the GPU"), (f"download{suffix}", "gpu", "from it")
        )

    products = {p.dtype: p.quantity for p in peaks if p.quantity.startswith("matmul_")}
    clauses = [
        ("Memory moves", both_sides("memory")),
        *((f"Matrix products in {dtype} reach", both_sides(q)) for dtype, q in products.items()),
        ("Pinned copies move", copies("")),
        ("Pageable copies, as cp.asarray and .get() make them, move", copies("_pageable")),
    ]
    return [f"{start} {rest}." for start, rest in clauses if rest]


def about_missing_peaks(sweeps: list[MeasuredSweep], peaks: list[Peak]) -> list[str]:
    measured = {
        side_of(p.mode)
        for s in sweeps
        if s.workload.peaks
        for p in s.points
        if "in_cache" in p.flags
    }
    return [
        f"The {side.upper()}’s memory has no figure, since no size got far beyond its cache. "
        "Larger sizes or a longer suite would give one."
        for side in sorted(measured - {peak.side for peak in peaks if peak.quantity == "memory"})
    ]


def _peak(peak: Peak) -> str:
    return ("at least " if peak.provisional else "") + units.rate(peak.value, peak.unit)


def about_crossovers(sweep: MeasuredSweep, crossovers: list[Crossover]) -> str:
    """The race that the reader's own code would run, then best against best if that differs."""
    plain = [c for c in crossovers if c.subject.variant != BEST]
    best = [c for c in crossovers if c.subject.variant == BEST]
    fixed = {a: n for a, n in sweep.plan.shapes[0].items() if a not in sweep.plan.axes}
    where = f" with {_join([f'{a} = {n:,}' for a, n in fixed.items()])}" if fixed else ""
    races = [_race("plain CuPy", "plain NumPy", plain, sweep)] if plain else []
    if len(plain) != len(best) or not all(map(_agree, plain, best)):
        races.append(_race("the GPU", "the CPU", best, sweep))
    return f"For {_subject(sweep)}{where}, " + " Best against best, ".join(races)


def _no_crossover(crossover: Crossover, against: str) -> str:
    match crossover.clear_wins:
        case [only]:
            return f"beats {against} only at {only:,}"
        case [first, *_, last]:
            return f"beats {against} only at some sizes from {first:,} to {last:,}"
    return f"{'never beats' if crossover.verdict == 'never' else 'at best draws with'} {against}"


def _agree(one: Crossover, other: Crossover) -> bool:
    if one.size and other.low and other.high:
        return other.low <= one.size <= other.high
    return one.verdict == other.verdict


def _race(subject: str, against: str, crossovers: list[Crossover], sweep: MeasuredSweep) -> str:
    def size(text: str) -> str:
        axes = sweep.plan.axes
        return f"{text} {axes[0]}" if len(sweep.workload.axes) == 1 else " = ".join([*axes, text])

    wins: list[str] = []
    others = []
    for crossover in crossovers:
        way = _WAYS[crossover.subject.mode]
        if crossover.size:
            estimate = units.rough_size(crossover.size)
            wins.append(f"from about {estimate if wins else size(estimate)} {way}")
        elif crossover.verdict == "always":
            wins.append(
                f"from the smallest size measured ({size(f'{crossover.smallest:,}')}) {way}"
            )
        else:
            last = f"{units.speed_up(crossover.speed_up)} at {size(f'{crossover.largest:,}')}"
            others.append(
                f"{_no_crossover(crossover, f'{against} {way}')} ({last}, the largest measured)"
            )
    if not wins:
        return f"{subject} {_join(others)}."
    return f"{subject} beats {against} {_join(wins)}." + (f" It {_join(others)}." if others else "")


def about_shapes(sweep: MeasuredSweep, races: list[Race]) -> list[str]:
    """How long the plain code takes: at each listed shape, or else at the largest size."""
    plain = [point for point in sweep.points if sweep.is_plain(point)]
    heats = [heat for race in races if race.is_plain for heat in race.heats]
    measured = [heat.against.shape for heat in heats if sweep.plan.axes] or [p.shape for p in plain]
    shapes = [shape for shape in sweep.plan.shapes if shape in measured]
    return [
        _about_shape(s, sweep, plain, heats) for s in (shapes[-1:] if sweep.plan.axes else shapes)
    ]


def _about_shape(shape: Shape, sweep: MeasuredSweep, plain: list[Point], heats: list[Heat]) -> str:
    against_cpu = {h.subject.mode: f" ({_outcome(h)})" for h in heats if h.subject.shape == shape}
    times = {p.mode: units.duration(p.seconds) for p in plain if p.shape == shape}
    takes = [f"NumPy takes {times.pop('cpu')}"] if "cpu" in times else []
    if times:
        ways = [f"{time} {_WAYS[mode]}{against_cpu.get(mode, '')}" for mode, time in times.items()]
        takes.append(f"CuPy takes {_join(ways)}")
    return f"For {_subject(sweep)} at {units.shape(shape)}, {'; '.join(takes)}."


def _subject(sweep: MeasuredSweep) -> str:
    name = sweep.workload.name if sweep.workload.kind == "transfer" else sweep.workload.formula
    return f"{name} in {sweep.plan.dtype}"


def _outcome(heat: Heat) -> str:
    return (
        "too close to call" if heat.at_worst <= 1 <= heat.at_best else units.speed_up(heat.speed_up)
    )


def _join(parts: list[str]) -> str:
    return " and ".join(parts) if len(parts) < 3 else f"{', '.join(parts[:-1])}, and {parts[-1]}"
