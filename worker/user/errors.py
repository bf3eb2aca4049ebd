"""Says what went wrong and, if a user's file had a part in it, at which line."""

import traceback
from pathlib import Path

from worker.measure.cases import CallError
from worker.workloads.base import Array, Operation


class UserFileError(Exception):
    """The file runs, but is not what Breakeven needs."""


def guarded(function: Operation, user_file: Path) -> Operation:
    """Its errors then cost only the curve that they happen on."""

    def call(*arguments: Array) -> Array:
        try:
            return function(*arguments)
        except MemoryError:
            raise
        except Exception as error:
            raise CallError(in_words(error, user_file)) from error

    return call


def in_words(error: BaseException, user_file: Path | None) -> str:
    what = f"{type(error).__name__}: {error}".strip()
    if not user_file:
        return what
    if isinstance(error, UserFileError):
        return f"{user_file.name}: {error}"
    if isinstance(error, SyntaxError) and error.filename == str(user_file):
        return _at(user_file, error.lineno, f"{type(error).__name__}: {error.msg}", error.text)
    if "read-only" in what:
        what += ". Every call gets the same inputs, so change a copy."
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(user_file)]
    return _at(user_file, frames[-1].lineno, what, frames[-1].line) if frames else what


def _at(path: Path, number: int | None, what: str, line: str | None) -> str:
    return f"{path.name}, line {number}: {what}\n    {(line or '').strip()}".strip()
