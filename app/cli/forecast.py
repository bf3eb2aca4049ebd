"""`breakeven forecast`: the page's forecasts, from a service or straight from its database."""

from pathlib import Path

from rich.console import Console
from rich.table import Table

from app.cli.remote import Remote
from app.cli.start_up import read_settings
from app.cli.storage import open_database
from app.forecasts.operations import Forecaster
from app.forecasts.schemas import USUAL_DTYPE, ForecastRequest, MachineForecast
from app.forecasts.views import answers_and_blanks
from app.imports import references
from app.web.paging import Page
from breakeven import units
from breakeven.errors import FieldError
from breakeven.reports.glossary import MODES
from breakeven.reports.progress import plain_console
from breakeven.reports.sentences.conditions import cpu_in_words
from breakeven.workloads.registry import WORKLOADS

_COLUMN_WIDTH = 11


def print_forecasts(request: ForecastRequest, url: str | None, data_dir: Path | None) -> None:
    if request.workload not in WORKLOADS and request.dtype == USUAL_DTYPE:
        # It is the option's default, which a function may never have been measured in.
        request = request.model_copy(update={"dtype": None})
    forecasts, console = _forecasts(request, url, data_dir), plain_console()
    if forecasts:
        first = forecasts[0]
        console.print(f"{first.workload} in {first.dtype} at {units.shape(first.shape)}\n")
    else:
        console.print("There is no GPU to forecast for. Run the standard suite on a machine first.")
    answers, blanks = answers_and_blanks(forecasts)
    for forecast in answers if request.machine else answers[:1]:
        _print_in_full(console, forecast)
    if answers[1:] and not request.machine:
        console.print(_side_by_side(answers))
        console.print("For another machine’s ranges and caveats, name it with --machine.\n")
    for forecast in blanks:
        _say(console, f"{_name(forecast)}: {' '.join(forecast.sentences)}")


def _forecasts(
    request: ForecastRequest, url: str | None, data_dir: Path | None
) -> list[MachineForecast]:
    settings = read_settings(data_dir)
    if url and data_dir:
        raise FieldError("--data-dir", "Give either this or --url.")
    if (url or settings.url) and not data_dir:
        body = request.model_dump(mode="json", exclude_none=True)
        return Remote(url).every(Page[MachineForecast], "POST", "/forecasts", {}, json=body)
    # A mistyped folder would become a new database, and answer from the references alone.
    if data_dir and not settings.data_file.exists():
        raise FieldError("--data-dir", f"There is no database in {settings.data_dir}.")
    database = open_database(settings)
    references.sync(database, show=settings.show_references)
    with database.read() as session:
        return Forecaster(session, request).every()


def _say(console: Console, words: str, style: str = "") -> None:
    console.print(words, style=style, soft_wrap=not console.is_terminal)


def _name(forecast: MachineForecast) -> str:
    is_numbered = forecast.gpu_name and forecast.source != "reference"
    return forecast.machine + (f", {forecast.gpu_title}" if is_numbered else "")


def _print_in_full(console: Console, forecast: MachineForecast) -> None:
    cpu = cpu_in_words(forecast.cpu)
    cpu += f" of {forecast.cpu_of}" if forecast.cpu_of != forecast.machine else ""
    gpu = f"{forecast.gpu_title}, {forecast.gpu_name}, against the "
    _say(console, forecast.answer or forecast.sentences[0], "bold")
    _say(console, f"{forecast.machine}: {gpu if forecast.gpu_name else ''}{cpu}\n")
    if forecast.basis != "not_measured":
        console.print(_times(forecast), "")
    if forecast.notes:
        _say(console, " ".join(forecast.notes) + "\n")


def _times(forecast: MachineForecast) -> Table:
    table = Table("", "Time", "Range", "Against the CPU", box=None, pad_edge=False)
    for time in forecast.times:
        if time.seconds and time.low and time.high:
            label = MODES[time.mode].label + f" ({time.basis})" * (time.basis != forecast.basis)
            span = f"{units.duration(time.low)} to {units.duration(time.high)}"
            table.add_row(label, units.duration(time.seconds), span, time.outcome)
    return table


def _side_by_side(forecasts: list[MachineForecast]) -> Table:
    known = {time.mode for each in forecasts for time in each.times if time.seconds}
    modes = [mode for mode in MODES if mode in known - {"kernel"}]
    table = Table(box=None, pad_edge=False)
    table.add_column("", overflow="fold")
    for mode in modes:
        table.add_column(MODES[mode].label, justify="right", max_width=_COLUMN_WIDTH)
    table.add_column("Basis")
    for each in forecasts:
        times = {time.mode: units.duration(time.seconds) for time in each.times if time.seconds}
        basis = "does not fit" if each.fits is False else each.basis
        table.add_row(_name(each), *(times.get(mode, "–") for mode in modes), basis)
    return table
