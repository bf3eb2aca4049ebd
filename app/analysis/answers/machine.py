"""What can this machine do?"""

from app.analysis import units
from app.analysis.answers.facts import Facts
from app.analysis.evidence import MeasuredSweep, curves, side_of
from app.analysis.peaks import rate_of, top_of, unit_of
from app.analysis.sentences.rates import Rates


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
        unit, sides = unit_of(sweep), {}
        for (_, mode), curve in curves(sweep.points).items():
            if sweep.is_plain(curve[0]) and (top := top_of(curve, sweep)):
                # The GPU's last mode here is `resident`, which is what a program gets.
                sides[side_of(mode).upper()] = units.rate(rate_of(top, unit), unit)
        if sides:
            both = units.listed([f"{rate} on the {side}" for side, rate in reversed(sides.items())])
            clauses.append(f"{both} in {sweep.plan.dtype}")
    if not clauses:
        return ""
    return (
        f"At its best size here, plain {sweeps[0].workload.formula} reaches {'; '.join(clauses)}."
    )
