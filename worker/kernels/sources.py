"""Reads and compiles the CUDA sources. None includes a header, so each compiles in a moment."""

from functools import cache
from importlib import resources
from typing import Any

from worker.protocol import Dtype

C_TYPES: dict[Dtype, str] = {"float64": "double", "float32": "float"}


def source(name: str, **macros: str | int) -> str:
    body = resources.files(__package__).joinpath(f"{name}.cu").read_text(encoding="utf-8")
    return "".join(f"#define {macro} {value}\n" for macro, value in macros.items()) + body


@cache
def compiled(name: str, **macros: str | int) -> Any:
    import cupy

    return cupy.RawModule(code=source(name, **macros))
