"""Filters, ranks and sorts the fleet."""

import math
import re
from collections import defaultdict
from typing import Any, get_args

from app.analysis.health.verdicts import Verdict
from app.fleet.schemas import Device, FleetFilter
from app.paging import Page


def arrange(devices: list[Device], query: FleetFilter) -> list[Device]:
    """References go last, and so does a device that has nothing to be sorted by."""
    shown = sorted(filter(query.admits, devices), key=lambda device: _natural(device.machine))
    _mark_the_best(shown)
    column = query.sort.removeprefix("-")
    having = [device for device in shown if _value(device, column) is not None]
    having.sort(key=lambda device: _value(device, column), reverse=column != query.sort)
    lacking = [device for device in shown if _value(device, column) is None]
    return sorted([*having, *lacking], key=lambda device: device.presence == "reference")


def cut(devices: list[Device], query: FleetFilter) -> Page[Device]:
    end = (query.cursor or 0) + query.limit
    more = str(end) if end < len(devices) else None
    return Page(items=devices[query.cursor or 0 : end], next_cursor=more)


def _mark_the_best(devices: list[Device]) -> None:
    """Among like figures. A reference does not take the mark from the team's own best."""
    fields = defaultdict(list)
    for device in devices:
        for quantity, figure in device.figures.items():
            if figure.is_firm:
                like = device.presence == "reference", device.side, device.method
                fields[quantity, like].append((figure.value, device))
    for (quantity, _), field in fields.items():
        if len(field) > 1:
            max(field, key=lambda entry: entry[0])[1].best.append(quantity)


def _value(device: Device, column: str) -> Any:
    match column:
        case "machine" | "name":
            return _natural(getattr(device, column))
        case "health":
            # A CPU gets no verdict, so it needs no attention.
            return get_args(Verdict).index(device.health.verdict) if device.side == "gpu" else None
        case "measured_at":
            return device.measured_at
        case "crossover":
            found = device.crossover
            return found and {"always": 0, "never": math.inf}.get(found.verdict, found.size)
    return device.figures[column].value if column in device.figures else None


def _natural(name: str) -> list[str]:
    """So that node2 comes before node10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]
