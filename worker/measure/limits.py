"""The share of the host that this process may use: its affinity and its control groups."""

import math
from collections.abc import Iterator
from pathlib import Path

import psutil

ROOT = Path("/")


def allowed_cpus() -> list[int]:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # macOS has none.
        return list(process.cpu_affinity())
    return list(range(psutil.cpu_count() or 1))


def cores(root: Path = ROOT) -> int:
    """BLAS sees the affinity but not the quota, and threads beyond the quota get throttled."""
    limits = [len(allowed_cpus())]
    for group in _groups(root, "cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(max(1, math.floor(quota / period)))
    return min(limits)


def free_memory(root: Path = ROOT) -> int:
    limits = [psutil.virtual_memory().available]
    for group in _groups(root, "memory"):
        limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
    return min(limits)


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's groups and all above them, in both versions of Linux's cgroups."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / g for g in (group, *group.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """The limits in whichever of these files exist. "max" and -1 mean that there is none."""
    return [int(word) for file in files for word in _read(group / file).split() if word.isdigit()]


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""
