"""What `interfaces.py` times inside one running process. It prints the median seconds of each kind of call as JSON.

python benchmarks/interface_sessions.py {pipeline,space,locator} QUERIES ROOM_OR_MAP...
"""

import csv
import json
import sys
import time
from collections.abc import Callable, Sequence
from statistics import median

from cot3dref import DEFAULT_LOCALIZER, DEFAULT_MODEL, load_pipeline
from cot3dref.cli.arguments import quiet_libraries


def time_questions(ask: Callable[[str, str], object], texts: Sequence[str], rooms: Sequence[str]) -> dict[str, float]:
    """The first room warms up. Each other gets one question, and the last gets all the rest."""

    def seconds(room: str, text: str) -> float:
        started = time.perf_counter()
        ask(room, text)
        return time.perf_counter() - started

    new_rooms = list(map(seconds, rooms, texts))[1:]
    return {"new_room": median(new_rooms), "one_more": median(seconds(rooms[-1], text) for text in texts[len(rooms) :])}


def pipeline(texts: Sequence[str], rooms: Sequence[str]) -> dict[str, float]:
    ground = load_pipeline()
    return time_questions(lambda room, text: ground({"scene": room, "text": text}), texts, rooms)


def space(texts: Sequence[str], rooms: Sequence[str]) -> dict[str, float]:
    """Through the demo's HTTP API on loopback. Each request carries its room."""
    from gradio_client import Client

    from cot3dref.demo.answers import Answerer
    from cot3dref.demo.server import start

    def ask(room: str, text: str) -> object:
        with open(room, newline="") as file:
            return client.predict(text, list(csv.DictReader(file)), None, None, api_name="/ground")

    blocks = start(Answerer.load([DEFAULT_MODEL]), "127.0.0.1")
    client = Client(blocks.local_url, verbose=False, analytics_enabled=False, token=False)
    try:
        return time_questions(ask, texts, rooms)
    finally:
        client.close()
        blocks.close()


def locator(texts: Sequence[str], maps: Sequence[str]) -> dict[str, float]:
    locate = load_pipeline(DEFAULT_LOCALIZER)
    return time_questions(lambda index, text: locate({"map": index, "text": text}), texts, maps)


SESSIONS = {"pipeline": pipeline, "space": space, "locator": locator}


def main(name: str, queries: str, *rooms: str) -> None:
    quiet_libraries()
    with open(queries) as lines:
        texts = [json.loads(line)["text"] for line in lines]
    print(json.dumps(SESSIONS[name](texts, rooms)))


if __name__ == "__main__":
    main(*sys.argv[1:])
