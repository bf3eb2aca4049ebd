"""Sets Breakeven beside its peers and its targets, in one run on one GPU.

It uses the peers that are installed or on PATH, and names those that are not. With no parts named
it runs them all, which takes about 35 minutes.
"""

import argparse
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from against import bandwidth, burn, health, products, pytorch, repeats, suites, timers
from against.common import HEADER, MissingPeerError, Row, Setting

from breakeven.planning.suites import SUITES

PARTS: dict[str, Callable[[Setting], Iterator[Row]]] = {
    "copies": bandwidth.copies,
    "triad": bandwidth.triad,
    "matmul": products.compare,
    "peaks": products.peaks,
    "torch": lambda setting: pytorch.compare(setting.devices.cpu, setting.gpu),
    "repeats": repeats.compare,
    "health": health.compare,
    "burn": burn.compare,
    **{name: partial(suites.time_suite, name) for name in SUITES},
    "timers": timers.compare,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--gpu", default="0", help="an index or a UUID")
    parser.add_argument("--machine", default="benchmark", help="the name in the run files")
    parser.add_argument("--save-to", type=Path, help="a folder for the run files")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    # Every peer then sees that GPU alone.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    is_among_visible = any(visible) and options.gpu.isdecimal()
    if is_among_visible and int(options.gpu) >= len(visible):
        parser.error(f"CUDA_VISIBLE_DEVICES has no GPU {options.gpu}")
    os.environ["CUDA_VISIBLE_DEVICES"] = (
        visible[int(options.gpu)] if is_among_visible else options.gpu
    )
    if options.save_to:
        options.save_to.mkdir(parents=True, exist_ok=True)
    setting = Setting(options.machine, options.save_to)
    print(setting.describe())

    rows: list[Row] = []
    for name in (name for name in PARTS if name in (options.parts or PARTS)):
        start = time.perf_counter()
        try:
            for row in PARTS[name](setting):
                print(row, file=sys.stderr)
                rows.append(row)
        except MissingPeerError as error:
            rows.append(Row.absent(name, error))
        except Exception as error:  # The other parts are still worth their minutes.
            traceback.print_exc()
            rows.append(Row(name, result=f"Failed: {error}", met=False))
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print("", HEADER, *rows, sep="\n")
    return int(any(row.met is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
