"""All that a run's times depend on besides its sweeps."""

import platform
from collections.abc import Mapping
from importlib import metadata

from breakeven.hardware.host import on_battery
from breakeven.harness.devices import Devices
from breakeven.models.environments import Environment

# Raise it with any change to the harness that moves every workload's times.
HARNESS_VERSION = 2


def describe(devices: Devices, versions: Mapping[str, int | str]) -> Environment:
    """Return the environment of a run whose workloads have these versions."""
    software = {
        "system": platform.platform(terse=True),
        "python": platform.python_version(),
        # The library alone has "+library" after its version, and measures alike.
        "breakeven": metadata.version("breakeven").partition("+")[0],
    }
    for backend in devices.backends.values():
        software |= backend.software()
    timer = next((backend.timer for backend in devices.on_gpu if backend.timer), None)
    return Environment(
        cpu=devices.cpu,
        gpu=devices.gpu,
        software=software,
        methods={name: f"{HARNESS_VERSION}.{version}" for name, version in versions.items()},
        on_battery=on_battery(),
        kernel_timer=timer.kind if timer else None,
        launch_gap_seconds=timer.gap if timer else None,
    )
