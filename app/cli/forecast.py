"""`breakeven forecast`: the page's forecasts, from the same database."""

from pathlib import Path

from rich.console import Console
from rich.table import Table

from app.analysis import units
from app.analysis.sentences.conditions import cpu_in_words
from app.cli.start_up import open_database, read_settings
from app.forecasts import operations
from app.forecasts.schemas import Forecast, ForecastRequest
from app.runs import references


def print_forecasts(request: ForecastRequest, data_dir: Path | None) -> None:
    settings = read_settings(data_dir)
    with open_database(settings).write() as session:
        references.sync(session, show=settings.show_references)
        forecasts = operations.forecast(session, request)
    console = Console(markup=False, highlight=False, emoji=False)
    if not forecasts:
        console.print("There is no machine yet. Start breakeven up, and run the standard suite.")
    for forecast in forecasts:
        cpu = cpu_in_words(forecast.cpu)
        cpu += f" of {forecast.cpu_of}" if forecast.cpu_of != forecast.machine else ""
        sides = filter(None, (forecast.gpu_name, cpu))
        console.print(f"{forecast.machine}: {' against the '.join(sides)}", style="bold")
        console.print(" ".join(forecast.sentences), soft_wrap=not console.is_terminal)
        if forecast.basis != "not_measured":
            console.print(_table(forecast))
        console.print()


def _table(forecast: Forecast) -> Table:
    table = Table("Mode", "Time", "Range", "Basis", "Bound", box=None, pad_edge=False)
    for time in forecast.times:
        if time.seconds and time.low and time.high:
            span = f"{units.duration(time.low)} to {units.duration(time.high)}"
            table.add_row(
                time.mode, units.duration(time.seconds), span, time.basis, time.bottleneck
            )
    return table
