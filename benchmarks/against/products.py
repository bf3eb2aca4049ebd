"""Matrix products against PyTorch's, on the same values and with the same cool-downs."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from against.common import Row, Setting, module, narrowed
from breakeven import units
from breakeven.harness import values
from breakeven.harness.bench import Bench, warm_ups
from breakeven.harness.cases import Case
from breakeven.harness.cool_down import CoolDown
from breakeven.harness.job import why_not_on
from breakeven.harness.sweep import measure_sweep
from breakeven.models.dtypes import BYTE_DTYPES, Dtype
from breakeven.planning.search import search_sweeps
from breakeven.workloads.registry import WORKLOADS

EDGE = 8192
PAIRS = 20
_LAUNCH_CYCLES = 10**6
_IN_TORCH = {"tf32": "float32", "float8": "float8_e4m3fn"}


def compare(setting: Setting) -> Iterator[Row]:
    """The same product in each library."""
    for sweep in search_sweeps(setting.gpu):  # One for each dtype.
        if why_not_on(setting.gpu, sweep):
            continue
        way = ("matmul_peak", "nt") if sweep.dtype in BYTE_DTYPES else ("matmul", "cupy")
        workload = narrowed(*way, "kernel")
        case = Case(workload, sweep.dtype, workload.variants[0], "kernel", workload.cube(EDGE))
        yield _in_turns(setting, case, f"Matmul, {sweep.dtype}, edge {EDGE}")


def peaks(setting: Setting) -> Iterator[Row]:
    """The full suite's search. Its winner is timed afresh, so that luck in it does not count."""
    workload = WORKLOADS["matmul_peak"]
    for sweep in search_sweeps(setting.gpu):
        subject = f"Best matmul, {sweep.dtype}"
        if reason := why_not_on(setting.gpu, sweep):
            yield Row(subject, result=reason)
            continue
        points, skipped = measure_sweep(0, sweep, workload, setting.devices, seconds=sweep.seconds)
        setting.cupy.release_memory()
        faults = [skip.reason for skip in skipped if skip.cause in ("wrong_result", "error")]
        if faults or not points:
            yield Row(subject, result=[*faults, skipped[0].reason][0], met=False)
            continue
        best = max(points, key=lambda point: point.gflops)
        [variant] = (each for each in workload.variants if each.name == best.variant)
        subject += f": {units.shape(best.shape)}, {variant.name}, {best.gflops / 1000:.1f} searched"
        yield _in_turns(
            setting, Case(workload, sweep.dtype, variant, "kernel", best.shape), subject
        )


def _in_turns(setting: Setting, case: Case, subject: str) -> Row:
    """Time a case, and PyTorch's product at the usual edge, one after the other."""
    torch, flops = module("torch", "PyTorch"), WORKLOADS["matmul"].flops(m=EDGE, n=EDGE, k=EDGE)
    product, pairs = _torch_product(torch, setting, case.dtype), []
    product()
    with closing(Bench(setting.devices, [case], array_share=1)) as bench:
        expected, cool_down = bench.try_out(case), CoolDown()
        warm_up = warm_ups(case, expected * flops / case.flops) > 0
        for _ in range(PAIRS):
            with cool_down.burst():
                ours = case.flops / bench.sample(case, expected)
            with cool_down.burst():
                pairs.append((ours, flops / _torch_seconds(torch, product, warm_up)))
    setting.cupy.release_memory()
    torch.cuda.empty_cache()
    mine, theirs = (statistics.median(rates) / 1e12 for rates in zip(*pairs, strict=True))
    ratio = statistics.median(own / other for own, other in pairs)
    unit = "TOPS" if case.dtype == "int8" else "TFLOPS"
    return Row.ratio(subject, f"{mine:.1f} {unit}", f"PyTorch {theirs:.1f}", ratio, 0.98)


def _torch_product(torch: Any, setting: Setting, dtype: Dtype) -> Callable[[], object]:
    torch.backends.cuda.matmul.allow_tf32 = dtype == "tf32"
    a, b = (_operand(torch, setting, number, dtype) for number in (0, 1))
    if dtype == "float8":
        one = torch.ones((), device=a.device)
        return partial(torch._scaled_mm, a, b.T, one, one, out_dtype=torch.bfloat16)
    return partial(torch._int_mm, a, b.T) if dtype == "int8" else partial(torch.matmul, a, b)


def _operand(torch: Any, setting: Setting, number: int, dtype: Dtype) -> Any:
    flat = setting.cupy.empty(EDGE**2, dtype)
    setting.cupy.fill(flat, values.block(number, dtype))
    kind = getattr(torch, _IN_TORCH.get(dtype, dtype))
    return torch.from_dlpack(flat.view("uint8")).view(kind).reshape(EDGE, EDGE)


def _torch_seconds(torch: Any, product: Callable[[], object], warm_up: bool) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    if warm_up:
        product()
    torch.cuda._sleep(_LAUNCH_CYCLES)  # The GPU waits for no launch, as in `kernel` mode.
    start.record()
    product()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1000
