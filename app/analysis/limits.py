"""The most that a GPU could do. Where that is not known for sure, there is no limit."""

import re
from typing import NamedTuple

from app.analysis.evidence import MeasuredSweep
from worker.protocol import Gpu

# GB/s in each direction, less the line coding.
_PCIE_LANE = {1: 0.25, 2: 0.5, 3: 0.985, 4: 1.969, 5: 3.938, 6: 7.563}
# float32 and float64 FLOPs of one multiprocessor in one cycle, by compute capability.
_FLOPS_A_CYCLE = {
    "6.0": (128, 64),
    "6.1": (256, 8),
    "7.0": (128, 64),
    "7.5": (128, 4),
    "8.0": (128, 64),
    "8.6": (256, 4),
    "8.9": (256, 4),
    "9.0": (256, 128),
    "10.0": (256, 128),
    "12.0": (256, 4),
}
_FLOAT64_TENSOR_CORES = ("8.0", "9.0")
# Dense float16 TFLOPS, second-hand from datasheets. They do not follow from the capability, and
# a near name, such as a laptop's, is another chip.
_TENSOR_TFLOPS = {
    "T4": 65,
    r"V100-SXM2-\d+GB": 125,
    r"A100[- ].*": 312,
    "H100 PCIe": 756,
    "H100 80GB HBM3|H200": 989,
    "L4": 121,
    "L40S": 362,
    "B200": 2250,
    "GeForce RTX 3090": 71,
    "GeForce RTX 4090": 165,
    "GeForce RTX 5090": 210,
}


class Link(NamedTuple):
    generation: int
    width: int

    def __str__(self) -> str:
        return f"PCIe {self.generation}.0 x{self.width}"


def link_under_load(gpu: Gpu, sweeps: list[MeasuredSweep]) -> Link | None:
    """An idle link drops to generation 1, so only readings taken with transfers count."""
    links = [
        Link(reading.pcie_generation, reading.pcie_width)
        for sweep in sweeps
        if sweep.workload.kind == "transfer"
        for point in sweep.points
        if (reading := point.telemetry) and reading.pcie_generation and reading.pcie_width
    ]
    return max(links, default=None) if gpu.on_pcie else None


def best_link(gpu: Gpu) -> Link | None:
    """The card's own best, since some are x8 by design."""
    generation, width = gpu.max_pcie_generation, gpu.max_pcie_width
    return Link(generation, width) if generation and width else None


def limit_of(quantity: str, gpu: Gpu, link: Link | None) -> float | None:
    """In the quantity's own unit, GB/s or GFLOPS."""
    if gpu.is_slice:
        return None
    match quantity.split("_"):
        case ["upload" | "download", *_]:
            return _one_way(link)
        case ["duplex"]:
            return (limit := _one_way(link)) and 2 * limit
        case ["memory", *_] if gpu.memory_mhz and gpu.memory_bus_bits:
            return 2 * gpu.memory_mhz * gpu.memory_bus_bits / 8 / 1000
        case ["matmul", "float32" | "float64" as dtype]:
            doubled = dtype == "float64" and gpu.compute_capability in _FLOAT64_TENSOR_CORES
            return (limit := _plain_gflops(gpu, dtype)) and limit * (2 if doubled else 1)
        case ["arithmetic", "float32" | "float64" as dtype]:
            return _plain_gflops(gpu, dtype)
        case ["matmul", dtype]:
            return _tensor_gflops(gpu, dtype)
    return None


def _one_way(link: Link | None) -> float | None:
    return (
        _PCIE_LANE[link.generation] * link.width if link and link.generation in _PCIE_LANE else None
    )


def _plain_gflops(gpu: Gpu, dtype: str) -> float | None:
    if not (gpu.compute_capability in _FLOPS_A_CYCLE and gpu.multiprocessors and gpu.sm_mhz):
        return None
    single, double = _FLOPS_A_CYCLE[gpu.compute_capability]
    return (single if dtype == "float32" else double) * gpu.multiprocessors * gpu.sm_mhz / 1000


def _tensor_gflops(gpu: Gpu, dtype: str) -> float | None:
    for model, tflops in _TENSOR_TFLOPS.items():
        if re.fullmatch(f"(NVIDIA |Tesla )?({model})", gpu.name):
            return tflops * (500 if dtype == "tf32" else 1000)
    return None
