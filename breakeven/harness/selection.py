"""Chooses the cases that fit a sweep's memory and time, cheapest first, and checks each one."""

import math
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from breakeven import units
from breakeven.backends.errors import UnsupportedError, WrongResultError
from breakeven.functions.errors import in_words
from breakeven.harness.bench import Bench, is_tried_as_sampled, sample_cost, warm_ups
from breakeven.harness.cases import Case
from breakeven.harness.ladders import Ladder
from breakeven.harness.records import FEWEST_ROUNDS, rounds_for
from breakeven.models.points import SkipCause

# A shorter call may be mostly overhead, or a wait for another program's turn on the GPU, so it
# predicts only sizes that are near its own.
_TELLING_SECONDS = 0.03
_NEAR = 16
# If such a call is over this many times its prediction, the rest is taken for a stall of the host.
_MOST_JUMP = 4
# A longer call is too costly to time again, and a stall is a small part of it.
RETIMED_BELOW = 0.5
_TRIVIAL_WORK = 10**7
_MOST_OVERHEAD = 0.002
# A try-out costs the checked call and a timing, or two of a short call. On the host, the check
# makes two passes over the result.
_TRY_OUT_CALLS = 2
_HOST_CHECK_SECONDS_A_BYTE = 3e-10
# Below this, a call's cost to a sweep is mostly its many rounds and their cool-downs.
_BRIEF_CALL = 0.3
_LEADING_PRIORITY, _PLAIN_PRIORITY = 16, 3
# A sample's spells end only with a whole call, and some samples warm up for longer.
_SAMPLE_MARGIN = 1.15
# A case that proves slower than predicted is kept if it overruns by this share of a sweep at most.
_MOST_OVERRUN = 0.25
WATCHDOG = (
    "This GPU drives a display, whose watchdog kills long calls. At about {:.1f} s a call, "
    "it would come too close."
)


@dataclass(frozen=True)
class Omission:
    cases: list[Case]
    cause: SkipCause
    reason: str


@dataclass
class Selection:
    chosen: dict[Case, float] = field(default_factory=dict)
    """Each case with about how long a call takes."""
    is_sparing: bool = False
    """Whether only the cases that give a peak are planned all of a sweep's rounds."""
    first_rounds: dict[Case, float] = field(default_factory=dict)
    """The times of try-outs that were taken as a round's are."""
    omitted: list[Omission] = field(default_factory=list)
    start_up: float = 0
    """What the GPU's first calls took. A library can take longer to load than a sweep is allowed,
    so all of the run's later sweeps pay for that."""
    grace: float = 0
    """How far past its time a sweep may go, so that calls that were slower than predicted do not
    leave the others with too few rounds. Later sweeps pay for that too."""

    def allow_for_running_late(self, seconds_left: float, seconds: float = 0) -> None:
        """Give the rounds back the time that choosing took from them, and a share of `seconds`."""
        self.grace = max(-seconds_left, 0) + _MOST_OVERRUN * seconds


