"""`breakeven submit`: queues runs on a service, and may wait for what they find."""

import time
from dataclasses import dataclass

import typer
from pydantic import BaseModel

from app.analysis import units
from app.analysis.findings import Findings
from app.analysis.health.verdicts import Health
from app.cli.display import print_findings, progress_bar
from app.cli.options import Options
from app.cli.remote import Remote, UnreachableError
from app.cli.terminal import CommandError
from app.errors import FieldError
from app.fleet.schemas import Device
from app.paging import Page
from app.runs.batches import EVERY_GPU, Batch
from app.runs.schemas import Run

_POLL_SECONDS = 1
# Long enough for the service to be restarted.
_PATIENCE_SECONDS = 60


class UnhealthyError(CommandError):
    exit_status = 3


@dataclass(frozen=True)
class Manner:
    wait: bool
    as_json: bool
    check: bool
    timeout: float | None


class Outcome(Run):
    findings: Findings | None = None
    health: Health | None = None


class Outcomes(BaseModel):
    items: list[Outcome]


def submit(remote: Remote, options: Options, machines: list[str], manner: Manner) -> None:
    if options.user_file:
        raise FieldError("workload", "Run your own function with measure, and import its run file.")
    request = options.request()
    asks_how_fast = request.question and request.question.name == "machine"
    if manner.check and not (request.suite or asks_how_fast):
        raise FieldError("--check", "A verdict needs a suite, or the question machine.")
    body = request.model_dump(mode="json", exclude_none=True, exclude={"machine", "gpu"})
    targets = [{"machine": name, "gpu": request.gpu} for name in machines or [""]]
    if targets[1:] or (request.gpu or "").lower() == EVERY_GPU:
        runs = remote.call(Batch, "POST", "/batches", json=body | {"targets": targets}).items
    else:
        runs = [remote.call(Run, "POST", "/runs", json=body | targets[0])]
    page = f"batches/{runs[0].batch_id}" if runs[1:] else f"runs/{runs[0].id}"
    waits = manner.wait or manner.check or manner.timeout is not None
    news = f"Queued {units.count(len(runs), 'run')}: {remote.url}/{page}"
    typer.echo(news, err=waits or manner.as_json)

    if waits:
        outcomes = [_outcome(remote, run) for run in _wait(remote, runs, manner.timeout)]
    else:
        outcomes = [Outcome(**dict(run)) for run in runs]
    if manner.as_json:
        typer.echo(Outcomes(items=outcomes).model_dump_json(indent=2, ensure_ascii=True))
    elif waits:
        for outcome in outcomes:
            _print(outcome)
    if waits:
        if manner.check:
            _check(remote, outcomes)
        _fail_if_wrong(outcomes)


def _wait(remote: Remote, runs: list[Run], timeout: float | None) -> list[Run]:
    started = heard = time.monotonic()
    with progress_bar() as show:
        try:
            while active := [run for run in runs if run.is_active]:
                done = (
                    len(runs) - len(active) + sum(r.progress.fraction for r in runs if r.progress)
                )
                show(done / len(runs), _activity(min(active, key=lambda run: not run.progress)))
                if timeout is not None and time.monotonic() - started > timeout:
                    raise CommandError(f"It had not ended after {timeout:g} s, and goes on.")
                time.sleep(_POLL_SECONDS)
                try:
                    runs, heard = _refreshed(remote, runs), time.monotonic()
                except UnreachableError:
                    if time.monotonic() - heard > _PATIENCE_SECONDS:
                        raise
        except KeyboardInterrupt:
            raise CommandError("Stopped waiting. It goes on, and its page can cancel it.") from None
    return runs


def _refreshed(remote: Remote, runs: list[Run]) -> list[Run]:
    if not runs[1:]:
        return [remote.call(Run, "GET", f"/runs/{runs[0].id}")]
    wanted, found = {"batch_id": str(runs[0].batch_id), "limit": "1000"}, []
    while True:
        page = remote.call(Page[Run], "GET", "/runs", params=wanted)
        found += page.items
        if not page.next_cursor:
            return found[::-1]
        wanted["cursor"] = page.next_cursor


def _activity(run: Run) -> str:
    doing = run.progress.activity if run.progress else f"number {run.queue_position} in its queue"
    return f"{run.machine}: {doing}"


def _outcome(remote: Remote, run: Run) -> Outcome:
    return Outcome(
        **dict(run),
        findings=remote.call(Findings, "GET", f"/runs/{run.id}/findings"),
        health=remote.call(Health, "GET", f"/runs/{run.id}/health"),
    )


def _print(outcome: Outcome) -> None:
    assert outcome.findings
    assert outcome.health
    health = [outcome.health.sentence, *(cause.sentence for cause in outcome.health.causes)]
    print_findings(_name(outcome), outcome.findings, after=health)


def _check(remote: Remote, outcomes: list[Outcome]) -> None:
    sick = [_name(each) for each in outcomes if each.health and each.health.verdict == "unhealthy"]
    # A GPU that has fallen off the bus gets no run.
    for machine in dict.fromkeys(each.machine for each in outcomes):
        rows = remote.call(Page[Device], "GET", "/fleet", params={"machine": machine}).items
        sick += [f"{machine}, {d.title} is missing" for d in rows if d.presence == "missing"]
    if sick:
        raise UnhealthyError(f"Unhealthy: {'; '.join(sick)}.")


def _fail_if_wrong(outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.status != "succeeded":
            raise CommandError(f"{_name(outcome)}: {outcome.error or 'The run was cancelled.'}")
        if any(skip.cause == "wrong_result" for skip in outcome.skipped):
            raise CommandError(f"{_name(outcome)}: Some results were wrong.")


def _name(run: Run) -> str:
    gpu = run.environment and run.environment.gpu
    return f"{run.machine}, {f'GPU {gpu.index} ({gpu.name})' if gpu else run.gpu_name or 'CPU'}"
