"""What a GPU's modes say of each other. Each adds a cost to the one before: a call, then copies."""

import math
from collections.abc import Collection, Mapping

from breakeven.analysis.forecasts.ranges import Range
from breakeven.models.points import Mode

# The modes whose work is part of each mode's, the largest part first.
_PARTS: dict[Mode, tuple[Mode, ...]] = {
    "resident": ("kernel",),
    "pinned": ("resident", "kernel"),
    "pageable": ("resident", "kernel"),
}


def linked(
    times: Mapping[Mode, Range], added: Mapping[Mode, Range], unsure: Collection[Mode]
) -> dict[Mode, Range]:
    """Work out each unsure mode from its neighbours, where that gives a narrower range.

    It also gives way to a surer neighbour that rules its time out. `added` is what each mode costs
    beyond the one before it.
    """
    times, sure = dict(times), times.keys() - set(unsure)

    def offer(mode: Mode, time: Range | None, source: Mode) -> None:
        if not (time and mode in unsure):
            return
        own = times.get(mode)
        is_ruled_out = own and source in sure and not time.low <= own.seconds <= time.high
        if not own or time.span < own.span or (is_ruled_out and mode not in sure):
            times[mode] = time
            sure.update([mode] if source in sure else [])

    for mode in reversed(_PARTS):
        if mode in times and mode in added:
            offer(_PARTS[mode][0], times[mode].without(added[mode]), mode)
    for mode, (part, *_) in _PARTS.items():
        if part in times and mode in added:
            offer(mode, times[part].followed_by(added[mode]), part)
    return times


def filled(times: Mapping[Mode, Range], modes: Collection[Mode], least: float) -> dict[Mode, Range]:
    """Give each missing mode all the room below a slower one, down to a faster one or `least`."""
    result = dict(times)
    for mode in modes:
        faster, slower = _around(mode, times)
        if slower and mode not in times:
            top = min(slower, key=lambda time: time.seconds)
            low = min(max((time.low for time in faster), default=least), top.low)
            result[mode] = Range(seconds=math.sqrt(low * top.seconds), low=low, high=top.high)
    return result


def in_order(
    times: Mapping[Mode, Range], measured: Collection[Mode] = (), unsure: Collection[Mode] = ()
) -> dict[Mode, Range]:
    """Return the times with no mode faster than a part of its own work, nor its range's ends.

    A forecast gives way to a measurement, an unsure one to the rest, and a wide range to a narrow
    one. Of two measurements the shorter stands, since noise only adds time.
    """

    def doubt(mode: Mode) -> tuple[int, float]:
        if mode in measured:
            return 0, times[mode].seconds
        return 2 if mode in unsure else 1, times[mode].span

    settled: dict[Mode, Range] = {}
    for mode in sorted(times, key=doubt):
        faster, slower = _around(mode, settled)
        time = times[mode]
        # A pageable copy is staged through pinned memory. Only a clear measurement finds it faster.
        pageable = settled.get("pageable")
        if mode == "pinned" and pageable and (mode not in measured or time.low <= pageable.seconds):
            slower.append(pageable)
        if mode == "pageable" and "pinned" in settled and mode not in measured:
            faster.append(settled["pinned"])
        if mode in measured and all(time.seconds <= other.seconds for other in slower):
            faster = slower = []  # It keeps the range that was measured.
        settled[mode] = Range.model_validate(
            {
                end: min(
                    [max([own, *(getattr(other, end) for other in faster)])]
                    + [getattr(other, end) for other in slower]
                )
                for end, own in time
            }
        )
    return settled


def _around(mode: Mode, times: Mapping[Mode, Range]) -> tuple[list[Range], list[Range]]:
    """The times that must be shorter than this mode's, and those that must be longer."""
    faster = [time for other, time in times.items() if other in _PARTS.get(mode, ())]
    return faster, [time for other, time in times.items() if mode in _PARTS.get(other, ())]
