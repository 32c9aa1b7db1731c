"""Asking and correcting in the browser."""

import math

import pytest
from playwright.sync_api import expect

from cot3dref.demo.rooms import examples
from tests.cot3dref.demo.pages import (
    MARKUP,
    PHONE,
    TEXT,
    amid,
    ask,
    correct,
    downloaded,
    enter,
    expect_chain,
    expect_files,
    ids,
    notice,
    pick_files,
    pixels,
    settle,
    table,
)

REQUESTS = "**/component_server/"
ROLES = ("button", "textbox", "searchbox", "combobox", "radio", "radiogroup", "checkbox", "img")


def sentence_box(page):
    return page.get_by_role("textbox", name="Sentence")


def test_examples_are_answered_and_an_upload_waits_meanwhile(den, ground):
    def answer(room, text):
        return ground(scene=examples()[room].room.scene, text=text)

    page = den
    enter(page, "Study")
    expect_chain(page, *ids(answer("Study", examples()["Study"].sentences[0])))
    enter(page, "Home")
    text = examples()["Home"].sentences[2]
    page.get_by_role("button", name=text, exact=True).click()
    expect(page.locator(".sentence")).to_have_text(text)
    expected = answer("Home", text)
    expect_chain(page, *ids(expected))
    expect(page.locator("mark[data-number='1']")).to_contain_text(expected["chain"][0]["phrase"].split()[0])
    expect(page.locator("li.target .where")).to_contain_text(f"in {expected['target']['room']}")
    assert len(pixels(page, "target")) > 100

    enter(den, "Your own")
    ask(den, f"the chair {MARKUP}")
    expect(den.locator(".sentence")).to_have_text(f"the chair {MARKUP}")
    assert downloaded(den)["scan_id"] == "den"


def test_a_correction_outlives_a_change_of_model_and_is_in_the_download(den):
    for side in ("west", "east"):
        correct(den, 1, f"bookshelf #{side}-shelf")
        expect_chain(den, f"{side}-shelf", f"{side}-chair")
    model = den.get_by_role("combobox", name="Model")
    sentence_box(den).fill("the half-ty")
    model.select_option("points")
    expect(notice(den)).to_contain_text("den has no points")
    model.select_option("twin")
    expect(den.locator(".asked")).to_have_text("Answered by twin.")
    expect(den.locator(".sentence")).to_have_text(TEXT)
    expect(den.locator(".role")).to_have_text(["anchor · your choice", "target"])
    expect(sentence_box(den)).to_have_value("the half-ty")
    result = downloaded(den)
    assert (ids(result), result["model"], result["pins"]) == (["east-shelf", "east-chair"], "twin", {"1": "east-shelf"})
    ask(den, "the mat")
    assert downloaded(den)["pins"] == {}


def test_the_floor_and_a_double_click_close_a_step_and_one_click_corrects_it(den):
    canvas, floor, green = den.locator("canvas:visible"), amid(pixels(den, "floor", 12)), amid(pixels(den, "green", 3))
    for act, where in (canvas.click, floor), (canvas.dblclick, green), (canvas.click, green):
        expect(den.get_by_text("your choice")).to_have_count(0)
        den.locator("li.target .step").click()
        expect(den.locator("li.open")).to_have_count(1)
        act(position=where)
        expect(den.locator("li.open")).to_have_count(0)
        settle(den)
        is_corrected = (act, where) == (canvas.click, green)
        assert downloaded(den)["pins"] == ({"2": "green"} if is_corrected else {})
    expect(den.locator("li.target .step .label")).to_have_text(MARKUP)


def test_the_keyboard_browses_then_commits_and_keeps_its_focus(den):
    first, chooser = den.locator(".step").first, den.get_by_label("Correct this step")
    first.press("Enter")
    expect(first).to_be_focused()
    for _ in range(3):
        chooser.press("ArrowDown")
    expect(chooser.locator("option:checked")).to_have_text("bookshelf #west-shelf")
    chooser.press("ArrowUp")
    settle(den)
    expect(den.get_by_text("your choice")).to_have_count(0)
    expect(chooser).to_be_focused()
    chooser.press("Enter")
    expect(first).to_contain_text("your choice")
    expect(first).to_contain_text("#east-shelf")
    expect(first).to_be_focused()
    undo = den.get_by_role("button", name="Undo corrections")
    undo.press("Enter")
    expect(first).not_to_contain_text("your choice")
    expect(undo).to_be_focused()


def test_on_a_slow_link_typed_text_stays_and_a_late_reply_is_dropped(own):
    page, held = own, []
    page.route(REQUESTS, lambda route: held.append(route))
    for room in ("Office", "Kitchen"):
        with page.expect_request(REQUESTS):
            page.get_by_role("radio", name=room).check()
    sentence_box(page).press("Control+a")
    page.keyboard.type("my own words")
    expect(page.get_by_text("Working…")).to_be_visible()
    while len(held) < 2:
        page.evaluate("new Promise(requestAnimationFrame)")
    for route in reversed(held):
        with page.expect_request_finished():
            route.continue_()
    settle(page)
    expect(page.locator(".sentence")).to_have_text(examples()["Kitchen"].sentences[0])
    expect(sentence_box(page)).to_have_value("my own words")
    expect(page.get_by_text("Working…")).to_have_count(0)


