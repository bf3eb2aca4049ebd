"""Answers that a browser saves as a file."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from app.exports.spreadsheets import as_csv
from app.templating import render

OR_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}
OR_CSV_OR_HTML: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/csv": {}, "text/html": {}}}
}


def json_file(name: str, content: BaseModel) -> Response:
    response = Response(content.model_dump_json(), media_type="application/json")
    return _saved_as(f"{name}.json", response)


def csv_file(name: str, columns: list[str], rows: Iterable[Mapping[str, object]]) -> Response:
    return _saved_as(f"{name}.csv", StreamingResponse(as_csv(columns, rows), media_type="text/csv"))


def report(name: str, template: str, context: Mapping[str, Any]) -> Response:
    """A page that holds its own styles and scripts, and needs no service."""
    return _saved_as(f"{name}.html", render(template, is_report=True, **context))


def _saved_as(name: str, response: Response) -> Response:
    """No name comes from a user's text."""
    response.headers["Content-Disposition"] = f'attachment; filename="breakeven-{name}"'
    return response
