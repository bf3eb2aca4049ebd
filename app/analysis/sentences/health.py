"""A GPU's health in words."""

from app.analysis import units
from app.analysis.health.causes import Cause
from app.analysis.health.checks import Trial, Yardstick
from app.analysis.health.checkups import Checkup
from app.analysis.setups import Setup
from app.glossary import DOUBTS, HEADLINES

MISSING: dict[Yardstick, str] = {
    "limit": "Its hardware limits are not known.",
    "model": "No other GPU of this model has been measured in the same way.",
    "history": "It has no earlier run to go by.",
}
FAULTS = {
    "wrong_result": "It gave wrong results.",
    "link": "Its PCIe link is narrower or slower than the card allows.",
    "power_limit": "Its power limit is lowered.",
}


def about_faults(low: list[Trial], faults: list[Cause]) -> str:
    # A later trial has a closer yardstick, and so replaces an earlier one.
    closest = {trial.quantity: trial for trial in low}
    named = dict.fromkeys(FAULTS[cause.kind] for cause in faults)
    return " ".join(["Unhealthy.", *named, *map(_shortfall, closest.values())])


def about_doubts(checkup: Checkup, *, is_shared: bool) -> str:
    doubts = {doubt for figure in checkup.figures.values() for doubt in figure.doubts}
    if is_shared:
        why = "The GPU was not free while it was measured."
    elif not checkup.is_whole:
        why = "Its run stopped early."
    elif checkup.figures and not any(figure.is_firm for figure in checkup.figures.values()):
        labels = [term.label for doubt, term in DOUBTS.items() if doubt in doubts]
        why = f"Its figures are provisional: {units.listed(labels)}."
    else:
        why = "Its limits are not known, and no other run of this model was measured in this way."
    return f"Not enough evidence. {why}"


def about_good_health(trials: list[Trial], unjudged: list[str], accepted: Checkup | None) -> str:
    counts = {trial.against: trial.norm.count for trial in sorted(trials, key=_count)}
    yardsticks = [_yardstick(name, counts[name]) for name in MISSING if name in counts]
    if accepted:
        sentences = [f"Healthy, by the normal accepted from {units.day(accepted.measured_at)}."]
    else:
        sentences = [f"Healthy. Its figures are normal against {units.listed(yardsticks)}."]
    if counts.keys() == {"limit"}:
        sentences.append("With nothing closer to go by, a small loss would not show.")
    if unjudged:
        names = units.listed([HEADLINES[quantity].lower() for quantity in unjudged])
        sentences.append(f"Not judged, since provisional: {names}.")
    return " ".join(sentences)


def about_check(trials: list[Trial]) -> str:
    """They share a yardstick and an outcome."""
    first = trials[0]
    if first.outcome != "normal":
        accepted = " That was accepted." if first.outcome == "accepted" else ""
        return " ".join(map(_shortfall, trials)) + accepted
    least, most = (units.percent(end(trial.share for trial in trials)) for end in (min, max))
    span = least if least == most else f"{least} to {most}"
    yardstick = _yardstick(first.against, max(map(_count, trials)))
    rates = "" if first.against == "limit" else "the rates of "
    return f"It reaches {span} of {rates}{yardstick}."


def about_software(trial: Trial, ours: Setup, names: list[str]) -> str:
    if trial.against == "history":
        changes = [f"{name} from {trial.norm.software[name]} to {ours[name]}" for name in names]
        return f"Its software has changed since it was faster: {units.listed(changes)}."
    pairs = [f"{name} {ours[name]} against {trial.norm.software[name]}" for name in names]
    return f"Its software differs from a faster GPU’s of its model: {units.listed(pairs)}."


def _shortfall(trial: Trial) -> str:
    ours, norm = (units.rate(x.value, trial.figure.unit) for x in (trial.figure, trial.norm))
    below = f"{units.percent(1 - trial.share)} below"
    ending = {
        "limit": f"only {units.percent(trial.share)} of its limit of {norm}",
        "model": f"{below} the {norm} of its model",
        "history": f"{below} its usual {norm}",
    }
    return f"{HEADLINES[trial.quantity]} is {ours}, {ending[trial.against]}."


def _yardstick(against: Yardstick, count: int) -> str:
    return {
        "limit": "its hardware limits",
        "model": f"{units.count(count, 'other GPU')} of its model",
        "history": units.count(count, "earlier run"),
    }[against]


def _count(trial: Trial) -> int:
    return trial.norm.count
