from dataclasses import replace

import pytest

from worker.measure import hardware
from worker.measure.cpu import CpuDevice
from worker.measure.devices import Devices
from worker.measure.gpu import GpuDevice
from worker.measure.sweep import measure_sweep
from worker.workloads import WORKLOADS


@pytest.fixture(scope="session")
def devices():
    machine = hardware.survey()
    return Devices(CpuDevice(machine.cpu), GpuDevice(machine.gpus[0]))


@pytest.fixture
def measure(devices):
    def measure(sweep, *variants):
        workload = WORKLOADS[sweep.workload]
        workload = replace(workload, variants=variants or workload.variants)
        try:
            return measure_sweep(0, sweep, workload, devices, seconds=60)
        finally:
            devices.gpu.empty_pools()

    return measure
