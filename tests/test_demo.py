"""The demo and the offline page, in headless Chromium and through the API. Browser tests skip without Chromium."""

import json
import shutil
from pathlib import Path

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

import cot3dref
from cot3dref.cli import main
from cot3dref.demo.answers import Answerer
from cot3dref.demo.rooms import examples
from cot3dref.demo.server import start
from modeling_cot3dref import GroundingPipeline

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = "<img src=x onerror=alert(1)></script>{{7}}${7}"
TEXT = "the chair closest to the bookshelf"
HEADER = "object_id,label,cx,cy,cz,sx,sy,sz\n"
TABLE = f"""{HEADER}floor,floor,0,0,0,8,4,0.05
west-shelf,bookshelf,-3.7,0,0.9,0.4,1.2,1.8
east-shelf,bookshelf,3.7,0,0.9,0.4,1.2,1.8
west-chair,chair,-2.9,0.2,0.45,0.5,0.5,0.9
east-chair,chair,2.2,-0.2,0.45,0.5,0.5,0.9
odd,{MARKUP},0,0,0.4,0.6,0.6,0.8
"""
TARGET_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, i) => i % 4 === 0 && red === 222 && data[i + 1] === 28 && data[i + 2] === 90).length;
}"""


@pytest.fixture(scope="module")
def pipelines(make_model):
    model, processor = make_model(object_encoder="points")
    return {"bundled": cot3dref.load_pipeline(), "points": GroundingPipeline(model, processor=processor)}


@pytest.fixture(scope="module")
def url(pipelines, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        blocks = start(Answerer(pipelines))
        yield blocks.local_url
        blocks.close()


@pytest.fixture(scope="module")
def api(url):
    client = Client(url, verbose=False, analytics_enabled=False, token=False)
    yield lambda *arguments: client.predict(*arguments, api_name="/ground")
    client.close()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens pages, each as another visitor. None may raise an error, open a dialog or call another host."""
    faults, pages = [], []

    def open_page(address):
        page = browser.new_page(viewport={"width": 1100, "height": 1000})
        pages.append(page)
        allowed = (address, "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
        page.on("console", lambda line: "Error" in line.text and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.goto(address, timeout=120_000)
        expect(page.locator("li.target")).to_be_visible()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def expect_chain(page, *object_ids):
    expect(page.locator(".step .id")).to_have_text([f"#{object_id}" for object_id in object_ids])


def ids(result):
    return [step["object_id"] for step in result["chain"]]


def ask(page, text):
    page.locator("#ask input").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".sentence")).to_have_text(text)


def upload(page, name, content):
    if (clear := page.get_by_label("Clear")).count():
        clear.click()
        expect(page.locator(".notice")).to_have_text("Upload a room to begin.")
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def test_a_visit(visit, url, pipelines):
    def answer(room, text):
        return pipelines["bundled"](scene=examples()[room].room.scene, text=text)

    page = visit(url)
    expect_chain(page, *ids(answer("Study", examples()["Study"].sentences[0])))

    page.locator("#rooms label", has_text="Kitchen").click()
    text = examples()["Kitchen"].sentences[2]
    page.get_by_role("button", name=text).click()
    expect(page.locator(".sentence")).to_have_text(text)
    expected = answer("Kitchen", text)
    expect_chain(page, *ids(expected))
    expect(page.locator("mark[data-number='1']")).to_have_text(expected["chain"][0]["phrase"])
    assert page.locator("canvas").evaluate(TARGET_PIXELS) > 500

    page.locator("#rooms label", has_text="Your own").click()
    expect(page.locator(".notice")).to_have_text("Upload a room to begin.")
    upload(page, "den.csv", TABLE)
    expect(page.locator(".notice")).to_have_text("Describe an object in this room.")
    ask(page, TEXT)
    for side in ("west", "east"):
        page.locator(".step").first.click()
        page.get_by_label("Correct this step").select_option(label=f"bookshelf #{side}-shelf")
        expect(page.locator("li.open")).to_have_count(0)
        expect_chain(page, f"{side}-shelf", f"{side}-chair")
    with page.expect_download() as download:
        page.get_by_text("Download JSON").click()
    assert ids(json.loads(Path(download.value.path()).read_text())) == ["east-shelf", "east-chair"]

    other = visit(url)
    ask(other, TEXT)
    expect_chain(other, *ids(answer("Study", TEXT)))
    other.close()

    ask(page, f"the chair {MARKUP}")
    page.locator("li.target .step").click()
    page.locator("canvas").click()  # The odd object stands in the middle of the room.
    expect(page.locator("li.target .step .label")).to_have_text(MARKUP)

    page.get_by_label("Model").click()
    page.get_by_role("option", name="points").click()
    expect(page.locator(".notice")).to_contain_text("den has no points")

    upload(page, "bad.csv", f"{HEADER}1,chair,0,0,0,1,-1,1\n")
    expect(page.locator(".notice")).to_have_text("bad.csv, line 2: sy is '-1'; a size cannot be negative")


def test_the_offline_page_needs_nothing_else_and_shows_markup_as_text(visit, tmp_path):
    (tmp_path / "den.csv").write_text(TABLE)
    text, out = f"the chair 🪑 {MARKUP}", tmp_path / "out.html"
    assert main(["ground", str(tmp_path / "den.csv"), text, "--pin", "1=odd", "--html", str(out)]) == 0
    page = visit(out.as_uri())
    expect(page.locator(".sentence")).to_have_text(text)
    expect(page.locator(".step .label").first).to_have_text(MARKUP)
    page.locator(".step").first.click()
    expect(page.locator(".other")).to_have_count(3)


def test_a_notebook_shows_a_result(browser, pipelines):
    result = pipelines["bundled"](scene="example", text=TEXT)
    page = browser.new_page()
    page.set_content(result._repr_html_())
    expect_chain(page.frame_locator("iframe"), *ids(result))
    page.close()


def test_the_api_takes_an_example_or_objects(api, pipelines):
    assert ids(api(TEXT, "Study")) == ids(pipelines["bundled"](scene="example", text=TEXT))
    objects = [dict(zip(HEADER.strip().split(","), line.split(","), strict=True)) for line in TABLE.splitlines()[1:]]
    assert ids(api(TEXT, objects, "bundled", {"1": "east-shelf"})) == ["east-shelf", "east-chair"]


def test_the_api_opens_no_path_and_no_other_model(api, tmp_path):
    (tmp_path / "den.csv").write_text(TABLE)
    path = str(tmp_path / "den.csv")
    for arguments, message in [
        ((path,), "no room named"),
        (([path],), "one dict for each object"),
        (("Study", cot3dref.DEFAULT_MODEL), "no model named"),
    ]:
        with pytest.raises(AppError, match=message):
            api(TEXT, *arguments)
