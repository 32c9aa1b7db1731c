"""Random changes to a training scene that leave its sentences true, or that remove their target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cot3dref.training.grounding.examples import Example, Step, is_vague
from cot3dref.training.grounding.label_noise import LabelNoise
from cot3dref.training.grounding.other_rooms import among_other_rooms
from cot3dref.training.grounding.settings import AugmentSettings, GroundingRecipe
from cot3dref.training.sources import Source
from dataset_scripts.augment_points import ObjectBank, add_point_noise, swap_objects
from dataset_scripts.lexicon import might_mean, other_labels
from dataset_scripts.synthetic.language.nouns import STRUCTURE
from modeling_cot3dref import CoT3DRefConfig, InputError, Scene
from modeling_cot3dref.grounding.label_inputs import is_numbered
from modeling_cot3dref.scenes.scene import class_name, turn_xy
from modeling_cot3dref.scenes.zones import FEWEST_IN_ROOM, find_zones

CROPPED_SIZE = 40
CENTRE_NOISE, SIZE_NOISE = 0.03, 0.06
DETECTOR_MISSES, DETECTOR_LABEL_ERRORS, MOST_DETECTIONS = 0.1, 0.2, 40
GUESS_SCORES, CONFIDENT_SCORES = (0.45, 0.88), (0.8, 1.03)
GHOST_SCORES = (-4, -1.7)  # powers of ten
UNSCORED_GUESSES = 0.08  # Some users pass a classifier's labels without its scores.
REMOVALS_AMONG_GUESSES, REMOVALS_AMONG_CONFIDENT, REMOVALS_WITH_KIN = 0.4, 0.4, 0.5
RENAMED_CLASSES = 0.4


class AugmentedScene(NamedTuple):
    """Attributes:
    scene: What the model sees.
    originals: (n,) each object's position in the stored scene; -1 for a false detection, or one from another room.
    true_labels: What each object really is; empty for a false detection.
    examples: The sentences, mirrored if the scene is.
    samples: (n, P, 6) sampled points, for a `points` model.
    has_true_labels: Whether the model sees those.
    """

    scene: Scene
    originals: np.ndarray
    true_labels: Sequence[str]
    examples: Sequence[Example]
    samples: np.ndarray | None = None
    has_true_labels: bool = True
    viewpoint: np.ndarray | None = None


@dataclass
class Augmenter:
    """`rooms` are those that may be put around a scene. With `scores_guesses`, predicted labels get a score."""

    settings: AugmentSettings
    label_noise: LabelNoise
    bank: ObjectBank | None = None
    rooms: Sequence[Scene] = ()
    scores_guesses: bool = False

    def __call__(
        self,
        scene: Scene,
        examples: Sequence[Example],
        samples: np.ndarray | None,
        rng: np.random.Generator,
        viewpoint: Sequence[float] | None = None,
        among_others: bool = False,
    ) -> AugmentedScene:
        chance = {name: rng.random() < share for name, share in vars(self.settings).items()}
        # A sentence may ask for "chair 3" by that name.
        may_relabel = samples is None and not any(map(is_numbered, scene.labels))
        is_detected = chance["detections"] and may_relabel
        is_guessed = chance["predicted_labels"] and may_relabel and not is_detected
        is_confident = chance["confident_scores"] and self.scores_guesses and not (is_guessed or is_detected)
        if is_guessed or is_detected:
            chance["remove_target_class"] &= self.scores_guesses and rng.random() < REMOVALS_AMONG_GUESSES
        chance["remove_target_class"] |= is_confident and rng.random() < REMOVALS_AMONG_CONFIDENT
        originals = _kept_objects(scene, examples, chance, is_detected, rng)
        stored = replace(scene, points=None, point_objects=None)
        scene = stored.select(originals)
        if is_confident and samples is None:
            scene, originals = _with_confident_scores(stored, originals, examples, rng)
        samples = None if samples is None else self._change_points(samples[originals], scene, chance, rng)
        if among_others and samples is None and viewpoint is None:
            scene = among_other_rooms(scene, examples, self.rooms, rng)
            originals = np.pad(originals, (0, len(scene) - len(originals)), constant_values=-1)

        true_labels = scene.labels
        if is_confident and scene.scores is not None:
            true_labels = tuple(np.where(scene.scores > 10 ** GHOST_SCORES[1], scene.labels, "").tolist())
        if is_guessed:
            scene = self._guess(scene, rng)
        elif is_detected:
            scene, originals = self._detect(scene, originals, rng)
            true_labels += ("",) * (len(scene) - len(true_labels))
        elif chance["other_names"] and may_relabel:
            scene = _renamed(scene, rng)
        if chance["box_noise"] or is_detected:
            scene = replace(scene, boxes=_jittered(scene.boxes, rng.uniform(0, 1.5), rng))
        if chance["drop_colors"]:
            scene = replace(scene, colors=None)

        pose = None if viewpoint is None else np.array(viewpoint)
        twins = [example.mirrored for example in examples if example.mirrored]
        if chance["mirror"] and len(twins) == len(examples):
            examples, (scene, samples) = twins, _mirrored(scene, samples)
            pose = None if pose is None else pose * [-1, 1, -1] + [0, 0, np.pi]
        if chance["any_turn"] or chance["quarter_turn"]:
            angle = rng.uniform(0, 2 * np.pi) if chance["any_turn"] else rng.integers(4) * np.pi / 2
            # Without yaws, as in a table of boxes that were fitted to a scan that nobody aligned.
            scene = replace(scene, boxes=scene.turned(angle).aligned_boxes, yaws=None)
            samples = None if samples is None else turn_xy(samples, angle)
            pose = None if pose is None else turn_xy(pose, angle) + np.array([0, 0, angle])
        return AugmentedScene(scene, originals, true_labels, examples, samples, not (is_guessed or is_detected), pose)

    def _guess(self, scene: Scene, rng: np.random.Generator) -> Scene:
        scene = replace(scene, labels=self.label_noise.guess(scene, self.settings.extra_label_errors, rng))
        if not self.scores_guesses or rng.random() < UNSCORED_GUESSES:
            return scene
        return replace(scene, scores=np.full(len(scene), rng.uniform(*GUESS_SCORES)))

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
    recipe: GroundingRecipe, sources: Sequence[Source], layouts: Sequence[Scene], config: CoT3DRefConfig
) -> Augmenter:
    label_noise, bank, reads_points = LabelNoise(layouts), None, config.object_encoder == "points"
    if recipe.augment.object_swap and reads_points:
        scenes = (source.scenes[scan] for source in sources for scan in source.scan_ids)
        bank = ObjectBank(scenes, recipe.data.points_per_object, seed=recipe.seed)
    if recipe.augment.predicted_labels == 1 and not reads_points and not label_noise.knows_guesses:
        raise InputError("the recipe trains on predicted labels, and the scenes have no predicted_label column")
    return Augmenter(recipe.augment, label_noise, bank, layouts, config.scene_context)


def _kept_objects(
    scene: Scene, examples: Sequence[Example], chance: dict[str, bool], is_detected: bool, rng: np.random.Generator
) -> np.ndarray:
    names = np.array([class_name(label) for label in scene.labels])
    dropped = np.zeros(len(scene), bool)
    if chance["drop_structure"] or is_detected:
        dropped |= np.isin(names, list(STRUCTURE))
    if is_detected:
        dropped |= rng.random(len(scene)) < DETECTOR_MISSES
    # A home would lose what tells its rooms apart.
    if chance["crop"] and len(scene) > CROPPED_SIZE and not _is_home(scene):
        dropped |= _surplus(names, dropped, examples, rng)
    if chance["remove_anchor_class"]:
        dropped |= _one_kind(names, [step for example in examples for step in example.steps[:-1]], rng)
    dropped[[position for example in examples for position in example.steps[-1].candidates]] = False
    if chance["remove_target_class"]:
        dropped |= _one_kind(names, [example.steps[-1] for example in examples], rng)
    return np.arange(len(scene)) if dropped.all() else np.flatnonzero(~dropped)


def _with_confident_scores(
    stored: Scene, originals: np.ndarray, examples: Sequence[Example], rng: np.random.Generator
) -> tuple[Scene, np.ndarray]:
    """What a good detector gives: right labels with high scores. A removed target may stay, scoring next to 0."""
    gone = np.setdiff1d([position for example in examples for position in example.targets], originals).astype(int)
    ghosts = gone[rng.random(len(gone)) < 0.6]
    high = rng.uniform(*CONFIDENT_SCORES, size=rng.choice([1, len(originals)])).clip(max=1)
    scores = np.concatenate([np.broadcast_to(high, len(originals)), 10 ** rng.uniform(*GHOST_SCORES, len(ghosts))])
    scene = replace(stored.select(np.concatenate([originals, ghosts])), scores=scores)
    return scene, np.pad(originals, (0, len(ghosts)), constant_values=-1)


@lru_cache(maxsize=50_000)
def _is_home(scene: Scene) -> bool:
    return bool((np.bincount(find_zones(scene)) >= FEWEST_IN_ROOM).sum() > 1)


def _one_kind(names: np.ndarray, steps: Sequence[Step], rng: np.random.Generator) -> np.ndarray:
    """(N,) the class of one of the steps and, most of the time, all else that its words might mean."""
    steps = [step for step in steps if step.candidates and not is_vague(step.phrase)]
    if not steps:
        return np.zeros(len(names), bool)
    step, with_kin = steps[rng.integers(len(steps))], rng.random() < REMOVALS_WITH_KIN
    is_kin = np.array([with_kin and might_mean(step.phrase, name) for name in names.tolist()])
    return is_kin | np.isin(names, names[list(step.candidates)])


def _renamed(scene: Scene, rng: np.random.Generator) -> Scene:
    """Some classes under other names, as another user's table might have them."""
    names = {
        label: others[rng.integers(len(others))]
        for label in dict.fromkeys(scene.labels)
        if label not in STRUCTURE and (others := other_labels(label)) and rng.random() < RENAMED_CLASSES
    }
    return replace(scene, labels=tuple(names.get(label, label) for label in scene.labels))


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
