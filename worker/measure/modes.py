"""Wraps a variant's operation in all that its mode's clock covers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from worker.measure.alignment import usual_alignment
from worker.measure.buffers import Supply
from worker.measure.cases import Case
from worker.measure.devices import Devices
from worker.measure.gpu import GpuDevice
from worker.protocol import Shape
from worker.workloads.base import Array, Dims, Operation
from worker.workloads.dtypes import FORMATS

Call = Callable[[], Array]


@dataclass(frozen=True)
class _Kit:
    devices: Devices
    case: Case

    @property
    def shape(self) -> Shape:
        return self.case.shape

    @property
    def xp(self) -> Any:
        return np if self.case.mode == "cpu" else self.devices.gpu.cupy

    def to_gpu(self, array: Array) -> Array:
        return self.devices.gpu.asarray(array)

    def empty_on_host(self, dims: Dims) -> Array:
        if self.case.mode == "pinned":
            return self.devices.gpu.empty_from_pinned_pool(dims, self.case.dtype)
        return np.empty(dims, FORMATS[self.case.dtype].numpy)

    def across_cores(self, operation: Operation) -> Operation:
        return self.devices.cpu.across_cores(operation)

    def side_by_side(self, *operations: Operation) -> Operation:
        return self.devices.gpu.side_by_side(*operations)

    def kernel(self, expression: str) -> Operation:
        return self.devices.gpu.kernel(expression, self.case.dtype)

    def sum_kernel(self) -> Operation:
        return self.devices.gpu.sum_kernel(self.case.dtype)

    def raw_kernel(self, name: str, **macros: int) -> Operation:
        return self.devices.gpu.raw_kernel(name, self.case.dtype, **macros)


@contextmanager
def bind(case: Case, devices: Devices, supply: Supply) -> Iterator[Call]:
    """A call that does the case once and returns its result. Only in `kernel` mode does it
    leave the GPU running."""
    operation = case.variant.build(_Kit(devices, case))
    if case.variant.takes_out:
        operation = _returning_out(operation, outputs=len(case.workload.directions) or 1)
    arguments = supply.views(case, case.arguments())
    if case.mode == "cpu":
        one_thread = case.variant.one_blas_thread
        with (
            devices.cpu.blas.limit(limits=1) if one_thread else nullcontext(),
            usual_alignment(case.array_bytes[-1]),
        ):
            yield partial(operation, *arguments)
        return
    devices.gpu.compute_in(case.dtype)
    if case.mode == "kernel":
        yield partial(operation, *arguments)
    elif not case.copies:
        yield _and_wait(partial(operation, *arguments), devices.gpu)
    elif case.mode == "pinned":
        yield _through_pinned(operation, arguments, supply.views(case, case.host_copies()))
    else:
        yield _through_pageable(
            operation, arguments, supply.views(case, case.host_copies()), devices.gpu
        )


def _returning_out(operation: Operation, outputs: int) -> Operation:
    results = -1 if outputs == 1 else slice(-outputs, None)

    def call(*arrays: Array) -> Array:
        operation(*arrays)
        return arrays[results]

    return call


def _and_wait(launch: Call, gpu: GpuDevice) -> Call:
    synchronize = gpu.synchronize

    def call() -> Array:
        result = launch()
        synchronize()
        return result

    return call


def _through_pinned(operation: Operation, arguments: list[Array], pinned: list[Array]) -> Call:
    *sources, result = pinned
    uploads = list(zip(arguments, sources, strict=False))

    def call() -> Array:
        for target, source in uploads:
            target.set(source)
        return operation(*arguments).get(out=result)

    return call


def _through_pageable(
    operation: Operation, out: list[Array], sources: list[Array], gpu: GpuDevice
) -> Call:
    asarray = gpu.asarray
    return lambda: operation(*map(asarray, sources), *out).get()
