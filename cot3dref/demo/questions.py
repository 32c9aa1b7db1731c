"""What a tab sends, and the part of the reply that both tabs share."""

import hashlib
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from cot3dref.demo.uploads import Upload


class Addition(BaseModel):
    upload: Upload
    added: list[str]


class Question(BaseModel):
    """`upload` is None for an example. `drawn` is the key of the room or map that the page already has."""

    place: str
    model: str
    upload: Upload | None = None
    drawn: str | None = None

    def sending(self, describe: Callable[[], dict[str, Any]], *more: Any) -> dict[str, Any]:
        """A place is far larger than an answer, so it is sent only when it, or `more` that it depends on, changes."""
        key = hashlib.sha256(ascii((self.place, self.upload, more)).encode()).hexdigest()
        return {"key": key} if key == self.drawn else {"key": key, "place": describe()}


class RoomQuestion(Question):
    """`rows` is the room's table, if the visitor has edited it."""

    text: str
    rows: list[dict[str, str]] | None = None
    pins: dict[str, str] = {}
    viewpoint: list[float] | None = None


class MapQuestion(Question):
    """`spot` is the last one described. Without `text`, it is to be described."""

    text: str | None = None
    spot: list[float] | None = None
