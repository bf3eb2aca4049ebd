"""What every route shares."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import Depends, Request

from app.database import Database, now
from app.runs.wakeups import Wakeups
from app.settings import Settings


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    wakeups: Wakeups

    def lease_end(self) -> datetime:
        """When a lease that is granted or renewed now runs out."""
        return now() + timedelta(seconds=self.settings.lease_seconds)


async def _current(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_current)]
