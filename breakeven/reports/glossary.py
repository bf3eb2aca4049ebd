"""The words that pages and charts use for modes, flags and quantities."""

from typing import NamedTuple

from breakeven.analysis.bottlenecks import Bound, Remedy
from breakeven.analysis.peaks import Doubt
from breakeven.models.dtypes import BYTE_DTYPES, FLOATS
from breakeven.models.points import Flag, Mode, SkipCause


class Term(NamedTuple):
    label: str
    meaning: str
    advice: str = ""


MODES: dict[Mode, Term] = {
    "cpu": Term("CPU", "The call on the CPU, in NumPy unless its variant is scipy or torch."),
    "kernel": Term("Kernel alone", "The GPU’s own work, without Python or the cost of launching."),
    "resident": Term("Data already on the GPU", "The call and the wait for it. Nothing is copied."),
    "pinned": Term(
        "With pinned copies",
        "Upload, call and download, through page-locked arrays that are reused and copy faster.",
    ),
    "pageable": Term(
        "With copies",
        "Upload, call and download of ordinary (pageable) arrays, as with cp.asarray and .get().",
    ),
    "overlapped": Term(
        "With overlapped copies",
        "The time for each of many problems, while one is uploaded and another downloaded.",
    ),
}
UNITS = {
    "GB/s": "Billions of bytes moved in a second.",
    "GFLOPS": "Billions of additions or multiplications in a second.",
    "TFLOPS": "Trillions of additions or multiplications in a second.",
}
FLAGS: dict[Flag, Term] = {
    "noisy": Term(
        "noisy",
        "Its rounds differ by over a fifth of its time, or there was time for only one or two.",
        "Go by the band. For a narrower one, close other programs or measure that size by itself.",
    ),
    "in_cache": Term(
        "in cache",
        "The arrays are not far larger than the cache, so this may be faster than memory.",
        "It is a true time for that size. For the speed of memory, read the larger sizes.",
    ),
    "throttled": Term(
        "throttled",
        "The GPU slowed its clock because of heat, its power supply or a lowered power limit.",
        "Check its fans, its power cables and nvidia-smi -q -d POWER, then measure again.",
    ),
    "contended": Term(
        "contended",
        "Another program was loading the processor that this point needed.",
        "Find it with nvidia-smi or top, and measure again when it has ended.",
    ),
}
DOUBTS: dict[Doubt, Term] = {
    "contended": FLAGS["contended"],
    "throttled": FLAGS["throttled"],
    "noisy": FLAGS["noisy"],
    "in_cache": FLAGS["in_cache"],
    "rising": Term(
        "still rising",
        "The curve had not levelled off at its largest size, so the true peak may be higher.",
        "Run a longer suite, or measure larger sizes.",
    ),
}
BOUNDS: dict[Bound, str] = {
    "launch": "Most of the time is the cost of making calls.",
    "transfer": "Most of the time goes on copies between the host and the GPU.",
    "memory": "It reaches at least half of the memory’s bandwidth.",
    "compute": "It reaches at least half of the arithmetic’s rate.",
    "underused": "It is near no roof.",
}
ADVICE: dict[Remedy, str] = {
    "fewer_calls": "Make fewer, larger calls: batch them or fuse them.",
    "pin": "Copy through pinned arrays that you reuse, or keep the data on the GPU for more work.",
    "keep_on_gpu": "Keep the data on the GPU for more work, or move fewer bytes.",
    "fewer_passes": "Make fewer passes over memory: fuse steps, or use a narrower dtype.",
    "fewer_flops": "Only fewer FLOPs or a faster dtype will help.",
    "more_work": "Give each call more work, in larger and rounder shapes, or try another routine.",
    "more_data": "Give each call more data, and fuse steps that pass over the same memory.",
    "more_cores": (
        "Use more cores, write into existing arrays, and fuse steps over the same memory."
    ),
}
CAUSES: dict[SkipCause, str] = {
    "wrong_result": "Wrong result",
    "error": "Error",
    "memory": "Too large",
    "time": "Out of time",
    "watchdog": "Too long a call",
    "unsupported": "Not possible",
    "no_gpu": "No GPU",
}
HEADLINES = {
    "memory": "Memory",
    "matmul_float64": "Matmul float64",
    "matmul_float32": "Matmul float32",
    "matmul_float16": "Matmul float16",
    "upload": "Pinned upload",
    "download": "Pinned download",
}
# The fleet's columns, in order. Each has one unit, so that its figures can be read down it.
FLEET_UNITS = {
    "upload": "GB/s",
    "download": "GB/s",
    "memory": "GB/s",
    "matmul_float64": "TFLOPS",
    "matmul_float32": "TFLOPS",
    "matmul_float16": "TFLOPS",
}
OWN_QUANTITIES = HEADLINES | {
    "memory_read": "Memory, reading alone",
    "matmul_tf32": "Matmul tf32",
    "matmul_bfloat16": "Matmul bfloat16",
    "arithmetic_float64": "Plain arithmetic float64",
    "arithmetic_float32": "Plain arithmetic float32",
    "duplex": "Pinned, both ways at once",
    "upload_pageable": "Pageable upload",
    "download_pageable": "Pageable download",
}
# The rest come only from a search, from better work, or from other tools' logs.
QUANTITIES = OWN_QUANTITIES | {
    "memory_best": "Memory, best element-wise work",
    **{f"matmul_best_{d}": f"Matmul {d}, best shape" for d in (*FLOATS, *BYTE_DTYPES)},
    "arithmetic_float16": "Plain arithmetic float16",
    "upload_by_kernel": "Upload by a kernel",
    "download_by_kernel": "Download by a kernel",
    "upload_duplex": "Upload during a download",
    "download_duplex": "Download during an upload",
    "bus_bandwidth": "Bus bandwidth",
    "bus_bandwidth_in_place": "Bus bandwidth in place",
    "peer_read": "Peer reads",
    "peer_write": "Peer writes",
    "peer_duplex": "Peer copies both ways at once",
}
LAYOUTS = "A layout such as nt is that of A and then B: n is row-major, and t is column-major."


