"""All that a run's times depend on besides its sweeps."""

import platform
from collections.abc import Mapping
from importlib import metadata

import numpy as np
from threadpoolctl import threadpool_info

from worker.measure import driver, hardware, sensors
from worker.measure.devices import Devices
from worker.protocol import Environment

# Raise it with any change to the harness that moves every workload's times.
HARNESS_VERSION = 1


def describe(devices: Devices, versions: Mapping[str, int | str]) -> Environment:
    gpu = devices.optional_gpu
    return Environment(
        cpu=devices.cpu.info,
        gpu=gpu.info if gpu else None,
        software=_software() | (_cuda_software() if gpu else {}),
        methods={name: f"{HARNESS_VERSION}.{version}" for name, version in versions.items()},
        on_battery=hardware.on_battery(),
        launch_gap_seconds=gpu.timer.gap if gpu else None,
    )


def blas() -> dict[str, str]:
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            name = f"{pool['internal_api']} {pool['version']}"
            return {"blas": name, "blas_threads": str(pool["num_threads"])}
    return {}


def cublas_version() -> str:
    import cupy
    from cupy_backends.cuda.libs import cublas

    version = cublas.getVersion(cupy.cuda.device.get_cublas_handle())
    return f"{version // 10000}.{version // 100 % 100}.{version % 100}"


def _software() -> dict[str, str]:
    return {
        "system": platform.platform(terse=True),
        "python": platform.python_version(),
        "breakeven": metadata.version("breakeven"),
        "numpy": np.__version__,
    } | blas()


def _cuda_software() -> dict[str, str]:
    import cupy

    versions = {
        "cupy": cupy.__version__,
        "cuda": driver.version_in_words(cupy.cuda.runtime.runtimeGetVersion()),
        "cublas": cublas_version(),
        "driver": sensors.driver_version(),
    }
    return {name: version for name, version in versions.items() if version}
