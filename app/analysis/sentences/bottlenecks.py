"""Where the time goes, and where one bound gives way to another."""

from app.analysis import units
from app.analysis.bottlenecks import Bottleneck
from app.analysis.breakdowns import Breakdown
from app.analysis.evidence import MeasuredSweep
from app.analysis.roofs import Roofs
from app.analysis.sentences.races import WAYS

_WORTH_NAMING = 0.005


def about_ridges(roofs: Roofs) -> list[str]:
    sentences = []
    for side in ("gpu", "cpu"):
        memory = roofs.get(side, "memory")
        ridges = [
            f"{units.digits(roof.ridge)} FLOPs a byte in {roof.dtype}"
            for roof in roofs.all
            if (roof.side, roof.resource) == (side, "matmul") and roof.measured and roof.ridge
        ]
        if ridges and memory and memory.measured:
            sentences.append(
                f"On the {side.upper()}, a product’s bound changes from memory to arithmetic at "
                f"{units.listed(ridges)}."
            )
    return sentences


def about_time(
    sweep: MeasuredSweep, breakdowns: list[Breakdown], bottlenecks: list[Bottleneck]
) -> list[str]:
    """For each shape, in the mode that covers the most."""
    fullest = {tuple(each.shape.values()): each for each in breakdowns if each.mode != "cpu"}
    sentences = []
    for each in fullest.values():
        shares = [
            f"{seconds / each.seconds:.0%} {each.label(name)}"
            for name, seconds in each.parts.items()
            if seconds / each.seconds >= _WORTH_NAMING
        ]
        text = f"For {sweep.subject} at {units.shape(each.shape)} {WAYS[each.mode]}, "
        text += f"the time is {units.listed(shares)}."
        for found in bottlenecks:
            if (found.variant, found.mode, found.shape) == (each.variant, each.mode, each.shape):
                text += f" It is {units.bound(found.bound)}. {found.advice}"
        sentences.append(text)
    return sentences
