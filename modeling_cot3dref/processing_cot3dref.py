"""From a scene and sentences to the model's inputs, and from its output to results."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import BatchFeature

from .errors import InputError, check_tensor_type
from .grounding.fillers import NO_OBJECT_LABEL, with_fillers
from .grounding.inputs import as_it_stands, layout_inputs, place, point_inputs, viewpoint_inputs
from .grounding.label_inputs import label_inputs
from .grounding.lengths import Lengths
from .grounding.results import Prediction, Result, Sentence, describe
from .hub.processor import TaskProcessor
from .limits import MAX_CHARACTERS, MAX_OBJECTS, MAX_WORD_PIECES, check_limit
from .nn.padding import pad_objects, pad_pieces
from .nn.point_sampling import sample_object_points
from .pipeline_grounding import GroundingPipeline  # noqa: F401 (what is imported here is saved with the processor)
from .scene_loading import is_list_of_sources, load_scene, load_scenes
from .scenes.scene import ObjectId, Scene
from .scenes.sources import is_path

Pins = Mapping[Any, ObjectId]
MAX_PINNED_STEP = 64
SCANNET_MEAN_COLOR = (0.479, 0.432, 0.377)  # of 23 train scans


class GroundingInputs(BatchFeature):
    """The model's arguments. The attributes are what `post_process_grounding` needs besides them."""

    scenes: list[Scene]  # One for each sentence.
    sentences: list[Sentence]

    @property
    def scene(self) -> Scene:
        return self.scenes[0]


