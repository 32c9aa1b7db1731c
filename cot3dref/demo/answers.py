"""What the room tab and its API answer. Nothing is kept about a visitor: each request says all that it needs."""

from collections.abc import Mapping, Sequence
from typing import Any

from cot3dref import load_pipeline
from cot3dref.demo.offer import chosen_model, public_names
from cot3dref.demo.rooms import RoomChoice, example, open_room
from cot3dref.viewer.room_data import answer_data
from modeling_cot3dref import GroundingPipeline, InputError
from modeling_cot3dref.grounding.results import Result


class Answerer:
    def __init__(self, pipelines: Mapping[str, GroundingPipeline]) -> None:
        self.pipelines = pipelines

    @classmethod
    def load(cls, models: Sequence[str]) -> "Answerer":
        return cls({name: load_pipeline(model) for name, model in public_names(models).items()})

    def view(self, choice: RoomChoice, model: str, text: str, pins: Any) -> tuple[str | None, dict[str, Any]]:
        """The viewer's room, and what it shows in it: an answer, or a message."""
        picture = None
        try:
            scene, picture = open_room(choice)
            if not text.strip():
                return picture, {"message": "Describe an object in this room."}
            result = self._pipeline(model)({"scene": scene, "text": text, "pins": pins}, details=True)
        except InputError as error:
            return picture, {"message": str(error)}
        return picture, {"answer": answer_data(scene, result), "pins": pins}

    def ground(self, text: str, room: Any, model: str | None, pins: Any) -> Result:
        """`room` is an example's name or a list of objects. It never reaches a reader as text, which is a path."""
        if isinstance(room, str):
            room = example(room).room.scene
        elif not (isinstance(room, list) and all(isinstance(row, dict) for row in room)):
            raise InputError("room must be an example's name, or a list with one dict for each object")
        return self._pipeline(model)({"scene": room, "text": text, "pins": pins})

    def _pipeline(self, model: str | None) -> GroundingPipeline:
        return self.pipelines[chosen_model(model, list(self.pipelines))]
