"""Copies against nvbandwidth and the triad against BabelStream, taking turns since links drift."""

import json
import statistics
import subprocess
from collections.abc import Iterator
from functools import partial

from against.common import Row, Setting, narrowed, program
from breakeven.models.dtypes import DTYPES, Dtype
from breakeven.workloads.base import Workload

# A shared host's link drifts by several percent within seconds, and a GPU's memory does not.
COPY_PAIRS, TRIAD_PAIRS = 21, 3
COPY_MIB = 512
TRIAD_BYTES = 2**30
COPIES = {"upload": "host_to_device_memcpy_ce", "download": "device_to_host_memcpy_ce"}
TRIAD_TARGETS: dict[Dtype, float] = {"float64": 1.0, "float32": 1.05}


def copies(setting: Setting) -> Iterator[Row]:
    peer = program("nvbandwidth", "nvbandwidth")
    for name, case in COPIES.items():
        ours = partial(_ours, setting, narrowed(name, "reuse", "pinned"), "float32", COPY_MIB << 18)
        theirs = partial(_nvbandwidth, peer, case)
        pairs = [(ours(), theirs()) for _ in range(COPY_PAIRS)]
        yield _row(f"Pinned {name}, {COPY_MIB} MiB", "nvbandwidth", pairs, 0.98)


def triad(setting: Setting) -> Iterator[Row]:
    peer = program("cuda-stream", "BabelStream")
    for dtype, target in TRIAD_TARGETS.items():
        elements = TRIAD_BYTES // DTYPES[dtype].itemsize
        ours = partial(_ours, setting, narrowed("triad", "tuned", "kernel"), dtype, elements)
        theirs = partial(_babelstream, peer, dtype, elements)
        pairs = [(ours(), theirs()) for _ in range(TRIAD_PAIRS)]
        yield _row(f"Triad, {dtype}, arrays of 1 GiB", "BabelStream", pairs, target)


def _row(subject: str, peer: str, pairs: list[tuple[float, float]], target: float) -> Row:
    mine, other = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(a / b for a, b in pairs)
    return Row.ratio(subject, f"{mine:,.1f} GB/s", f"{peer} {other:,.1f}", ratio, target)


def _ours(setting: Setting, workload: Workload, dtype: Dtype, elements: int) -> float:
    return setting.measure(workload, dtype, [elements])[0].gbps


def _nvbandwidth(peer: str, case: str) -> float:
    output = subprocess.check_output([peer, "--json", "-b", str(COPY_MIB), "-t", case])
    return float(json.loads(output)["nvbandwidth"]["testcases"][0]["bandwidth_matrix"][0][0])


def _babelstream(peer: str, dtype: Dtype, elements: int) -> float:
    """Its own headline: the fastest of 100 calls."""
    command = [peer, "--csv", "--arraysize", str(elements), *["--float"] * (dtype == "float32")]
    lines = subprocess.check_output(command, text=True).splitlines()
    [line] = [line for line in lines if line.startswith("Triad,")]
    return float(line.split(",")[4]) / 1000
