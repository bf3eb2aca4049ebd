"""What a run was measured on, and what may have made its numbers too low or too few."""

from app.analysis import units
from app.analysis.limits import Link, best_link
from worker.protocol import BUSY_GPU, Cpu, Environment, Gpu, Point, Skip, ThrottleReason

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
        text += f" Plain NumPy uses {threads} of those for matrix products, and 1 for the rest."
    return f"{text} {environment.no_gpu_reason or ''}".strip()


def about_wrong_results(skipped: list[Skip]) -> list[str]:
    wrong = {
        f"{s.workload} ({s.variant}, {s.dtype})": s for s in skipped if s.cause == "wrong_result"
    }
    errors = {s.reason: s for s in reversed(skipped) if s.cause == "error"}
    return [
        *(
            f"{name} gave a wrong result, which has no time here. {s.reason}"
            for name, s in wrong.items()
        ),
        *(
            f"{s.workload} failed at {units.shape(s.shapes[0])} ({s.variant}). {s.reason}"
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


def about_handicaps(environment: Environment, link: Link | None) -> list[str]:
    sentences = about_battery(environment)
    if gpu := environment.gpu:
        sentences += about_power_limit(gpu) + about_link(gpu, link)
        sentences += about_numa(gpu, environment.cpu)
    return sentences


def about_battery(environment: Environment) -> list[str]:
    if not environment.on_battery:
        return []
    return ["The machine was on battery, which slows it. Plug it in and measure again."]


def about_power_limit(gpu: Gpu) -> list[str]:
    if not gpu.power_limit_is_lowered:
        return []
    return [
        f"The GPU’s power limit is lowered to {gpu.power_limit_watts:.0f} W from "
        f"{gpu.default_power_limit_watts:.0f} W, which slows heavy arithmetic."
    ]


def about_link(gpu: Gpu, link: Link | None) -> list[str]:
    best = best_link(gpu)
    if not (link and best and (link.generation < best.generation or link.width < best.width)):
        return []
    return [
        f"Under load the link ran at {link}, and the card can do {best}. "
        "Its slot or the CPU holds copies back."
    ]


def about_numa(gpu: Gpu, cpu: Cpu) -> list[str]:
    nodes = cpu.numa_nodes
    if gpu.numa_node is None or nodes in ([], [gpu.numa_node]):
        return []
    where = "could run on any of nodes" if len(nodes) > 1 else "ran on node"
    return [
        f"The GPU is on NUMA node {gpu.numa_node}, and the measurement {where} "
        f"{units.listed(list(map(str, nodes)))}. Copies from a far node can be three times slower. "
        f"To rule that out, start Breakeven under numactl -N {gpu.numa_node} -m {gpu.numa_node}."
    ]


def about_omissions(skipped: list[Skip]) -> list[str]:
    """One line for each cause. The run's `skipped` list has every case."""
    sentences = []
    for cause, why in _OMISSIONS.items():
        if skips := [skip for skip in skipped if skip.cause == cause]:
            first, count = skips[0], sum(len(skip.shapes) for skip in skips)
            way = f"{first.variant}, {first.mode}" if first.mode else "on the GPU"
            sentences.append(
                f"{units.count(count, 'point')} {why}, such as {first.workload} in {first.dtype} "
                f"at {units.shape(first.shapes[0])} ({way}). {first.reason}"
            )
    return sentences
