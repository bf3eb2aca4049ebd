"""A GPU's health in words."""

from app.analysis import units
from app.analysis.health.causes import Cause
from app.analysis.health.checks import Trial, Yardstick
from app.analysis.health.checkups import Checkup
from app.analysis.setups import Setup
from app.glossary import DOUBTS, HEADLINES

MISSING: dict[Yardstick, str] = {
    "limit": "It has no firm figure whose limit is known.",
    "model": "It shares no firm figure with another GPU of this model, measured in this way.",
    "history": "It shares no firm figure with an earlier run.",
}
FAULTS = {
    "wrong_result": "It gave wrong results.",
    "link": "Its PCIe link is narrower or slower than the card allows.",
    "power_limit": "Its power limit is lowered.",
}


def about_faults(low: list[Trial], faults: list[Cause], latest: Checkup) -> str:
    # A later trial has a closer yardstick, and so replaces an earlier one.
    closest = {trial.quantity: trial for trial in low}.values()
    named = dict.fromkeys(FAULTS[cause.kind] for cause in faults)
    dates = {units.day(t.figure.measured_at) for t in closest if t.figure.run_id != latest.run_id}
    whence = [f"That goes by a run of {units.listed(sorted(dates))}."] if dates else []
    return " ".join(["Unhealthy.", *named, *map(_shortfall, closest), *whence])


def about_provisional(checkup: Checkup) -> str:
    names = [
        f"{HEADLINES[quantity].lower()} ({', '.join(DOUBTS[d].label for d in figure.doubts)})"
        for quantity, figure in checkup.figures.items()
        if not figure.is_firm
    ]
    return f"Its last run gave no firm figure for {units.listed(names)}." if names else ""


def about_health(trials: list[Trial], latest: Checkup, accepted: Checkup | None) -> str:
    counts = {trial.against: trial.norm.count for trial in sorted(trials, key=_count)}
    yardsticks = [_yardstick(name, counts[name]) for name in MISSING if name in counts]
    if accepted:
        basis = f"the new normal that was accepted for {units.day(accepted.measured_at)}"
        sentences = [f"Healthy. Its figures match {basis}."]
    else:
        sentences = [f"Healthy. Its figures are normal against {units.listed(yardsticks)}."]
    if counts.keys() == {"limit"}:
        sentences.append("With nothing closer to go by, a small loss would not show.")
    return " ".join(filter(None, [*sentences, about_provisional(latest)]))


def about_check(trials: list[Trial]) -> str:
    """They share a yardstick and an outcome."""
    first = trials[0]
    if first.outcome != "normal":
        accepted = " That was accepted." if first.outcome == "accepted" else ""
        return " ".join(map(_shortfall, trials)) + accepted
    least, most = (units.percent(end(trial.share for trial in trials)) for end in (min, max))
    span = least if least == most else f"{least} to {most}"
    yardstick = _yardstick(first.against, max(map(_count, trials)))
    rates = {"limit": "", "model": "the rates of ", "history": "its best rates in "}[first.against]
    return f"It reaches {span} of {rates}{yardstick}."


def about_software(trial: Trial, ours: Setup, names: list[str]) -> str:
    if trial.against == "history":
        changes = [f"{name} from {trial.norm.software[name]} to {ours[name]}" for name in names]
        return f"Its software has changed since it was faster: {units.listed(changes)}."
    pairs = [f"{name} {ours[name]} against {trial.norm.software[name]}" for name in names]
    return f"Its software differs from that of a faster GPU of its model: {units.listed(pairs)}."


def _shortfall(trial: Trial) -> str:
    ours, norm = (units.rate(x.value, trial.figure.unit) for x in (trial.figure, trial.norm))
    below = f"{units.percent(1 - trial.share)} below"
    ending = {
        "limit": f"only {units.percent(trial.share)} of its limit of {norm}",
        "model": f"{below} the {norm} of its model",
        "history": f"{below} its earlier {norm}",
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
