"""Serving the page, with its limits."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import gradio as gr

from cot3dref import DEFAULT_LOCALIZER, load_pipeline
from cot3dref.demo.answers import Answerer
from cot3dref.demo.offer import offered_models
from cot3dref.demo.page import build_page
from cot3dref.demo.positions import Locator
from cot3dref.demo.uploads import MOST_BYTES
from modeling_cot3dref import GROUNDING, LOCALIZATION

LONGEST_QUEUE = 32  # of the API
MOST_SESSIONS = 100  # Nothing of ours is kept in them.


def serve(
    models: Sequence[str] = (), host: str | None = None, port: int | None = None, device: str | None = None
) -> None:
    """Without `host` and `port`, Gradio's own apply: loopback and 7860, unless its environment variables are set."""
    load = cache(partial(load_pipeline, device=device))
    offer = offered_models(models, load)
    pipelines = {task: {name: load(model) for name, model in own.items()} for task, own in offer.items()}
    blocks = start(Answerer(pipelines[GROUNDING]), host, port, Locator(pipelines[LOCALIZATION]))
    gc.freeze()  # Going through all that the libraries hold would delay an answer now and then.
    blocks.block_thread()


def start(
    answerer: Answerer, host: str | None = None, port: int | None = None, locator: Locator | None = None
) -> gr.Blocks:
    """Returns once the server answers; `close()` stops it."""
    with suppress(ImportError):
        import_module("matplotlib")  # Where it is installed, Gradio would import it while the first visitor waits.
    locator = locator or Locator({DEFAULT_LOCALIZER: load_pipeline(DEFAULT_LOCALIZER)})
    blocks = build_page(answerer, locator).queue(max_size=LONGEST_QUEUE, api_open=False)
    blocks.launch(
        server_name=host,
        server_port=port,
        prevent_thread_lock=True,
        share=False,
        ssr_mode=False,
        enable_monitoring=False,
        run_history=False,
        max_file_size=MOST_BYTES,
        state_session_capacity=MOST_SESSIONS,
        footer_links=["api"],
        theme=gr.themes.Default(primary_hue="rose", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        css_paths=Path(__file__).with_name("page.css"),
    )
    return blocks
