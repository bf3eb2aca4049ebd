"""What can this machine do?"""

from app.analysis import units
from app.analysis.answers.facts import Facts
from app.analysis.evidence import MeasuredSweep, curves, side_of
from app.analysis.peaks import rate_of, top_of, unit_of
from app.analysis.sentences.rates import Rates
from worker.protocol import Point

_LEVEL = 0.9


def answer(facts: Facts) -> list[str]:
    rates = Rates(facts.peaks)
    return [
        rates.in_brief("gpu" if facts.gpu else "cpu"),
        *rates.headlines(facts.link),
        *rates.others(),
        *(_best_rates(facts.ladders(name)) for name in ("increment", "solve", "fft")),
    ]


def _best_rates(sweeps: list[MeasuredSweep]) -> str:
    clauses = []
    for sweep in sweeps:
        plain = [curve for curve in curves(sweep.points).values() if sweep.is_plain(curve[0])]
        # The GPU's last mode here is `resident`, which is what a program gets.
        sides = {side_of(curve[0].mode): _rate(curve, sweep) for curve in plain}
        if sides:
            clauses.append(f"in {sweep.plan.dtype} reaches {units.listed([*sides.values()][::-1])}")
    return f"Plain {sweeps[0].workload.formula} {', and '.join(clauses)}." if clauses else ""


def _rate(curve: list[Point], sweep: MeasuredSweep) -> str:
    unit, top = unit_of(sweep), top_of(curve, sweep)
    shown = top or curve[-1]
    text = f"{units.rate(rate_of(shown, unit), unit)} on the {side_of(shown.mode).upper()}"
    if not top:
        return f"{text} (at {units.shape(shown.shape)}, which the cache may help)"
    has_levelled = any(rate_of(p, unit) >= _LEVEL * rate_of(top, unit) for p in curve[:-1])
    return text if has_levelled else f"{text} (still rising at {units.shape(top.shape)})"
