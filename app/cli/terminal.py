"""Errors as a sentence and an exit status, never a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from app.errors import FieldError


class CommandError(Exception):
    pass


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (CommandError, FieldError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2 if isinstance(error, FieldError) else 1) from None
