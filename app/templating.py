"""Renders pages."""

from datetime import datetime
from importlib import metadata

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from app import glossary
from app.analysis import units
from app.analysis.sentences.conditions import THROTTLE_REASONS, cpu_in_words


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


_pages = Environment(
    loader=PackageLoader("app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.globals.update(
    glossary=glossary, throttle_reasons=THROTTLE_REASONS, plotly_version=metadata.version("plotly")
)
_pages.filters.update(
    cpu=cpu_in_words,
    day=_day,
    moment=lambda moment: f"{_day(moment)}, {moment:%H:%M} UTC",
    digits=units.digits,
    duration=units.duration,
    percent="{:.0%}".format,
    rate=units.rate,
    rough_size=units.rough_size,
    shape=units.shape,
    size_in_bytes=units.size_in_bytes,
    speed_up=units.speed_up,
)


def render(template: str, /, status: int = 200, **context: object) -> HTMLResponse:
    # Going back must not show a run's state from before.
    headers = {"Cache-Control": "no-cache"}
    return HTMLResponse(_pages.get_template(template).render(context), status, headers)
