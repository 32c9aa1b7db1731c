"""The viewer's script, and a page that holds it with one answer."""

import html
import json
from pathlib import Path
from typing import Any

from cot3dref.viewer.room_data import answer_data, room_data
from modeling_cot3dref.scenes.scene import Scene

VIEWER = Path(__file__).with_name("room")
SCRIPTS = ("camera.js", "points.js", "marks.js", "room.js", "panel.js")
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; \
style-src 'unsafe-inline'">
<title>{title}</title>
<body style="margin: 8px auto; padding: 0 8px; max-width: 1200px">
<div id="viewer"></div>
<script>
{script}
new Viewer(document.getElementById("viewer")).show({room}, {answer});
</script>
</html>
"""


def viewer_script() -> str:
    """JavaScript that defines `Viewer`, styles included."""
    style = f"const STYLE = {script_literal((VIEWER / 'viewer.css').read_text(encoding='utf-8'))};"
    return "\n".join([style, *((VIEWER / name).read_text(encoding="utf-8") for name in SCRIPTS)])


def picture_page(scene: Scene, result: dict[str, Any]) -> str:
    """One HTML file, which needs no network."""
    title = html.escape(result["text"]).encode("ascii", "xmlcharrefreplace").decode()
    room, answer = script_literal(room_data(scene)), script_literal(answer_data(scene, result))
    return PAGE.format(title=title, script=viewer_script(), room=room, answer=answer)


def notebook_frame(page: str) -> str:
    frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 610px; border: 0"'
    return f'<iframe title="The chain in its room" {frame} srcdoc="{html.escape(page)}"></iframe>'


def script_literal(value: Any) -> str:
    """JSON that cannot end the script element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
