"""What a case's rounds leave, and what that says of how far to trust it."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, get_args

from breakeven.harness.cases import Case
from breakeven.models.environments import Cpu, Gpu
from breakeven.models.points import BUSY_GPU, TOO_FEW_ROUNDS, Flag, Telemetry, ThrottleReason, band
from breakeven.models.repeats import NOISY_WIDTH

# The fewest rounds whose extremes hold the true median 7 times in 8.
FEWEST_ROUNDS = 4
# The widths of a band, as shares of the time. A precise point stops at the fewest rounds, a good
# one at the planned rounds, and a noisy one is flagged, since it could hide a real difference.
_PRECISE = 0.01
_GOOD_ENOUGH = 0.05
_LONG_SAMPLE_SECONDS = 0.02
# Writes can end in the cache, so arrays must be far larger than it before they show the memory.
_CPU_CACHES_TO_ESCAPE = 4
_GPU_CACHES_TO_ESCAPE = 8
# A guess that is too large flags a few more points. One too small would pass a cache for memory.
_ASSUMED_CACHE_BYTES = 128 * 2**20

T = TypeVar("T")


def rounds_for(case: Case, seconds: float, planned: int, *, is_sparing: bool) -> int:
    """Return the rounds to plan for a case. A long call is itself an average over the noise."""
    is_gpus_peak = case.gives_a_peak and case.mode not in ("cpu", "pageable")
    is_long = seconds >= _LONG_SAMPLE_SECONDS and not is_gpus_peak
    is_spared = is_long or (is_sparing and not case.gives_a_peak)
    return min(planned, TOO_FEW_ROUNDS + 1) if is_spared else planned


@dataclass
class Record:
    rounds: list[float] = field(default_factory=list)
    readings: list[Telemetry] = field(default_factory=list)
    gpu_shares: list[float] = field(default_factory=list)
    """What other programs took of the GPU, round by round."""
    cpu_share: float = 0

    @property
    def width(self) -> float:
        low, high = band(self.rounds)
        return (high - low) / statistics.median(self.rounds)

    def wants_more(self, planned: int) -> bool:
        done = len(self.rounds)
        if done < min(FEWEST_ROUNDS, planned):
            return True
        return done < 2 * planned and self.width > (_PRECISE if done < planned else _GOOD_ENOUGH)

    def telemetry(self) -> Telemetry:
        """Return one set of readings that stands for all of its rounds."""

        def summary(name: str, of: Callable[[list[T]], T]) -> T | None:
            values = [v for reading in self.readings if (v := getattr(reading, name)) is not None]
            return of(values) if values else None

        others = statistics.median_high(self.gpu_shares) if self.gpu_shares else self.cpu_share
        return Telemetry(
            others_share=round(others, 2),
            sm_mhz=summary("sm_mhz", statistics.median_low),
            memory_mhz=summary("memory_mhz", statistics.median_low),
            celsius=summary("celsius", max),
            watts=summary("watts", statistics.median_low),
            power_limit_watts=summary("power_limit_watts", statistics.median_low),
            throttle_reasons=summary("throttle_reasons", _in_half_or_more),
            # A link only ever drops to save power, so its best is what it does under load.
            pcie_generation=summary("pcie_generation", max),
            pcie_width=summary("pcie_width", max),
        )

    def flags(self, case: Case, cpu: Cpu, gpu: Gpu | None) -> list[Flag]:
        """Return what casts doubt on its time."""
        telemetry = self.telemetry()
        # Every card slows down at the power limit that it is meant to have, and some set their own
        # clocks.
        normal = {"set_clocks"} | (set() if gpu and gpu.power_limit_is_cut else {"power_limit"})
        gpu_is_shared = case.mode != "cpu" and (telemetry.others_share or 0) >= BUSY_GPU
        # A pageable copy goes through the CPU.
        cpu_is_shared = case.mode in ("cpu", "pageable") and _crowds(self.cpu_share, cpu.cores)
        raised: dict[Flag, bool] = {
            "noisy": len(self.rounds) <= TOO_FEW_ROUNDS or self.width > NOISY_WIDTH,
            "in_cache": _is_in_cache(case, cpu, gpu),
            "throttled": bool(set(telemetry.throttle_reasons or ()) - normal),
            "contended": gpu_is_shared or cpu_is_shared,
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


def _in_half_or_more(rounds: list[list[ThrottleReason]]) -> list[ThrottleReason]:
    """Fewer rounds than that cannot move the median."""
    reasons = get_args(ThrottleReason)
    return [r for r in reasons if 2 * sum(r in found for found in rounds) >= len(rounds)]


def _crowds(share: float, cores: int) -> bool:
    """BLAS waits for its slowest thread, so losing most of one core matters among dozens."""
    return share >= max(min(0.75 / cores, 0.25), 0.03)


def _is_in_cache(case: Case, cpu: Cpu, gpu: Gpu | None) -> bool:
    if case.workload.kind != "memory" or case.copies:
        return False
    if gpu and case.mode != "cpu":
        return case.bytes < _GPU_CACHES_TO_ESCAPE * (gpu.cache_bytes or _ASSUMED_CACHE_BYTES)
    return case.bytes < _CPU_CACHES_TO_ESCAPE * (cpu.cache_bytes or _ASSUMED_CACHE_BYTES)
