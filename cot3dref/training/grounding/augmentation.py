"""Random changes to a training scene that leave its sentences true, or that remove their target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cot3dref.training.grounding.examples import Example
from cot3dref.training.grounding.label_noise import LabelNoise
from cot3dref.training.grounding.settings import AugmentSettings, GroundingRecipe
from cot3dref.training.sources import Source
from dataset_scripts.augment_points import ObjectBank, add_point_noise, swap_objects
from dataset_scripts.synthetic.language.nouns import STRUCTURE
from modeling_cot3dref import InputError, Scene
from modeling_cot3dref.scenes.scene import normalize_label, turn_xy

CROPPED_SIZE = 40
CENTRE_NOISE, SIZE_NOISE = 0.03, 0.06
DETECTOR_MISSES, DETECTOR_LABEL_ERRORS, MOST_DETECTIONS = 0.1, 0.2, 40


class AugmentedScene(NamedTuple):
    """Attributes:
    scene: What the model sees.
    originals: (n,) each object's position in the stored scene, or -1 for a false detection.
    examples: The sentences, mirrored if the scene is.
    samples: (n, P, 6) sampled points, for a `points` model.
    has_true_labels: Whether a missing name means a missing object.
    """

    scene: Scene
    originals: np.ndarray
    examples: Sequence[Example]
    samples: np.ndarray | None
    has_true_labels: bool


@dataclass
class Augmenter:
    settings: AugmentSettings
    label_noise: LabelNoise
    bank: ObjectBank | None = None

    def __call__(
        self, scene: Scene, examples: Sequence[Example], samples: np.ndarray | None, rng: np.random.Generator
    ) -> AugmentedScene:
        chance = {name: rng.random() < share for name, share in vars(self.settings).items()}
        is_detected = chance["detections"] and samples is None
        is_guessed = chance["predicted_labels"] and samples is None and not is_detected
        targets = [example.steps[-1].candidates[0] for example in examples]
        names = np.array([normalize_label(label) for label in scene.labels])

        dropped = np.zeros(len(scene), bool)
        if chance["drop_structure"] or is_detected:
            dropped |= np.isin(names, list(STRUCTURE))
        if is_detected:
            dropped |= rng.random(len(scene)) < DETECTOR_MISSES
        if chance["crop"]:
            dropped |= _surplus(names, dropped, examples, rng)
        dropped[targets] = False
        if chance["remove_target_class"] and not (is_guessed or is_detected):
            dropped |= names == names[rng.choice(targets)]
        originals = np.arange(len(scene)) if dropped.all() else np.flatnonzero(~dropped)
        scene = replace(scene, points=None, point_objects=None).select(originals)
        samples = None if samples is None else self._change_points(samples[originals], scene, chance, rng)

        if is_guessed:
            scene = replace(scene, labels=self.label_noise.guess(scene, self.settings.extra_label_errors, rng))
        if is_detected:
            scene, originals = self._detect(scene, originals, rng)
        if chance["box_noise"] or is_detected:
            scene = replace(scene, boxes=_jittered(scene.boxes, rng.uniform(0, 1.5), rng))
        if chance["drop_colors"]:
            scene = replace(scene, colors=None)

        twins = [example.mirrored for example in examples if example.mirrored]
        if chance["mirror"] and len(twins) == len(examples):
            examples, (scene, samples) = twins, _mirrored(scene, samples)
        if chance["any_turn"] or chance["quarter_turn"]:
            angle = rng.uniform(0, 2 * np.pi) if chance["any_turn"] else rng.integers(4) * np.pi / 2
            # Without yaws, as in a table of boxes that were fitted to a scan that nobody aligned.
            scene = replace(scene, boxes=scene.turned(angle).aligned_boxes, yaws=None)
            samples = None if samples is None else turn_xy(samples, angle)
        return AugmentedScene(scene, originals, examples, samples, not (is_guessed or is_detected))

    def _change_points(
        self, samples: np.ndarray, scene: Scene, chance: dict[str, bool], rng: np.random.Generator
    ) -> np.ndarray:
        if chance["object_swap"] and self.bank:
            samples = swap_objects(samples, scene.labels, self.bank, rng)
        return add_point_noise(samples, rng) if chance["point_noise"] else samples

    def _detect(self, scene: Scene, originals: np.ndarray, rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
        """What a detector gives: some wrong labels, and less confident second boxes on or near real objects."""
        count = len(scene)
        copies = rng.integers(count, size=rng.integers(max(min(MOST_DETECTIONS - count, count), 1)))
        scene = scene.select(np.concatenate([np.arange(count), copies]))
        is_false = np.arange(len(scene)) >= count
        is_wrong = rng.random(len(scene)) < np.where(is_false, 0.6, DETECTOR_LABEL_ERRORS)
        labels = tuple(
            self.label_noise.error(label, rng.random()) if wrong else label
            for label, wrong in zip(scene.labels, is_wrong, strict=True)
        )
        boxes = np.concatenate([scene.boxes[:count], _jittered(scene.boxes[count:], 6, rng)])
        scores = np.where(is_false, rng.beta(0.6, 2.5, len(scene)), rng.beta(4 - 2 * is_wrong, 0.6))
        scene = replace(scene, labels=labels, boxes=boxes, scores=scores)
        return scene, np.concatenate([originals, np.full(len(copies), -1)])


def new_augmenter(
    recipe: GroundingRecipe, sources: Sequence[Source], layouts: Sequence[Scene], reads_points: bool
) -> Augmenter:
    label_noise, bank = LabelNoise(layouts), None
    if recipe.augment.object_swap and reads_points:
        scenes = (source.scenes[scan] for source in sources for scan in source.scan_ids)
        bank = ObjectBank(scenes, recipe.data.points_per_object, seed=recipe.seed)
    if recipe.augment.predicted_labels == 1 and not reads_points and not label_noise.knows_guesses:
        raise InputError("the recipe trains on predicted labels, and the scenes have no predicted_label column")
    return Augmenter(recipe.augment, label_noise, bank)


def _surplus(
    names: np.ndarray, dropped: np.ndarray, examples: Sequence[Example], rng: np.random.Generator
) -> np.ndarray:
    """(N,) objects of classes that no sentence speaks of, as many as keep the scene above `CROPPED_SIZE`."""
    mentioned = [position for example in examples for step in example.steps for position in step.candidates]
    spare = np.flatnonzero(~np.isin(names, names[mentioned]) & ~dropped)
    surplus = np.zeros(len(names), bool)
    surplus[rng.permutation(spare)[: max((~dropped).sum() - CROPPED_SIZE, 0)]] = True
    return surplus


def _jittered(boxes: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    noise = strength * rng.standard_normal(boxes.shape)
    centres = boxes[:, :3] + CENTRE_NOISE * noise[:, :3] * boxes[:, 3:].clip(max=1)
    return np.hstack([centres, boxes[:, 3:] * np.exp(SIZE_NOISE * noise[:, 3:])])


def _mirrored(scene: Scene, samples: np.ndarray | None) -> tuple[Scene, np.ndarray | None]:
    flip = np.array([-1, 1, 1, 1, 1, 1], np.float32)
    scene = replace(scene, boxes=scene.boxes * flip, yaws=None if scene.yaws is None else -scene.yaws)
    return scene, None if samples is None else samples * flip
