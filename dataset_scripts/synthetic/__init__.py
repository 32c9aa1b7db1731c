"""Generated rooms, and generated sentences with exact chains over any room."""

from dataset_scripts.synthetic.closest_pairs import ClosestPairCase, closest_pair_cases
from dataset_scripts.synthetic.rooms.everyday.lived_in import lived_in_room
from dataset_scripts.synthetic.rooms.generation import ROOM_KINDS, example_home, example_room, generate_room
from dataset_scripts.synthetic.rooms.homes import join_rooms
from dataset_scripts.synthetic.rooms.scans import scan_room
from dataset_scripts.synthetic.sentences import GeneratedSentence, generate_sentences
from dataset_scripts.synthetic.showcase import showcase

__all__ = [
    "ROOM_KINDS",
    "ClosestPairCase",
    "GeneratedSentence",
    "closest_pair_cases",
    "example_home",
    "example_room",
    "generate_room",
    "generate_sentences",
    "join_rooms",
    "lived_in_room",
    "scan_room",
    "showcase",
]
