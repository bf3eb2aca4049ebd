"""What a workload declares, and what the harness lends it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol, Self

from breakeven.models.dtypes import DTYPES, Dtype
from breakeven.models.points import TORCH, Mode
from breakeven.models.shapes import Shape
from breakeven.models.workloads import Kind, PeakRule, VariantInfo, WorkloadInfo

Array = Any  # Any back end's, and CuPy has no type stubs.
Dims = tuple[int, ...]
Operation = Callable[..., Array]
Direction = Literal["up", "down"]

GPU_MODES: tuple[Mode, ...] = ("kernel", "resident", "pinned", "pageable")
# For a call that shares no scratch memory with the next, so that several can be under way.
STREAMED_MODES: tuple[Mode, ...] = (*GPU_MODES, "overlapped")
TUNED_MODES: tuple[Mode, ...] = ("kernel", "resident", "pinned")
# For a call that may wait for the GPU, which `kernel` mode cannot time.
WAITING_MODES: tuple[Mode, ...] = ("resident", "pinned", "pageable")

# Ladders are fixed, so that any two machines have points in common.
VECTOR_LADDER = tuple(2**power for power in range(10, 34))
MATRIX_LADDER = tuple(base * 2**power for power in range(2, 15) for base in (2, 3))


class Identity(NamedTuple):
    """Two vectors or numbers that are equal if a result is right."""

    name: str
    left: Array
    right: Array
    tolerance: float | None = None
    """For the norm of their difference. With none, it is that of rounding."""


class Kit(Protocol):
    """The tools that a variant builds its operation from. They suit the point's mode and dtype."""

    @property
    def shape(self) -> Shape:
        """The point's shape."""

    @property
    def dtype(self) -> Dtype:
        """The point's dtype."""

    @property
    def cores(self) -> int:
        """How many of the CPU's cores the run may use."""

    @property
    def xp(self) -> Any:
        """The back end's array module: NumPy, CuPy or PyTorch."""

    def scipy(self, module: str) -> Any:
        """Return one of SciPy's modules. If SciPy is not installed, the variant is left out."""

    def csr(self, values: Array, columns: Array, starts: Array, width: int) -> Array:
        """Return the sparse matrix that these arrays hold, in order and with no duplicates."""

    def to_gpu(self, array: Array) -> Array:
        """Upload into a new array."""

    def to_host(self, array: Array, out: Array) -> Array:
        """Download into an existing array, and return that."""

    def empty_on_host(self, dims: Dims) -> Array:
        """Return a new host array, page-locked in `pinned` mode."""

    def across_cores(self, operation: Operation) -> Operation:
        """Give each core a part of every vector. The call returns the parts' results."""

    def parts_for(self, size: int) -> int:
        """Return how many cores it pays to share so many bytes among."""

    def on_each_core(self, operation: Operation, parts: Sequence[Sequence[Array]]) -> list[Array]:
        """Call the operation with each part's arguments at once, and return the results."""

    def side_by_side(self, *operations: Operation) -> Operation:
        """Call each with the same arrays, so that the GPU can overlap them."""

    def matmul(self) -> Operation:
        """Return A @ B. In an 8-bit dtype, A must be row-major and B column-major."""

    def kernel(self, expression: str) -> Operation:
        """Compile an element-wise CUDA expression in `a` and `b` to `operation(*inputs, out)`."""

    def sum_kernel(self) -> Operation:
        """Return `operation(a, out)`, which leaves the sum of `a` in `out[0]`."""

    def raw_kernel(self, name: str, **macros: int) -> Operation:
        """Compile `NAME.cu` to `kernel(grid, block, arguments)`, with REAL as the dtype."""


@dataclass(frozen=True)
class Variant:
    """One way to compute a workload. `build` returns the call that is timed."""

    name: str
    summary: str
    modes: tuple[Mode, ...]
    build: Callable[[Kit], Operation]
    plain: bool = False
    """The code that people write first."""
    takes_out: bool = False
    """The operation fills its last argument. Otherwise it returns a new array."""
    one_blas_thread: bool = False
    flops: Callable[..., int] | None = None
    """Where it does fewer or more than the workload's."""
    traffic: float = 1
    """The bytes that it moves, temporaries included, over the workload's."""
    loops_over: str | None = None
    """An axis that Python steps along."""
    rival: str | None = None
    """Another variant to compare it with on the GPU."""
    backend: str | None = None
    """With none, NumPy in `cpu` mode and CuPy in the others."""
    arrange: Callable[[Kit], Operation] | None = None
    """Builds what turns the arrays into the operation's arguments, such as a sparse matrix. That is
    timed only in `pageable` mode, where the arrays are new at each call."""
    dtypes: tuple[Dtype, ...] | None = None
    """Where it has only some of the workload's."""


