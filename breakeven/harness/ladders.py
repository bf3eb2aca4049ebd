"""Chooses the sizes of a ladder that are worth their time, as its curves are climbed.

Every other size is tried, so that machines share points, with a longer stride to a large one. A
size in between is tried only where the answer changes, or where the large one is out of reach.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, product

from breakeven.harness.cases import Case
from breakeven.models.points import Mode, Point

# Beyond nearly all caches, so that larger sizes only repeat a curve's rate.
LARGE_BYTES = 256 * 2**20
# A size with this share of the large one's work costs about as much, since it needs warming up.
_NEARLY_LARGE = 1 / 4
# A time has a step if it grows this many times faster than its work, or falls by this factor.
_STEP = 2
# A smaller lead can be within the bands of the two times, or be lost at the next step.
_CLEAR_LEAD = 1.5


class Ladder:
    def __init__(self, curves: list[list[Case]], known: Sequence[Point] = ()) -> None:
        """The modes that have `known` points are not tried again."""
        own = [curve for curve in curves if all(p.mode != curve[0].mode for p in known)]
        self.curves = [list(_first_sizes(curve)) for curve in own]
        """The cases to start with."""
        self._index = {case: i for curve in curves for i, case in enumerate(curve)}
        self._spare = set(chain(*own)) - set(chain(*self.curves))
        self._refining: set[Case] = set()
        self._before = {b: a for curve in self.curves for a, b in pairwise(curve)}
        self._at: dict[tuple[Mode, int], list[Case]] = defaultdict(list)
        for case, index in self._index.items():
            self._at[case.mode, index].append(case)
        self._compared = sorted({case.mode for case in self._index} - {"cpu", "kernel"})
        self._times = {
            case: point.seconds
            for point, case in product(known, self._index)
            if (point.mode, point.variant) == (case.mode, case.variant.name)
            if point.shape == case.shape
        }
        self._latest: dict[Mode, tuple[int, bool]] = {}
        """For each mode, the largest size compared, and whether plain code led clearly there."""

    def leads(self, case: Case) -> bool:
        """Return whether a case is of plain code on the CPU, or in a mode with no clear lead on it.

        Every comparison needs the first, and that the GPU never wins must not rest on small arrays.
        """
        _, is_ahead = self._latest.get(case.mode, (0, True))
        is_needed = case.is_plain_code and case not in self._refining
        can_compare = any(each in self._times for each in self._at["cpu", self._index[case]])
        return is_needed and (case.mode == "cpu" or (can_compare and not is_ahead))

    def note(self, case: Case, seconds: float) -> list[Case]:
        """Take a case's time, and return the smaller ones that it has made worth trying."""
        self._times[case], index = seconds / case.problems, self._index[case]
        modes = {case.mode} if self._has_step(case) else set()
        before = min(self._index[self._before.get(case, case)], index - 2)
        for mode in self._modes_against(case):
            plain, best = (
                [self._is_ahead(mode, i, plain=only) for i in (index, before)]
                for only in (True, False)
            )
            if {True, False} in (set(plain), set(best)):
                modes |= {mode, "cpu"}
            if (is_clear := self._is_ahead(mode, index, plain=True, by=_CLEAR_LEAD)) is not None:
                self._latest[mode] = max(self._latest.get(mode, (0, False)), (index, is_clear))
        between = self._take(sorted(modes), range(before + 1, index))
        self._refining.update(between)
        return between

    def instead_of(self, case: Case) -> list[Case]:
        """Return the cases that were passed over for one that is out of reach."""
        index, before = self._index[case], self._index[self._before.get(case, case)]
        modes = ["cpu", *self._compared] if case.is_plain_code else []
        return self._take(modes, range(before + 2, index, 2))

    def _take(self, modes: Iterable[Mode], indices: range) -> list[Case]:
        # With every variant, or the only one would pass for the best.
        cases = [each for mode in modes for index in indices for each in self._at[mode, index]]
        climbing = {(each.variant, each.mode) for each in self._times}
        found = [c for c in cases if c in self._spare and (c.variant, c.mode) in climbing]
        self._spare -= set(found)
        return found

    def _modes_against(self, case: Case) -> list[Mode]:
        return [mode for mode in self._compared if case.mode in (mode, "cpu")]

    def _has_step(self, case: Case) -> bool:
        times = self._times
        return any(
            not 1 / _STEP < times[case] / times[smaller] < _STEP * case.work / smaller.work
            for smaller in self._at[case.mode, self._index[case] - 2]
            if smaller in times and smaller.variant is case.variant
        )

    def _is_ahead(self, mode: Mode, index: int, *, plain: bool, by: float = 1) -> bool | None:
        """Return whether a mode beats the CPU at a size, or None until both have a time."""

        def times(mode: Mode) -> list[float]:
            timed = (case for case in self._at[mode, index] if case in self._times)
            return [self._times[case] for case in timed if case.is_plain_code or not plain]

        on_gpu, on_cpu = times(mode), times("cpu")
        return by * min(on_gpu) < min(on_cpu) if on_gpu and on_cpu else None


def _first_sizes(curve: list[Case]) -> Iterator[Case]:
    large = next((i for i, case in enumerate(curve) if case.bytes >= LARGE_BYTES), len(curve))
    nearly = _NEARLY_LARGE * curve[large].work if curve[large:] else math.inf
    for index, case in enumerate(curve):
        # The GPU's own memory needs still larger sizes, which cost it little.
        is_shared = index % 2 == 0 and (case.work < nearly or case.on_gpu_alone)
        # A smaller array shows only the CPU's cache, which is no peak of its memory.
        is_cached = case.mode == "cpu" and case.workload.kind == "memory" and index < large
        if (case.gives_a_peak and not is_cached) or index == large or is_shared:
            yield case
