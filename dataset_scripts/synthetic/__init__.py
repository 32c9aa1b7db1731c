"""Generated rooms, and generated sentences with exact chains over any room."""

from .rooms import ROOM_KINDS, example_room, generate_room

__all__ = ["ROOM_KINDS", "example_room", "generate_room"]