@dataclass(eq=False)
class _Curve:
    """One variant in one mode: the cases still to try, smallest first, and the last one tried."""

    waiting: list[Case]
    may_probe: bool
    last_work: float = _TRIVIAL_WORK / _NEAR
    last_seconds: float = 0
    overhead: float = _MOST_OVERHEAD
    """The quickest call so far. That part of a call's time does not grow with its work."""

    def note(self, work: int, seconds: float) -> None:
        if not self.last_seconds and work < _TRIVIAL_WORK:
            self.overhead = _TELLING_SECONDS  # So little work leaves only overhead, as in a loop.
        if self.last_seconds and seconds < _TELLING_SECONDS:
            seconds = min(seconds, _MOST_JUMP * self.predict(work))
        self.last_work, self.last_seconds = work, seconds
        self.overhead = min(self.overhead, seconds)

    def predict(self, work: int | None = None) -> float:
        """Return the time of a call with so much work, or of the next case."""
        # A busy host can double a call's overhead, and that rise must not be scaled up.
        noise = 2 if self.last_seconds < _TELLING_SECONDS else 1
        fixed = min(noise * self.overhead, self.last_seconds)
        return fixed + (self.last_seconds - fixed) * (work or self.waiting[0].work) / self.last_work

    def next_step(self) -> Case:
        """Return the next case or, if that is too far off to predict, one on the way there."""
        step = self.waiting[0]
        # A tiny call is overhead or waiting, however long it took, so it predicts no far size.
        is_tiny = self.last_work < _TRIVIAL_WORK / _NEAR
        in_the_dark = self.may_probe and (is_tiny or self.last_seconds < _TELLING_SECONDS)
        while in_the_dark and step.work > _NEAR * self.last_work:
            step = replace(step, shape={axis: (n + 1) // 2 for axis, n in step.shape.items()})
        return step


def select(
    curves: list[list[Case]],
    bench: Bench,
    *,
    rounds: int,
    seconds: float,
    longest_call: float = math.inf,
    ladder: Ladder | None = None,
    clock: Callable[[], float] = time.perf_counter,
) -> Selection:
    """Return the cases to time, and a reason for each that is left out.

    With a `ladder` of these curves, only the sizes that it asks for are tried.
    """
    selection, curves = Selection(is_sparing=bool(ladder)), ladder.curves if ladder else curves
    climbing = planned = [
        _Curve(sorted(cases, key=lambda case: case.work), bench.has_every_shape) for cases in curves
    ]
    # Each chosen case brings the deadline forward by what its rounds will take.
    deadline = clock() + seconds
    is_one_shape = all(len(cases) == 1 for cases in curves)

    def seconds_left() -> float:
        return deadline + selection.start_up - clock()

    def leads(case: Case, call: float) -> bool:
        # A verdict on one shape needs each way of copying, more than it needs many rounds.
        is_compared = case.is_plain_code and case.mode not in ("cpu", "kernel")
        return is_one_shape and is_compared and call < _BRIEF_CALL

    def rounds_cost(case: Case, call: float) -> float:
        # The GPU's own clock is steady, so its points seldom need every round.
        needed = min(rounds, FEWEST_ROUNDS + 1) if case.mode == "kernel" else rounds
        if leads(case, call):
            needed = min(rounds, FEWEST_ROUNDS)
        needed = rounds_for(case, call, needed, is_sparing=selection.is_sparing)
        needed -= rounds and is_tried_as_sampled(case, call)
        return needed * _SAMPLE_MARGIN * sample_cost(case, call)

    def cost(curve: _Curve) -> float:
        case, call = curve.waiting[0], curve.predict()
        check = 0 if case.on_gpu_alone else _HOST_CHECK_SECONDS_A_BYTE * case.array_bytes[-1]
        calls = _TRY_OUT_CALLS + bool(warm_ups(case, call))
        return bench.seconds_to_reserve(case) + calls * call + check + rounds_cost(case, call)

    def is_unsure(curve: _Curve) -> bool:
        # It is still feeling its way up, and has no cost to trust yet. A ladder is never far off.
        return not ladder and curve.next_step() is not curve.waiting[0]

    def rank(curve: _Curve) -> float:
        if is_unsure(curve):  # Slow steps must not take the time of cases that were asked for.
            return 0 if curve.last_seconds < _TELLING_SECONDS else math.inf
        case = curve.waiting[0]
        goes_first = leads(case, curve.predict()) or (ladder and ladder.leads(case))
        least = _PLAIN_PRIORITY if ladder and case.is_plain_code and case.mode != "kernel" else 1
        own = case.priority * (_PLAIN_PRIORITY if ladder and case.gives_a_peak else 1)
        return cost(curve) / max(own, _LEADING_PRIORITY if goes_first else least)

    def omit(curve: _Curve, count: int, cause: SkipCause, reason: str) -> None:
        if cause != "time" or curve in planned:
            selection.omitted.append(Omission(curve.waiting[:count], cause, reason))
        if ladder and cause in ("time", "memory", "watchdog"):
            add(ladder.instead_of(curve.waiting[0]))
        del curve.waiting[:count]

    def add(cases: list[Case]) -> None:
        climbing.extend(_lone_curve(case, selection) for case in cases)

    while climbing := [curve for curve in climbing if curve.waiting]:
        curve = min(climbing, key=rank)
        case, step = curve.waiting[0], curve.next_step()
        if reason := bench.why_not(case):
            omit(curve, 1, "memory", reason)
            continue
        if (call := curve.predict(step.work)) > bench.longest_call(case):
            omit(curve, len(curve.waiting), "watchdog", WATCHDOG.format(call))
            continue
        needed = 0 if is_unsure(curve) else cost(curve)
        is_late = (needed or _TRY_OUT_CALLS * curve.last_seconds) > seconds_left()
        if curve.last_seconds and (is_late or (step is case and curve.predict() > longest_call)):
            omit(curve, len(curve.waiting), "time", _too_slow(curve.predict(), needed))
            continue
        try:
            start, is_first = clock(), not curve.last_seconds
            call = bench.try_out(case) if step is case else _probe(bench, step)
            curve.note(step.work, call)
            if is_first and case.mode != "cpu":
                selection.start_up += clock() - start
        except WrongResultError as error:
            omit(curve, 1, "wrong_result", str(error))
        except UnsupportedError as error:
            omit(curve, len(curve.waiting), "unsupported", str(error))
        except MemoryError as error:
            omit(curve, 1, "memory", f"Memory ran out: {error}")
        except Exception as error:  # One library's fault must not cost the others their points.
            traceback.print_exc()
            omit(curve, len(curve.waiting), "error", in_words(error))
        else:
            needed = rounds_cost(case, call) if step is case else 0
            if not is_first and needed - seconds_left() > _MOST_OVERRUN * seconds:
                omit(curve, len(curve.waiting), "time", _too_slow(call, needed))
            elif step is case:
                selection.chosen[curve.waiting.pop(0)] = call
                if is_tried_as_sampled(case, call):
                    selection.first_rounds[case] = call
                deadline -= needed
                add(ladder.note(case, call) if ladder else [])
            if not is_first:
                selection.allow_for_running_late(seconds_left(), seconds if ladder else 0)
    return selection


def _probe(bench: Bench, step: Case) -> float:
    """Return the time of a size on the way to a case. A stall of the host must not rule it out."""
    seconds = bench.try_out(step)
    is_doubtful = _TELLING_SECONDS <= seconds < RETIMED_BELOW and not step.on_gpu_alone
    return min(seconds, bench.try_out(step)) if is_doubtful else seconds


def _lone_curve(case: Case, selection: Selection) -> _Curve:
    """Return a curve of one case, which is predicted from the chosen one that is nearest to it."""
    own = [c for c in selection.chosen if (c.variant, c.mode) == (case.variant, case.mode)]
    nearest = min(own, key=lambda each: abs(each.work - case.work))
    quickest = min(selection.chosen[each] for each in own)
    return _Curve([case], True, nearest.work, selection.chosen[nearest], quickest)


def _too_slow(call: float, cost: float) -> str:
    if not cost:
        return "The time ran out while it was being approached from smaller sizes."
    return (
        f"At about {units.duration(call)} a call, setting up and measuring would take "
        f"{units.duration(cost)}, which is more than the sweep had left."
    )
