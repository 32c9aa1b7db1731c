"""The demo and the offline page, in headless Chromium and through the API. Browser tests skip without Chromium."""

import base64
import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

import cot3dref
from cot3dref.cli import main
from cot3dref.demo.answers import Answerer
from cot3dref.demo.positions import Locator
from cot3dref.demo.rooms import examples
from cot3dref.demo.server import start
from cot3dref.demo.spots import example_spots
from cot3dref.viewer.map_page import map_page
from dataset_scripts.synthetic.city.points import generate_city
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
HINTS = "The pose is north of a gray building. The pose is on-top of a green road."
GROUND_UNDER = """(canvas, { x, y }) => {
  const { left, top, width } = canvas.getBoundingClientRect();
  const scale = canvas.width / width;
  return [...canvas.getContext("2d").getImageData((x - left) * scale, (y - top) * scale, 1, 1).data];
}"""


@pytest.fixture(scope="module")
def locate():
    return cot3dref.load_pipeline(cot3dref.DEFAULT_LOCALIZER)


@pytest.fixture(scope="module")
def town():
    """(P, 6) a few cells of another city than the example."""
    city = generate_city(9, 25)
    return np.hstack([city.xyz, city.rgb])


@pytest.fixture(scope="module")
def pipelines(make_model):
    model, processor = make_model(object_encoder="points")
    return {"bundled": cot3dref.load_pipeline(), "points": GroundingPipeline(model, processor=processor)}


@pytest.fixture(scope="module")
def url(pipelines, locate, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        blocks = start(Answerer(pipelines), locator=Locator({"bundled": locate}))
        yield blocks.local_url
        blocks.close()


@pytest.fixture(scope="module")
def api(url):
    client = Client(url, verbose=False, analytics_enabled=False, token=False)
    yield lambda *arguments, name="/ground": client.predict(*arguments, api_name=name)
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

    def open_page(address, ready="li.target"):
        page = browser.new_page(viewport={"width": 1100, "height": 1000})
        pages.append(page)
        allowed = (address, "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
        page.on("console", lambda line: "Error" in line.text and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.goto(address, timeout=120_000)
        expect(page.locator(ready)).to_be_visible()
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


def coordinates(position):
    return "x {:.1f}, y {:.1f}".format(*position)


def numbers(element):
    return [float(number) for number in re.findall(r"-?\d+\.\d", element.inner_text())]


def middle(element):
    box = element.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def expect_position(page, result):
    assert numbers(page.locator(".best .where")) == pytest.approx(result["position"], abs=0.06)
    expect(page.locator(".said")).to_have_text([hint["text"] for hint in result["hints"]])
    matched = [str(number) for number, hint in enumerate(result["hints"], start=1) if hint["box"]]
    expect(page.locator("[data-hint] text")).to_have_text(matched)


def test_a_visit_to_the_city(visit, url, api, locate, town, tmp_path):
    def choose(spot, name):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator(".miss")).to_contain_text(coordinates(spot.position))
        expect(description).to_have_value(spot.text)

    def describe(text, *hints):
        description.fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".said")).to_have_text(hints)

    def upload_map(path):
        if (clear := page.locator("#map-file").get_by_label("Clear")).count():
            clear.click()
        expect(message).to_have_text("Upload a map to begin.")
        page.locator("#map-file input[type=file]").set_input_files(path)

    page = visit(url)
    description, message = page.locator("#describe textarea"), page.locator(".message")
    (first_name, first), (second_name, second), *_ = example_spots().items()
    page.get_by_role("tab", name="Find a position").click()
    expect(page.locator(".miss")).to_contain_text(coordinates(first.position))
    result = api(first.text, name="/locate")
    expect_position(page, result)
    assert numbers(page.locator(".miss b")) == pytest.approx([math.dist(result["position"], first.position)], abs=0.06)
    expect(page.locator(".overview .retrieved")).to_have_count(10)

    choose(second, second_name)
    where_it_was = middle(page.locator(".overview .truth"))
    choose(first, first_name)
    page.mouse.click(**where_it_was)
    expect(page.locator(".miss")).not_to_contain_text(coordinates(first.position))
    assert math.dist(numbers(page.locator(".miss"))[1:], second.position) < 1

    page.get_by_role("tab", name="Find an object").click()
    page.get_by_role("tab", name="Find a position").click()
    one_hint = description.input_value().split(".")[0]
    describe(one_hint, one_hint.lower())
    assert math.dist(numbers(page.locator(".miss"))[1:], second.position) < 1
    describe(f"north of {MARKUP}", f"north of {MARKUP}")
    expect(page.locator(".miss")).to_have_count(0)

    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("document.documentElement.scrollWidth <= 360")
    assert 280 < page.locator(".close-up svg").bounding_box()["width"] < 360

    page.locator("#maps label", has_text="Your own").click()
    np.savez(tmp_path / "town.npz", xyz=town[:, :3], rgb=town[:, 3:])
    upload_map(tmp_path / "town.npz")
    expect(message).to_contain_text("Describe a position")
    describe(HINTS, *HINTS.lower()[:-1].split(". "))
    expect_position(page, locate(map=tmp_path / "town.npz", text=HINTS))
    (tmp_path / "bad.index").write_text("not an index")
    upload_map(tmp_path / "bad.index")
    expect(message).to_have_text(re.compile("^bad.index: is not a whole map index"))
    expect(page.locator(".best")).to_have_count(0)


