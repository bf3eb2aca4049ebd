"""What changed round a machine's devices from one run to the next."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from uuid import UUID

from app.analysis import units
from app.analysis.setups import Setup, changes
from app.fleet.histories import Entry
from app.fleet.schemas import Device

# A new driver shows in each GPU's next run, and is still one change.
_ONE_EVENT = timedelta(days=1)


@dataclass(frozen=True)
class Past:
    device: Device
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Change:
    number: int
    at: datetime
    run_id: UUID
    words: str


def changes_in(pasts: Sequence[Past]) -> list[Change]:
    """Oldest first."""
    # The CPU's runs are those of every GPU in turn, which differ without anything having changed.
    gpus = [past for past in pasts if past.device.side == "gpu"]
    seen = [
        (after.checkup.measured_at, after.checkup.run_id, "; ".join(found), past.device.title)
        for past in gpus or pasts
        for before, after in pairwise([past.entries[0], *past.entries])
        if (found := _between(before, after))
    ]
    events: dict[tuple[str, datetime, UUID], list[str]] = defaultdict(list)
    for at, run_id, what, title in sorted(seen):
        same = (key for key in events if key[0] == what and at - key[1] < _ONE_EVENT)
        key = next((key for key in same if title not in events[key]), (what, at, run_id))
        events[key].append(title)
    return [
        Change(number, at, run_id, f"{units.listed(sorted(titles))}: {what}")
        for number, ((what, at, run_id), titles) in enumerate(events.items(), start=1)
    ]


def _between(before: Entry, after: Entry) -> list[str]:
    accepted = ["accepted as the new normal"] if after.is_new_normal else []
    return [*changes(_setup(before), _setup(after)).values(), *accepted]


def _setup(entry: Entry) -> Setup:
    return {"Machine": entry.machine} | entry.checkup.setup
