"""All that is derived from a run's points."""

from pydantic import BaseModel, Field

from app.analysis import sentences
from app.analysis.crossovers import Crossover, find_crossover
from app.analysis.evidence import Evidence, MeasuredSweep
from app.analysis.peaks import Peak, find_peaks
from app.analysis.races import find_races


class Findings(BaseModel):
    sentences: list[str] = Field(description="The findings in words, most important first.")
    peaks: list[Peak]
    crossovers: list[Crossover]


def find(evidence: Evidence) -> Findings:
    sweeps = evidence.measured_sweeps()
    peaks = find_peaks(sweeps)
    words = sentences.about_wrong_results(evidence.skipped)
    if evidence.environment:
        words.append(sentences.about_hardware(evidence.environment))
    words += sentences.about_peaks(peaks)
    has_peak = {peak.workload for peak in peaks}
    # Arithmetic is where a GPU most often pays, so it leads.
    for sweep in sorted(sweeps, key=lambda sweep: sweep.workload.kind != "compute"):
        told_already = sweep.workload.kind == "transfer" and sweep.workload.name in has_peak
        if not told_already:
            words += about_sweep(sweep)
    words += sentences.about_missing_peaks(sweeps, peaks)
    words += sentences.about_omissions(evidence.skipped)
    crossovers = [crossover for sweep in sweeps for crossover in crossovers_of(sweep)]
    return Findings(sentences=words, peaks=peaks, crossovers=crossovers)


def crossovers_of(sweep: MeasuredSweep) -> list[Crossover]:
    return [crossover for race in find_races(sweep) if (crossover := find_crossover(race))]


def about_sweep(sweep: MeasuredSweep) -> list[str]:
    crossovers = crossovers_of(sweep)
    if any(crossover.smallest < crossover.largest for crossover in crossovers):
        return [sentences.about_crossovers(sweep, crossovers)]
    return sentences.about_shapes(sweep, find_races(sweep))
