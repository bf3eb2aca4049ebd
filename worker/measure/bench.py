"""Runs the cases of one sweep on its buffers."""

import math
from contextlib import nullcontext

from worker.measure import limits, rests, timer
from worker.measure.allotment import GPU_SHARE, allot
from worker.measure.buffers import Buffers, MakeSupply
from worker.measure.cases import Case
from worker.measure.devices import Devices
from worker.measure.held import hold
from worker.measure.modes import Call, bind
from worker.measure.records import Record

# Above these, cold caches and sleeping threads are too small a part to be worth another call.
_WARM_UP_BELOW = 0.05
_GPU_WARM_UP_BELOW = 0.005
# In a longer call, the pauses between kernels are too small a part to be worth counting.
_COUNT_KERNELS_BELOW = 0.005
# A display's watchdog allows 2 s on Windows, and a prediction can be short by half.
_WATCHDOG_SECONDS = 0.5


def visit_cost(case: Case, seconds: float) -> float:
    """About how long one round spends on a case whose call takes this long."""
    calls = math.ceil(timer.VISIT_SECONDS / seconds) if seconds else 0
    work = max(calls * seconds, timer.VISIT_SECONDS) + needs_warm_up(case, seconds) * seconds
    return work + rests.is_heavy(case, seconds) * rests.rest_after(work)


def needs_warm_up(case: Case, seconds: float) -> bool:
    return seconds < (_GPU_WARM_UP_BELOW if case.on_gpu_alone else _WARM_UP_BELOW)


class Bench:
    def __init__(
        self, devices: Devices, cases: list[Case], array_share: float, supply: MakeSupply = Buffers
    ) -> None:
        gpu = devices.optional_gpu
        free_gpu = gpu.free_bytes() if gpu else 0
        if gpu:
            # The pool would otherwise keep the temporaries of every smaller size as well.
            gpu.limit_pool(int(GPU_SHARE * free_gpu))
        allotment = allot(
            cases,
            free_host=limits.free_memory(),
            free_gpu=free_gpu,
            array_share=array_share,
            unified=gpu is not None and gpu.info.is_integrated,
        )
        self.devices = devices
        self._supply = supply(devices, allotment.elements)
        self._kernels: dict[Case, int] = {}
        self.why_not = allotment.refusals.get
        self.seconds_to_reserve = self._supply.seconds_to_reserve
        self.has_every_shape = self._supply.has_every_shape
        self.close = self._supply.close

    def longest_call(self, case: Case) -> float:
        runs_kernels = case.mode != "cpu" and case.workload.kind != "transfer"
        watched = runs_kernels and self.devices.gpu.info.has_watchdog
        return _WATCHDOG_SECONDS if watched else math.inf

    def try_out(self, case: Case) -> float:
        """Check the case's result, which also compiles it, and return a first idea of its time."""
        self._supply.reserve(case)
        compiling = nullcontext() if case.mode == "cpu" else self.devices.gpu.compiling()
        with compiling, bind(case, self.devices, self._supply) as call:
            if case.mode != "cpu" and case.variant.takes_out and not case.workload.directions:
                call()  # The first call races launch shapes, and the check is for the winner alone.
            self._supply.poison(case)
            self._supply.verify(case, call())
            if case.mode == "kernel":
                return self._try_on_gpu(case, call)
            seconds = timer.visit(call, warm_up=False)
            if needs_warm_up(case, seconds):
                # One stall here would make every larger size look too slow to try.
                seconds = min(seconds, timer.visit(call, warm_up=False))
        return seconds

    def _try_on_gpu(self, case: Case, call: Call) -> float:
        gpu_timer = self.devices.gpu.timer
        period = gpu_timer.period(call, 1)
        self._kernels[case] = gpu_timer.count_kernels(call) if period < _COUNT_KERNELS_BELOW else 1
        return gpu_timer.without_gaps(period, self._kernels[case])

    def visit(self, case: Case, expected: float) -> float:
        warm_up = needs_warm_up(case, expected)
        with bind(case, self.devices, self._supply) as call:
            if case.mode != "kernel":
                return timer.visit(call, warm_up=warm_up)
            if warm_up:
                call()
            return self.devices.gpu.timer.visit(
                call, expected=expected, kernels=self._kernels[case]
            )

    def hold(self, case: Case, expected: float, rounds: int) -> Record:
        with bind(case, self.devices, self._supply) as call:
            return hold(call, self.devices.gpu, expected, self._kernels[case], rounds)
