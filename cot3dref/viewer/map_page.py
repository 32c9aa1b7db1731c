"""A position on its map, as a page."""

from typing import Any

from cot3dref.viewer.page import MAP, offline_page


def map_page(city_map: dict[str, Any], answer: dict[str, Any]) -> bytes:
    """From `map_data` and `answer_data`."""
    return offline_page(MAP, answer["result"]["text"], city_map, answer).encode()
