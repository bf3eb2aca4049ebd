"""Runs the cases of one sweep on its buffers."""

from worker.measure import timer
from worker.measure.buffers import Buffers
from worker.measure.cases import Case
from worker.measure.check import Check
from worker.measure.devices import Devices
from worker.measure.modes import bind
from worker.protocol import Dtype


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

    def time(self, case: Case, expected: float) -> float:
        with bind(case, self._devices, self._buffers) as call:
            return timer.visit(call, warm_up=expected < timer.WARM_UP_BELOW)
