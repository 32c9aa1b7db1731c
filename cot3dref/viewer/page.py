"""A viewer's script, and an offline page that holds it with one answer."""

import html
import json
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
SHARED, ROOM, MAP = HERE / "shared", HERE / "room", HERE / "map"
PAGE = """<!doctype html>
<html lang="en" style="color-scheme: light dark">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; \
style-src 'unsafe-inline'">
<title>{title}</title>
<body style="margin: 8px auto; padding: 0 8px; max-width: 1200px">
<div id="viewer"></div>
<script>
{script}
new Viewer(document.getElementById("viewer")).show({place}, {answer});
</script>
</html>
"""


def viewer_script(viewer: Path) -> str:
    """JavaScript that defines `Viewer`, from the folder `ROOM` or `MAP`."""
    scripts = [path.read_text(encoding="utf-8") for folder in (SHARED, viewer) for path in sorted(folder.glob("*.js"))]
    return "\n".join([f"const STYLE = {style_literal(viewer)};", *scripts])


def style_literal(folder: Path) -> str:
    return script_literal("".join((own / "style.css").read_text(encoding="utf-8") for own in (SHARED, folder)))


def offline_page(viewer: Path, title: str, place: dict[str, Any], answer: dict[str, Any]) -> str:
    """One HTML file, which needs no network."""
    title = html.escape(title).encode("ascii", "xmlcharrefreplace").decode()
    return PAGE.format(
        title=title, script=viewer_script(viewer), place=script_literal(place), answer=script_literal(answer)
    )


def script_literal(value: Any) -> str:
    """JSON that cannot end the script element around it."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
