"""One server and one headless Chromium for all of these tests. Those that need Chromium skip without it."""

import shutil

import numpy as np
import pytest
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright

import cot3dref
from cot3dref.demo.answers import Answerer
from cot3dref.demo.positions import Locator
from cot3dref.demo.server import start
from dataset_scripts.synthetic.city.points import generate_city
from modeling_cot3dref import GroundingPipeline
from tests.cot3dref.demo.pages import TEXT, ask, enter, table, upload

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
DESKTOP = {"width": 1100, "height": 1000}
PATIENCE = 90_000  # milliseconds


@pytest.fixture(scope="package")
def locate():
    return cot3dref.load_pipeline(cot3dref.DEFAULT_LOCALIZER)


@pytest.fixture(scope="package")
def ground():
    return cot3dref.load_pipeline()


@pytest.fixture(scope="package")
def town():
    """(P, 6) a few cells of another city than the example."""
    city = generate_city(9, 25)
    return np.hstack([city.xyz, city.rgb])


@pytest.fixture(scope="package")
def serve(ground, locate, make_model, tmp_path_factory):
    model, processor = make_model(object_encoder="points")
    answerer = Answerer({"bundled": ground, "twin": ground, "points": GroundingPipeline(model, processor=processor)})
    locator, servers = Locator({"bundled": locate}), []

    def start_one():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
            servers.append(start(answerer, locator=locator))
        return servers[-1]

    yield start_one
    for server in servers:
        server.close()


@pytest.fixture(scope="package")
def url(serve):
    return serve().local_url


@pytest.fixture(scope="package")
def api(url):
    client = Client(url, verbose=False, analytics_enabled=False, token=False)
    yield lambda *arguments, name="/ground": client.predict(*arguments, api_name=name)
    client.close()


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])


@pytest.fixture(scope="package")
def open_page(browser):
    """No page may raise an error, open a dialog or call another host: these go into `faults`."""

    def open_one(address, faults, ready="li.target", **device):
        page, allowed = browser.new_page(**({"viewport": DESKTOP} | device)), (address, "blob:", "data:")
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
        page.on("console", lambda line: line.type == "error" and "Error" in line.text and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.goto(address)
        page.locator(ready).wait_for()
        return page

    return open_one


@pytest.fixture
def visit(open_page):
    """Opens pages, each as another visitor."""
    faults, pages = [], []

    def open_one(address, *ready, **device):
        pages.append(open_page(address, faults, *ready, **device))
        return pages[-1]

    yield open_one
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="package")
def kept_open(open_page, url):
    """Loading Gradio takes longer than most tests, so they share a page."""
    faults = []
    return open_page(url, faults), faults


@pytest.fixture
def demo(kept_open):
    page, faults = kept_open
    faults.clear()
    yield page
    page.unroute_all(behavior="ignoreErrors")
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(DESKTOP)
    assert not faults


@pytest.fixture
def own(demo):
    """The room tab, waiting for an upload."""
    demo.get_by_role("tab", name="Find an object").click()
    enter(demo, "Your own")
    demo.locator(".choices select:visible").select_option("bundled")
    for _ in range((files := demo.locator(".files:visible button")).count()):
        files.first.click()
    ask(demo, "")
    return demo


@pytest.fixture
def den(own):
    """The room tab, with an answer in an uploaded room."""
    upload(own, {"den.csv": table()})
    ask(own, TEXT)
    return own
