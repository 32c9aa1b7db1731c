"""What the room tab and its API answer."""

from collections.abc import Mapping, Sequence
from typing import Any

from cot3dref import load_pipeline
from cot3dref.demo.edits import edited_room, table_rows
from cot3dref.demo.gathering import files_to_keep
from cot3dref.demo.offer import chosen_model, public_names
from cot3dref.demo.questions import RoomQuestion
from cot3dref.demo.rooms import example, read_upload
from cot3dref.demo.turns import Turns
from cot3dref.demo.uploads import Upload
from cot3dref.viewer.room_data import answer_data
from modeling_cot3dref import GroundingPipeline, InputError
from modeling_cot3dref.grounding.results import Result


class Answerer:
    def __init__(self, pipelines: Mapping[str, GroundingPipeline]) -> None:
        self.pipelines, self._turns = pipelines, Turns()

    @classmethod
    def load(cls, models: Sequence[str]) -> "Answerer":
        return cls({name: load_pipeline(model) for name, model in public_names(models).items()})

    def view(self, question: RoomQuestion) -> dict[str, Any]:
        """The room, unless the page has it, with an `answer`, an `error` or `advice`."""
        if question.upload and not question.upload.files:
            return {"advice": "Upload a room to begin."}
        asked = question.model_dump(include={"text", "pins", "viewpoint"})
        with self._turns.take():
            room = read_upload(question.upload) if question.upload else example(question.place).room
            edits, reply = None, dict[str, Any](notes=room.notes)
            try:
                if question.rows is not None:
                    room, edits = edited_room(room, question.rows), question.rows
                if question.text.strip():
                    result = self._pipeline(question.model)({"scene": room.scene, **asked}, details=True)
                    reply["answer"] = answer_data(room.scene, result | asked | {"model": question.model})
            except InputError as error:
                reply["error"] = str(error)
            reply |= question.sending(lambda: {"picture": room.picture, "rows": table_rows(room.scene)}, edits)
        return reply if "answer" in reply else reply | {"advice": "Describe an object in this room."}

    def files_to_keep(self, upload: Upload, added: list[str]) -> tuple[list[str], str]:
        with self._turns.take():
            return files_to_keep(upload, added)

    def ground(self, text: str, room: Any, model: str | None, pins: Any) -> Result:
        """`room` is an example's name or a list of objects. It never reaches a reader as text, which is a path."""
        if isinstance(room, str):
            room = example(room).room.scene
        elif not (isinstance(room, list) and all(isinstance(row, dict) for row in room)):
            raise InputError("room must be an example's name, or a list with one dict for each object")
        with self._turns.take():
            return self._pipeline(model)({"scene": room, "text": text, "pins": pins})

    def _pipeline(self, model: str | None) -> GroundingPipeline:
        return self.pipelines[chosen_model(model, list(self.pipelines))]
