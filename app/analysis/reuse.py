"""Where copies lose the race: how many operations on the same data win it back.

The data goes up once and the result comes down once. Every operation after the first then costs
what it does with the data already on the GPU, and the CPU pays in full each time.
"""

import math

from pydantic import BaseModel, Field

from app.analysis.races import DRIFT, Contestant, Heat, Race
from worker.protocol import Shape


class Reuse(BaseModel):
    workload: str
    sweep: int
    subject: Contestant
    against: Contestant
    shape: Shape
    operations: int | None = Field(description="The fewest that win. Null if no number does.")
    low: int | None = Field(description="At best. Null if no number wins even then.")
    high: int | None = Field(description="At worst. Null if then no number wins.")


def find_reuse(races: list[Race]) -> list[Reuse]:
    """One for each shape that the GPU loses with copies, smallest first within each race."""
    resident = [race for race in races if race.subject.mode == "resident"]
    return [
        _reuse(race, heat, again)
        for race in races
        for other in resident
        if other is not race and other.is_plain == race.is_plain
        for heat in race.heats
        for again in other.heats
        if heat.speed_up <= 1 and again.subject.shape == heat.subject.shape
    ]


def _reuse(race: Race, heat: Heat, again: Heat) -> Reuse:
    first, later, cpu = heat.subject, again.subject, heat.against
    return Reuse(
        workload=race.sweep.workload.name,
        sweep=race.sweep.index,
        subject=race.subject,
        against=race.against,
        shape=first.shape,
        operations=operations_to_win(first.seconds, later.seconds, cpu.seconds),
        low=operations_to_win(first.low, later.low, cpu.high * DRIFT),
        high=operations_to_win(first.high, later.high, cpu.low / DRIFT),
    )


def operations_to_win(first: float, later: float, cpu: float) -> int | None:
    """The least n for which first + (n - 1) × later is less than n × cpu."""
    if first < cpu:
        return 1
    return math.floor((first - later) / (cpu - later)) + 1 if later < cpu else None
