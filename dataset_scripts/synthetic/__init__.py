"""Generated rooms, and generated sentences with exact chains over any room."""

from .rooms import ROOM_KINDS, example_room, generate_room
from .sentences import GeneratedSentence, generate_sentences

__all__ = ["ROOM_KINDS", "GeneratedSentence", "example_room", "generate_room", "generate_sentences"]
