"""A checkup is the little of a run that speaks for one processor: enough for a fleet of them."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from app.analysis.crossovers import Crossover, find_crossover
from app.analysis.evidence import Evidence
from app.analysis.health.causes import Cause, find_causes
from app.analysis.peaks import Doubt, Peak, Unit
from app.analysis.races import find_races
from app.analysis.reported import Method, Side
from app.analysis.setups import Setup, setup_of
from app.glossary import HEADLINES


class Figure(BaseModel):
    """A headline peak."""

    run_id: UUID
    measured_at: datetime
    value: float
    unit: Unit
    share_of_limit: float | None
    doubts: list[Doubt]
    sweep: int | None
    version: str = Field(description="Of its method. Figures compare only where these agree.")

    @property
    def is_firm(self) -> bool:
        """A throttled figure is what the GPU really gave. The other doubts leave that unknown."""
        return not self.doubts or set(self.doubts) == {"throttled"}


class Processor(BaseModel):
    side: Side
    method: Method = "breakeven"
    name: str
    index: int | None = None
    uuid: str | None = Field(default=None, description="Other tools do not give it.")


class Occasion(BaseModel):
    run_id: UUID
    measured_at: datetime
    is_whole: bool
    """A run that is sure to try the sizes at which hardware peaks, and that succeeded."""
    failure: str | None


class Checkup(Occasion):
    processor: Processor
    model: str
    """Laptops give one name to chips of very different power, so this holds the power too."""
    figures: dict[str, Figure]
    crossover: Crossover | None
    setup: Setup
    causes: list[Cause]


def check_up(
    evidence: Evidence, peaks: list[Peak] | None, side: Side, occasion: Occasion
) -> Checkup | None:
    """With no peaks given, the run is of chosen work, and only a wrong result in it counts."""
    figures = {
        peak.quantity: Figure(
            version=evidence.version_of(peak.workload), **dict(occasion), **dict(peak)
        )
        for peak in peaks or ()
        if peak.side == side and peak.load == "burst" and peak.quantity in HEADLINES
    }
    on_a_gpu = side == "gpu" and evidence.environment and evidence.environment.gpu
    causes = find_causes(evidence) if on_a_gpu else []
    if peaks is None:
        causes = [cause for cause in causes if cause.kind == "wrong_result"]
    # A GPU that fails or gives wrong results has no figure, and must not keep a good verdict.
    is_news = figures or causes or (on_a_gpu and occasion.failure)
    if not (is_news and (evidence.environment or evidence.reported)):
        return None
    processor, watts = _processor(evidence, side)
    return Checkup(
        **dict(occasion),
        processor=processor,
        model=f"{processor.name.removeprefix('NVIDIA ')}, {watts or 0:.0f} W",
        figures=figures,
        crossover=_headline_crossover(evidence) if on_a_gpu and peaks else None,
        setup=setup_of(evidence),
        causes=causes,
    )


def _processor(evidence: Evidence, side: Side) -> tuple[Processor, float | None]:
    """With its default power limit."""
    if told := evidence.reported:
        return Processor(side=side, method=told.method, name=told.device, index=told.index), None
    assert evidence.environment, "without one there is no checkup"
    if side == "cpu" or not (gpu := evidence.environment.gpu):
        return Processor(side=side, name=evidence.environment.cpu.name), None
    processor = Processor(side=side, name=gpu.name, index=gpu.index, uuid=gpu.uuid)
    return processor, gpu.default_power_limit_watts


def _headline_crossover(evidence: Evidence) -> Crossover | None:
    """A square float32 matmul as people first write it, copies included."""
    for sweep in evidence.measured_sweeps():
        plan = sweep.plan
        if (plan.workload, plan.dtype, plan.axes) == ("matmul", "float32", sweep.workload.axes):
            for race in find_races(sweep):
                if race.is_plain and race.subject.mode == "pageable":
                    return find_crossover(race)
    return None
