"""Where the GPU wins, and how long each side takes."""

from app.analysis import units
from app.analysis.crossovers import Crossover
from app.analysis.evidence import MeasuredSweep
from app.analysis.races import BEST, Heat, Race
from app.analysis.reuse import Reuse, find_reuse
from worker.protocol import Mode, Point, Shape

_WAYS: dict[Mode, str] = {
    "kernel": "on the GPU alone",
    "resident": "with the data already on the GPU",
    "pinned": "with pinned copies",
    "pageable": "with pageable copies",
}


def about_narrow_dtypes(sweeps: list[MeasuredSweep]) -> list[str]:
    dtypes = dict.fromkeys(sweep.plan.dtype for sweep in sweeps if sweep.has_narrow_dtype)
    if not dtypes:
        return []
    return [
        f"NumPy has no fast arithmetic in {units.listed(list(dtypes))}, "
        "so there the CPU works in float32."
    ]


def about_crossovers(sweep: MeasuredSweep, crossovers: list[Crossover], races: list[Race]) -> str:
    """The race that the reader's own code would run, then best against best if that differs."""
    plain = [c for c in crossovers if c.subject.variant != BEST]
    best = [c for c in crossovers if c.subject.variant == BEST]
    fixed = {a: n for a, n in sweep.plan.shapes[0].items() if a not in sweep.plan.axes}
    where = f" with {units.listed([f'{a} = {n:,}' for a, n in fixed.items()])}" if fixed else ""
    parts = []
    if plain:
        # Just below a crossover a second operation always wins, which is not worth saying.
        ends = {race.subject.mode: race.heats[-1].subject.shape for race in races if race.is_plain}
        lost = [r for r in _plain_reuse(races) if r.shape == ends[r.subject.mode]]
        reuse = _about_reuse([r for r in lost if r.shape == lost[-1].shape], name_shape=True)
        parts.append(_race("plain CuPy", _numpy("plain NumPy", sweep), plain, sweep) + reuse)
    if len(plain) != len(best) or not all(map(_agree, plain, best)):
        parts.append(_race("the GPU", _numpy("the CPU", sweep), best, sweep))
    return f"For {_subject(sweep)}{where}, " + " Best against best, ".join(parts)


def _plain_reuse(races: list[Race]) -> list[Reuse]:
    return find_reuse([race for race in races if race.is_plain])


def _about_reuse(at_one_shape: list[Reuse], *, name_shape: bool = False) -> str:
    if not at_one_shape:
        return ""
    where = f"At {units.shape(at_one_shape[0].shape)}, if" if name_shape else "If"
    ways = [f"{reuse.subject.mode} copies {_payback(reuse)}" for reuse in at_one_shape]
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
        return f"{subject} {units.listed(others)}."
    return f"{subject} beats {against} {units.listed(wins)}." + (
        f" It {units.listed(others)}." if others else ""
    )


def about_shapes(sweep: MeasuredSweep, races: list[Race]) -> list[str]:
    """How long the plain code takes: at each listed shape, or else at the largest size."""
    plain = [point for point in sweep.points if sweep.is_plain(point)]
    heats = [heat for race in races if race.is_plain for heat in race.heats]
    measured = [heat.against.shape for heat in heats if sweep.plan.axes] or [p.shape for p in plain]
    shapes = [shape for shape in sweep.plan.shapes if shape in measured]
    lost = _plain_reuse(races)
    return [
        _about_shape(s, sweep, plain, heats) + _about_reuse([r for r in lost if r.shape == s])
        for s in (shapes[-1:] if sweep.plan.axes else shapes)
    ]


def _about_shape(shape: Shape, sweep: MeasuredSweep, plain: list[Point], heats: list[Heat]) -> str:
    against_cpu = {h.subject.mode: f" ({_outcome(h)})" for h in heats if h.subject.shape == shape}
    times = {p.mode: units.duration(p.seconds) for p in plain if p.shape == shape}
    takes = [f"{_numpy('NumPy', sweep)} takes {times.pop('cpu')}"] if "cpu" in times else []
    if times:
        ways = [f"{time} {_WAYS[mode]}{against_cpu.get(mode, '')}" for mode, time in times.items()]
        takes.append(f"CuPy takes {units.listed(ways)}")
    return f"For {_subject(sweep)} at {units.shape(shape)}, {'; '.join(takes)}."


def _numpy(name: str, sweep: MeasuredSweep) -> str:
    return f"{name} in float32" if sweep.has_narrow_dtype else name


def _subject(sweep: MeasuredSweep) -> str:
    name = sweep.workload.name if sweep.workload.kind == "transfer" else sweep.workload.formula
    return f"{name} in {sweep.plan.dtype}"


def _outcome(heat: Heat) -> str:
    return (
        "too close to call" if heat.at_worst <= 1 <= heat.at_best else units.speed_up(heat.speed_up)
    )
