"""The controls and settings that both tabs have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gradio as gr

from cot3dref.demo.uploads import OWN
from modeling_cot3dref import InputError
from modeling_cot3dref.scenes.units_and_axes import METRES_PER_UNIT, TO_Z_UP

UNSTATED = "default"
CHIPS_TEMPLATE = "{{#each value}}<button type='button'>{{this}}</button>{{/each}}"
CHIPS_SCRIPT = """element.addEventListener("click", ({ target }) => {
  if (target.matches("button")) trigger("select", { text: target.textContent });
});"""
PAGE_EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "trigger_mode": "always_last"}
Values = dict[Any, Any]


def heading(title: str, summary: str) -> None:
    gr.HTML(f"<h1>{title}</h1>\n<p>{summary}</p>", elem_classes="heading", js_on_load=None)


def choices(examples: Sequence[str], label: str, models: Sequence[str], elem_id: str) -> tuple[gr.Radio, gr.Dropdown]:
    """Where to look, and with which model."""
    with gr.Row(elem_classes="choices"):
        place = gr.Radio([*examples, OWN], value=examples[0], label=label, container=False, scale=3, elem_id=elem_id)
        return place, gr.Dropdown(list(models), label="Model", container=False, filterable=False, min_width=220)


def chips(texts: Sequence[str], elem_id: str) -> gr.HTML:
    """Buttons whose `select` event carries their text."""
    return gr.HTML(
        texts, html_template=CHIPS_TEMPLATE, js_on_load=CHIPS_SCRIPT, apply_default_css=False, elem_id=elem_id
    )


def frame_fields() -> tuple[gr.Dropdown, gr.Dropdown]:
    return (
        gr.Dropdown([UNSTATED, *TO_Z_UP], label="Up", min_width=90),
        gr.Dropdown([UNSTATED, *METRES_PER_UNIT], label="Units", min_width=90),
    )


def stated(value: str) -> str | None:
    return None if value == UNSTATED else value


@contextmanager
def as_api_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise gr.Error(str(error), print_exception=False) from None
