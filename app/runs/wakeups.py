"""Tells workers, through Celery, to look at their queues."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError

from worker.protocol import WAKE_TASK

log = logging.getLogger(__name__)


def queue_of(machine_id: int) -> str:
    return f"machine.{machine_id}"


class Wakeups:
    def __init__(self, broker_url: str) -> None:
        self._celery = Celery("breakeven", broker=broker_url, set_as_current=False)

    def wake(self, machine_id: int) -> None:
        try:
            self._celery.send_task(WAKE_TASK, queue=queue_of(machine_id), retry=False)
        except OperationalError as error:
            # The run is safe in the database, and the sweeper will wake its machine again.
            log.warning("Could not wake machine %s: %s", machine_id, error)
