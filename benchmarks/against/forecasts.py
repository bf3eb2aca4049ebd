"""Breakeven against itself: how forecasts compare with what was then measured."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

from against.common import Row
from breakeven.analysis.forecasts.forecast import Forecast
from breakeven.analysis.forecasts.ranges import Range
from breakeven.models.points import Mode

CLEAR_LEAD = 1.25


class Trial(NamedTuple):
    forecast: Forecast
    measured: dict[Mode, float]


def score(trials: list[Trial]) -> Iterator[Row]:
    yield from winners(trials)
    # `forecast` leaves the shape's own points out, should `standard` happen to have it.
    pairs = {
        mode: [
            (time.forecast, measured[mode])
            for forecast, measured in trials
            for time in forecast.times
            if time.mode == mode and time.forecast and mode in measured
        ]
        for mode in dict.fromkeys(mode for trial in trials for mode in trial.measured)
    }
    held, span = _ranges([pair for own in pairs.values() for pair in own])
    yield Row("Ranges that held", result=f"{held:.0%}", target="at least 80%", met=held >= 0.8)
    yield Row(
        "The median range’s span", result=f"{span:.2f}", target="at most 1.6", met=span <= 1.6
    )
    for mode, own in pairs.items():
        error = statistics.median(abs(said.seconds / truth - 1) for said, truth in own)
        most, (held, span) = 0.15 if mode == "cpu" else 0.1, _ranges(own)
        yield Row(
            f"Median error, `{mode}`",
            f"{len(own)} of {len(trials)} shapes. {held:.0%} held, with a span of {span:.2f}",
            result=f"{error:.1%}",
            target=f"at most {most:.0%}",
            met=error <= most,
        )


def winners(trials: list[Trial]) -> Iterator[Row]:
    comparisons = [
        (time.winner, measured["cpu"] / measured[time.mode])
        for forecast, measured in trials
        for time in forecast.times
        if time.winner and {"cpu", time.mode} <= measured.keys()
    ]
    clear = [
        (said, "gpu" if r > 1 else "cpu") for said, r in comparisons if max(r, 1 / r) >= CLEAR_LEAD
    ]
    named = [said == truth for said, truth in clear if said in ("gpu", "cpu")]
    right, silent = sum(named) / len(named), 1 - len(named) / len(clear)
    yield Row(
        "Winners named that were right",
        f"{sum(named)} of {len(named)}",
        result=f"{right:.1%}",
        target="at least 98%",
        met=right >= 0.98,
    )
    yield Row(
        "Clear comparisons with no verdict",
        f"{len(clear) - len(named)} of {len(clear)}",
        result=f"{silent:.1%}",
        target="at most 10%",
        met=silent <= 0.1,
    )


def _ranges(pairs: list[tuple[Range, float]]) -> tuple[float, float]:
    """The share that held the measured time, and the median of high over low."""
    held = statistics.mean(said.low <= truth <= said.high for said, truth in pairs)
    return held, statistics.median(said.high / said.low for said, _ in pairs)
