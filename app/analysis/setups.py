"""What a run was measured on, as named facts that can be set side by side."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from app.analysis import units
from app.analysis.evidence import Evidence
from app.analysis.limits import link_under_load
from app.analysis.reported import METHOD_NAMES
from app.glossary import SOFTWARE

Setup = dict[str, str]


class Difference(BaseModel):
    name: str
    values: list[str | None] = Field(description="One for each run. Null where it is not known.")


def setup_of(evidence: Evidence) -> Setup:
    facts: dict[str, object] = {}
    if told := evidence.reported:
        facts = {told.side.upper(): told.device, "Measured by": METHOD_NAMES[told.method]}
        facts["Array size"] = told.array_bytes and units.size_in_bytes(told.array_bytes)
        facts |= _named(told.software)
    elif found := evidence.environment:
        if gpu := found.gpu:
            facts = {
                "GPU": gpu.name,
                "GPU memory": units.size_in_bytes(gpu.memory_bytes),
                "Link": link_under_load(gpu, evidence.measured_sweeps()),
                "Power limit": gpu.power_limit_watts and f"{gpu.power_limit_watts:.0f} W",
                "NUMA node of the GPU": gpu.numa_node,
            }
        facts |= {
            "CPU": found.cpu.name,
            "Cores": found.cpu.cores,
            "NUMA nodes of the cores": ", ".join(map(str, found.cpu.numa_nodes)) or None,
            "Power source": {True: "battery", False: "mains", None: None}[found.on_battery],
            "Measured by": METHOD_NAMES["breakeven"],
        } | _named(found.software)
    return {name: str(value) for name, value in facts.items() if value is not None}


def differences(setups: Sequence[Setup]) -> list[Difference]:
    names = dict.fromkeys(name for setup in setups for name in setup)
    every = (Difference(name=name, values=[s.get(name) for s in setups]) for name in names)
    return [each for each in every if len(set(each.values)) > 1]


def changes(before: Setup, after: Setup) -> dict[str, str]:
    """A reading that is missing on one side is no change."""
    return {
        name: f"{name} from {before[name]} to {value}"
        for name, value in after.items()
        if before.get(name, value) != value
    }


def _named(software: Mapping[str, str]) -> dict[str, object]:
    return {SOFTWARE.get(name, name): version for name, version in software.items()}