@dataclass(frozen=True, kw_only=True)
class Workload:
    """A computation to measure. `inputs`, `output`, `flops` and `terms` take its axes by name."""

    name: str
    formula: str
    summary: str
    kind: Kind
    axes: tuple[str, ...]
    ladder: tuple[int, ...]
    """The sizes that suites choose from."""
    max_size: int
    inputs: Callable[..., list[Dims]]
    output: Callable[..., Any]
    """The dimensions of its result, or a list of them if it returns several arrays."""
    flops: Callable[..., int]
    variants: tuple[Variant, ...]
    reference: Operation | None = None
    """`reference(at, *inputs)`: `output[np.ix_(*at)]`, where `at` has indices for each axis."""
    identities: Callable[..., Iterable[Identity]] | None = None
    """`identities(rng, *inputs, *outputs)`, in place of a reference where right results differ."""
    make: Callable[..., list[Array | None]] | None = None
    """`make(rng, **shape)`: the values of inputs that have a structure, and None for the others."""
    index_inputs: tuple[int, ...] = ()
    """The inputs that hold int32 indices, by their numbers."""
    suite: Literal["standard", "science", "full"] = "standard"
    in_torch: Callable[[Kit], Operation] | None = None
    """Builds the plain code, where PyTorch spells it in another way than NumPy."""
    fixed: Shape = field(default_factory=dict)
    """The usual lengths of axes that a size does not set."""
    beyond_cache: str | None = None
    """A fixed axis that need only take the arrays beyond the GPU's cache."""
    solves_equations: bool = False
    """Then `reference` gives the coefficients and right-hand sides of the equations `at`."""
    temporaries: int = 0
    """How many arrays as large as its largest a call may make, besides one for its result."""
    uses_blas: bool = False
    needs_one_dimension: bool = False
    """The same work on a matrix costs something else, so 4000x300 is not 1,200,000 elements."""
    wants_powers_of_two: bool = False
    is_tall_on_a_gpu: bool = False
    """Whether the GPU's library works on a wide matrix as on its transpose."""
    scattered: Shape = field(default_factory=dict)
    """The longest of each axis, if suites are to gather shapes of all kinds for forecasts."""
    terms: Callable[..., int] = lambda **shape: 1
    """How many values are summed into each output, which sets the check's tolerance."""
    dtypes: tuple[Dtype, ...] = ("float64", "float32")
    peaks: tuple[PeakRule, ...] = ()
    held_size: int | None = None
    """A size that keeps a GPU busy. With none, the workload cannot be held."""
    directions: tuple[Direction, ...] = ()
    """For a transfer, where each input goes. Each has an output, and `reference` gives them all."""
    version: int = 1
    """Raise it with any change that moves this workload's times."""

    def array_bytes(self, shape: Shape, dtype: Dtype) -> list[int]:
        """Return the size of each input, then of all the output."""
        inputs = enumerate(self.inputs(**shape))
        sizes = [math.prod(dims) * DTYPES[self.dtype_of(i, dtype)].itemsize for i, dims in inputs]
        elements = sum(map(math.prod, self.outputs(shape)))
        return [*sizes, elements * DTYPES[self.dtype_of(None, dtype)].itemsize]

    def outputs(self, shape: Shape) -> list[Dims]:
        """Return the dimensions of each array that it returns."""
        dims = self.output(**shape)
        return dims if isinstance(dims, list) else [dims]

    def dtype_of(self, operand: int | None, dtype: Dtype) -> Dtype:
        """Return the dtype of an input by its number, or of the output."""
        if operand is None:
            return DTYPES[dtype].product
        return "int32" if operand in self.index_inputs else dtype

    def bytes(self, shape: Shape, dtype: Dtype) -> int:
        """Return the bytes moved: each input read once and the output written once.

        A transfer's bytes cross once.
        """
        arrays = self.array_bytes(shape, dtype)
        return sum(arrays[:-1] if self.kind == "transfer" else arrays)

    def flops_of(self, variant: Variant, shape: Shape) -> int:
        """Return the FLOPs that one call of a variant does."""
        return (variant.flops or self.flops)(**shape)

    @property
    def sized_axes(self) -> list[str]:
        return [axis for axis in self.axes if axis not in self.fixed]

    @property
    def plain_on_gpu(self) -> Variant | None:
        """Its plain code in CuPy."""
        usual = (v for v in self.variants if v.plain and not v.backend)
        return next((variant for variant in usual if variant.modes != ("cpu",)), None)

    def with_torch(self) -> Self:
        """Return it with one more variant, which gives tensors to its plain code on both sides."""
        if not (plain := self.plain_on_gpu) or any(v.name == TORCH for v in self.variants):
            return self
        modes = dict.fromkeys(mode for v in self.variants if v.plain for mode in v.modes)
        torch = replace(
            plain,
            name=TORCH,
            summary="The plain code in PyTorch.",
            modes=tuple(mode for mode in modes if mode != "kernel"),
            build=self.in_torch or plain.build,
            plain=False,
            backend=TORCH,
        )
        return replace(self, variants=(*self.variants, torch))

    def cube(self, size: int) -> Shape:
        return dict.fromkeys(self.axes, size) | self.fixed

    def describe(self) -> WorkloadInfo:
        return WorkloadInfo(
            name=self.name,
            formula=self.formula,
            summary=self.summary,
            kind=self.kind,
            axes=list(self.axes),
            dtypes=list(self.dtypes),
            sizes=list(self.ladder),
            fixed=self.fixed,
            held_size=self.held_size,
            uses_blas=self.uses_blas,
            wants_powers_of_two=self.wants_powers_of_two,
            variants=[VariantInfo.model_validate(v, from_attributes=True) for v in self.variants],
            peaks=list(self.peaks),
        )
