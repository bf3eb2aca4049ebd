"""The five questions, with their usual shapes."""

from collections.abc import Callable
from dataclasses import dataclass

from app.analysis.evidence import Question
from app.errors import FieldError
from app.runs import question_sweeps
from app.runs.planning import checked, find_dtype, unknown
from app.runs.question_sweeps import PRECISIONS, Planner
from app.runs.requests import QuestionRequest
from app.runs.sizes import shape_from_text
from worker.protocol import Cpu, Dtype, Gpu, Shape, Sweep
from worker.workloads import WORKLOADS
from worker.workloads.base import Workload


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    shape_means: str
    workload: Workload
    """The one whose axes the shape has."""
    shape: Shape
    dtype: Dtype
    sweeps: Callable[[Shape, Planner], list[Sweep]]
    dtypes: tuple[Dtype, ...] = PRECISIONS


PRESETS = {
    preset.name: preset
    for preset in (
        Preset(
            "machine",
            "What can this machine do?",
            "The largest array, in elements or bytes",
            WORKLOADS["increment"],
            {"elements": 2**31},
            "float64",
            question_sweeps.machine,
        ),
        Preset(
            "many_products",
            "Is the GPU worth it for many products AᵀA, copies included?",
            "The rows × cols of A",
            WORKLOADS["gram"],
            {"rows": 4000, "cols": 300},
            "float32",
            question_sweeps.many_products,
        ),
        Preset(
            "tiny_products",
            "Why is a chain of tiny products so much slower on my GPU?",
            "steps × k × n: so many rows, each by a B of k × n",
            WORKLOADS["row_chain"],
            {"steps": 1024, "k": 4, "n": 8},
            "float64",
            question_sweeps.tiny_products,
        ),
        Preset(
            "add_or_matmul",
            "Why does A + B reach so few of the GFLOPS of A @ B, and what would help?",
            "m × n × k of the product. The sum is m × n",
            WORKLOADS["matmul"],
            {"m": 8192, "n": 8192, "k": 8192},
            "float32",
            question_sweeps.add_or_matmul,
        ),
        Preset(
            "syrk_or_gemm",
            "Why is syrk slower than gemm for a long, thin A?",
            "The long side × the short side of A",
            WORKLOADS["gram"],
            {"rows": 500_000, "cols": 12},
            "float64",
            question_sweeps.syrk_or_gemm,
        ),
    )
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise unknown("name", "question", name, PRESETS)
    return PRESETS[name]


def find_preset_dtype(preset: Preset, name: str | None) -> Dtype:
    if name and name not in preset.dtypes:
        raise FieldError(
            "dtype", f"This question takes {' or '.join(preset.dtypes)}, not {name!r}."
        )
    return find_dtype(preset.workload, name or preset.dtype)


def question_from_text(preset: Preset, shape: str, dtype: str) -> QuestionRequest:
    chosen = find_preset_dtype(preset, dtype)
    try:
        lengths = shape_from_text(shape, preset.workload, chosen, preset.shape)
    except FieldError as error:
        raise FieldError("shape", f"{error.message} ({preset.shape_means}.)") from None
    return QuestionRequest(name=preset.name, dtype=chosen, shape=lengths)


def pose(request: QuestionRequest, cpu: Cpu, gpu: Gpu | None) -> tuple[Question, list[Sweep]]:
    try:
        preset = find_preset(request.name)
        dtype = find_preset_dtype(preset, request.dtype)
        asked = checked(preset.shape | (request.shape or {}), preset.workload, dtype, "shape")
    except FieldError as error:
        raise error.within("question") from None
    planner = Planner(dtype, cpu, gpu)
    shape = planner.shrink(preset.workload.name, asked)
    sweeps = preset.sweeps(shape, planner)
    shrunk = " ".join(planner.notes) or None
    return Question(
        name=preset.name, title=preset.title, dtype=dtype, shape=shape, shrunk=shrunk
    ), sweeps
