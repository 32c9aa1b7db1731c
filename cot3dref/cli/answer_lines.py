"""A grounding result in plain words."""

import math
from collections.abc import Iterator
from typing import Any

Step = dict[str, Any]
WHY_NOT_FOUND = {
    "kind": "Nothing in this scene seems to be of that kind",
    "relation": "There are things of that kind, but none seems to lie as described",
}


def answer_lines(result: dict[str, Any]) -> Iterator[str]:
    yield result["text"]
    width = max(len(_name(step)) for step in result["chain"])
    for number, step in enumerate(result["chain"], start=1):
        role = "target" if number == len(result["chain"]) else "anchor"
        line = f'  {number}. {role}  {_name(step):<{width}}  {step["score"]:4.0%}  "{step["phrase"]}"'
        degrees = round(math.degrees(step.get("yaw", 0))) % 360
        details = [f"in {step['room']}" if "room" in step else "", f"yaw {degrees} degrees" if "yaw" in step else ""]
        yield f"{line}  {', '.join(filter(None, details))}".rstrip()
    matches = result["matches"] if len(result["matches"]) > 1 else []
    if matches:
        yield f"  {len(matches)} objects fit: {', '.join(map(_placed_name, matches))}"
    listed = {step["object_id"] for step in matches}
    others = [step for step in result["alternatives"] if step["score"] >= 0.01 and step["object_id"] not in listed]
    if others:
        yield "  or: " + ", ".join(f"{_placed_name(step)} {step['score']:.0%}" for step in others)
    if result["unmatched"]:
        yield "  Nothing in this scene fits " + " or ".join(f'"{phrase}"' for phrase in result["unmatched"]) + "."
    if not result["found"]:
        yield f"  {WHY_NOT_FOUND[result['missing']]}; this is the best guess."


def _name(step: Step) -> str:
    return f"{step['label'] or 'object'} (id {step['object_id']})"


def _placed_name(step: Step) -> str:
    return f"{_name(step)} in {step['room']}" if "room" in step else _name(step)
