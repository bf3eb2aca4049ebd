"""Errors as a sentence and an exit status, never a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from app.errors import FieldError


class CommandError(Exception):
    exit_status = 1


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (CommandError, FieldError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, FieldError) else error.exit_status) from None
