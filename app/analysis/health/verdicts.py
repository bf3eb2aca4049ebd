"""A GPU's health: the verdict, the checks behind it, and the likely causes."""

from typing import Literal, get_args
from uuid import UUID

from pydantic import BaseModel, Field

from app.analysis.health.causes import FAULTS, Cause, part_of
from app.analysis.health.checks import Trial, Yardstick, try_figures
from app.analysis.health.standings import ModelNorms, Standing, software_of
from app.analysis.sentences import health as words
from app.analysis.setups import changes

Verdict = Literal["unhealthy", "unknown", "healthy"]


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
    run_id: UUID | None = Field(default=None, description="The run that it rests on.")
    normal_since: UUID | None = Field(default=None, description="The run that was accepted.")
    can_be_accepted: bool = Field(default=False, description="As the GPU's new normal.")


def unknown(why: str) -> Health:
    return Health(verdict="unknown", sentence=f"Not enough evidence. {why}")


def judge(standing: Standing, norms: ModelNorms) -> Health:
    latest, trials = standing.latest, try_figures(standing, norms)
    low = [trial for trial in trials if trial.outcome == "low"]
    agreed = standing.accepted.causes if standing.accepted else []
    faults = [
        cause
        for cause in latest.causes
        if cause.kind == "wrong_result" or (cause.kind in FAULTS and cause not in agreed)
    ]
    unjudged = [name for name, figure in latest.figures.items() if not figure.is_firm]
    is_shared = any("contended" in figure.doubts for figure in latest.figures.values())
    verdict: Verdict
    if low or faults:
        verdict, sentence = "unhealthy", words.about_faults(low, faults)
    elif is_shared or not trials or _lacks_the_card(standing, trials):
        verdict, sentence = "unknown", words.about_doubts(latest, is_shared=is_shared)
    else:
        verdict, sentence = "healthy", words.about_good_health(trials, unjudged, standing.accepted)
    causes = [*faults, *(cause for trial in low for cause in _explain(trial, standing, agreed))]
    causes += [cause for cause in latest.causes if is_shared and cause.kind == "another_process"]
    limit, *others = (_check(against, trials) for against in get_args(Yardstick))
    return Health(
        verdict=verdict,
        sentence=sentence,
        low=list(dict.fromkeys(trial.quantity for trial in low)),
        causes=list({_subject(cause): cause for cause in causes}.values()),
        checks=[_with_faults(limit, latest.causes, agreed), *others],
        run_id=latest.run_id,
        normal_since=standing.accepted.run_id if standing.accepted else None,
        can_be_accepted=verdict == "unhealthy"
        and latest.is_whole
        and all(cause.kind != "wrong_result" for cause in faults),
    )


def _subject(cause: Cause) -> str:
    """Software is blamed once, by the last and so the closest yardstick."""
    return cause.kind if cause.kind == "software" else cause.sentence


def _lacks_the_card(standing: Standing, trials: list[Trial]) -> bool:
    """A run that stopped after its transfers says nothing of the GPU itself."""
    return not standing.latest.is_whole and all(part_of(t.quantity) == "link" for t in trials)


def _explain(trial: Trial, standing: Standing, agreed: list[Cause]) -> list[Cause]:
    """Software changes all the time, so it is blamed only where the readings show nothing."""
    part = part_of(trial.quantity)
    seen = [
        cause
        for cause in standing.latest.causes
        # What was so at the accepted run cannot explain a loss since, and a firm figure is its own.
        if part in cause.slows and cause not in agreed and cause.kind != "another_process"
    ]
    ours = software_of(standing.latest)
    if seen or not (changed := changes(trial.norm.software, ours)):
        return seen
    sentence = words.about_software(trial, ours, list(changed))
    return [Cause(kind="software", sentence=sentence, slows=[part])]


def _check(against: Yardstick, trials: list[Trial]) -> Check:
    own = [trial for trial in trials if trial.against == against]
    if not own:
        sentence = words.MISSING[against] if trials else "There is no firm figure to judge."
        return Check(against=against, outcome="unknown", sentence=sentence)
    worst = max((trial.outcome for trial in own), key=["normal", "accepted", "low"].index)
    shown = [trial for trial in own if trial.outcome == worst]
    return Check(against=against, outcome=worst, sentence=words.about_check(shown))


def _with_faults(limit: Check, causes: list[Cause], agreed: list[Cause]) -> Check:
    """A share of a narrowed link's limit looks normal, so the narrowing itself counts here."""
    if not (lowered := [cause for cause in causes if cause.kind in ("link", "power_limit")]):
        return limit
    is_low = limit.outcome == "low" or any(cause not in agreed for cause in lowered)
    rest = "" if limit.outcome in ("normal", "unknown") else f" {limit.sentence}"
    sentence = " ".join(words.FAULTS[cause.kind] for cause in lowered) + rest
    return Check(against="limit", outcome="low" if is_low else "accepted", sentence=sentence)
