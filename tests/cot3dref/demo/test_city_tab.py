"""The city tab and the map's offline page, in the browser."""

import base64
import io
import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from cot3dref.cli import main
from cot3dref.demo.spots import example_spots
from cot3dref.viewer.map_page import map_page
from tests.cot3dref.demo.pages import HINTS, MARKUP, ask, enter, expect_files, field, notice, settle, upload

GROUND_UNDER = """(canvas, { x, y }) => {
  const { left, top, width } = canvas.getBoundingClientRect();
  const scale = canvas.width / width;
  return [...canvas.getContext("2d").getImageData((x - left) * scale, (y - top) * scale, 1, 1).data];
}"""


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


def npz(points, scale=1, axes=(0, 1, 2)):
    np.savez(file := io.BytesIO(), xyz=points[:, axes] * scale, rgb=points[:, 3:])
    return file.getvalue()


@pytest.fixture
def page(demo):
    demo.get_by_role("tab", name="Find a position").click()
    enter(demo, "Example city")
    return demo


def test_a_visit_to_the_city(page, api):
    def choose(spot, name):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator(".miss")).to_contain_text(coordinates(spot.position))
        expect(description).to_have_value(spot.text)

    def describe(text, *hints):
        description.fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".said")).to_have_text(hints)

    description = page.get_by_role("textbox", name="Description")
    (first_name, first), (second_name, second), *_ = example_spots().items()
    expect(page.locator(".miss")).to_contain_text(coordinates(first.position))
    result = api(first.text, name="/locate")
    expect_position(page, result)
    assert numbers(page.locator(".miss b")) == pytest.approx([math.dist(result["position"], first.position)], abs=0.06)
    expect(page.locator(".overview .retrieved")).to_have_count(10)

    choose(second, second_name)
    corner, cross = page.locator(".overview svg").bounding_box(), middle(page.locator(".overview .truth"))
    choose(first, first_name)
    page.locator(".overview svg").click(position={axis: cross[axis] - corner[axis] for axis in "xy"})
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


def test_a_maps_settings_go_with_its_file_and_outlive_a_lost_network(page, locate, town):
    expected = locate(map=town, text=HINTS)
    enter(page, "Your own")
    expect(notice(page)).to_have_text("Upload a map to begin.")
    upload(page, {"bad.index": "not an index"})
    expect(notice(page)).to_have_text(re.compile("^bad.index: is not a whole map index"))
    upload(page, {"far.npz": npz(town, scale=[100, 100, -100], axes=(0, 2, 1))})
    expect(notice(page)).to_contain_text("set Units")
    field(page, "Up").select_option("y")
    field(page, "Units").select_option("cm")
    expect(notice(page)).to_contain_text("Describe a position")

    page.context.set_offline(True)
    try:
        page.get_by_role("textbox", name="Description").fill(HINTS)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No connection")).to_be_visible()
    finally:
        page.context.set_offline(False)
    settle(page)
    expect_files(page, "far.npz")
    assert math.dist(numbers(page.locator(".best .where")), expected["position"]) < 3

    upload(page, {"town.npz": npz(town)})
    assert [field(page, label).input_value() for label in ("Up", "Units")] == ["", ""]
    expect_position(page, expected)
    ask(page, "...", "Description")
    expect(notice(page)).to_contain_text("the description is empty")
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
