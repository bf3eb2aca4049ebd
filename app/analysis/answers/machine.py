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
        sides = {}
        for (_, mode), curve in curves(sweep.points).items():
            if sweep.is_plain(curve[0]) and (top := top_of(curve, sweep)):
                # The GPU's last mode here is `resident`, which is what a program gets.
                sides[side_of(mode)] = _rate(top, curve, sweep)
        if sides:
            clauses.append(f"in {sweep.plan.dtype}, {units.listed([*sides.values()][::-1])}")
    return f"Plain {sweeps[0].workload.formula} reaches, {'; '.join(clauses)}." if clauses else ""


def _rate(top: Point, curve: list[Point], sweep: MeasuredSweep) -> str:
    unit, side = unit_of(sweep), side_of(top.mode).upper()
    text = f"{units.rate(rate_of(top, unit), unit)} on the {side}"
    is_rising = top is curve[-1] and not any(
        rate_of(point, unit) >= _LEVEL * rate_of(top, unit) for point in curve[:-1]
    )
    return f"{text} (still rising at {units.shape(top.shape)})" if is_rising else text
