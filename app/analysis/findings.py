"""All that is derived from a run's points."""

from pydantic import BaseModel, Field

from app.analysis.crossovers import Crossover, find_crossover
from app.analysis.evidence import Evidence, MeasuredSweep
from app.analysis.holds import find_holds
from app.analysis.limits import link_under_load
from app.analysis.peaks import Peak, find_peaks
from app.analysis.races import find_races
from app.analysis.reuse import Reuse, find_reuse
from app.analysis.sentences import conditions, races, rates


class Findings(BaseModel):
    sentences: list[str] = Field(description="The findings in words, most important first.")
    peaks: list[Peak]
    crossovers: list[Crossover]
    reuse: list[Reuse] = Field(description="For each shape at which copies lose the race.")


def find(evidence: Evidence) -> Findings:
    sweeps, environment = evidence.measured_sweeps(), evidence.environment
    gpu = environment.gpu if environment else None
    link = link_under_load(gpu, sweeps) if gpu else None
    peaks = find_peaks(sweeps, gpu)

    words = conditions.about_wrong_results(evidence.skipped)
    words += conditions.about_disturbances(evidence.points)
    if environment:
        words.append(conditions.about_hardware(environment))
        words += conditions.about_handicaps(environment, link)
    words += rates.Rates(peaks).headlines(link)
    told_already = {peak.workload for peak in peaks}
    bursts = [
        sweep
        for sweep in sweeps
        if sweep.plan.load == "burst"
        and not (sweep.workload.kind == "transfer" and sweep.workload.name in told_already)
    ]
    # Arithmetic is where a GPU most often pays, so it leads.
    leading = [s for s in bursts if s.workload.kind == "compute" and not s.has_narrow_dtype]
    words += [sentence for sweep in leading for sentence in about_sweep(sweep)]
    words += rates.Rates(peaks).others()
    words += [rates.about_held(*hold) for hold in find_holds(sweeps)]
    words += races.about_narrow_dtypes(bursts)
    rest = sorted((s for s in bursts if s not in leading), key=lambda s: not s.has_narrow_dtype)
    words += [sentence for sweep in rest for sentence in about_sweep(sweep)]
    words += rates.about_missing_peaks(sweeps, peaks)
    words += conditions.about_omissions(evidence.skipped)
    crossovers = [crossover for sweep in sweeps for crossover in crossovers_of(sweep)]
    reuse = [each for sweep in sweeps for each in find_reuse(find_races(sweep))]
    return Findings(sentences=words, peaks=peaks, crossovers=crossovers, reuse=reuse)


def crossovers_of(sweep: MeasuredSweep) -> list[Crossover]:
    return [crossover for race in find_races(sweep) if (crossover := find_crossover(race))]


def about_sweep(sweep: MeasuredSweep) -> list[str]:
    if sweep.workload.kind == "latency":
        return rates.about_latency(sweep)
    crossovers, contests = crossovers_of(sweep), find_races(sweep)
    if any(crossover.smallest < crossover.largest for crossover in crossovers):
        return [races.about_crossovers(sweep, crossovers, contests)]
    return races.about_shapes(sweep, contests)
