"""The page: one tab for each task. A tab's state is in the browser; the server keeps nothing about a visitor."""

import json
import logging
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from cot3dref.demo.answers import Answerer
from cot3dref.demo.positions import Locator
from cot3dref.demo.questions import Addition
from cot3dref.demo.tabs import Tab, city_tab, room_tab
from cot3dref.demo.uploads import check_received
from cot3dref.viewer.page import script_literal, style_literal, viewer_script
from modeling_cot3dref import InputError

BROWSER = Path(__file__).with_name("browser")
UPLOAD_LIFETIME = 3600


def build_page(answerer: Answerer, locator: Locator) -> gr.Blocks:
    lifetime = (UPLOAD_LIFETIME, UPLOAD_LIFETIME)
    with gr.Blocks(title="CoT3DRef", analytics_enabled=False, delete_cache=lifetime, fill_width=True) as page:
        for tab in room_tab(answerer), city_tab(locator):
            with gr.Tab(tab.name, elem_classes="task"):
                _add_tab(tab, page.upload_file_set)
        _add_api(answerer, locator)
    return page


def _add_tab(tab: Tab, received: Container[str]) -> None:
    """Not through Gradio's events, which reload the page once a connection has been lost."""

    @_replying
    def view(request: Any) -> dict[str, Any]:
        question = tab.question.model_validate(request)
        check_received(question.upload.files if question.upload else (), received)
        return tab.view(question)

    @_replying
    def gather(request: Any) -> dict[str, Any]:
        addition = Addition.model_validate(request)
        check_received(addition.added, received)
        names = {Path(file).name for file in addition.added}
        others = tuple(file for file in addition.upload.files if file in received and Path(file).name not in names)
        kept, note = tab.files_to_keep(addition.upload.model_copy(update={"files": others}), addition.added)
        return {"kept": kept, "added": addition.added, "note": note}

    scripts = [(BROWSER / name).read_text(encoding="utf-8") for name in ("upload.js", "tab.js", *tab.scripts)]
    start = f"new {tab.script_class}(element.firstElementChild, {script_literal(tab.offer)}, {{ server, upload }});"
    script = [viewer_script(tab.viewer), f"const TAB_STYLE = {style_literal(BROWSER)};", *scripts, start]
    gr.HTML(html_template="<div></div>", js_on_load="\n".join(script), server_functions=[view, gather])


def _replying(respond: Callable[[Any], dict[str, Any]]) -> Callable[[Any], str]:
    """Always a reply, since the page takes none for a lost connection; and as text, which Gradio leaves alone."""

    @wraps(respond)
    def reply(request: Any) -> str:
        try:
            return json.dumps(respond(request))
        except InputError as error:
            return json.dumps({"error": str(error)})
        except Exception:
            logging.getLogger(__name__).exception("a request failed")
            return json.dumps({"error": "The server could not answer this."})

    return reply


def _add_api(answerer: Answerer, locator: Locator) -> None:
    def ground(text: str, room: str | list[dict], model: str | None = None, pins: dict | None = None) -> dict:
        """Find the object that `text` describes in `room`: an example's name, or a list with one dict for each object
        (label, cx, cy, cz, sx, sy, sz). `pins` fixes steps of the chain, as in {"1": 17}."""
        with _as_api_error():
            return dict(answerer.ground(text, room, model, pins))

    def locate(text: str, points: list[list[float]] | None = None, model: str | None = None) -> dict:
        """Find the position that `text` describes in the example city, or among `points`: a list with
        [x, y, z, r, g, b] for each."""
        with _as_api_error():
            return locator.locate(text, points, model)

    gr.api(ground, api_name="ground")
    gr.api(locate, api_name="locate")


@contextmanager
def _as_api_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise gr.Error(str(error), print_exception=False) from None
