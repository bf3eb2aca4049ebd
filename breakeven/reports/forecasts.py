"""A forecast in words. It never passes for a measurement."""

from collections.abc import Mapping, Sequence
from typing import get_args

from pydantic import Field

from breakeven import units
from breakeven.analysis.forecasts.forecast import Caveat, Forecast, ModeTime, leading
from breakeven.analysis.forecasts.problem import Problem
from breakeven.models.points import Mode, side_of
from breakeven.models.workloads import FUNCTION_PREFIX, is_function
from breakeven.reports.charts.bars import Bar, BarChart
from breakeven.reports.charts.parts import COLOURS
from breakeven.reports.glossary import ADVICE, MODES
from breakeven.reports.sentences.crossovers import WAYS

_GAPS = {
    "never_measured": "{work} has never been measured {where}. The {suite} suite covers it{only}.",
    "disturbed": (
        "Other programs or throttling disturbed the times of {work} {where}, so those are left "
        "out. Measure again when the machine is free."
    ),
    "far": "Not measured near here: {work} has too few shapes {where} to forecast another from.",
    "odd_shape": (
        "Not measured near here: {work} has too few round shapes {where} to forecast one whose "
        "length is not {round}."
    ),
    "too_large": "It does not fit in the host’s memory, so it has no time {where}.",
}
_CAVEATS: dict[Caveat, str] = {
    "far": (
        "No measured shapes surround this one {where}, so it is scaled from the nearest by its "
        "FLOPs, its bytes and the machine’s roofs, and the range is wider."
    ),
    "odd_shape": (
        "A length is not {round}, which can make {work} several times slower {where} than at "
        "the shapes that were measured, so the range is wide."
    ),
    "from_other_modes": (
        "There are too few usable times {where}, so that is worked out from the other modes."
    ),
    "capped": (
        "The time {where} came out longer than in a mode that does more work. That is noise, so "
        "the shorter time is shown for both."
    ),
}
_PLAIN_WAYS: dict[Mode, str] = {**WAYS, "pageable": "with ordinary copies"}
# Further from a draw than this, it is the ranges' width that leaves the winner open.
_LEVEL = 1.5
_GAPS_OF_A_FUNCTION = _GAPS | {
    "never_measured": "The newest version of {work} has no times {where}.",
    "far": (
        "Not measured near here: {work} has too few sizes close to this one, or too noisy times, "
        "{where}. Measure this shape, or a curve through it."
    ),
    "failed": "{work} could not be measured at such a shape {where}. Its run says why.",
    "other_version": (
        "That CPU measured another version of {work}, so the two sides are not compared. "
        "Measure the same version on both."
    ),
}
_ROUND_SIZES = (
    "This goes by the sizes measured nearby, so it cannot foresee one that suits the code badly, "
    "as a prime does an FFT."
)


class ModeTimeReport(ModeTime):
    advice: str | None = None

    @property
    def outcome(self) -> str:
        """How the GPU fares against the CPU in this mode, or nothing if they are not compared."""
        if self.winner == "too_close":
            return "too close to call"
        return units.speed_up(self.speed_up, roughly=True) if self.speed_up else ""


class ForecastReport(Forecast):
    times: Sequence[ModeTimeReport]
    answer: str = Field(default="", description="Whether the GPU is worth it, in a few words.")
    notes: list[str] = Field(default=[], description="The advice and caveats that go with it.")
    sentences: list[str] = Field(description="Every mode's outcome, and then the notes.")

    @property
    def chart(self) -> BarChart:
        """Each mode's time, with its range."""
        bars = [
            Bar(
                MODES[time.mode].label,
                time.seconds,
                units.duration(time.seconds) if time.seconds else "not known",
                COLOURS[time.mode],
                span=(time.low, time.high) if time.low and time.high else None,
                note=time.basis if time.seconds and time.basis != self.basis else "",
            )
            for time in self.times
        ]
        note = "Shorter is better. A whisker is the likely range."
        if any(time.mode == "kernel" for time in self.times):
            note += " The kernel alone leaves out Python and the cost of launching."
        return BarChart("Time", note, bars)


def report_forecast(problem: Problem, forecast: Forecast) -> ForecastReport:
    """Put a forecast into words."""
    times = [
        ModeTimeReport(advice=t.remedy and ADVICE[t.remedy], **dict(t)) for t in forecast.times
    ]
    misfit, notes = _about_memory(problem, forecast), _notes(problem, forecast)
    known = [time for time in forecast.times if time.seconds]
    label = _label(problem, forecast)
    outcomes = [f"{label}: {_outcomes(known)}."] if known else []
    sentences = [*misfit, *outcomes, *notes]
    sentences = sentences or [f"{problem.workload.name} cannot run without a GPU."]
    is_answered = known and not misfit
    return ForecastReport(
        **dict(forecast, times=times),
        answer=_answer(label, forecast.times) if is_answered else sentences[0],
        notes=notes if is_answered else sentences[1:],
        sentences=sentences,
    )


def _answer(label: str, times: Sequence[ModeTime]) -> str:
    """Go by the mode that does the most copying, and then by the next in which the GPU wins."""
    known = [time for time in times if time.seconds]
    compared = [time for time in reversed(known) if time.speed_up]
    if not compared:
        alone = f"{label}: {_outcomes([leading(known) or known[-1]], _PLAIN_WAYS)}."
        lacking = {side_of(t.mode) for t in times} - {side_of(t.mode) for t in known}
        gaps = [f"The {s.upper()}’s time is not known, so there is no verdict." for s in lacking]
        return " ".join([*gaps, alone])
    first, won = compared[0], [time for time in compared if time.winner == "gpu"]
    if won and won[0] is not first:
        verdict = "It depends on the copies."
    elif won:
        verdict = "Yes, without copies." if first.mode == "resident" else "Yes."
    else:
        verdict = "No." if all(time.winner == "cpu" for time in compared) else "Not clearly."
    shown = [time for time in known if time in (first, *won[:1])]
    return f"{verdict} {label}: {_outcomes(shown, _PLAIN_WAYS)}."


