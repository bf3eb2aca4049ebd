"""`kernel` mode against CUPTI, which is the truth, and against the usual timers."""

import time
from collections.abc import Iterator

from against import other_timers
from against.common import MissingPeerError, Row, Setting, narrowed
from against.other_timers import Subject

TWENTY = {
    "add": [2**power for power in (10, 18, 20, 22, 23, 24, 25, 26, 27, 28, 29)],
    "triad": [2**power for power in (10, 24, 26, 28)],
    "matmul": [64, 256, 512, 768, 1024],
}
LONGER = {"matmul": [2048, 4096, 6144]}
SHORT, LONG = 20e-6, 100e-6

Times = dict[Subject, float]


def compare(setting: Setting) -> Iterator[Row]:
    _ours(setting, {name: sizes[:1] for name, sizes in TWENTY.items()})  # Nobody pays to compile.
    start = time.perf_counter()
    ours = _ours(setting, TWENTY)
    spent = time.perf_counter() - start

    peers: dict[str, Times] = {}
    try:
        found = other_timers.nvbench(list(ours))
        peers["nvbench, cold (flushes the cache)"] = {s: times.cold for s, times in found.items()}
        peers["nvbench, batch"] = {s: times.batch for s, times in found.items()}
        theirs = sum(times.spent for times in found.values())
        result, met = f"1/{theirs / spent:.0f}", spent <= theirs / 20
        subject = "Time to measure 20 points"
        yield Row(subject, f"{spent:.2f} s", f"nvbench {theirs:.0f} s", result, "at most 1/20", met)
        off = max(abs(t / found[s].batch - 1) for s, t in ours.items() if t > LONG)
        subject = "Those above 100 µs, at worst"
        yield Row(subject, "", "nvbench, batch", f"{off:.1%} apart", "within 2%", off <= 0.02)
    except MissingPeerError as error:
        yield Row.absent("nvbench", error)
    for name, timer in (
        ("do_bench (flushes the cache)", other_timers.do_bench),
        ("cupyx.profiler.benchmark", other_timers.cupyx_benchmark),
    ):
        try:
            peers[name] = {s: timer(s) for s, seconds in ours.items() if seconds < SHORT}
        except MissingPeerError as error:
            yield Row.absent(name, error)

    ours |= _ours(setting, LONGER)
    truth = other_timers.cupti({subject: seconds < LONG for subject, seconds in ours.items()})
    _print_times({"CUPTI": truth, "Breakeven": ours} | peers)
    yield from _against_cupti(truth, ours, peers)


def _ours(setting: Setting, sizes: dict[str, list[int]]) -> Times:
    return {
        Subject(name, point.size or 0): point.seconds
        for name in sizes
        for point in setting.measure(narrowed(name, "cupy", "kernel"), "float32", sizes[name])
    }


def _against_cupti(truth: Times, ours: Times, peers: dict[str, Times]) -> Iterator[Row]:
    errors = {subject: abs(ours[subject] - seconds) for subject, seconds in truth.items()}
    short = [subject for subject, seconds in truth.items() if seconds < SHORT]
    held = sum(errors[s] <= max(2.5e-6, 0.02 * seconds) for s, seconds in truth.items())
    result, met = f"{held} of {len(truth)}", held == len(truth)
    yield Row("`kernel` time, 1 µs to 10 ms", "", "CUPTI", result, "within 2.5 µs or 2%", met)
    for name, times in peers.items():
        theirs = {s: abs(times[s] - truth[s]) for s in short if s in times}
        closer = sum(errors[subject] < error for subject, error in theirs.items())
        yield Row(
            "Error under 20 µs",
            _span([errors[subject] for subject in theirs]),
            f"{name} {_span(list(theirs.values()))}",
            f"closer at {closer} of {len(theirs)}",
            "closer at all",
            closer == len(theirs),
        )


def _span(errors: list[float]) -> str:
    return f"{min(errors) * 1e6:.2f} to {max(errors) * 1e6:.2f} µs"


def _print_times(columns: dict[str, Times]) -> None:
    print(f"\n| µs | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for subject in sorted(columns["CUPTI"], key=columns["CUPTI"].__getitem__):
        cells = (
            f"{times[subject] * 1e6:,.2f}" if subject in times else "" for times in columns.values()
        )
        print(f"| {subject.workload} {subject.size:,} | {' | '.join(cells)} |")
