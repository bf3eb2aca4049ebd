"""`breakeven measure`: the same measuring process as a worker's, with no server."""

import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import get_args
from uuid import uuid4

import typer
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from app.analysis import units
from app.analysis.findings import find
from app.cli.start_up import read_settings, survey
from app.cli.terminal import CommandError
from app.database import now
from app.errors import FieldError, field_errors
from app.runs import planning
from app.runs.files import RunFile, Status
from app.runs.requests import RunRequest, SweepRequest
from app.runs.sizes import sweeps_from_text
from app.runs.suites import QUICK
from worker.events import Job
from worker.protocol import Load
from worker.supervisor import Measurement


def build_request(
    workload: str | None,
    suite: str | None,
    shapes: list[str],
    dtypes: list[str],
    loads: list[str],
    target: Mapping[str, object],
) -> RunRequest:
    if workload and suite:
        raise FieldError("--suite", "Give a workload or a suite, not both.")
    for option, values in (("--shape", shapes), ("--dtype", dtypes), ("--load", loads)):
        if values and not workload:
            raise FieldError(option, "Name the workload that it is for.")
    try:
        sweeps = _sweeps(workload, shapes, dtypes, loads) if workload else None
        suite = None if workload else suite or QUICK.name
        return RunRequest.model_validate({**target, "suite": suite, "sweeps": sweeps})
    except ValidationError as error:
        raise field_errors(error.errors())[0] from None


def _sweeps(
    name: str, shapes: list[str], dtypes: list[str], loads: list[str]
) -> list[SweepRequest]:
    workload = planning.find_workload(name.lower())
    names, wanted = (
        _words("--dtype", dtypes) or workload.dtypes,
        _words("--load", loads) or ["burst"],
    )
    if unknown := set(wanted) - set(get_args(Load)):
        raise FieldError("--load", f"There is no load {min(unknown)!r}. Choose burst or held.")
    try:
        return [
            sweep
            for load in get_args(Load)
            if load in wanted
            for dtype in [planning.find_dtype(workload, name) for name in names]
            for sweep in sweeps_from_text(";".join(shapes), workload, dtype, load)
        ]
    except FieldError as error:
        option = error.field if error.field in ("load", "dtype") else "shape"
        raise FieldError(f"--{option}", error.message) from None


def _words(option: str, values: list[str]) -> list[str]:
    words = " ".join(values).lower().replace(",", " ").split()
    if values and not words:
        raise FieldError(option, "It is empty. Give a value, or leave the option out.")
    return list(dict.fromkeys(words))


def measure_here(request: RunRequest, output: Path | None) -> None:
    settings, started = read_settings(), now()
    sweeps = planning.plan(request)
    output = output or Path(f"breakeven-{started:%Y%m%d-%H%M%S}.json")
    _check_writable(output)
    hardware = survey()
    gpu = planning.choose_gpu(hardware, request.gpu, sweeps)

    job = Job(
        gpu_uuid=gpu.uuid if gpu else None,
        even_if_busy=request.even_if_busy,
        sweeps=sweeps,
        lock_file=settings.lock_file,
    )
    with Measurement(job) as measurement:
        status = _watch(measurement)
    file = RunFile(
        id=uuid4(),
        status=status,
        machine=request.machine or settings.machine,
        gpu_uuid=job.gpu_uuid,
        gpu_name=gpu.name if gpu else None,
        label=request.label or "",
        suite=request.suite,
        measured_at=started,
        finished_at=now(),
        error=measurement.error,
        environment=measurement.results.environment,
        workloads=planning.describe_workloads(sweeps),
        sweeps=sweeps,
        skipped=list(measurement.results.skipped),
        points=list(measurement.results.points),
    )
    _print_findings(file)
    try:
        output.write_text(file.model_dump_json(), encoding="utf-8")
    except OSError as error:
        raise CommandError(f"Cannot write {output}: {error.strerror}.") from None
    typer.echo(f"Wrote {units.count(len(file.points), 'point')} to {output}")
    if status != "succeeded":
        raise CommandError(file.error or "The run was stopped before its end.")
    if any(skip.cause == "wrong_result" for skip in file.skipped):
        raise CommandError("Some results were wrong.")
    if not file.points:
        raise CommandError("Nothing could be measured.")


def _check_writable(output: Path) -> None:
    """Before measuring, so that minutes of results do not end with nowhere to go."""
    try:
        with output.open("ab") if output.exists() else tempfile.TemporaryFile(dir=output.parent):
            pass
    except OSError as error:
        raise FieldError("--output", f"Cannot write {output}: {error.strerror}.") from None


def _watch(measurement: Measurement) -> Status:
    # A job scheduler's SIGTERM then saves the finished points, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    # Redrawing takes CPU time from the measurement, so it is kept rare.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task, was_busy = bar.add_task("Starting", total=1), False
        try:
            while not measurement.wait(0.25):
                progress = measurement.results.progress
                if progress.gpu_is_busy and not was_busy:
                    # A line of its own, since the bar never reaches a job's log.
                    bar.console.print(f"{progress.activity}. --even-if-busy would not wait.")
                was_busy = progress.gpu_is_busy
                bar.update(
                    task, completed=progress.fraction, description=progress.activity, refresh=True
                )
        except KeyboardInterrupt:
            return "cancelled"
    return "failed" if measurement.error else "succeeded"


def _print_findings(file: RunFile) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for sentence in find(file).sentences:
        console.print(sentence, end="\n\n", soft_wrap=not console.is_terminal)
