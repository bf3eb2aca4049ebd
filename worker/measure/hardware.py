"""What this machine has, and why it offers no GPU when it offers none."""

import ctypes
import platform
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import psutil
import pynvml
from threadpoolctl import threadpool_info

from worker.measure import limits
from worker.protocol import Cpu, Gpu, Hardware

_DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"


class NoGpuError(Exception):
    """Says what is missing and how to mend it."""


def survey() -> Hardware:
    try:
        return Hardware(cpu=describe_cpu(), gpus=_describe_gpus())
    except NoGpuError as error:
        return Hardware(cpu=describe_cpu(), gpus=[], no_gpu_reason=str(error))


def describe_cpu() -> Cpu:
    return Cpu(
        name=_cpu_name(),
        cores=limits.cores(),
        cache_bytes=_cpu_cache_bytes() or None,
        memory_bytes=psutil.virtual_memory().total,
    )


def software(*, with_gpu: bool) -> dict[str, str]:
    versions = {
        "system": platform.platform(terse=True),
        "python": platform.python_version(),
        "breakeven": metadata.version("breakeven"),
        "numpy": np.__version__,
    }
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            versions["blas"] = f"{pool['internal_api']} {pool['version']}"
            versions["blas_threads"] = str(pool["num_threads"])
    if with_gpu:
        import cupy

        cuda = cupy.cuda.runtime.runtimeGetVersion()
        versions |= {"cupy": cupy.__version__, "cuda": f"{cuda // 1000}.{cuda % 1000 // 10}"}
        try:
            pynvml.nvmlInit()
            versions["driver"] = pynvml.nvmlSystemGetDriverVersion()
        except pynvml.NVMLError:
            pass  # CUDA can work where NVML does not, and a missing reading is only absent.
    return versions


def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    if info.exists() and (name := re.search(r"model name\s*: (.+)", info.read_text("utf-8"))):
        return " ".join(re.sub(r"\((R|TM)\)", "", name[1]).split())
    return platform.processor() or platform.machine()


def _cpu_cache_bytes() -> int:
    caches = {}
    for cpu in limits.allowed_cpus():
        for size in Path(f"/sys/devices/system/cpu/cpu{cpu}/cache").glob("index[2-9]/size"):
            # Keyed by the cores that share it, so that a shared cache counts once.
            key = size.parent.name, size.with_name("shared_cpu_list").read_text("utf-8")
            caches[key] = int(size.read_text("utf-8").strip().removesuffix("K")) * 1024
    return sum(caches.values())


def _describe_gpus() -> list[Gpu]:
    try:
        driver = ctypes.CDLL(_DRIVER_LIBRARY)
    except OSError:
        raise NoGpuError(
            "No NVIDIA driver was found. Measuring a GPU needs an NVIDIA card and its driver."
        ) from None
    try:
        import cupy

        count = cupy.cuda.runtime.getDeviceCount()
        return [
            _describe_gpu(i, cupy.cuda.runtime.getDeviceProperties(i), driver) for i in range(count)
        ]
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            raise NoGpuError(
                "There is an NVIDIA driver, but CuPy is not installed. "
                "Run scripts/start, or install Breakeven with its cuda12 or cuda13 extra."
            ) from None
        cause = " ".join(str(error).split())
        raise NoGpuError(f"There is an NVIDIA driver, but CuPy cannot use it: {cause}") from error


def _describe_gpu(index: int, properties: dict[str, Any], driver: ctypes.CDLL) -> Gpu:
    # CuPy reads the UUID as a C string, which cuts it short at a zero byte, so ask the driver.
    device, uuid = ctypes.c_int(), ctypes.create_string_buffer(16)
    if driver.cuDeviceGet(ctypes.byref(device), index) or driver.cuDeviceGetUuid_v2(uuid, device):
        raise RuntimeError(f"the driver gave no UUID for GPU {index}")
    return Gpu(
        index=index,
        uuid=f"GPU-{UUID(bytes=uuid.raw)}",
        name=properties["name"].decode(),
        compute_capability=f"{properties['major']}.{properties['minor']}",
        cache_bytes=properties["l2CacheSize"],
        memory_bytes=properties["totalGlobalMem"],
    )
