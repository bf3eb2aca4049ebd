"""The names that programs rely on and OpenAPI does not list, as a JSON schema of what they use."""

import inspect
import re

import typer

import breakeven
from app.cli.main import cli
from app.comparisons.views import CSV_COLUMNS
from app.exports.columns import PEAK_COLUMNS, POINT_COLUMNS
from app.settings import Settings
from breakeven.comparing import Comparison
from breakeven.planning.questions import QUESTIONS
from breakeven.planning.suites import SUITE_NAMES
from breakeven.reports.glossary import QUANTITIES
from breakeven.workloads.registry import WORKLOADS
from tests.promises.compatibility import object_of


def describe(client):
    commands = typer.main.get_command(cli).commands
    columns = {"points": POINT_COLUMNS, "peaks": PEAK_COLUMNS, "compare": CSV_COLUMNS}
    metrics = re.findall(r"^# TYPE (\w+)", client.get("/metrics").text, re.MULTILINE)
    return object_of(
        {
            "commands": object_of({name: _command(each) for name, each in commands.items()}),
            "settings": _settings(),
            "suites": _names(SUITE_NAMES),
            "questions": _names(QUESTIONS),
            "quantities": _names(QUANTITIES),
            "workloads": object_of({name: _workload(each) for name, each in WORKLOADS.items()}),
            "csv_columns": object_of({name: _names(each) for name, each in columns.items()}),
            "metrics": _names(metrics),
            "python": object_of(
                {name: _in_python(getattr(breakeven, name)) for name in breakeven.__all__}
                | {"Comparison": _in_python(Comparison)}
            ),
        }
    )


def _names(names):
    return {"enum": sorted(names)}


def _command(command):
    # An argument is known by its place, and an option by each of its spellings.
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    given = {f"argument {place}": each for place, each in enumerate(arguments, start=1)}
    for option in (each for each in command.params if each not in arguments):
        given |= dict.fromkeys([*option.opts, *option.secondary_opts], option)
    return object_of(
        {name: _parameter(each) for name, each in given.items()},
        [name for name, each in given.items() if each.required],
    )


def _parameter(parameter):
    one = {"type": "flag" if getattr(parameter, "is_flag", False) else "value"}
    takes_several = parameter.multiple or parameter.nargs != 1
    forms = [one, {"type": "array", "items": one}] if takes_several else [one]
    return {"anyOf": forms, "default": parameter.default}


def _in_python(thing):
    """A class's members, or a function's parameters by name and by place."""
    if inspect.isclass(thing):
        members = inspect.getmembers(thing)
        return object_of({name: _in_python(each) for name, each in members if name[0] != "_"})
    parameters = inspect.signature(thing).parameters.values() if callable(thing) else ()
    given = {
        each.name: {"default": None if each.default is each.empty else repr(each.default)}
        | ({} if each.kind == each.KEYWORD_ONLY else {"const": f"place {place}"})
        for place, each in enumerate(parameters)
    }
    required = [each.name for each in parameters if each.default is each.empty]
    return object_of(given, required)


def _settings():
    schema, prefix = Settings.model_json_schema(), Settings.model_config["env_prefix"]
    fields = schema["properties"]
    for field in fields.values():
        if field.get("format") == "path":
            field.pop("default", None)  # It differs between machines.
    return object_of(
        {prefix + name.upper(): field for name, field in fields.items()},
        [prefix + name.upper() for name in schema.get("required", ())],
    )


def _workload(workload):
    variants = [variant.name for variant in workload.variants]
    lists = {"axes": workload.axes, "dtypes": workload.dtypes, "variants": variants}
    return object_of({name: _names(names) for name, names in lists.items()})