def test_the_map_is_drawn_north_up_and_to_scale(visit, tmp_path):
    def place(x, y, city="a"):
        return {"position": [x, y], "score": 0.5, "city": city, "cell_center": [5, 5]}

    def ground_under(mark):
        return page.locator(".overview canvas").evaluate(GROUND_UNDER, middle(page.locator(f".overview {mark}")))

    # Two cells of 2 x 2 pixels, 40 m apart. Only the north-east pixel of each holds anything.
    pixels = base64.b64encode(bytes([0, 0, 2, 120, 0, 0, 0, 0, 0, 0, 3, 120, 0, 0, 0, 0])).decode()
    city = {"cellSize": 30, "stride": 10, "pixelsAcross": 2, "centres": [[5, 5], [5, 45]], "cities": ["a", "a"]}
    city |= {"pixels": pixels, "legend": [{"kind": 2, "name": "building"}, {"kind": 3, "name": MARKUP}]}
    hints = [{"text": MARKUP, "label": None, "box": None, "score": 0.5}]
    others = [place(2.5, 42.5), place(0, 0, "elsewhere")]
    result = place(7.5, 7.5) | {"text": MARKUP, "hints": hints, "alternatives": others}
    (tmp_path / "map.html").write_bytes(map_page(city, {"result": result, "retrieved": [], "ties": [None]}))
    page = visit((tmp_path / "map.html").as_uri(), ".best")

    assert ground_under(".position") == [0xB9, 0x70, 0x5A, 255]
    assert ground_under(".alternative") == [0, 0, 0, 0]
    answer, other = (middle(page.locator(f".overview .{mark} circle")) for mark in ("position", "alternative"))
    expect(page.locator(".overview .scale")).to_have_text("10 m")
    metre = page.locator(".overview .scale path").evaluate("bar => bar.getBoundingClientRect().width") / 10
    assert [(answer[axis] - other[axis]) / metre for axis in "xy"] == pytest.approx([5, 35], rel=0.03)
    expect(page.locator(".match")).to_have_text("nothing found")
    expect(page.locator(".entry").last).to_have_text(MARKUP)


def test_locate_draws_an_offline_page_and_replaces_no_other_file(visit, locate, town, tmp_path, capsys):
    index, out = locate.index(town), tmp_path / "out.html"
    index.save(tmp_path / "town.index")
    command = ["locate", str(tmp_path / "town.index"), f"{HINTS} 🪑 {MARKUP}", "--html", str(out)]
    out.write_text("mine")
    assert main(command) == 2
    assert "not a page that cot3dref drew" in capsys.readouterr().err
    assert out.read_text() == "mine"
    out.unlink()
    assert [main(command), main(command)] == [0, 0]
    expect_position(visit(out.as_uri(), ".best"), locate(map=index, text=command[2]))


def test_the_locate_api_takes_points_but_no_path_and_no_other_model(api, locate, town, tmp_path):
    expected = locate(map=town, text=HINTS)["position"]
    assert api(HINTS, town.tolist(), name="/locate")["position"] == pytest.approx(expected, abs=0.02)
    np.savez(tmp_path / "town.npz", xyz=town[:, :3], rgb=town[:, 3:])
    for arguments, message in [
        ((HINTS, str(tmp_path / "town.npz")), "for each point"),
        ((HINTS, [[1, 2, 3]]), "for each point"),
        ((HINTS, []), "no points"),
        ((HINTS, None, cot3dref.DEFAULT_LOCALIZER), "no model named"),
        (("...",), "the description is empty"),
    ]:
        with pytest.raises(AppError, match=message):
            api(*arguments, name="/locate")
