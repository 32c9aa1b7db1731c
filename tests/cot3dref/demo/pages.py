"""What the browser tests do on a page, and the files that they upload."""

import base64
import io
import json
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import minimum_filter

MARKUP = "<img src=x onerror=alert(1)></script>{{7}}${7}"
TEXT = "the chair closest to the bookshelf"
HINTS = "The pose is north of a gray building. The pose is on-top of a green road."
PHONE = {"viewport": {"width": 360, "height": 560}, "has_touch": True, "is_mobile": True}
COLUMNS = ["object_id", "label", "cx", "cy", "cz", "sx", "sy", "sz", "r", "g", "b"]
# Away from the origin. The floor alone is blue, and one mat each is green and yellow.
DEN = [
    ["floor", "floor", 10, 20, 0, 6.8, 4, 0.02, 0, 0, 255],
    ["west-shelf", "bookshelf", 6.9, 20, 0.9, 0.4, 1.2, 1.8, 90, 90, 90],
    ["east-shelf", "bookshelf", 13.1, 20, 0.9, 0.4, 1.2, 1.8, 90, 90, 90],
    ["west-chair", "chair", 7.6, 20.2, 0.45, 0.5, 0.5, 0.9, 90, 90, 90],
    ["east-chair", "chair", 12, 19.8, 0.45, 0.5, 0.5, 0.9, 90, 90, 90],
    ["green", MARKUP, 10, 19, 0.02, 0.6, 0.6, 0.02, 0, 255, 0],
    ["yellow", "mat", 10, 21, 0.02, 0.6, 0.6, 0.02, 255, 255, 0],
]
COLORS = {
    "target": lambda r, g, b: (r == 222) & (g == 28) & (b == 90),
    "outline": lambda r, g, b: (r > 200) & (g < 70) & (b < 130),
    "floor": lambda r, g, b: (b > r + 40) & (abs(r - g) < 12),
    "pale floor": lambda r, g, b: (b > 200) & (r > 110) & (r < 170),
    "green": lambda r, g, b: (g > r + 70) & (g > b + 70) & (abs(r - b) < 70),
    "yellow": lambda r, g, b: (r > b + 70) & (g > b + 70) & (abs(r - g) < 12),
}
NEXT_FRAME = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"


def table(rows=DEN, columns=COLUMNS):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


def pixels(page, color, margin=0):
    """(P, 2) x and y of the canvas's pixels that have this colour, as has everything within `margin` of them."""
    address = page.locator("canvas:visible").evaluate(f"canvas => {NEXT_FRAME}.then(() => canvas.toDataURL())")
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    *rgb, opacity = np.moveaxis(np.array(image, dtype=int), 2, 0)
    return np.argwhere(minimum_filter(COLORS[color](*rgb) & (opacity > 200), 2 * margin + 1))[:, ::-1]


def amid(points):
    """The one nearest to their mean, as a position to click."""
    return dict(zip("xy", points[np.square(points - points.mean(0)).sum(1).argmin()].tolist(), strict=True))


def settle(page):
    page.locator(".tab[aria-busy=false]:visible").wait_for()


def notice(page):
    return page.locator(".notice:visible")


def field(page, label):
    return page.locator("label:visible", has=page.get_by_text(label, exact=True)).locator("select, input")


def enter(page, place):
    page.get_by_role("radio", name=place).check()
    settle(page)


def ask(page, text, name="Sentence"):
    page.get_by_role("textbox", name=name).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def pick_files(page, files):
    """`files` has text or bytes by name."""
    contents = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in contents.items()]
    page.locator(".upload:visible [type=file]").set_input_files(payloads)


def upload(page, files):
    pick_files(page, files)
    for name in files:
        expect(page.get_by_label(f"Remove {name}")).to_be_visible()
    settle(page)


def expect_files(page, *names):
    expect(page.locator(".files:visible span")).to_have_text(names)


def expect_chain(page, *object_ids):
    expect(page.locator(".step .id")).to_have_text([f"#{object_id}" for object_id in object_ids])


def correct(page, step, name):
    page.locator(".step").nth(step - 1).click()
    page.get_by_label("Correct this step").select_option(label=name)
    page.get_by_role("button", name="Use it").click()
    settle(page)


def downloaded(page, button="Download JSON"):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    text = Path(download.value.path()).read_text()
    return json.loads(text) if "JSON" in button else text


def ids(result):
    return [step["object_id"] for step in result["chain"]]
