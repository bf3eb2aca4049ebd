"""Holds a GPU's figures to its hardware's limits, to its model and to its own history."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from app.analysis.health.checkups import Figure
from app.analysis.health.standings import ModelNorms, Norm, Standing

Yardstick = Literal["limit", "model", "history"]
Passes = tuple[bool | None, ...]


class Floors(NamedTuple):
    """The least share of each yardstick that a healthy GPU reaches."""

    limit: float
    model: float
    history: float


# Healthy hosts on the same link differ by 1.45 times, and one host by 1.1 from run to run.
_TRANSFER = Floors(limit=0.45, model=0.6, history=0.75)
# Small cards are bound by power, at well under half of their rated arithmetic.
FLOORS = {
    "upload": _TRANSFER,
    "download": _TRANSFER,
    "memory": Floors(limit=0.6, model=0.93, history=0.95),
    # `full` finds 5% more than `quick`, at larger sizes.
    "matmul_float64": Floors(limit=0.3, model=0.85, history=0.9),
    "matmul_float32": Floors(limit=0.3, model=0.85, history=0.9),
    # It moves by a tenth with the power state.
    "matmul_float16": Floors(limit=0.25, model=0.8, history=0.85),
}


@dataclass(frozen=True)
class Trial:
    """One figure against one yardstick."""

    quantity: str
    figure: Figure
    against: Yardstick
    norm: Norm
    outcome: Literal["normal", "accepted", "low"]

    @property
    def share(self) -> float:
        return self.figure.value / self.norm.value


def passes_against_its_model(standing: Standing, norms: ModelNorms) -> Passes:
    """All that a verdict takes from the norms. None is for a figure that has no norm."""
    model, figures = standing.latest.model, standing.figures
    return tuple(
        figures[quantity].value >= FLOORS[quantity].model * norm.value
        if (norm := norms.get((model, quantity, figures[quantity].version)))
        else None
        for quantity in standing.judged
    )


def try_figures(standing: Standing, norms: ModelNorms) -> list[Trial]:
    trials = []
    for quantity, floors in FLOORS.items():
        if quantity not in standing.judged:
            continue
        figure = standing.figures[quantity]
        share = figure.share_of_limit
        yardsticks: dict[Yardstick, Norm | None] = {
            "limit": Norm(value=figure.value / share) if share else None,
            "model": norms.get((standing.latest.model, quantity, figure.version)),
            "history": standing.usual.get(quantity),
        }
        agreed = standing.accepted and standing.accepted.figures.get(quantity)
        is_like = agreed and agreed.is_firm and agreed.version == figure.version
        is_agreed = agreed and is_like and figure.value >= floors.history * agreed.value
        for against, norm in yardsticks.items():
            if not norm:
                continue
            if figure.value >= getattr(floors, against) * norm.value:
                trials.append(Trial(quantity, figure, against, norm, "normal"))
            else:
                # After a repair, its history holds it to more than was once accepted.
                excused = is_agreed and against != "history"
                outcome: Literal["accepted", "low"] = "accepted" if excused else "low"
                trials.append(Trial(quantity, figure, against, norm, outcome))
    return trials
