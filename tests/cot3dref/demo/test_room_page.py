"""The room's picture by itself, in the browser. Most answers are written here, and not a model's."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from cot3dref.cli import main
from cot3dref.viewer.room_page import picture_page
from modeling_cot3dref import load_scene
from tests.cot3dref.demo.pages import (
    COLUMNS,
    DEN,
    MARKUP,
    TEXT,
    ask,
    downloaded,
    expect_chain,
    ids,
    pixels,
    table,
)

GREY = [90, 90, 90]


@pytest.fixture
def draw(visit, tmp_path):
    """Each picture takes the place of the last."""

    def open_picture(rows, target, text="the chairs by the red bed", columns=COLUMNS, **fields):
        scene = load_scene([dict(zip(columns, row, strict=True)) for row in rows], up="z")
        step = {"object_id": target, "phrase": text[4:10], "span": [4, 10], "alternatives": []}
        step["probabilities"] = np.eye(len(scene))[scene.index_of(target)].tolist()
        result = {"text": text, "chain": [step], "matches": [step], "unmatched": [], "missing": None} | fields
        (tmp_path / "room.html").write_text(picture_page(scene, result), encoding="utf-8")
        if pages:
            pages[0].reload()
        else:
            pages.append(visit((tmp_path / "room.html").as_uri()))
        return pages[0]

    pages = []
    return open_picture


def test_the_offline_page_needs_nothing_else_names_its_pins_and_shows_markup_as_text(visit, tmp_path):
    (tmp_path / "den.csv").write_text(table())
    text, out = f"the chair 🪑 {MARKUP}", tmp_path / "out.html"
    assert main(["ground", str(tmp_path / "den.csv"), text, "--pin", "1=green", "--html", str(out)]) == 0
    page = visit(out.as_uri())
    expect(page.locator(".sentence")).to_have_text(text)
    expect(page.locator(".step .label").first).to_have_text(MARKUP)
    expect(page.locator(".role").first).to_contain_text("your choice")
    expect(page.locator(".asked")).to_have_text("Answered by cot3dref-relational.")
    result = downloaded(page)
    assert (result["model"], result["pins"]) == ("cot3dref-relational", {"1": "green"})
    page.locator(".step").first.click()
    expect(page.locator(".other")).to_have_count(3)


def test_a_notebook_shows_a_result(browser, ground):
    result = ground(scene="example", text=TEXT)
    page = browser.new_page()
    page.set_content(result._repr_html_())
    expect_chain(page.frame_locator("iframe"), *ids(result))
    page.close()


def test_every_match_is_marked_and_unmatched_words_are_named(draw):
    page = draw(DEN, "west-chair")
    expect(page.locator(".remarks")).to_be_hidden()
    one_outline = len(pixels(page, "outline"))
    matches = [{"object_id": f"{side}-chair"} for side in ("west", "east")]
    page = draw(DEN, "west-chair", matches=matches, unmatched=["red", "bed"])
    expect(page.locator(".remarks")).to_have_text(
        "Nothing here fits “red” or “bed”. 2 objects fit, and all are marked."
    )
    expect(page.locator(".sentence u")).to_have_text(["red", "bed"])
    expect(page.locator(".matches .id")).to_have_text(["#east-chair"])
    assert len(pixels(page, "outline")) > one_outline + 300


def test_a_target_that_is_not_found_is_called_a_guess(draw):
    for missing, cause in ("kind", "there is no “toilet” here"), ("relation", "no “toilet” here lies as described"):
        page = draw(DEN, "west-chair", "the toilet by the shelf", missing=missing, matches=[])
        expect(page.locator(".remarks")).to_have_text(f"Not found: {cause}. This is only the best guess.")
        expect(page.locator(".role")).to_have_text("best guess")


def test_a_turned_box_is_drawn_turned_and_says_so(draw):
    yaw, columns = math.radians(30), [*COLUMNS, "yaw", "room"]
    plank = ["p", "plank", 10, 20, 0.02, 2, 0.3, 0.02, 0, 255, 0, yaw, "den"]
    ahead = ["m", "mat", 10 + 2 * math.cos(yaw), 20 + 2 * math.sin(yaw), 0.02, 0.3, 0.3, 0.02, 255, 255, 0, 0, "den"]
    page = draw([[*DEN[0], 0, "den"], plank, ahead, [*DEN[3], -yaw, "den"]], "west-chair", columns=columns)
    expect(page.locator(".where")).to_have_text("in den · turned -30°")
    green, yellow = pixels(page, "green"), pixels(page, "yellow")
    along, to_the_mat = np.linalg.eigh(np.cov(green.T))[1][:, -1], yellow.mean(0) - green.mean(0)
    assert abs(along @ to_the_mat) / np.hypot(*to_the_mat) > 0.995


def test_a_home_shows_the_targets_storey_and_surroundings(draw):
    def storey(height, color):
        return [
            [f"floor {height}", "floor", 0, 0, height, 40, 40, 0.1, *GREY],
            [f"bed {height}", "bed", 17, 16, height + 0.3, 2, 1.5, 0.5, *color],
            [f"cup {height}", "cup", 18.5, 18.5, height + 0.8, 0.1, 0.1, 0.1, *GREY],
        ]

    for height, shown, hidden in (0, "green", "yellow"), (5, "yellow", "green"):
        page = draw(storey(0, [0, 255, 0]) + storey(5, [255, 255, 0]), f"cup {height}")
        assert len(pixels(page, shown)) > 5000  # With the whole home in view it would have about 500.
        assert len(pixels(page, hidden)) == 0


def test_the_picture_follows_dark_mode_and_frames_each_new_answer(den):
    def brightness():
        return den.locator("section:visible").evaluate(
            "node => parseInt(getComputedStyle(node).backgroundColor.slice(4))"
        )

    first = pixels(den, "target").mean(0)
    den.get_by_label("Zoom in").click(click_count=5)
    for _ in range(25):
        den.locator("canvas:visible").press("Shift+ArrowLeft")
    assert len(pixels(den, "target")) == 0
    ask(den, TEXT)
    assert pixels(den, "target").mean(0) == pytest.approx(first, abs=1)

    assert (brightness(), len(pixels(den, "pale floor")) > 20_000) == (255, True)
    den.emulate_media(color_scheme="dark")
    expect(den.locator("canvas:visible")).to_have_css("color", "rgb(255, 255, 255)")
    assert (brightness() < 50, len(pixels(den, "pale floor")) < 2000) == (True, True)
