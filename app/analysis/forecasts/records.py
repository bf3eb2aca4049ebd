"""What one processor's runs say of a problem. A CPU's is worked out once for all its rivals."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from app.analysis.evidence import Evidence, transfers_of
from app.analysis.forecasts.estimates import Estimator
from app.analysis.forecasts.problem import Problem
from app.analysis.roofs import find_roofs
from worker.protocol import Gpu

Run = TypeVar("Run", bound=Evidence, covariant=True)


class Record(Generic[Run]):
    def __init__(self, problem: Problem, runs: Sequence[Run], gpu: Gpu | None = None) -> None:
        """Of that GPU or, with none, of the CPU. Runs come newest first."""
        self.runs = runs
        self.fits = problem.gpu_bytes <= gpu.memory_bytes if gpu else None
        self.estimators = {
            mode: Estimator(problem, mode, runs)
            for mode in problem.variants
            if (self.fits and mode != "cpu" if gpu else mode == "cpu")
        }
        sweeps = [sweep for run in runs for sweep in run.measured_sweeps()]
        self.roofs = find_roofs(sweeps, gpu, list({problem.dtype, problem.cpu_dtype}))
        self.transfers = [point for run in runs for point in transfers_of(run)]
