"""Chooses the cases that fit a sweep's memory and time, cheapest first, and checks each one."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from worker.measure.bench import Bench, visit_cost
from worker.measure.cases import Case
from worker.measure.check import WrongResultError
from worker.protocol import SkipCause

# A call this short is mostly overhead, so it predicts only sizes that are near its own.
_TELLING_SECONDS = 0.002
_NEAR = 16
_TRIVIAL_WORK = 10**7
# What a try-out costs, in calls: poisoning, the checked call, the check and a timing or two.
_TRY_OUT_CALLS = 4
# Peaks need the largest sizes, so their curves go first when time is short.
_PEAK_PRIORITY = 4
_RISING_GPU_PEAK_PRIORITY = 16
_RISING = 1.05


@dataclass(frozen=True)
class Omission:
    cases: list[Case]
    cause: SkipCause
    reason: str


@dataclass
class Selection:
    chosen: dict[Case, float] = field(default_factory=dict)
    """Each case with about how long a call takes."""
    omitted: list[Omission] = field(default_factory=list)


@dataclass(eq=False)
class _Curve:
    """One variant in one mode: the cases still to try, smallest first, and the last one tried."""

    waiting: list[Case]
    last_work: float = _TRIVIAL_WORK / _NEAR
    last_seconds: float = 0
    rising: bool = True

    def note(self, work: int, seconds: float) -> None:
        self.rising = work * self.last_seconds > _RISING * self.last_work * seconds
        self.last_work, self.last_seconds = work, seconds

    def priority(self) -> int:
        if not self.waiting[0].feeds_a_peak:
            return 1
        on_gpu = self.waiting[0].mode == "resident"
        return _RISING_GPU_PEAK_PRIORITY if on_gpu and self.rising else _PEAK_PRIORITY

    def predict(self) -> float:
        return self.last_seconds * self.waiting[0].work / self.last_work

    def next_step(self) -> Case:
        """The next case or, if that is too far off to predict, a smaller one on the way there."""
        step = self.waiting[0]
        while self.last_seconds < _TELLING_SECONDS and step.work > _NEAR * self.last_work:
            step = replace(step, shape={axis: (n + 1) // 2 for axis, n in step.shape.items()})
        return step


def select(
    curves: list[list[Case]],
    bench: Bench,
    *,
    rounds: int,
    seconds: float,
    clock: Callable[[], float] = time.perf_counter,
) -> Selection:
    selection = Selection()
    climbing = [_Curve(sorted(cases, key=lambda case: case.work)) for cases in curves]
    # Each chosen case brings the deadline forward by what its rounds will take.
    deadline = clock() + seconds

    def cost(curve: _Curve) -> float:
        call = curve.predict()
        setup = bench.seconds_to_reserve(curve.waiting[0]) + _TRY_OUT_CALLS * call
        return setup + rounds * visit_cost(curve.waiting[0], call)

    def rank(curve: _Curve) -> float:
        if curve.next_step() is not curve.waiting[0]:
            return 0  # It is still feeling its way up, and has no cost to trust yet.
        return cost(curve) / curve.priority()

    def omit(curve: _Curve, count: int, cause: SkipCause, reason: str) -> None:
        selection.omitted.append(Omission(curve.waiting[:count], cause, reason))
        del curve.waiting[:count]

    while climbing := [curve for curve in climbing if curve.waiting]:
        curve = min(climbing, key=rank)
        case, step = curve.waiting[0], curve.next_step()
        if reason := bench.why_not(case):
            omit(curve, 1, "memory", reason)
            continue
        if step is case and curve.last_seconds and clock() + cost(curve) > deadline:
            omit(curve, len(curve.waiting), "time", _too_slow(curve.predict(), cost(curve)))
            continue
        try:
            curve.note(step.work, bench.try_out(step))
        except WrongResultError as error:
            omit(curve, 1, "wrong_result", str(error))
        except MemoryError as error:
            omit(curve, 1, "memory", f"Memory ran out: {error}")
        else:
            if step is case:
                selection.chosen[curve.waiting.pop(0)] = curve.last_seconds
                deadline -= rounds * visit_cost(case, curve.last_seconds)
    return selection


def _too_slow(call: float, cost: float) -> str:
    return (
        f"At about {call * 1000:,.0f} ms a call, setting up and measuring would take "
        f"{cost:,.1f} s, which is more than the sweep had left."
    )
