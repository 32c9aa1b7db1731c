"""The grounding tab's controls, and what each of them does."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from cot3dref.demo.answers import Answerer
from cot3dref.demo.controls import PAGE_EVENT, Values, as_api_error, chips, choices, frame_fields, heading, stated
from cot3dref.demo.rooms import RoomChoice, examples
from cot3dref.demo.uploads import OWN
from cot3dref.viewer.room_page import viewer_script

SUMMARY = "Describe an object in a room. The model finds it step by step, through the objects that you mention."
UPLOAD_HELP = """An object table (CSV or JSON) with `label, cx, cy, cz, sx, sy, sz`, a PLY or NPZ point cloud with
instance ids (and a table of its labels), or a GLB with named objects. Uploads are deleted within two hours."""
VIEWER_SCRIPT = """
const correct = (pins) => trigger("edit", { pins, text: JSON.parse(props.value.answer.json).text });
const viewer = new Viewer(element.querySelector(".viewer"), correct);
let room, drawn;
const show = () => {
  if (props.value.key !== props.room.key) return; // The two arrive one after the other.
  if (drawn !== props.room.key) [room, drawn] = [JSON.parse(props.room.json), props.room.key];
  viewer.show(room, props.value.answer, props.value);
};
watch(["room", "value"], show);
show();
"""
# Every request takes its turn in one queue, since a pipeline keeps the last room's encoding.
ONE_AT_A_TIME: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}


class RoomTab:
    def __init__(self, answerer: Answerer) -> None:
        self.answerer = answerer
        self._lay_out()
        self._connect()
        gr.api(self.ground, api_name="ground", **ONE_AT_A_TIME)

    def ground(self, text: str, room: str | list[dict], model: str | None = None, pins: dict | None = None) -> dict:
        """Find the object that `text` describes in `room`: an example's name, or a list with one dict for each object
        (label, cx, cy, cz, sx, sy, sz). `pins` fixes steps of the chain, as in {"1": 17}."""
        with as_api_error():
            return dict(self.answerer.ground(text, room, model, pins))

    def _lay_out(self) -> None:
        name, (_, sentences) = next(iter(examples().items()))
        models, choice = list(self.answerer.pipelines), RoomChoice(name)
        picture, shown = self.answerer.view(choice, models[0], sentences[0], {})
        room = _room_property(choice, picture)
        heading("CoT3DRef", SUMMARY)
        self.room, self.model = choices(list(examples()), "Room", models, "rooms")
        with gr.Row(visible=False) as self.upload:
            self.files = gr.File(label="Your room", file_count="multiple", height=170)
            with gr.Column():
                gr.Markdown(UPLOAD_HELP)
                with gr.Row():
                    self.up, self.units = frame_fields()
                    self.scan = gr.Textbox(label="Scan", placeholder="if several", max_lines=1, min_width=90)
        with gr.Row():
            self.text = gr.Textbox(sentences[0], label="Sentence", container=False, max_lines=1, scale=8, elem_id="ask")
            self.find = gr.Button("Find it", variant="primary", min_width=90)
        self.sentences = chips(sentences, "sentences")
        self.viewer = gr.HTML(
            shown | {"key": room["key"]},
            room=room,
            html_template="<div class='viewer'></div>",
            js_on_load=viewer_script() + VIEWER_SCRIPT,
        )
        self.drawn = gr.Textbox(choice.key, visible=False)

    def _connect(self) -> None:
        inputs = {self.room, self.model, self.files, self.up, self.units, self.scan, self.text, self.drawn}
        outputs = [self.viewer, self.drawn, self.text, self.sentences, self.upload]
        asking = [self.text.submit, self.find.click, self.model.change]
        uploading = [self.files.change, self.up.change, self.units.change, self.scan.submit]
        handlers: list[tuple[list, Callable]] = [
            ([self.room.change], self._enter_room),
            ([self.sentences.select], self._take_sentence),
            ([self.viewer.edit], self._correct),
            (asking + uploading, self._ask),
        ]
        for triggers, handler in handlers:
            gr.on(triggers, handler, inputs, outputs, **PAGE_EVENT, **ONE_AT_A_TIME)

    def _enter_room(self, values: Values) -> Values:
        is_own = values[self.room] == OWN
        sentences = [] if is_own else examples()[values[self.room]].sentences
        text = next(iter(sentences), "")
        changes = {self.text: text, self.sentences: sentences, self.upload: gr.update(visible=is_own)}
        return changes | self._respond(values, text, {})

    def _take_sentence(self, values: Values, event: gr.EventData) -> Values:
        return {self.text: event.text} | self._respond(values, event.text, {})

    def _correct(self, values: Values, event: gr.EventData) -> Values:
        """The sentence is the one on show, whatever has been typed since."""
        return self._respond(values, event.text, event.pins)

    def _ask(self, values: Values) -> Values:
        return self._respond(values, values[self.text], {})

    def _respond(self, values: Values, text: Any, pins: Any) -> Values:
        choice = RoomChoice(values[self.room])
        if choice.name == OWN:
            up, units = stated(values[self.up]), stated(values[self.units])
            choice = RoomChoice(OWN, tuple(map(str, values[self.files] or ())), values[self.scan], up, units)
        picture, shown = self.answerer.view(choice, values[self.model], str(text or ""), pins)
        room = _room_property(choice, picture)
        shown["key"] = room["key"]
        if room["key"] == values[self.drawn]:
            return {self.viewer: shown}
        return {self.viewer: gr.update(value=shown, room=room), self.drawn: room["key"]}


def _room_property(choice: RoomChoice, picture: str | None) -> dict[str, str]:
    """A room is far larger than an answer, so it is sent only when its key changes."""
    return {"key": choice.key, "json": picture} if picture else {"key": "", "json": "null"}
