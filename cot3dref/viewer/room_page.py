"""The chain in its room, as a page."""

import html
from typing import Any

from cot3dref.viewer.page import ROOM, offline_page
from cot3dref.viewer.room_data import answer_data, room_data
from modeling_cot3dref.scenes.scene import Scene


def picture_page(scene: Scene, result: dict[str, Any]) -> str:
    return offline_page(ROOM, result["text"], room_data(scene), answer_data(scene, result))


def notebook_frame(page: str) -> str:
    frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 610px; border: 0"'
    return f'<iframe title="The chain in its room" {frame} srcdoc="{html.escape(page)}"></iframe>'
