"""Visitors' files, in the browser."""

import json
import re
import time
from pathlib import Path

import httpx
import pytest
import trimesh
from playwright.sync_api import expect

from cot3dref.demo import page as demo_page
from tests.cot3dref.demo.pages import (
    COLUMNS,
    DEN,
    TEXT,
    ask,
    downloaded,
    enter,
    expect_files,
    field,
    notice,
    pick_files,
    settle,
    table,
    upload,
)

MAT = DEN[-1][2:8]


def mat_box(page):
    settle(page)
    return downloaded(page)["target"]["box"]


def test_settings_go_with_their_file(own):
    in_centimetres = [[*row[:2], *(100 * value for value in row[2:8]), *row[8:]] for row in DEN]
    y_up = [[name, label, x, z, -y, sx, sz, sy, *rgb] for name, label, x, y, z, sx, sy, sz, *rgb in DEN]
    two_scans = table([[scan, *row] for scan in ("attic", "cellar") for row in DEN], ["scan_id", *COLUMNS])
    ask(own, "the mat")
    for label, content, advice, value in [
        ("Units", table(in_centimetres), "set Units to cm", "cm"),
        ("Up", table(y_up), "set Up to y", "y"),
        ("Scan", two_scans, "under Scan", "cellar"),
    ]:
        upload(own, {f"{label}.csv": content})
        expect(notice(own)).to_contain_text(advice)
        if label == "Scan":
            field(own, label).fill(value)
            own.keyboard.press("Enter")
        else:
            field(own, label).select_option(value)
        assert mat_box(own) == pytest.approx(MAT)
        upload(own, {"plain.csv": table()})
        expect_files(own, "plain.csv")
        expect(field(own, label)).to_have_value("")
        assert mat_box(own) == pytest.approx(MAT)


def test_a_good_file_replaces_a_bad_one(own):
    expect(notice(own)).to_have_text("Upload a room to begin.")
    upload(own, {"bad.csv": table([[1, "chair", 0, 0, 0, 1, -1, 1]], COLUMNS[:8])})
    expect(notice(own)).to_have_text("bad.csv, line 2: sy is '-1'; a size cannot be negative")
    upload(own, {"good.csv": table()})
    expect_files(own, "good.csv")
    expect(notice(own)).to_have_text("Describe an object in this room.")
    pick_files(own, {f"{number}.csv": "" for number in range(9)})
    expect(notice(own)).to_contain_text("9 files, but the limit is")
    expect_files(own, "good.csv")
    own.get_by_label("Remove good.csv").click()
    expect(notice(own)).to_have_text("Upload a room to begin.")


def test_a_raw_mesh_is_segmented_until_its_table_is_added(own):
    boxes = [trimesh.creation.box(row[5:8]).apply_translation(row[2:5]) for row in DEN[1:]]
    expect(own.locator(".upload:visible details")).to_contain_text(re.compile("CSV.*RoomPlan.*LAZ.*GLB.*OBJ"))
    upload(own, {"scan.ply": trimesh.util.concatenate(boxes).subdivide_to_size(0.12).export(file_type="ply")})
    ask(own, "the mat")
    expect(own.locator("li.target")).to_be_visible()
    expect(own.locator(".notes:visible")).to_contain_text("scan.ply: has no objects of its own")

    upload(own, {"boxes.csv": table(columns=["object_id", "Thing", *COLUMNS[2:]])})
    expect_files(own, "scan.ply", "boxes.csv")
    expect(notice(own)).to_contain_text("by setting Columns to label=HEADING")
    field(own, "Columns").fill("label=Thing")
    own.keyboard.press("Enter")
    assert mat_box(own) == pytest.approx(MAT)
    expect(own.get_by_role("button", name="Show boxes")).to_be_visible()
    expect(own.locator(".notes:visible")).to_have_count(0)


def test_an_upload_is_deleted_by_the_timer_and_no_longer_answered(serve, visit, monkeypatch):
    monkeypatch.setattr(demo_page, "UPLOAD_LIFETIME", 2)
    page = visit(serve().local_url)
    enter(page, "Your own")
    with page.expect_response(lambda response: "/upload" in response.url) as response:
        upload(page, {"den.csv": table()})
    (stored,), deadline = map(Path, response.value.json()), time.monotonic() + 60
    while stored.exists():
        assert time.monotonic() < deadline
        page.evaluate("new Promise(requestAnimationFrame)")
    ask(page, TEXT)
    expect(notice(page)).to_have_text("den.csv: uploads are deleted after an hour; upload it again")


def test_the_page_opens_no_file_that_was_not_uploaded(url, tmp_path):
    (tmp_path / "den.csv").write_text(table())
    files = [str(tmp_path / "den.csv")]
    tabs = [part["id"] for part in httpx.get(f"{url}config").json()["components"] if part["type"] == "html"]
    question = {"place": "Your own", "model": "bundled", "text": TEXT, "upload": {"files": files}}
    assert len(tabs) == 2
    for tab in tabs:
        for name, data in ("view", question), ("gather", {"upload": {}, "added": files}):
            body = {"session_hash": "", "component_id": tab, "fn_name": name, "data": data}
            reply = json.loads(httpx.post(f"{url}gradio_api/component_server/", json=body).json())
            assert reply == {"error": "den.csv: uploads are deleted after an hour; upload it again"}
