from collections.abc import Iterator
from functools import partial

import numpy as np

from breakeven.workloads.base import MATRIX_LADDER, Array, Identity, Workload
from breakeven.workloads.factorisations import on_each_side


def _flops(rows: int, cols: int) -> int:
    """By divide and conquer: to a bidiagonal matrix, its own SVD, and back."""
    short, long = sorted((rows, cols))
    return 8 * long * short**2 + 4 * short**3 // 3


def _identities(
    rng: np.random.Generator, a: Array, u: Array, s: Array, vt: Array
) -> Iterator[Identity]:
    x, y = rng.standard_normal(a.shape[1]), rng.standard_normal(s.size)
    yield Identity("U S Vᵀ x = A x", u @ (s * (vt @ x)), a @ x)
    yield Identity("Uᵀ U y = y", u.T @ (u @ y), y)
    yield Identity("Vᵀ V y = y", vt @ (vt.T @ y), y)
    yield Identity("S is positive and falls", s, np.sort(abs(s))[::-1])


WORKLOAD = Workload(
    name="svd",
    formula="svd(A)",
    summary="Find the thin singular value decomposition of a matrix of rows × cols.",
    suite="science",
    kind="compute",
    axes=("rows", "cols"),
    ladder=MATRIX_LADDER,
    max_size=2**24,
    uses_blas=True,
    temporaries=10,
    is_tall_on_a_gpu=True,  # cuSOLVER's gesvd takes no other.
    scattered={"rows": 2**14, "cols": 384},
    inputs=lambda rows, cols: [(rows, cols)],
    output=lambda rows, cols: [(rows, k := min(rows, cols)), (k,), (k, cols)],
    flops=_flops,
    terms=lambda rows, cols: max(rows, cols),
    identities=_identities,
    variants=on_each_side(
        lambda linalg: partial(linalg.svd, full_matrices=False),
        in_scipy=lambda linalg: partial(linalg.svd, full_matrices=False, check_finite=False),
    ),
)