def _about_memory(problem: Problem, forecast: Forecast) -> list[str]:
    needed = units.size_in_bytes(forecast.gpu_bytes)
    needed = f"at least {needed}" if is_function(problem.workload.name) else needed
    misfit = f"It needs {needed}, which does not fit in this GPU’s memory."
    return [misfit] if forecast.fits is False else []


def _label(problem: Problem, forecast: Forecast) -> str:
    label = "Measured" if problem.reuse == 1 else "Worked out from measured times"
    label = label if forecast.basis == "measured" else "Forecast"
    return label + f" for {problem.reuse:,} operations on the same data" * (problem.reuse > 1)


def _notes(problem: Problem, forecast: Forecast) -> list[str]:
    known = {time.mode: time for time in forecast.times if time.seconds}
    sentences, is_own = [], is_function(problem.workload.name)
    if "cpu" in known and not is_own and problem.cpu_dtype != problem.dtype:
        sentences.append(
            f"NumPy has no fast {problem.dtype}, so the CPU works in {problem.cpu_dtype}."
        )
    sentences += _about_reuse(forecast.times)
    lead = leading(forecast.times)
    if lead and lead.bottleneck and lead.remedy:
        way, bound = _PLAIN_WAYS[lead.mode], units.bound(lead.bottleneck)
        subject = "the GPU" if lead.bottleneck == "underused" and lead.mode != "cpu" else "it"
        sentences.append(f"{way[0].upper()}{way[1:]} {subject} is {bound}. {ADVICE[lead.remedy]}")
    if is_own and sum("cpu" in variant.modes for variant in problem.workload.variants) > 1:
        sides = {side_of(mode).upper(): time.variant for mode, time in known.items()}
        fastest = [f"{variant} on the {side}" for side, variant in sides.items()]
        sentences += [f"That is its fastest variant: {units.listed(fastest)}."] if fastest else []
    if is_own and forecast.basis == "forecast":
        sentences.append(_ROUND_SIZES)
    for caveat in get_args(Caveat):
        if modes := [time.mode for time in forecast.times if time.caveat == caveat]:
            sentences.append(_about_modes(problem, forecast.times, modes, _CAVEATS[caveat]))
    if forecast.gap:
        template = (_GAPS_OF_A_FUNCTION if is_own else _GAPS)[forecast.gap]
        missing = [time.mode for time in forecast.times if not time.seconds]
        sentences.append(_about_modes(problem, forecast.times, missing, template))
    return sentences


def _outcomes(times: Sequence[ModeTime], words: Mapping[Mode, str] = WAYS) -> str:
    compared = [time for time in reversed(times) if time.speed_up]
    if not compared:
        ways = [f"{units.duration(t.seconds)} {words[t.mode]}" for t in times if t.seconds]
        return f"it takes {units.listed(ways)}"
    clauses = [f"{_verdict(time)} {words[time.mode]}" for time in compared]
    return f"the GPU is {units.listed(clauses)}"


def _verdict(time: ModeTime) -> str:
    speed_up = time.speed_up or 1
    if time.winner != "too_close":
        return units.speed_up(speed_up, roughly=True)
    if 1 / _LEVEL < speed_up < _LEVEL:
        return "level with the CPU (too close to call)"
    return f"perhaps {'faster' if speed_up > 1 else 'slower'} (too close to call)"


def _about_reuse(times: Sequence[ModeTime]) -> list[str]:
    by_mode = {time.mode: time for time in times}
    lost = [t for t in times if t.mode in ("pinned", "pageable") and t.winner == "cpu"]
    if not lost or not (resident := by_mode.get("resident")) or resident.winner == "unknown":
        return []
    if resident.winner != "gpu":
        surely = (
            "No number of operations wins" if resident.winner == "cpu" else "Reuse may never win"
        )
        return [f"{surely} back the copies."]
    ways = [
        f"{time.mode} copies pay from about {units.rough_size(time.operations_to_win)} operations"
        for time in lost
        if time.operations_to_win
    ]
    return [f"If the data stays on the GPU for more work, {units.listed(ways)}."] if ways else []


def _about_modes(
    problem: Problem, times: Sequence[ModeTime], modes: Sequence[Mode], template: str
) -> str:
    on_gpu = [mode for mode in modes if mode != "cpu"]
    places = ["on this CPU"] if "cpu" in modes else []
    if on_gpu and len(on_gpu) == sum(time.mode != "cpu" for time in times):
        places.append("on this GPU")
    else:
        places += [_PLAIN_WAYS[mode] for mode in on_gpu]
    work = f"{problem.workload.name.removeprefix(FUNCTION_PREFIX)} in {problem.dtype}"
    only = " in float32" if problem.workload.kind in ("transfer", "latency") else ""
    round_ = "a power of two" if problem.workload.wants_powers_of_two else "a multiple of 8"
    where = f"{', '.join(places[:-1])}, or {places[-1]}" if places[2:] else " or ".join(places)
    suite = problem.definition.suite
    return template.format(work=work, where=where, round=round_, only=only, suite=suite)
