"""What in one run's own readings could make a GPU slow."""

from collections.abc import Iterator
from typing import Literal, get_args

from pydantic import BaseModel, Field

from app.analysis import units
from app.analysis.evidence import Evidence
from app.analysis.limits import link_under_load
from app.analysis.sentences import conditions
from worker.protocol import Gpu, Point

Part = Literal["link", "memory", "arithmetic"]
CauseKind = Literal[
    "wrong_result", "link", "power_limit", "numa", "heat", "power_supply", "clocks", "battery",
    "another_process", "software",
]  # fmt: skip

# These are wrong whatever the figures show. The others only explain a figure that is low.
FAULTS: tuple[CauseKind, ...] = ("wrong_result", "link", "power_limit")
_EVERY_PART: list[Part] = list(get_args(Part))
_ON_THE_CARD: list[Part] = ["memory", "arithmetic"]
# GeForce cards compute with their memory up to 5% below its rated clock.
_LOW_MEMORY_CLOCK = 0.94
_LOW_CORE_CLOCK = 0.9


class Cause(BaseModel):
    kind: CauseKind
    sentence: str
    slows: list[Part] = Field(description="The parts whose figures it can explain.")


def part_of(quantity: str) -> Part:
    if quantity.startswith("matmul"):
        return "arithmetic"
    return "memory" if quantity == "memory" else "link"


def find_causes(evidence: Evidence) -> list[Cause]:
    if not (evidence.environment and (gpu := evidence.environment.gpu)):
        return []
    points = [point for point in evidence.points if point.mode != "cpu"]
    # A user's function may be wrong by itself.
    ours = [s for s in evidence.skipped if s.mode != "cpu" and not s.workload.startswith("user:")]
    wrong = [skip for skip in ours if skip.cause == "wrong_result"]
    link = link_under_load(gpu, evidence.measured_sweeps())
    found: list[tuple[CauseKind, list[str], list[Part]]] = [
        ("wrong_result", conditions.about_wrong_results(wrong), []),
        ("link", conditions.about_link(gpu, link), ["link"]),
        ("power_limit", conditions.about_power_limit(gpu), _ON_THE_CARD),
        ("numa", conditions.about_numa(gpu, evidence.environment.cpu), ["link"]),
        ("battery", conditions.about_battery(evidence.environment), _EVERY_PART),
        ("another_process", _about_others(points), _EVERY_PART),
    ]
    return [
        *(Cause(kind=kind, sentence=s, slows=slows) for kind, said, slows in found for s in said),
        *_throttles(gpu, points),
        *_memory_clock(gpu, points),
    ]


def _about_others(points: list[Point]) -> list[str]:
    # A pageable point is also flagged for a busy CPU, and stands behind no headline figure.
    if not any("contended" in point.flags for point in points if point.mode != "pageable"):
        return []
    return ["Another process was using the GPU. Find it with nvidia-smi, and measure again."]


def _throttles(gpu: Gpu, points: list[Point]) -> Iterator[Cause]:
    readings = [point.telemetry for point in points if point.telemetry]

    def slowed_by(*reasons: str) -> bool:
        return any(set(reasons) & set(each.throttle_reasons or ()) for each in readings)

    if slowed_by("heat"):
        hottest = max(each.celsius or 0 for each in readings)
        at = f", at up to {hottest} °C" if hottest else ""
        sentence = f"Heat slowed the GPU{at}. Check its fans and the air that reaches it."
        yield Cause(kind="heat", sentence=sentence, slows=_ON_THE_CARD)
    elif slowed_by("power_brake", "hardware_slowdown"):
        sentence = "The GPU’s hardware cut its clock. Check its power cables and the power supply."
        yield Cause(kind="power_supply", sentence=sentence, slows=_ON_THE_CARD)
    fastest = max((each.sm_mhz or 0 for each in readings), default=0)
    if slowed_by("set_clocks") and 0 < fastest < _LOW_CORE_CLOCK * (gpu.sm_mhz or 0):
        sentence = f"Its clock is set to {fastest:,} MHz, and it is rated for {gpu.sm_mhz:,}."
        yield Cause(kind="clocks", sentence=sentence, slows=_ON_THE_CARD)


def _memory_clock(gpu: Gpu, points: list[Point]) -> Iterator[Cause]:
    fastest = max((p.telemetry.memory_mhz or 0 for p in points if p.telemetry), default=0)
    if gpu.memory_mhz and 0 < fastest < _LOW_MEMORY_CLOCK * gpu.memory_mhz:
        short = units.percent(1 - fastest / gpu.memory_mhz)
        sentence = f"Its memory ran at {fastest:,} MHz, {short} below its rated clock."
        yield Cause(kind="clocks", sentence=sentence, slows=["memory"])