def test_a_lost_network_loses_nothing(den):
    den.evaluate("window.isFirstLoad = true")
    den.context.set_offline(True)
    try:
        sentence_box(den).fill("the mat")
        den.keyboard.press("Enter")
        sentence_box(den).fill("the next one")
        expect(den.get_by_text("No connection")).to_be_visible()
        pick_files(den, {"nook.csv": table()})
        for _ in range(2):  # Three seconds of attempts.
            den.wait_for_event("requestfailed", lambda request: "component_server" in request.url)
        expect(den.get_by_text("Failed to fetch").filter(visible=True)).to_have_count(0)
    finally:
        den.context.set_offline(False)
    expect_files(den, "nook.csv")
    settle(den)
    expect(den.locator(".sentence")).to_have_text("the mat")
    expect(sentence_box(den)).to_have_value("the next one")
    expect(den.get_by_role("radio", name="Your own")).to_be_checked()
    assert den.evaluate("window.isFirstLoad")


def test_on_a_phone_the_target_and_errors_stay_in_view(visit, url, den):
    def swipe(fingers, right, down):
        box, touch = page.locator("canvas").bounding_box(), page.context.new_cdp_session(page)
        for kind, share in ("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1), ("touchEnd", None):
            places = () if share is None else range(fingers)
            points = [
                {"x": box["x"] + 100 + 90 * n + share * right, "y": box["y"] + 200 + share * down, "id": n}
                for n in places
            ]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    page = visit(url, **PHONE)
    ask(page, "the plant")  # It stands in a corner.
    for _ in range(4):
        page.get_by_label("Zoom in").tap()
    assert math.dist(pixels(page, "target").mean(0), [163, 163]) < 90
    page.locator("canvas").evaluate("canvas => canvas.scrollIntoView()")
    for mode, fingers, shift in ("turn", 2, [30, 24]), ("move", 1, [-30, -24]):
        expect(page.locator("canvas")).to_have_attribute("data-mode", mode)
        before = pixels(page, "target").mean(0)
        swipe(fingers, *shift)
        after = pixels(page, "target").mean(0)
        assert after - before == pytest.approx(shift, abs=12)
        page.get_by_role("button", name="Move").click()  # Chromium may take a tap just after a swipe as its end.

    enter(page, "Your own")
    expect(notice(page)).to_have_text("Upload a room to begin.")  # The den is another visitor's.
    page.evaluate("scrollTo(0, 0)")
    pick_files(page, {"bad.csv": "a,b\n1,2\n"})
    expect(notice(page)).to_contain_text("bad.csv")
    expect(notice(page)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_speaker_is_placed_in_the_scenes_own_coordinates(den):
    box = den.locator("canvas:visible").bounding_box()
    green, yellow = ([box[a] + amid(pixels(den, color))[a] for a in "xy"] for color in ("green", "yellow"))
    den.get_by_role("button", name="Place the speaker").click()
    den.mouse.move(*green)
    den.mouse.down()
    den.mouse.move(*yellow, steps=2)
    den.mouse.up()
    expect(den.locator(".asked")).to_contain_text("The speaker is at")
    assert downloaded(den)["viewpoint"] == pytest.approx([10, 19, math.pi / 2], abs=0.15)
    den.get_by_label("Turn the speaker left").click()
    ask(den, "the chair in front of me")
    assert downloaded(den)["viewpoint"] == pytest.approx([10, 19, 3 * math.pi / 4], abs=0.15)
    den.get_by_label("Remove the speaker").click()
    settle(den)
    assert downloaded(den)["viewpoint"] is None


def test_a_table_is_edited_and_asked_again_and_every_control_has_a_label(den):
    def edit(label, text):
        den.get_by_label(label, exact=True).fill(text)
        den.keyboard.press("Tab")
        settle(den)

    ask(den, "the piano")
    den.get_by_text("Edit the objects").click()
    edit("label of row 6", "piano")
    expect_chain(den, "yellow")
    expect(den.get_by_label("room of row 6")).to_be_focused()
    edit("sy of row 6", "-1")
    expect(den.locator(".editor .notice")).to_contain_text("row 6: sy is '-1'")
    den.get_by_label("Remove row 6").click()
    den.get_by_role("button", name="Add an object").click()
    edit("label of row 0", "piano, old")
    edit("cx of row 0", "11.5")
    expect_chain(den, 6)
    assert downloaded(den)["target"]["box"][0] == 11.5
    assert downloaded(den, "Download CSV").splitlines()[1].startswith('6,"piano, old",,11.5,')

    den.get_by_role("button", name="Undo edits").click()
    expect(den.get_by_label("label of row 6")).to_have_value("mat")
    den.locator(".step").first.click()
    lines = [line.strip("- :") for line in den.locator("body").aria_snapshot().splitlines()]
    controls = [line for line in lines if line.split()[0].rstrip(":") in ROLES]
    assert len(controls) > 100
    assert [line for line in controls if not line.partition(" ")[2].startswith('"')] == []