class CoT3DRefProcessor(TaskProcessor):
    """Reads scenes, tokenizes sentences and labels, and turns the model's output into results.

    Args:
        tokenizer: The text encoder's.
        object_encoder: What the model reads: `labels` or `points`.
        points_per_object: How many points are drawn from each object.
        mean_color: The training scans' mean of rgb / 256, which is subtracted from every point's.
        no_object: Add the object at which the `released` head points the slots that a sentence does not use.
        context_size: Add empty objects until a scene has this many, as the authors' weights expect.
        centre_rooms: Put each room square on the origin. The authors' weights expect the scan's own frame.
        scene_context: Give what a model with `scene_context` reads, and labels without their numbering.
    """

    def __init__(
        self,
        tokenizer: Any,
        object_encoder: str = "labels",
        points_per_object: int = 1024,
        mean_color: Sequence[float] = SCANNET_MEAN_COLOR,
        no_object: bool = False,
        context_size: int = 0,
        centre_rooms: bool = True,
        scene_context: bool = False,
    ) -> None:
        self.object_encoder = object_encoder
        self.points_per_object = points_per_object
        self.mean_color = list(mean_color)
        self.no_object, self.context_size, self.centre_rooms = no_object, context_size, centre_rooms
        self.scene_context = scene_context
        super().__init__(tokenizer)

    def __call__(
        self,
        scene: Any,
        text: str | Sequence[str],
        scan_id: str | Sequence[str] | None = None,
        pins: Pins | Sequence[Pins | None] | None = None,
        viewpoint: Sequence[Any] | None = None,
        *,
        return_tensors: str = "pt",
        padding: bool | str = True,
        max_length: int | None = None,
        truncation: bool | str = False,
        pad_to_multiple_of: int | None = None,
        **reading: Any,
    ) -> GroundingInputs:
        """Prepare sentences about one scene, or about a scene each. Objects are padded to the largest scene's.

        Args:
            scene, scan_id, reading: As for `load_scene`. `scene` or `scan_id` may list one for each sentence.
            pins: `{step: object id}`, counting steps from 1; or one such mapping for each sentence.
            viewpoint: The speaker's x and y in metres, and heading in radians anticlockwise from the x axis; or one
                such triple for each sentence.
            padding, max_length, truncation, pad_to_multiple_of: As for a tokenizer, but padding is on by default.
        """
        check_tensor_type(return_tensors)
        texts = list(text) if isinstance(text, list | tuple) else [text]
        scenes = _scenes_of(scene, scan_id, len(texts), **reading)
        all_pins = list(pins) if isinstance(pins, list | tuple) else [pins] * len(texts)
        viewpoints = list(viewpoint) if viewpoint is not None and _lists_viewpoints(viewpoint) else [viewpoint]
        if not texts or len(all_pins) != len(texts):
            raise InputError(f"got {len(texts)} sentences and {len(all_pins)} sets of pins")
        for name, given in (("scenes", scenes), ("viewpoints", viewpoints)):
            if len(given) not in (1, len(texts)):
                raise InputError(f"got {len(texts)} sentences and {len(given)} {name}")
        count = max(len(scenes), len(viewpoints))
        scenes, viewpoints = scenes * (count // len(scenes)), viewpoints * (count // len(viewpoints))
        lengths = Lengths(padding, max_length, truncation, pad_to_multiple_of)
        inputs = self.prepare_sentences(scenes, texts, all_pins, lengths)
        inputs.update(self.prepare_scenes(scenes, viewpoints=viewpoints))
        return inputs

    def tokenize(self, texts: Sequence[Any], cut_to: int | None = None) -> Any:
        """Word pieces and their offsets, unpadded. Without `cut_to`, a sentence that is too long is refused."""
        for text in texts:
            if not isinstance(text, str):
                raise InputError(f"the sentence must be text, not {type(text).__name__}")
            check_limit(len(text), MAX_CHARACTERS, "characters", _quoted(text))
        # The tokenizer rejects the lone surrogates that undecodable command lines and JSON escapes can give.
        encodable = [text.encode(errors="replace").decode() for text in texts]
        tokens = self.tokenizer(encodable, return_offsets_mapping=True, split_special_tokens=True, verbose=False)
        for text, pieces, offsets in zip(texts, tokens["input_ids"], tokens["offset_mapping"], strict=True):
            if len(pieces) <= 2:
                raise InputError("the sentence is empty")
            if cut_to:
                del pieces[cut_to - 1 : -1], offsets[cut_to - 1 : -1]
            check_limit(len(pieces) - 2, MAX_WORD_PIECES - 2, "word pieces", _quoted(text))
        return tokens

    def pad_pieces(self, pieces: Sequence[Sequence[int] | np.ndarray]) -> dict[str, Tensor]:
        return pad_pieces(pieces, self.tokenizer.pad_token_id)

    def prepare_sentences(
        self, scene: Scene | list[Scene], texts: Sequence[Any], pins: Sequence[Any], lengths: Lengths | None = None
    ) -> GroundingInputs:
        """The inputs that `forward` needs besides the scenes'. `scene` may list one for each sentence."""
        scenes = scene if isinstance(scene, list) else [scene]
        tokens = self.tokenize(texts, lengths.cut_to if lengths else None)
        counts = list(map(len, tokens["input_ids"]))
        length = lengths.padded(counts) if lengths else max(counts)
        inputs = GroundingInputs(pad_pieces(tokens["input_ids"], self.tokenizer.pad_token_id, length))
        inputs.scenes = scenes * (len(texts) // len(scenes))
        if any(pins):
            positions = [_pinned_positions(own, steps or {}) for own, steps in zip(inputs.scenes, pins, strict=True)]
            inputs["pins"] = pad_objects(positions, -1, np.int64)
        inputs.sentences = [
            Sentence(text, offsets + [(0, 0)] * (length - len(offsets)))
            for text, offsets in zip(texts, tokens["offset_mapping"], strict=True)
        ]
        return inputs

    def prepare_scenes(
        self,
        scenes: Sequence[Scene],
        samples: Sequence[np.ndarray] | None = None,
        viewpoints: Sequence[Any] = (),
        other_names: Sequence[str] = (),
    ) -> dict[str, Tensor]:
        """The arguments of `encode_scene`.

        Args:
            samples: Stands in for the fixed draw of each scene's points.
            viewpoints: One for each scene, or None where the speaker's place is unknown.
            other_names: More rows for `label_token_ids`, which the name adapter trains on.
        """
        for scene in scenes:
            if not len(scene):
                raise InputError(f"{scene.scan_id or 'the scene'} has no objects")
            check_limit(len(scene), MAX_OBJECTS, "objects", scene.scan_id or "the scene")
        placements = [
            place(scene, self.scene_context) if self.centre_rooms else as_it_stands(scene) for scene in scenes
        ]
        inputs = layout_inputs(scenes, placements)
        if viewpoints:
            inputs |= viewpoint_inputs(viewpoints, placements)
        has_fillers = self.no_object or self.context_size > 0
        if self.object_encoder == "labels":
            last_labels = [*other_names, *[NO_OBJECT_LABEL] * has_fillers]
            inputs |= label_inputs(scenes, self.tokenizer, self.scene_context, last_labels)
        else:
            inputs |= point_inputs(samples or list(map(self.sample_points, scenes)), placements, self.mean_color)
        return with_fillers(inputs, self.context_size, self.no_object, self.mean_color) if has_fillers else inputs

    def sample_points(self, scene: Scene, rng: np.random.Generator | None = None) -> np.ndarray:
        if scene.points is None:
            raise InputError(
                f"{scene.scan_id or 'the scene'} has no points, and this model reads points; "
                "give a scan or a point cloud with instance ids, or use a model that reads labels"
            )
        return sample_object_points(scene, self.points_per_object, rng)

    def post_process_grounding(
        self, outputs: Any, inputs: GroundingInputs, top_k: int = 3, details: bool = False
    ) -> list[Result]:
        """One result for each sentence.

        Args:
            top_k: How many alternatives to list.
            details: Add `presence`, and to each step its `span`, its `alternatives` and every object's `probabilities`.
        """
        chains = outputs["chain"].cpu().numpy()
        if "pins" in inputs:
            _check_pins_fit(inputs, (chains >= 0).sum(1))
        probabilities, words = (
            outputs[name].detach().float().softmax(-1).cpu().numpy() for name in ("chain_logits", "word_logits")
        )
        verdicts = (outputs[name].tolist() for name in ("presence", "kind_presence", "found"))
        checks = (
            outputs[name].detach().float().cpu().numpy() if name in outputs else [None] * len(chains)
            for name in ("fits", "unmatched")
        )
        rows = zip(chains, probabilities, words, *verdicts, *checks, strict=True)
        return [
            describe(scene, sentence, Prediction(*row), top_k, details)
            for scene, sentence, row in zip(inputs.scenes, inputs.sentences, rows, strict=True)
        ]


def _scenes_of(source: Any, scan_id: Any, num_sentences: int, **options: Any) -> list[Scene]:
    """One for all sentences, or one for each."""
    if isinstance(scan_id, list | tuple):
        scenes = load_scenes(source, **options)
        return [load_scene(scenes, name) for name in scan_id]
    if scan_id is not None or not is_list_of_sources(source):
        return [load_scene(source, scan_id, **options)]
    if num_sentences == 1:
        return [load_scene(source, **options)]
    if len(source) == 2 or all(map(is_path, source)):
        with suppress(InputError):  # They may be the parts of one scan, such as its table and its point cloud.
            return [load_scene(source, **options)]
    return [load_scene(own, **options) for own in source]


def _lists_viewpoints(viewpoint: Any) -> bool:
    return np.iterable(viewpoint) and any(pose is None or np.ndim(pose) for pose in viewpoint)


def _quoted(text: str) -> str:
    return f"the sentence {text[:30] + '...' * (len(text) > 30)!r}"


def _pinned_positions(scene: Scene, pins: Any) -> np.ndarray:
    """(K,) the position of the object for each step, or -1."""
    if not isinstance(pins, Mapping) or not all(str(step).isdecimal() for step in pins):
        raise InputError(f"pins must map step numbers to object ids, such as {{1: 17}}; got {pins!r}")
    steps = [int(step) for step in pins]
    if not all(1 <= step <= MAX_PINNED_STEP for step in steps):
        raise InputError(f"pins count a chain's steps from 1; got {', '.join(map(str, steps))}")
    positions = np.full(max(steps, default=1), -1)
    for step, object_id in zip(steps, pins.values(), strict=True):
        positions[step - 1] = scene.index_of(object_id)
    return positions


def _check_pins_fit(inputs: GroundingInputs, lengths: np.ndarray) -> None:
    for row, step in torch.nonzero(inputs["pins"] >= 0).tolist():
        if step >= lengths[row]:
            text = _quoted(inputs.sentences[row].text)
            raise InputError(f"cannot pin step {step + 1}: the chain of {text} ends at step {lengths[row]}")
