"""All that is derived from a run's points."""

from pydantic import BaseModel, Field

from app.analysis.answers import answer
from app.analysis.answers.facts import Facts
from app.analysis.bottlenecks import Bottleneck, by_point, find_bottlenecks
from app.analysis.breakdowns import Breakdown, find_breakdowns
from app.analysis.crossovers import Crossover, crossovers_of
from app.analysis.evidence import Evidence, MeasuredSweep, transfers_of
from app.analysis.holds import find_holds
from app.analysis.limits import link_under_load
from app.analysis.peaks import Peak, peaks_of
from app.analysis.races import find_duels, find_races
from app.analysis.reuse import Reuse, find_reuse
from app.analysis.roofs import Roof, roofs_of
from app.analysis.sentences import conditions, races, rates
from app.analysis.sentences.bottlenecks import about_ridges, about_time


class Findings(BaseModel):
    answer: list[str] = Field(description="To the run's question, if it has one.")
    sentences: list[str] = Field(description="The other findings in words, most important first.")
    peaks: list[Peak]
    crossovers: list[Crossover] = Field(description="Against the CPU, and between rival variants.")
    reuse: list[Reuse] = Field(description="For each shape at which copies lose the race.")
    roofs: list[Roof]
    bottlenecks: list[Bottleneck] = Field(description="For each point whose bound can be told.")
    breakdowns: list[Breakdown] = Field(description="For the plain code at chosen shapes.")


def find(evidence: Evidence) -> Findings:
    sweeps, environment = evidence.measured_sweeps(), evidence.environment
    gpu = environment.gpu if environment else None
    link = link_under_load(gpu, sweeps) if gpu else None
    peaks = peaks_of(evidence)
    roofs = roofs_of(evidence)
    bounds = {sweep.index: find_bottlenecks(sweep, roofs) for sweep in sweeps}
    transfers = transfers_of(evidence)
    parts = {sweep.index: find_breakdowns(sweep, transfers) for sweep in sweeps}
    raced = {sweep.index: find_races(sweep) for sweep in sweeps}

    def about(sweep: MeasuredSweep) -> list[str]:
        if sweep.workload.kind == "latency":
            return rates.about_latency(sweep)
        time = about_time(sweep, parts[sweep.index], bounds[sweep.index])
        return [*races.about_sweep(sweep, raced[sweep.index]), *races.about_duels(sweep), *time]

    warnings = conditions.about_wrong_results(evidence.skipped)
    warnings += conditions.about_disturbances(evidence.points)
    words = list(warnings)
    if environment:
        words.append(conditions.about_hardware(environment))
        words += conditions.about_handicaps(environment, link)
    if evidence.reported:
        words += rates.about_reported(evidence.reported, peaks)
    else:
        words += rates.Rates(peaks).headlines(link)
    told_already = {peak.workload for peak in peaks}
    bursts = [
        sweep
        for sweep in sweeps
        if sweep.plan.load == "burst"
        and not (sweep.workload.kind == "transfer" and sweep.workload.name in told_already)
    ]
    # Products are where a GPU most often pays, so they lead.
    leading = [s for s in bursts if s.workload.name == "matmul" and not s.has_narrow_dtype]
    words += [sentence for sweep in leading for sentence in about(sweep)]
    words += rates.Rates(peaks).others()
    words += about_ridges(roofs)
    words += [rates.about_held(*hold) for hold in find_holds(sweeps)]
    words += races.about_narrow_dtypes(bursts)
    rest = sorted((s for s in bursts if s not in leading), key=lambda s: not s.has_narrow_dtype)
    words += [sentence for sweep in rest for sentence in about(sweep)]
    words += rates.about_missing_peaks(sweeps, peaks)
    words += conditions.about_omissions(evidence.skipped)

    bottlenecks, said = [each for found in bounds.values() for each in found], []
    if evidence.question:
        # What casts doubt on an answer belongs in it.
        facts = Facts(evidence.question, gpu, link, sweeps, peaks, roofs, by_point(bottlenecks))
        said = answer(facts) + warnings
    return Findings(
        answer=said,
        sentences=[sentence for sentence in words if sentence not in said],
        peaks=peaks,
        crossovers=[c for s in sweeps for c in crossovers_of([*raced[s.index], *find_duels(s)])],
        reuse=[each for own in raced.values() for each in find_reuse(own)],
        roofs=roofs.all,
        bottlenecks=bottlenecks,
        breakdowns=[each for found in parts.values() for each in found],
    )
