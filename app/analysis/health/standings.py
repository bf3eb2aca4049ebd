"""Where a processor stands after all its checkups, and what is normal for it and its model."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Self
from uuid import UUID

from pydantic import BaseModel

from app.analysis.health.causes import Cause, part_of
from app.analysis.health.checkups import Checkup, Figure
from app.analysis.setups import Setup

_SOFTWARE = ("Driver", "CUDA", "cuBLAS", "CuPy")
# `quick` lacks it, so an old one would keep an alarm up after a repair.
_NOT_IN_EVERY_SUITE = "matmul_float16"


class Norm(BaseModel):
    """A rate to expect, from how many runs or GPUs, and the conditions that gave it."""

    value: float
    count: int = 1
    software: Setup = {}
    causes: list[Cause] = []

    @classmethod
    def of(cls, source: Checkup, quantity: str, count: int) -> Self:
        software = {name: source.setup[name] for name in _SOFTWARE if name in source.setup}
        value = source.figures[quantity].value
        return cls(value=value, count=count, software=software, causes=source.causes)


class Standing(BaseModel):
    latest: Checkup
    """The last whole one, if there is one. Those since can make a verdict worse, but no better."""
    failure: str | None
    """The error of its very last run, if that failed."""
    figures: dict[str, Figure]
    judged: list[str]
    """The quantities whose figures are firm, and recent enough."""
    usual: dict[str, Norm]
    causes: list[Cause]
    accepted: Checkup | None
    """With only those of its causes that have held ever since."""


ModelNorms = dict[tuple[str, str, str], Norm]
"""By model, quantity and version."""


def standing_of(history: Sequence[Checkup], new_normals: Collection[UUID]) -> Standing:
    """The history is oldest first."""
    last = max(range(len(history)), key=lambda i: (history[i].is_whole, i))
    start = max((i for i, each in enumerate(history) if each.run_id in new_normals), default=None)
    sources = _sources(history)
    judged = {
        quantity: i
        for quantity, i in sources.items()
        if history[i].figures[quantity].is_firm and (i >= last or quantity != _NOT_IN_EVERY_SUITE)
    }
    usual = {q: _usual(q, history[start or 0 : i], history[i]) for q, i in judged.items()}
    witnesses = sorted({*judged.values(), *range(last, len(history))})
    causes = {cause.sentence: cause for i in witnesses for cause in history[i].causes}
    return Standing(
        latest=history[last],
        failure=history[-1].failure,
        figures={quantity: history[i].figures[quantity] for quantity, i in sources.items()},
        judged=list(judged),
        usual={quantity: norm for quantity, norm in usual.items() if norm},
        causes=list(causes.values()),
        accepted=None if start is None else _still_accepted(history[start], history[start:]),
    )


def _sources(history: Sequence[Checkup]) -> dict[str, int]:
    """Which checkup has each quantity's latest figure. A GPU's doubtful one hides no firm one."""
    every = [(q, i, f) for i, each in enumerate(history) for q, f in each.figures.items()]
    firm = {q: i for q, i, f in every if f.is_firm and history[i].processor.side == "gpu"}
    return {quantity: i for quantity, i, _ in every} | firm


def _usual(quantity: str, earlier: Sequence[Checkup], now: Checkup) -> Norm | None:
    """Its best, since faults only slow a GPU. So a lasting loss never becomes normal by itself."""
    version = now.figures[quantity].version
    fit = [
        each
        for each in earlier
        if (figure := each.figures.get(quantity)) and figure.version == version and figure.is_firm
    ]
    best = max(fit, key=lambda each: each.figures[quantity].value, default=None)
    return Norm.of(best, quantity, len(fit)) if best else None


def _still_accepted(accepted: Checkup, since: Sequence[Checkup]) -> Checkup:
    whole = [each for each in since if each.is_whole]
    lasting = [cause for cause in accepted.causes if all(cause in each.causes for each in whole)]
    return accepted.model_copy(update={"causes": lasting})


def model_norms(own: Iterable[Checkup], references: Sequence[Checkup] = ()) -> ModelNorms:
    """From one checkup for each GPU: the upper quartile, which a few sick ones do not lower."""
    groups = defaultdict(list)
    for each in (*own, *references):
        for quantity, figure in each.figures.items():
            if figure.is_firm:
                groups[each.model, quantity, figure.version].append((figure.value, each))
    sound, norms = {each.run_id for each in references}, {}
    for (model, quantity, version), group in groups.items():
        if len(group) > 1:
            ranked = [each for _, each in sorted(group, key=lambda pair: pair[0])]
            rank = math.ceil(0.75 * (len(group) - 1))
            # A reference is known to be sound, so no majority outvotes it. Its link is its host's.
            if part_of(quantity) != "link":
                rank = max([rank, *(i for i, each in enumerate(ranked) if each.run_id in sound)])
            norms[model, quantity, version] = Norm.of(ranked[rank], quantity, len(group) - 1)
    return norms
