"""Reads a run file that could have come from anywhere."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from jinja2 import UndefinedError
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from app.errors import FieldError, UnreadableError, field_errors, parse
from app.imports.plausibility import objections
from app.imports.schemas import Naming
from app.runs import views
from app.runs.files import ACTIVE, FORMAT, MAX_POINTS, RunFile
from app.templating import render
from app.text import Line, MachineName

MAX_SWEEPS = 256


class _Names(BaseModel):
    machine: MachineName
    label: Line
    suite: Line | None
    gpu_uuid: Line | None
    gpu_name: Line | None


def read_run_file(text: str, naming: Naming) -> RunFile:
    fields = _fields(text)
    try:
        file = RunFile.model_validate(fields)
    except ValidationError as error:
        raise UnreadableError(_about(error)) from None
    _check_storable(file.model_dump(exclude_computed_fields=True))
    if file.status in ACTIVE:
        raise UnreadableError(
            f"The run was still {file.status}. Export it again when it has ended."
        )
    if not (file.points or file.skipped or file.reported):
        raise UnreadableError(f"The run holds no result. {file.error or ''}".strip())
    _rename(file, naming)
    for name in ("measured_at", "finished_at"):
        if (moment := getattr(file, name)) and not moment.tzinfo:
            setattr(file, name, moment.replace(tzinfo=UTC))
    if objection := next(objections(file), None):
        raise UnreadableError(objection)
    try:
        # Once stored, a run that cannot be shown would take other pages down with it.
        render("run/results.html", **views.results_in(file))
    except (ArithmeticError, LookupError, ValueError, TypeError, UndefinedError):
        raise UnreadableError("Its points, sweeps and workloads do not fit together.") from None
    return file


def _fields(text: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = from_json(text)
    except ValueError as error:
        fault = "is cut short" if "EOF" in str(error) else "is not valid JSON"
        raise UnreadableError(f"The run file {fault}: {error}.") from None
    version = fields.get("format")
    if type(version) is not int or version < 1:
        raise UnreadableError('It has no "format" number, so it is not a Breakeven run file.')
    if version > FORMAT:
        raise UnreadableError(
            f"It is in format {version}, which is newer than this service’s {FORMAT}. Upgrade it."
        )
    for name, most in (("points", MAX_POINTS), ("sweeps", MAX_SWEEPS)):
        if isinstance(found := fields.get(name), list) and len(found) > most:
            raise UnreadableError(f"It has {len(found):,} {name}, and the limit is {most:,}.")
    return fields


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


def _check_storable(fields: dict[str, Any]) -> None:
    for value in _leaves(fields):
        # NaN fails the comparison too.
        if isinstance(value, int | float) and not abs(value) < 2**63:
            raise UnreadableError(f"It holds a number that no run can have: {str(value)[:30]}.")
        if isinstance(value, str) and "\0" in value:
            raise UnreadableError("It holds a NUL character, so it is damaged.")


def _about(error: ValidationError) -> str:
    first = field_errors(error.errors()[:1])[0]
    fault = "has an impossible time at" if ".rounds[" in first.field else "is damaged at"
    return f"The run file {fault} {first}"


def _rename(file: RunFile, naming: Naming) -> None:
    # One name may be given for many files, so a run on the CPU alone passes it by.
    if naming.gpu_name and naming.gpu_name.lower() != "none" and file.gpu_name:
        file.gpu_name = naming.gpu_name
        if file.environment and file.environment.gpu:
            file.environment.gpu.name = naming.gpu_name
        if file.reported:
            file.reported.device = naming.gpu_name
    given = naming.model_dump(include={"machine", "label"}, exclude_none=True)
    try:
        names = parse(_Names, file.model_dump(include=set(_Names.model_fields)) | given)
    except FieldError as error:
        raise UnreadableError(f"The run file is damaged at {error}") from None
    file.machine, file.label = names.machine, names.label
