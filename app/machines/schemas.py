from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from app.database import now
from app.machines.tables import MachineRow
from worker.protocol import HEARTBEAT_SECONDS, Hardware

_SILENCE = timedelta(seconds=3 * HEARTBEAT_SECONDS)


class Machine(Hardware):
    name: str
    online: bool = Field(description="Whether its worker has been heard in the last 30 seconds.")
    last_seen_at: datetime

    @classmethod
    def of(cls, row: MachineRow) -> Self:
        online = now() - row.last_seen_at < _SILENCE
        return cls(name=row.name, online=online, last_seen_at=row.last_seen_at, **row.hardware)
