"""A program that was written against a release keeps working."""

from importlib import metadata

import breakeven
from tests.promises import interface
from tests.promises.compatibility import breaks, breaks_in_api
from tests.promises.record import record
from tests.promises.releases import FOLDERS, of_each_release, read_json


@of_each_release
def test_the_api_does_all_that_it_did(client, release):
    today = client.get("/openapi.json").json()
    assert list(breaks_in_api(read_json(release / "openapi.json"), today)) == []


@of_each_release
def test_commands_functions_settings_workloads_and_metrics_keep_their_names(client, release):
    then, today = read_json(release / "interface.json"), interface.describe(client)
    assert list(breaks(then, today, "", is_sent=True)) == []


def test_this_version_has_been_recorded():
    recorded = [folder.name for folder in FOLDERS]
    assert metadata.version("breakeven") in recorded, "Run: python -m tests.promises.record"


def test_the_next_release_can_be_recorded(tmp_path):
    record(tmp_path / "next")
    written = {file.name for file in (tmp_path / "next").iterdir()}
    assert written >= {file.name for file in FOLDERS[-1].iterdir()}


@of_each_release
def test_the_apis_schemas_keep_their_names(client, release):
    then, today = read_json(release / "openapi.json"), client.get("/openapi.json").json()
    assert then["components"]["schemas"].keys() - today["components"]["schemas"].keys() == set()


def test_the_package_names_its_release():
    assert breakeven.__version__ == metadata.version("breakeven")
