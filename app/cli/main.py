"""The commands and their options. Each imports its work only when called, to keep --help quick."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import plain_errors

cli = typer.Typer(
    help="How fast is this machine, and from what size is the GPU worth it?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

DataDir = Annotated[
    Path | None, typer.Option(help="Where the database is kept.", show_default="your data folder")
]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Url = Annotated[str | None, typer.Option(help="The service.", show_default="this machine's")]
Question = Annotated[
    str | None,
    typer.Option(help="machine, many_products, tiny_products, add_or_matmul or syrk_or_gemm."),
]
Suite = Annotated[str | None, typer.Option(help="quick, standard or full.", show_default="quick")]
Shapes = Annotated[
    list[str] | None,
    typer.Option(help="Such as m=4000,n=300,k=300 or 1e6 or '64 MiB'. May be repeated."),
]
Dtypes = Annotated[list[str] | None, typer.Option(help="May be repeated.", show_default="all")]
Loads = Annotated[
    list[str] | None, typer.Option(help="burst or held. May be repeated.", show_default="burst")
]
Label = Annotated[str | None, typer.Option(help="A note to keep with the run.")]
EvenIfBusy = Annotated[
    bool, typer.Option("--even-if-busy", help="Do not wait for other programs to leave the GPU.")
]


@cli.command()
def up(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Run the dashboard and a worker for this machine."""
    from app.cli.up import serve

    with plain_errors():
        serve(host, port, data_dir)


@cli.command()
def web(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Run the dashboard alone, for a team."""
    from app.cli.web import serve

    with plain_errors():
        serve(host, port, data_dir)


@cli.command()
def worker(
    url: Annotated[str | None, typer.Option(help="The service.")] = None,
    token: Annotated[
        str | None, typer.Option(help="The machine's. BREAKEVEN_MACHINE_TOKEN is safer.")
    ] = None,
) -> None:
    """Measure this machine for a team's service."""
    from app.cli.worker import work

    with plain_errors():
        work(url, token)


@cli.command()
def admin(name: str, data_dir: DataDir = None) -> None:
    """Make an admin, or give one a new password. It is asked for, or read from a pipe."""
    from app.cli.admin import make_admin

    with plain_errors():
        make_admin(name, data_dir)


@cli.command()
def migrate(data_dir: DataDir = None) -> None:
    """Create the database, or bring it up to date."""
    from app.cli.start_up import open_database, read_settings

    with plain_errors():
        open_database(read_settings(data_dir))
    typer.echo("The database is up to date.")


@cli.command()
def measure(
    workload: Annotated[
        str | None, typer.Argument(help="One workload, or a .py file with a function of your own.")
    ] = None,
    question: Question = None,
    suite: Suite = None,
    shape: Shapes = None,
    dtype: Dtypes = None,
    load: Loads = None,
    gpu: Annotated[str | None, typer.Option(help="An index, a UUID or none.")] = None,
    machine: Annotated[
        str | None, typer.Option(help="The name to record.", show_default="the host's")
    ] = None,
    label: Label = None,
    even_if_busy: EvenIfBusy = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The run file.", show_default="breakeven-TIME.json"),
    ] = None,
) -> None:
    """Measure this machine with no server, print the findings and write a run file."""
    from app.cli.measure import measure_here
    from app.cli.options import Options

    with plain_errors():
        target = {"machine": machine, "gpu": gpu, "label": label, "even_if_busy": even_if_busy}
        options = Options(workload, suite, question, shape or [], dtype or [], load or [], target)
        measure_here(options, output)


@cli.command()
def submit(
    workload: Annotated[str | None, typer.Argument(help="One workload.")] = None,
    question: Question = None,
    suite: Suite = None,
    shape: Shapes = None,
    dtype: Dtypes = None,
    load: Loads = None,
    gpu: Annotated[str | None, typer.Option(help="An index, a UUID, all or none.")] = None,
    machine: Annotated[list[str] | None, typer.Option(help="Its name. May be repeated.")] = None,
    label: Label = None,
    even_if_busy: EvenIfBusy = False,
    wait: Annotated[bool, typer.Option("--wait", help="Show progress, then the findings.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Wait, and exit with 3 if a GPU is unhealthy.")
    ] = False,
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Wait for this many seconds at most.")
    ] = None,
    url: Url = None,
) -> None:
    """Queue a run on a service, or one for each of several machines and GPUs."""
    from app.cli.options import Options
    from app.cli.remote import Remote
    from app.cli.submit import Manner, submit

    with plain_errors():
        target = {"gpu": gpu, "label": label, "even_if_busy": even_if_busy}
        options = Options(workload, suite, question, shape or [], dtype or [], load or [], target)
        manner = Manner(wait, as_json, check, timeout)
        submit(Remote(url), options, machine or [], manner)


@cli.command("import")
def import_(
    files: Annotated[
        list[Path], typer.Argument(help="Run files, or nvbandwidth's or BabelStream's. - is stdin.")
    ],
    machine: Annotated[str | None, typer.Option(help="In place of the name in the file.")] = None,
    gpu_name: Annotated[str | None, typer.Option(help="The same. none means a CPU.")] = None,
    label: Label = None,
    measured_at: Annotated[str | None, typer.Option(help="The date of a tool's file.")] = None,
    url: Url = None,
) -> None:
    """Upload results that were measured elsewhere."""
    from app.cli.imports import import_files
    from app.cli.remote import Remote

    with plain_errors():
        names = {"machine": machine, "gpu_name": gpu_name, "label": label}
        import_files(Remote(url), files, names | {"measured_at": measured_at})


@cli.command()
def forecast(
    workload: Annotated[str, typer.Argument(help="Such as matmul or gram.")],
    shape: Annotated[str, typer.Option(help="Such as rows=4000,cols=300 or 4000x300.")],
    dtype: str = "float32",
    reuse: Annotated[str, typer.Option(help="Operations for one copy each way.")] = "1",
    cpu_of: Annotated[str, typer.Option(help="The machine whose CPU races every GPU.")] = "",
    data_dir: DataDir = None,
) -> None:
    """Say whether each GPU is worth it for a shape, from the dashboard's runs."""
    from app.cli.forecast import print_forecasts
    from app.forecasts.typed import read_request

    with plain_errors():
        print_forecasts(read_request(workload, dtype, shape, reuse, cpu_of), data_dir)


@cli.command()
def doctor() -> None:
    """Check the driver, CuPy, CUDA's libraries, NVML and BLAS, and say how to mend each."""
    from app.cli.doctor import examine

    with plain_errors():
        examine()
