"""How fast is this machine, and from what size is the GPU worth it?

>>> result = breakeven.measure("matmul", dtype="float32")
>>> result.crossovers
"""

from importlib import import_module, metadata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from breakeven.comparing import compare
    from breakeven.measuring import measure
    from breakeven.results import Result, load

__all__ = ["Result", "compare", "load", "measure"]

# Each is imported when it is first used, so that a part of the package does not load all of it.
_MODULES = {"compare": "comparing", "measure": "measuring", "load": "results", "Result": "results"}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return metadata.version(__name__)
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
