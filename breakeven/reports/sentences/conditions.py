"""What a run was measured on, and what may have made its numbers too low or too few."""

import math

from breakeven import units
from breakeven.analysis.health.causes import WrongResult, distinct
from breakeven.models.environments import Cpu, Environment
from breakeven.models.points import BUSY_GPU, TORCH, Point, Skip, ThrottleReason
from breakeven.reports.sentences.causes import about_cause

THROTTLE_REASONS: dict[ThrottleReason, str] = {
    "power_limit": "its power limit",
    "heat": "heat",
    "power_brake": "its power supply",
    "hardware_slowdown": "a hardware slowdown",
    "set_clocks": "set clocks",
}
_OMISSIONS = {
    "memory": "did not fit in memory",
    "time": "would have taken too long",
    "watchdog": "would have risked the display’s watchdog",
    "unsupported": "could not be measured",
}


def cpu_in_words(cpu: Cpu) -> str:
    return f"{cpu.name} ({cpu.cores} {'core' if cpu.cores == 1 else 'cores'})"


def about_hardware(environment: Environment) -> str:
    cpu = cpu_in_words(environment.cpu)
    if environment.gpu:
        text = f"This run sets the {environment.gpu.name} against the {cpu}."
    else:
        text = f"This run measures only the CPU, {cpu}."
    if threads := environment.software.get("blas_threads"):
        text += f" Plain NumPy uses {threads} of those for linear algebra, and 1 for the rest."
    if threads := environment.software.get("torch_threads"):
        text += f" PyTorch uses {threads} for any large array."
    if environment.gpu and environment.gpu.backend == TORCH:
        text += " Only PyTorch reaches this GPU, so each of its times is that of a whole call."
        if environment.gpu.compute_capability:
            text += " Its peaks need CuPy, and breakeven doctor says why that did not work."
    if environment.kernel_timer == "events":
        text += (
            " The precise kernel timer failed its check on this machine, so plain CUDA events "
            "stand in, and a short kernel’s time includes its launch."
        )
    return f"{text} {environment.no_gpu_reason or ''}".strip()


def about_wrong_results(skipped: list[Skip]) -> list[str]:
    """Return a sentence for each variant that gave a wrong result, and for each error."""
    wrong = [
        WrongResult(s.workload, s.variant, s.dtype, s.reason)
        for s in skipped
        if s.cause == "wrong_result"
    ]
    errors = {s.reason: s for s in reversed(skipped) if s.cause == "error"}
    return [
        *map(about_cause, distinct(wrong)),
        *(
            f"{s.workload} failed at {_smallest_shape(s)} ({s.variant}). {s.reason}"
            for s in errors.values()
        ),
    ]


def about_disturbances(points: list[Point]) -> list[str]:
    sentences = []
    for side in ("GPU", "CPU"):
        if shared := [p for p in points if "contended" in p.flags and _shared_side(p) == side]:
            sentences.append(
                f"Other programs were using the {side} during {units.count(len(shared), 'point')}, "
                "so those times may be too long. Measure again when it is free."
            )
    if throttled := [point for point in points if "throttled" in point.flags]:
        seen = {r for p in throttled if p.telemetry for r in p.telemetry.throttle_reasons or ()}
        causes = units.listed([words for r, words in THROTTLE_REASONS.items() if r in seen])
        sentences.append(
            f"The GPU was slowed by {causes} during {units.count(len(throttled), 'point')}."
        )
    return sentences


def _shared_side(point: Point) -> str:
    # A pageable point is flagged for either processor, and its share is that of the GPU.
    gpu_was_free = ((point.telemetry and point.telemetry.others_share) or 0) < BUSY_GPU
    return "CPU" if point.mode == "cpu" or (point.mode == "pageable" and gpu_was_free) else "GPU"


def about_omissions(skipped: list[Skip]) -> list[str]:
    """Say what was left out, in one line for each cause. The run's `skipped` has every case."""
    sentences = []
    for cause, why in _OMISSIONS.items():
        if skips := [skip for skip in skipped if skip.cause == cause]:
            first, count = skips[0], sum(len(skip.shapes) for skip in skips)
            way = f"{first.variant}, {first.mode}" if first.mode else "on the GPU"
            sentences.append(
                f"{units.count(count, 'point')} {why}, such as {first.workload} in {first.dtype} "
                f"at {_smallest_shape(first)} ({way}). {first.reason}"
            )
    return sentences


def _smallest_shape(skip: Skip) -> str:
    """That is the one that its reason speaks of."""
    return units.shape(min(skip.shapes, key=lambda s: (math.prod(s.values()), *s.values())))
