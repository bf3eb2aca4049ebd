"""Where a processor stands after all its checkups, and what is normal for it and its model."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from pydantic import BaseModel

from app.analysis.health.checkups import Checkup, Figure
from app.analysis.setups import Setup

SOFTWARE_OF_A_GPU = ("Driver", "CUDA", "cuBLAS", "CuPy")
_RUNS_IN_A_ROW = 3


class Norm(BaseModel):
    """A rate to expect, from how many runs or GPUs, and the software that gave it."""

    value: float
    count: int
    software: Setup


class Standing(BaseModel):
    latest: Checkup
    figures: dict[str, Figure]
    """The latest checkup's, and an earlier one's for a quantity that it lacks."""
    usual: dict[str, Norm]
    accepted: Checkup | None


ModelNorms = dict[tuple[str, str, str], Norm]
"""By model, quantity and version."""


def standing_of(history: Sequence[Checkup], new_normals: Collection[UUID]) -> Standing:
    """The history is oldest first."""
    # A run that was stopped early could hide a fault in what it did not reach.
    last = max(range(len(history)), key=lambda i: (history[i].is_whole, i))
    latest, so_far = history[last], history[: last + 1]
    start = max((i for i, each in enumerate(so_far) if each.run_id in new_normals), default=None)
    earlier = history[start or 0 : last]
    usual = {name: _usual(name, figure, earlier) for name, figure in latest.figures.items()}
    return Standing(
        latest=latest,
        figures={name: figure for each in so_far for name, figure in each.figures.items()},
        usual={name: norm for name, norm in usual.items() if norm},
        accepted=None if start is None else history[start],
    )


def _usual(quantity: str, like: Figure, earlier: Sequence[Checkup]) -> Norm | None:
    """The best median of a few runs in a row, so that a lasting loss never becomes normal."""
    fit = [
        (figure.value, each)
        for each in earlier
        if (figure := each.figures.get(quantity))
        and figure.version == like.version
        and figure.is_firm
    ]
    if not fit:
        return None
    starts = range(max(len(fit) - _RUNS_IN_A_ROW, 0) + 1)
    rows = (sorted(fit[i : i + _RUNS_IN_A_ROW], key=lambda pair: pair[0]) for i in starts)
    value, source = max((row[len(row) // 2] for row in rows), key=lambda pair: pair[0])
    return Norm(value=value, count=len(fit), software=software_of(source))


def model_norms(checkups: Iterable[Checkup]) -> ModelNorms:
    """From one checkup for each GPU. Faults only slow a GPU, so this takes the upper quartile."""
    groups = defaultdict(list)
    for each in checkups:
        for quantity, figure in each.figures.items():
            if figure.is_firm:
                groups[each.model, quantity, figure.version].append((figure.value, each))
    norms = {}
    for key, group in groups.items():
        if len(group) > 1:
            group.sort(key=lambda pair: pair[0])
            value, source = group[math.ceil(0.75 * (len(group) - 1))]
            norms[key] = Norm(value=value, count=len(group) - 1, software=software_of(source))
    return norms


def software_of(checkup: Checkup) -> Setup:
    return {name: checkup.setup[name] for name in SOFTWARE_OF_A_GPU if name in checkup.setup}
