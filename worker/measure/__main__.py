"""The measuring process: reads a job from standard input and writes events, a line each.

With the argument `survey` or `diagnose` it describes the hardware or its software instead, so
that no other process ever loads CUDA.
"""

import faulthandler
import os
import signal
import sys
import threading
import traceback

from pydantic import BaseModel

from worker.events import Event, Job
from worker.measure import hardware
from worker.measure.diagnosis import diagnose
from worker.measure.job import JobRunner
from worker.measure.turns import take_turn
from worker.protocol import Progress

_WAITING = Event(
    progress=Progress(activity="Waiting for another measurement on this host"), waiting=True
)


def main() -> int:
    faulthandler.enable()
    # Ctrl-C is the supervisor's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Keep the real output for events, where no library can print into the middle of one.
    events = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)

    def tell(message: BaseModel) -> None:
        print(message.model_dump_json(), file=events, flush=True)

    if sys.argv[1:] == ["survey"]:
        tell(hardware.survey())
        return 0
    if sys.argv[1:] == ["diagnose"]:
        for diagnosis in diagnose():
            tell(diagnosis)
        return 0

    job = Job.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        take_turn(job.lock_file, on_wait=lambda: tell(_WAITING))
        tell(Event(progress=Progress()))
        JobRunner(job, tell).carry_out()
    except Exception as error:
        traceback.print_exc()
        tell(Event(error=f"{type(error).__name__}: {error}".strip()))
        return 1
    return 0


def _die_with_parent() -> None:
    # The parent holds the pipe open and writes no more, so this returns only when it is gone.
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main())
