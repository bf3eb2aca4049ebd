"""Runs the cases of one sweep on its buffers."""

import time

from worker.measure import timer
from worker.measure.buffers import Buffers
from worker.measure.cases import Case
from worker.measure.check import Check
from worker.measure.devices import Devices
from worker.measure.modes import bind
from worker.protocol import Dtype

# Within some 40 ms, heavy arithmetic takes a GPU to its power limit and lowers its clock. Without
# a rest, such a case's time would depend on which case came before it.
_REST_SECONDS = 0.1
_HEAVY_SECONDS = 0.002


def visit_cost(case: Case, seconds: float) -> float:
    """About how long one round spends on a case whose call takes this long."""
    calls = 2 if seconds < timer.WARM_UP_BELOW else 1
    return _rest_before(case, seconds) + timer.VISIT_SECONDS + calls * seconds


def _rest_before(case: Case, seconds: float) -> float:
    heavy = case.workload.kind == "compute" and case.mode == "resident" and seconds > _HEAVY_SECONDS
    return _REST_SECONDS if heavy else 0


class Bench:
    def __init__(self, devices: Devices, dtype: Dtype) -> None:
        self._devices = devices
        self._buffers = Buffers(devices, dtype)
        self._checks: dict[tuple[int, ...], Check] = {}
        self.why_not = self._buffers.why_not
        self.seconds_to_reserve = self._buffers.seconds_to_reserve

    def try_out(self, case: Case) -> float:
        """Check the case's result, which also compiles it, and return a first idea of its time."""
        key = tuple(case.shape.values())
        if key not in self._checks:
            self._checks[key] = Check(case.workload, case.dtype, case.shape)
        self._buffers.reserve(case)
        self._buffers.poison(case)
        with bind(case, self._devices, self._buffers) as call:
            self._checks[key].verify(call())
            seconds = timer.visit(call, warm_up=False)
            if seconds < timer.WARM_UP_BELOW:
                # One stall here would make every larger size look too slow to try.
                seconds = min(seconds, timer.visit(call, warm_up=False))
        return seconds

    def visit(self, case: Case, expected: float) -> float:
        if rest := _rest_before(case, expected):
            time.sleep(rest)
        with bind(case, self._devices, self._buffers) as call:
            return timer.visit(call, warm_up=expected < timer.WARM_UP_BELOW)
