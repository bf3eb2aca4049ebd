"""What a job does between its sweeps, with a stand-in for the GPU."""

from functools import partial
from types import SimpleNamespace

import pytest

from app.runs.suites import STANDARD
from tests.support import H100, sweep_of, with_gpus
from worker.events import Job
from worker.measure import job, neighbours
from worker.measure.gpu import GpuDevice


class StandInGpu(GpuDevice):
    """Another program arrives during the first sweep, and leaves once it has been waited for."""

    def __init__(self, log):
        def pool(name):
            return lambda: SimpleNamespace(
                free_all_blocks=lambda: log.append(f"free {name}"), set_limit=lambda size: None
            )

        self.info, self.synchronize = H100, lambda: None
        self.others_share = lambda: 0.5 if "sweep" in log and "wait" not in log else 0
        self.sensors = SimpleNamespace(busy_share=self.others_share, process_count=lambda: 0)
        self.cupy = SimpleNamespace(
            get_default_memory_pool=pool("gpu"),
            get_default_pinned_memory_pool=pool("pinned"),
            fft=SimpleNamespace(config=SimpleNamespace(get_plan_cache=dict)),
        )


@pytest.mark.parametrize(("even_if_busy", "between"), [(False, ["wait"]), (True, [])])
def test_between_sweeps_the_pools_are_freed_and_a_newcomer_is_waited_for(
    monkeypatch, tmp_path, even_if_busy, between
):
    log = []
    gpu = StandInGpu(log)
    for name, value in {
        "hardware": SimpleNamespace(survey=lambda: with_gpus(1)),
        "Sensors": lambda uuid: gpu.sensors,
        "GpuDevice": lambda info: gpu,
        "measure_sweep": lambda *arguments, **options: log.append("sweep") or ([], []),
        "wait_for_gpu": partial(neighbours.wait_for_gpu, sleep=lambda seconds: None),
        "_NVML_MEMORY_SECONDS": 0,
    }.items():
        monkeypatch.setattr(job, name, value)
    monkeypatch.setattr(job.environment, "_cuda_software", dict)
    gpu.timer = SimpleNamespace(gap=0)

    sweeps = [sweep_of("download", [1000])] * 2
    wanted = Job(gpu_uuid=H100.uuid, even_if_busy=even_if_busy, sweeps=sweeps, lock_file=tmp_path)
    job.JobRunner(wanted, lambda event: event.waiting and log.append("wait")).carry_out()
    sweep = ["sweep", "free gpu", "free pinned"]
    assert log == [*sweep, *between, *sweep]


def test_with_no_gpu_a_suite_does_not_measure_float32_again_for_each_narrow_dtype():
    sweeps = STANDARD.sweeps()
    repeated = {s.dtype for s in sweeps if s.load == "burst" and job._is_repeated_on_cpu(s, sweeps)}
    assert repeated == {"tf32", "float16", "bfloat16"}
