"""A GPU's health: the verdict, the checks behind it, and the likely causes."""

from typing import Literal, get_args
from uuid import UUID

from pydantic import BaseModel, Field

from app.analysis.health.causes import FAULTS, Cause, CauseKind, Part, part_of
from app.analysis.health.checks import Trial, Yardstick, try_figures
from app.analysis.health.checkups import Checkup
from app.analysis.health.standings import ModelNorms, Standing
from app.analysis.sentences import health as words
from app.analysis.setups import changes

Verdict = Literal["unhealthy", "unknown", "healthy"]

_SOFTWARE_OF: dict[Part, tuple[str, ...]] = {
    "link": ("Driver", "CUDA"),
    "memory": ("Driver", "CUDA", "CuPy"),
    "arithmetic": ("Driver", "CUDA", "CuPy", "cuBLAS"),
}
_SPOIL_A_RUN: tuple[CauseKind, ...] = ("another_process", "heat", "power_supply")


class Check(BaseModel):
    against: Yardstick
    outcome: Literal["normal", "accepted", "low", "unknown"]
    sentence: str


class Health(BaseModel):
    verdict: Verdict = Field(description="`unknown` means that there is not enough evidence.")
    sentence: str
    low: list[str] = Field(default=[], description="The quantities that are too low.")
    causes: list[Cause] = Field(default=[], description="Empty if the evidence shows none.")
    checks: list[Check] = []
    run_id: UUID | None = Field(default=None, description="The last whole run that it rests on.")
    normal_since: UUID | None = Field(default=None, description="The run that was accepted.")
    can_be_accepted: bool = Field(default=False, description="As the GPU's new normal.")


def unknown(why: str) -> Health:
    return Health(verdict="unknown", sentence=f"Not enough evidence. {why}")


def judge(standing: Standing, norms: ModelNorms) -> Health:
    latest, accepted, trials = standing.latest, standing.accepted, try_figures(standing, norms)
    agreed = [c for c in accepted.causes if c.kind != "wrong_result"] if accepted else []
    fresh = [cause for cause in standing.causes if cause not in agreed]
    faults = [cause for cause in fresh if cause.kind in FAULTS]
    low = [trial for trial in trials if trial.outcome == "low"]
    if low or faults:
        health = Health(verdict="unhealthy", sentence=words.about_faults(low, faults, latest))
        health.low = list(dict.fromkeys(trial.quantity for trial in low))
        health.causes = _distinct([*faults, *(c for t in low for c in _explain(t, fresh, latest))])
        # Accepting a run can excuse only what that run showed.
        health.can_be_accepted = (
            latest.is_whole
            and all(cause in latest.causes and cause.kind != "wrong_result" for cause in faults)
            and all(trial.figure.run_id == latest.run_id for trial in low)
        )
    elif why := _doubt(standing, trials):
        health = unknown(why)
        health.causes = [cause for cause in latest.causes if cause.kind in _SPOIL_A_RUN]
    else:
        health = Health(verdict="healthy", sentence=words.about_health(trials, latest, accepted))
    limit, *others = (_check(against, trials) for against in get_args(Yardstick))
    health.checks = [_with_faults(limit, standing.causes, faults), *others]
    health.run_id, health.normal_since = latest.run_id, accepted.run_id if accepted else None
    return health


def _doubt(standing: Standing, trials: list[Trial]) -> str:
    """Why nothing wrong does not mean that all is well."""
    latest = standing.latest
    of_the_card = [figure for q, figure in latest.figures.items() if part_of(q) != "link"]
    if standing.failure:
        return f"Its last run failed: {standing.failure}"
    if any("contended" in figure.doubts for figure in latest.figures.values()):
        return "The GPU was not free while it was measured."
    if not latest.is_whole and len(of_the_card) < 2:
        return "Its run stopped early."
    if any({"noisy", "in_cache"} & set(figure.doubts) for figure in of_the_card):
        return words.about_provisional(latest)
    if latest.processor.method == "breakeven" and not any(f.is_firm for f in of_the_card):
        return "Its last run gave no firm figure for memory or matmul. Try a longer suite."
    if not trials:
        return "Its limits are not known, and no other run of this model was measured in this way."
    return ""


def _explain(trial: Trial, causes: list[Cause], latest: Checkup) -> list[Cause]:
    """Software changes all the time, so it is blamed only where the readings show nothing."""
    part = part_of(trial.quantity)
    seen = [
        cause
        for cause in causes
        # What the faster run had too explains nothing, and a firm figure had the GPU to itself.
        if part in cause.slows
        and cause not in trial.norm.causes
        and cause.kind != "another_process"
    ]
    changed = [n for n in changes(trial.norm.software, latest.setup) if n in _SOFTWARE_OF[part]]
    if seen or not changed:
        return seen
    sentence = words.about_software(trial, latest.setup, changed)
    return [Cause(kind="software", sentence=sentence, slows=[part])]


def _distinct(causes: list[Cause]) -> list[Cause]:
    """Software is blamed once, by the last and so the closest yardstick."""
    return list({c.kind if c.kind == "software" else c.sentence: c for c in causes}.values())


def _check(against: Yardstick, trials: list[Trial]) -> Check:
    own = [trial for trial in trials if trial.against == against]
    if not own:
        return Check(against=against, outcome="unknown", sentence=words.MISSING[against])
    worst = max((trial.outcome for trial in own), key=["normal", "accepted", "low"].index)
    shown = [trial for trial in own if trial.outcome == worst]
    return Check(against=against, outcome=worst, sentence=words.about_check(shown))


def _with_faults(limit: Check, causes: list[Cause], faults: list[Cause]) -> Check:
    """A share of a narrowed link's limit looks normal, so the narrowing itself counts here."""
    if not (lowered := [cause for cause in causes if cause.kind in ("link", "power_limit")]):
        return limit
    is_low = limit.outcome == "low" or any(cause in faults for cause in lowered)
    rest = [] if limit.outcome in ("normal", "unknown") else [limit.sentence]
    sentence = " ".join([*dict.fromkeys(words.FAULTS[cause.kind] for cause in lowered), *rest])
    return Check(against="limit", outcome="low" if is_low else "accepted", sentence=sentence)
