"""The map viewer's script, and a page that holds it with one answer."""

import html
from pathlib import Path
from typing import Any

from cot3dref.viewer.room_page import PAGE, script_literal

FOLDER = Path(__file__).with_name("map")
SCRIPTS = ("elements.js", "ground.js", "marks.js", "view.js", "panel.js")
FOLLOW_THE_SYSTEMS_THEME = 'document.documentElement.style.colorScheme = "light dark";'


def viewer_script() -> str:
    """JavaScript that defines `Viewer`, styles included."""
    style, *scripts = ((FOLDER / name).read_text(encoding="utf-8") for name in ("style.css", *SCRIPTS))
    return "\n".join([f"const STYLE = {script_literal(style)};", *scripts])


def map_page(city_map: dict[str, Any], answer: dict[str, Any]) -> bytes:
    """One HTML file, which needs no network, from `map_data` and `answer_data`."""
    title, script = html.escape(answer["result"]["text"]), viewer_script() + FOLLOW_THE_SYSTEMS_THEME
    page = PAGE.format(title=title, script=script, room=script_literal(city_map), answer=script_literal(answer))
    return page.encode(errors="replace")
