"""The localization tab's controls, and what each of them does."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from cot3dref.demo.controls import PAGE_EVENT, Values, as_api_error, chips, choices, frame_fields, heading, stated
from cot3dref.demo.positions import MOST_CELLS, Locator, MapChoice
from cot3dref.demo.spots import Spot, example_spots, spot_near
from cot3dref.demo.uploads import OWN
from cot3dref.viewer.map_page import viewer_script

EXAMPLE = "Example city"
SUMMARY = "Describe where you stand. The model finds that position in a city's raw point cloud."
ABOUT_THE_EXAMPLE = """This city is generated. Click the map, or a button above, for a description of that spot made
from the city's true objects. The model sees only the words and the raw points."""
UPLOAD_HELP = f"""A PLY or NPZ point cloud with colours, x to the east and y to the north, of at most {MOST_CELLS} cells
(with the bundled model, one for each 10 m square). For a larger map, upload the `.index` file that `cot3dref index`
writes, of up to 50 MB. The bundled model has seen generated cities only. Uploads are deleted within two hours."""
INDEXING = "Indexing the map. The example takes a few seconds, and a large upload up to a minute."
VIEWER_SCRIPT = """
const viewer = new Viewer(element.querySelector(".viewer"), (position) => trigger("select", { position }));
let map, drawn;
const show = () => {
  if (props.value.key !== props.map.key) return; // The two arrive one after the other.
  if (drawn !== props.map.key) [map, drawn] = [JSON.parse(props.map.json), props.map.key];
  viewer.show(map, props.value.answer, props.value);
};
watch(["map", "value"], show);
show();
"""
NO_MAP = {"key": "", "json": "null"}
# A queue of its own, so that indexing a map holds up no question about a room.
ONE_AT_A_TIME: dict[str, Any] = {"concurrency_id": "localizer", "concurrency_limit": 1}


class CityTab:
    """Nothing is generated or indexed until a visitor opens `tab`."""

    def __init__(self, locator: Locator, tab: gr.Tab) -> None:
        self.locator = locator
        self._lay_out()
        self._connect(tab)
        gr.api(self.locate, api_name="locate", **ONE_AT_A_TIME)

    def locate(self, text: str, points: list[list[float]] | None = None, model: str | None = None) -> dict:
        """Find the position that `text` describes in the example city, or among `points`: a list with
        [x, y, z, r, g, b] for each."""
        with as_api_error():
            return self.locator.locate(text, points, model)

    def _lay_out(self) -> None:
        heading("IFRP-T2P", SUMMARY)
        self.map, self.model = choices([EXAMPLE], "Map", list(self.locator.pipelines), "maps")
        with gr.Row(visible=False) as self.upload:
            self.file = gr.File(label="Your map", height=170, elem_id="map-file")
            with gr.Column():
                gr.Markdown(UPLOAD_HELP)
                with gr.Row():
                    self.up, self.units = frame_fields()
        with gr.Row(equal_height=True):
            # With one line at least and several at most, a long text wraps and Enter still submits.
            size = {"max_lines": 8, "scale": 8, "min_width": 300}
            self.text = gr.Textbox(label="Description", container=False, elem_id="describe", **size)
            self.find = gr.Button("Locate", variant="primary", min_width=90)
        with gr.Column(elem_id="examples") as self.examples:
            self.spots = chips([], "spots")
            gr.HTML(ABOUT_THE_EXAMPLE, elem_id="about", js_on_load=None)
        self.viewer = gr.HTML(
            {"key": "", "message": INDEXING},
            map=NO_MAP,
            html_template="<div class='viewer'></div>",
            js_on_load=viewer_script() + VIEWER_SCRIPT,
            elem_id="city",
        )
        self.drawn = gr.Textbox(visible=False)
        self.spot = gr.JSON(visible=False)

    def _connect(self, tab: gr.Tab) -> None:
        inputs = {self.map, self.model, self.file, self.up, self.units, self.text, self.drawn, self.spot}
        outputs = [self.viewer, self.drawn, self.text, self.spot, self.spots, self.upload, self.examples]
        asking = [self.text.submit, self.find.click, self.model.change]
        uploading = [self.file.change, self.up.change, self.units.change]
        handlers: list[tuple[list, Callable]] = [
            ([tab.select], self._open),
            ([self.map.change], self._enter_map),
            ([self.spots.select], self._take_example),
            ([self.viewer.select], self._take_click),
            (asking + uploading, self._ask),
        ]
        for triggers, handler in handlers:
            gr.on(triggers, handler, inputs, outputs, **PAGE_EVENT, **ONE_AT_A_TIME)

    def _open(self, values: Values) -> Iterator[Values]:
        """Coming back to the tab leaves it as it was."""
        yield from [gr.skip()] if values[self.drawn] or values[self.map] == OWN else self._enter_map(values)

    def _enter_map(self, values: Values) -> Iterator[Values]:
        is_own = values[self.map] == OWN
        changes = {self.upload: gr.update(visible=is_own), self.examples: gr.update(visible=not is_own)}
        if is_own:
            yield from self._respond(values, changes | {self.text: ""})
        else:
            spots = example_spots()
            yield from self._respond(values, changes | {self.spots: list(spots)} | self._at(next(iter(spots.values()))))

    def _take_example(self, values: Values, event: gr.EventData) -> Iterator[Values]:
        yield from self._respond(values, self._at(example_spots()[event.text]))

    def _take_click(self, values: Values, event: gr.EventData) -> Iterator[Values]:
        yield from self._respond(values, self._at(spot_near(event.position)))

    def _ask(self, values: Values) -> Iterator[Values]:
        yield from self._respond(values, {})

    def _at(self, spot: Spot) -> Values:
        return {self.text: spot.text, self.spot: spot.position}

    def _respond(self, values: Values, changes: Values) -> Iterator[Values]:
        """A map is far larger than an answer, so it is sent only when its key changes."""
        values, choice = values | changes, MapChoice(values[self.model])
        if values[self.map] == OWN:
            frame = stated(values[self.up]), stated(values[self.units])
            choice = MapChoice(choice.model, False, values[self.file] and str(values[self.file]), *frame)
        is_new = choice.key != values[self.drawn]
        if is_new and (choice.is_example or choice.file):
            yield changes | self._showing(NO_MAP, {"message": INDEXING})
            changes = {}  # What is typed meanwhile stays.
        picture, shown = self.locator.view(choice, str(values[self.text] or ""), values[self.spot])
        shown["pickable"] = choice.is_example
        if is_new or not picture:
            yield changes | self._showing({"key": choice.key, "json": picture} if picture else NO_MAP, shown)
        else:
            yield changes | {self.viewer: shown | {"key": choice.key}}

    def _showing(self, city_map: dict[str, str], shown: dict[str, Any]) -> Values:
        key = city_map["key"]
        return {self.viewer: gr.update(value=shown | {"key": key}, map=city_map), self.drawn: key}
