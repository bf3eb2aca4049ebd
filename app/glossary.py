"""The words that pages and charts use for modes, flags and quantities."""

from typing import NamedTuple

from worker.protocol import Flag, Mode, SkipCause


class Term(NamedTuple):
    label: str
    meaning: str


MODES: dict[Mode, Term] = {
    "cpu": Term("CPU", "The NumPy call."),
    "resident": Term("Resident", "The call and the wait for it, with the data already on the GPU."),
    "pinned": Term(
        "Pinned", "Upload, call and download through page-locked arrays that are reused."
    ),
    "pageable": Term(
        "Pageable", "The same as people first write it: cp.asarray, the call, .get()."
    ),
}
FLAGS: dict[Flag, Term] = {
    "in_cache": Term(
        "in cache",
        "The arrays total less than four times the cache, so this may be faster than memory. "
        "It is a true time, but never counts as a peak.",
    ),
}
CAUSES: dict[SkipCause, str] = {
    "wrong_result": "Wrong result",
    "memory": "Too large",
    "time": "Out of time",
    "no_gpu": "No GPU",
}
HEADLINES = {
    "memory": "Memory",
    "matmul_float64": "Matmul float64",
    "matmul_float32": "Matmul float32",
    "upload": "Pinned upload",
    "download": "Pinned download",
}
