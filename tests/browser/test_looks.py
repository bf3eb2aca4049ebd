"""Every page is accessible and fits a phone, and its charts can be read."""

import re
import subprocess
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.support import send, send_four_gpus
from tests.generated import curve_run
from tests.recorded import NVBANDWIDTH, recording
from tests.support import NO_GPU, breakeven, with_gpus
from tests.team import PASSWORD

COLLISIONS = Path(__file__).with_name("collisions.js").read_text("utf-8")
DESK, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 800}
LONG_NAME = "gpu-node-017.rack-12.cluster.research.example.org"


def faults_of(page):
    """Colours depend on the scheme and layout on the width, so it takes two looks."""
    faults = []
    for scheme, size in (("light", DESK), ("dark", PHONE)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        violations = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
        faults += [f"{v['id']} at {v['nodes'][0]['html']}, {scheme}" for v in violations]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append(f"It scrolls sideways at {size}.")
    return [f"{page.url}: {fault}" for fault in faults]


def faults_at(page, *paths):
    faults = []
    for path in paths:
        page.goto(path)
        faults += faults_of(page)
    return faults


def reference(up, name):
    runs = up.api.get("/runs", params={"machine": "reference-h100"}).json()["items"]
    return next(run["id"] for run in runs if name == (run["suite"] or run["question"]["name"]))


def test_the_pages_of_runs_and_machines_are_accessible(page, up):
    ids = [*send_four_gpus(up), send(up, recording(machine=LONG_NAME))]
    [other_tools, _] = up.api.post("/imports", content=NVBANDWIDTH).json()["items"]
    up.join("rack", with_gpus(2))
    send(up, curve_run(commit="1" * 40))
    targets = [{"machine": "rack", "gpu": "all"}]
    batch = up.api.post("/batches", json={"suite": "quick", "targets": targets}).json()
    runs = (ids[2], other_tools["id"], batch["items"][0]["id"], reference(up, "many_products"))
    assert not faults_at(
        page,
        *("/", "/machines/atlas", "/machines/rack", "/runs", "/runs/new?suite=custom", "/import"),
        *(
            "/compare",
            f"/compare?runs={ids[4]},{ids[2]}&model=L4",
            f"/batches/{batch['id']}",
            "/nowhere",
        ),
        *("/functions", "/functions/blur"),
        *("/forecasts", "/forecasts?shape=wide", *(f"/runs/{run_id}" for run_id in runs)),
        *(f"/runs/{ids[2]}/{part}" for part in ("speed-ups", "health", "method", "points")),
    )


def test_the_pages_of_accounts_are_accessible(page, up):
    up.join(LONG_NAME, NO_GPU)
    command = breakeven("admin", "ada", "--data-dir", up.data_dir)
    subprocess.run(command, input=PASSWORD, text=True, check=True)
    faults = faults_at(page, "/admin/people")
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_placeholder("email address").fill("grace.hopper@research.example.org")
    page.get_by_role("button", name="Invite").click()
    invitation = page.locator("pre").inner_text()
    faults += faults_of(page) + faults_at(page, "/admin/machines", "/account")
    page.get_by_placeholder("Nightly check").fill("ci")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("button", name="Revoke")).to_be_visible()
    assert not faults + faults_of(page) + faults_at(page, invitation)


@pytest.mark.parametrize("size", [DESK, PHONE], ids=["desk", "phone"])
def test_no_chart_has_labels_that_overlap_or_a_legend_that_hides_some(page, up, size):
    ids = [*send_four_gpus(up, days=(30, 0)), send(up, recording(machine=LONG_NAME))]
    names = ("standard", "syrk_or_gemm") if size is PHONE else ("add_or_matmul",)
    paths = ("/", "/machines/atlas", f"/compare?runs={','.join(ids)}")
    page.set_viewport_size(size)
    for run_id in (reference(up, name) for name in names):
        page.goto(f"/runs/{run_id}")
        links = page.locator(".sections a", has_not_text=re.compile("Method|Points"))
        paths += tuple(link.get_attribute("href") for link in links.all())
    for path in paths:
        page.goto(path)
        if page.locator(".chart").count():
            page.wait_for_selector(".chart .legend")
        assert page.evaluate(COLLISIONS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_a_phone_shows_every_column_of_the_sizes_at_which_the_gpu_wins(page, up):
    page.set_viewport_size(PHONE)
    page.goto(f"/runs/{reference(up, 'science')}")
    table = page.get_by_role("table", name="Sizes at which the GPU wins")
    box = table.get_by_role("columnheader", name="With copies").bounding_box()
    assert box["x"] + box["width"] < PHONE["width"]
    assert table.evaluate("({parentElement: card}) => card.scrollWidth <= card.clientWidth")
