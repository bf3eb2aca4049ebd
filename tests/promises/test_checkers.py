"""The guards themselves, against made-up changes."""

from typing import Annotated, Literal

import pytest
from fastapi import FastAPI
from pydantic import BaseModel, Field, create_model

from tests.promises import interface
from tests.promises.compatibility import breaks, breaks_in_api
from tests.promises.releases import lost


class Part(BaseModel):
    seconds: float


class Other(BaseModel):
    seconds: str


ASKED = {"name": str, "size": (Annotated[int, Field(le=10)] | None, None), "load": (str, "burst")}
TOLD = {"state": Literal["on", "off"], "parts": list[Part], "by_name": dict[str, Part] | None}


def api(asked=None, told=None, path="/things", status=200, query=int):
    """A field that is given as None is taken away."""
    request, answer = (
        create_model(name, **{key: kind for key, kind in (usual | (changes or {})).items() if kind})
        for name, usual, changes in (("Asked", ASKED, asked), ("Told", TOLD, told))
    )
    app = FastAPI()

    @app.post(path, status_code=status, operation_id="make")
    def make(body: request, limit: query = 1) -> answer: ...

    return app.openapi()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"path": "/others"}, "POST /things is gone"),
        ({"status": 201}, "200 is gone"),
        ({"query": bool}, "query.limit was integer, and is boolean"),
        ({"asked": {"name": None}}, "name is gone"),
        ({"asked": {"more": int}}, "more is newly required"),
        ({"asked": {"name": Literal["a", "b"]}}, "name is newly limited to ['a', 'b']"),
        ({"asked": {"size": (int, 1)}}, "size was integer or null, and is integer"),
        ({"asked": {"size": (Annotated[int, Field(le=9)] | None, None)}}, "a tighter maximum"),
        ({"asked": {"load": (str, "held")}}, "load has another default"),
        ({"told": {"parts": None}}, "parts is gone"),
        ({"told": {"parts": (list[Part], [])}}, "parts may now be left out"),
        ({"told": {"parts": list[Part] | None}}, "parts was array, and is array or null"),
        ({"told": {"parts": list[Other]}}, "parts[].seconds was number, and is string"),
        ({"told": {"by_name": dict[str, Other]}}, "by_name.*.seconds was number, and is string"),
        ({"told": {"state": Literal["on"]}}, "state has lost 'off'"),
    ],
)
def test_a_break_is_named(change, words):
    [found] = breaks_in_api(api(), api(**change))
    assert found.endswith(words)


@pytest.mark.parametrize(
    "change",
    [
        {"asked": {"more": (int, 1), "name": (str | None, None), "size": (int | None, None)}},
        {"told": {"more": int, "state": Literal["on", "off", "away"], "by_name": dict[str, Part]}},
    ],
)
def test_an_addition_is_no_break(change):
    assert list(breaks_in_api(api(), api(**change))) == []


def test_a_lost_option_setting_or_column_is_a_break(client):
    then, today = interface.describe(client), interface.describe(client)
    del today["properties"]["commands"]["properties"]["measure"]["properties"]["-o"]
    del today["properties"]["settings"]["properties"]["BREAKEVEN_URL"]
    today["properties"]["csv_columns"]["properties"]["points"]["enum"].remove("gbps")
    assert list(breaks(then, today, "", is_sent=True)) == [
        ".commands.measure.-o is gone",
        ".settings.BREAKEVEN_URL is gone",
        ".csv_columns.points has lost 'gbps'",
    ]


def test_a_changed_function_or_a_lost_member_is_a_break(client, monkeypatch):
    then = interface.describe(client)
    monkeypatch.setattr("breakeven.results.load", lambda mode, path: None)
    monkeypatch.setattr("breakeven.results.Result.upload", lambda self, url, *, token="": None)
    monkeypatch.delattr("breakeven.results.Result.peaks")
    assert list(breaks(then, interface.describe(client), "", is_sent=True)) == [
        ".python.Result.peaks is gone",
        ".python.Result.upload.token has another default",
        ".python.load.path has lost 'place 0'",
        ".python.load.mode is newly required",
    ]


def test_a_lost_field_value_or_row_is_named_and_a_new_field_is_not():
    old = {"gone": None, "rows": [{"a": 1}], "fewer": [1, 2]}
    assert list(lost(old, {"rows": [{"a": 2, "new": 3}], "fewer": [1]})) == [
        ".gone is gone",
        ".rows[0].a was 1, and is 2",
        ".fewer was [1, 2], and is [1]",
    ]
