"""Is the GPU worth it for many products AᵀA, copies included, and from what size?"""

from dataclasses import replace

from breakeven import units
from breakeven.analysis.series import PairedSample, compare_fastest, compare_with_cpu
from breakeven.models.measurements import MeasuredSweep
from breakeven.models.points import TORCH, Mode
from breakeven.reports.answers.facts import Facts
from breakeven.reports.sentences.crossovers import about_sweep
from breakeven.reports.sentences.libraries import placed_library_of
from breakeven.reports.sentences.rates import copying_calls
from breakeven.reports.sentences.times import compared, outcome, time_of

# A host's copies vary from day to day by more than a narrower lead.
_WORTH_IT = 1.2
# By the most careless way in which the GPU clearly wins.
_VERDICTS: dict[Mode, str] = {
    "pageable": "Yes, however you copy.",
    "pinned": "Yes, if you copy through pinned arrays.",
    "overlapped": "Yes, if you overlap pinned copies with the work on streams.",
    "resident": "Only if the data stays on the GPU.",
}


def answer(facts: Facts) -> list[str]:
    listed = facts.listed("gram")
    samples = {
        r.subject.mode: r.samples[0] for s in listed for r in compare_with_cpu(s) if r.is_plain
    }
    sweeps = [*listed, *facts.ladders("gram")] if facts.gpu else listed
    details = (
        sentence for sweep in sweeps for sentence in about_sweep(sweep, compare_with_cpu(sweep))
    )
    if not samples:
        return list(details)
    others = (_with_other_libraries(sweep, samples) for sweep in listed)
    return [f"{_verdict(samples)} {_figures(samples)}", _overlapping(samples), *others, *details]


def _verdict(samples: dict[Mode, PairedSample]) -> str:
    wins = {mode for mode, sample in samples.items() if sample.at_worst > _WORTH_IT}
    usual = samples.get("pageable")
    if "pinned" in wins and usual and 1 < usual.at_worst <= _WORTH_IT:
        return "Yes, but narrowly unless you copy through pinned arrays."
    if verdict := next((words for mode, words in _VERDICTS.items() if mode in wins), None):
        return verdict
    return "No." if all(sample.at_best < 1 for sample in samples.values()) else "Hardly."


def _figures(samples: dict[Mode, PairedSample]) -> str:
    first = next(iter(samples.values()))
    in_torch = first.subject.backend == TORCH
    ways: dict[Mode, str] = {
        "pageable": f"with {copying_calls(in_torch)}",
        "pinned": "with pinned copies",
        "resident": "with no copies",
    }
    leads = [f"{outcome(samples[mode])} {way}" for mode, way in ways.items() if mode in samples]
    gpu = placed_library_of(first.subject) if in_torch else "the GPU"
    return f"Against {placed_library_of(first.against)}, {gpu} is {units.listed(leads)}."


def _overlapping(samples: dict[Mode, PairedSample]) -> str:
    if not (sample := samples.get("overlapped")):
        return ""
    others = {placed_library_of(sample.against): sample}
    if pinned := samples.get("pinned"):
        others["pinned copies one at a time"] = PairedSample(sample.subject, pinned.subject)
    leads = units.listed([compared(each, name) for name, each in others.items()])
    return (
        "With many problems, one can be uploaded while another is worked on, using pinned arrays "
        f"and three CUDA streams. Each then takes {time_of(sample.subject)}: {leads}."
    )


def _with_other_libraries(sweep: MeasuredSweep, samples: dict[Mode, PairedSample]) -> str:
    """Say whether the verdict stands when each side's plain code is in its fastest library."""
    if not sweep.has_rival_libraries:
        return ""
    plain = replace(sweep, points=list(filter(sweep.is_plain_code, sweep.points)))
    fastest = {each.subject.mode: each.samples[0] for each in compare_fastest(plain)}
    new = {
        placed_library_of(p): None
        for s in fastest.values()
        for p in (s.subject, s.against)
        if not sweep.is_plain(p)
    }
    if not new or (verdict := _verdict(fastest)) == _verdict(samples):
        return "No other library that was measured changes that."
    return f"With {units.listed(list(new))}, the answer changes: {verdict[0].lower()}{verdict[1:]}"