def quantity_name(quantity: str) -> str:
    """Return a quantity's label. That of a link between GPUs names the other GPU."""
    kind, _, peer = quantity.partition("_gpu")
    return QUANTITIES.get(kind, kind) + (f", with GPU {peer}" if peer else "")


SOFTWARE = {
    "system": "System",
    "python": "Python",
    "breakeven": "Breakeven",
    "numpy": "NumPy",
    "blas": "BLAS",
    "blas_threads": "BLAS threads",
    "scipy": "SciPy",
    "cupy": "CuPy",
    "torch": "PyTorch",
    "torch_threads": "PyTorch’s threads",
    "cuda": "CUDA",
    "cublas": "cuBLAS",
    "driver": "Driver",
    "nvbandwidth": "nvbandwidth",
    "babelstream": "BabelStream",
    "implementation": "Implementation",
    "precision": "Precision",
    "settings": "Settings",
    "uuid": "UUID",
}
RATIO_VERDICTS = {
    "faster": "faster",
    "slower": "slower",
    "same": "the same",
    "too_noisy": "too noisy to say",
}
HEALTH = {"unhealthy": "unhealthy", "unknown": "not enough evidence", "healthy": "healthy"}
BASELINES = {
    "limit": "Against its limits",
    "model": "Against its model",
    "history": "Against its history",
}
HEALTH_CAUSES = {
    "wrong_result": "wrong results",
    "hardware_error": "hardware error",
    "failed_test": "failed test",
    "pcie_replays": "PCIe replays",
    "link": "PCIe link",
    "power_limit": "power limit",
    "numa": "far NUMA node",
    "heat": "heat",
    "power_supply": "power supply",
    "clocks": "low clocks",
    "battery": "on battery",
    "another_process": "another process",
    "software": "driver or library",
}


MODEL_KINDS = {
    "geforce": "GeForce",
    "laptop": "Laptop",
    "workstation": "Workstation",
    "data_centre": "Data centre",
    "jetson": "Jetson",
}
