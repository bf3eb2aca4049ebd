"""All that can be said of one run against the baseline."""

from collections import Counter

from pydantic import BaseModel, Field

from app.analysis import units
from app.analysis.comparisons.pairs import pair_up
from app.analysis.comparisons.ratios import Ratio, curve_ratios, peak_ratios
from app.analysis.evidence import Evidence
from app.analysis.peaks import peaks_of
from app.glossary import HEADLINES, QUANTITIES, RATIO_VERDICTS


class Contrast(BaseModel):
    sentence: str
    peaks: list[Ratio] = Field(description="The largest difference first.")
    curves: list[Ratio] = Field(description="Each at its largest like shape, in the same order.")
    like_points: int
    left_out: list[str]


def contrast(baseline: Evidence, other: Evidence, names: tuple[str, str]) -> Contrast:
    """The names are the baseline's and the other's."""
    pairs, left_out = pair_up(baseline, other)
    peaks, curves = peak_ratios(baseline, other, pairs), curve_ratios(pairs)
    methods = [run.reported.version if run.reported else "Breakeven" for run in (baseline, other)]
    if methods[0] != methods[1]:
        left_out = [f"Everything, since the methods differ: {methods[1]} against {methods[0]}."]
    else:
        left_out += _about_missing_peaks([baseline, other], peaks)
    found = _about_peaks(peaks) or _about_curves(curves) or "they have nothing alike to compare"
    return Contrast(
        sentence=f"{names[1]} against {names[0]}: {found}.",
        peaks=peaks,
        curves=curves,
        like_points=len(pairs),
        left_out=left_out,
    )


def _about_peaks(peaks: list[Ratio]) -> str:
    headlines = [peak for peak in peaks if peak.quantity in HEADLINES and peak.load == "burst"]
    shown = [peak for peak in headlines if peak.side == "gpu"] or headlines
    clauses = [
        f"{peak.subject.lower()} is {units.speed_up(peak.ratio)}"
        for peak in shown
        if peak.verdict in ("faster", "slower")
    ]
    for verdict in ("same", "too_noisy"):
        found = {peak.quantity for peak in shown if peak.verdict == verdict}
        if names := [name.lower() for quantity, name in HEADLINES.items() if quantity in found]:
            verb = "is" if len(names) == 1 else "are"
            clauses.append(f"{units.listed(names)} {verb} {RATIO_VERDICTS[verdict]}")
    return ("on the CPU, " if shown and shown[0].side == "cpu" else "") + "; ".join(clauses)


def _about_curves(curves: list[Ratio]) -> str:
    if not curves:
        return ""
    counts: Counter[str] = Counter(curve.verdict for curve in curves)
    tally = [f"{counts[v]} {words}" for v, words in RATIO_VERDICTS.items() if v in counts]
    text = f"of {units.count(len(curves), 'like time')}, {units.listed(tally)}"
    if clear := [curve for curve in curves if curve.verdict in ("faster", "slower")]:
        text += f". Furthest apart, {clear[0].subject} is {units.speed_up(clear[0].ratio)}"
    return text


def _about_missing_peaks(runs: list[Evidence], ratios: list[Ratio]) -> list[str]:
    compared = {(ratio.quantity, ratio.side, ratio.load) for ratio in ratios}
    names = dict.fromkeys(
        f"{peak.side.upper()} {QUANTITIES.get(peak.quantity, peak.quantity).lower()}"
        + (" when held" if peak.load == "held" else "")
        for run in runs
        for peak in peaks_of(run)
        if (peak.quantity, peak.side, peak.load) not in compared
    )
    return [f"Peaks that are not firm in both runs: {'; '.join(names)}."] if names else []
