"""A file per workload. Every module here that defines `WORKLOAD` is offered everywhere."""

import importlib
import pkgutil
from typing import get_args

from worker.protocol import Kind
from worker.workloads.base import Workload


def _discover() -> dict[str, Workload]:
    modules = (
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
    )
    found = [module.WORKLOAD for module in modules if hasattr(module, "WORKLOAD")]
    found.sort(
        key=lambda w: (get_args(Kind).index(w.kind), len(w.directions), w.directions != ("up",))
    )
    return {workload.name: workload for workload in found}


WORKLOADS = _discover()
