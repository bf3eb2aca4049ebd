"""Is the GPU worth it for many products AᵀA, copies included, and from what size?"""

from app.analysis.answers.facts import Facts
from app.analysis.races import Heat, find_races
from app.analysis.sentences.races import about_sweep, outcome
from worker.protocol import Mode


def answer(facts: Facts) -> list[str]:
    listed = facts.listed("gram")
    heats = {r.subject.mode: r.heats[0] for s in listed for r in find_races(s) if r.is_plain}
    sweeps = [*listed, *facts.ladders("gram")] if facts.gpu else listed
    return [_verdict(heats), *(sentence for sweep in sweeps for sentence in about_sweep(sweep))]


def _verdict(heats: dict[Mode, Heat]) -> str:
    if len(heats) < 3:
        return ""
    resident, pinned, pageable = heats["resident"], heats["pinned"], heats["pageable"]
    plainly = f"with cp.asarray and .get() it is {outcome(pageable)}"
    if pageable.at_worst > 1:
        return f"Yes: even {plainly} than NumPy, and with pinned copies it is {outcome(pinned)}."
    if pinned.at_worst > 1:
        return (
            f"Yes, if you copy through pinned arrays: the GPU is then {outcome(pinned)} than "
            f"NumPy, but {plainly}."
        )
    copied = f"With pinned copies it is {outcome(pinned)}, and {plainly}."
    if resident.at_worst > 1:
        return f"Only if the data stays on the GPU, which is then {outcome(resident)}. {copied}"
    return f"No: even with the data already on it, the GPU is {outcome(resident)}. {copied}"
