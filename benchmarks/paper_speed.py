"""MVT with the causal head at the paper's size, in float32 on one core, against the authors' code.

    python benchmarks/paper_speed.py

The weights are random, so nothing is downloaded. Times are this process's CPU time.
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from statistics import mean, median
from typing import Any

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from cot3dref.training.grounding.augmentation import AugmentedScene
from cot3dref.training.grounding.chain_labels import chain_labels
from cot3dref.training.grounding.examples import Example, Step
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.model_setup import model_config
from cot3dref.training.optimization import build_optimizer
from cot3dref.training.processes import keep_cpu_work
from cot3dref.training.recipe import load_recipe
from dataset_scripts.synthetic import generate_room
from modeling_cot3dref import CoT3DRefModel, CoT3DRefProcessor, GroundingPipeline, Scene

# The authors' model with 52 slots, 4 views and 26 word pieces: model time alone, on one core of this speed.
BASELINE_GFLOPS = 87
BASELINE_STEP_SECONDS, BASELINE_GIGABYTES, BASELINE_SENTENCE_SECONDS, BASELINE_QUESTION_SECONDS = 34.8, 13.3, 0.39, 3.25

# Nr3D's test set: the mean number of objects in each sixth and each third of its sentences, and its sentences a room.
TRAINING_ROOMS, EVALUATION_ROOMS, SENTENCES_PER_ROOM = (19, 28, 33, 41, 48, 71), (23, 37, 59), 58
SENTENCE_PIECES = (7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 20, 25)  # The mean of each twelfth.
CLASS_NAME_PIECES = {
    3: 224,
    4: 273,
    5: 84,
    6: 17,
    7: 5,
    8: 2,
    9: 2,
}  # How many of ScanNet's 607 names have each length.
ANCHORS = 2  # 94% of Nr3D's sentences have this many or fewer.
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"w{number}" for number in range(30_517))]


def paper_model(recipe: GroundingRecipe) -> tuple[CoT3DRefModel, CoT3DRefProcessor]:
    tokenizer = BertTokenizer(vocab={piece: number for number, piece in enumerate(VOCABULARY)})
    config = model_config(recipe)
    config.class_names = [words(length) for length, count in CLASS_NAME_PIECES.items() for _ in range(count)]
    config.class_token_ids = tokenizer(config.class_names)["input_ids"]
    model = CoT3DRefModel.from_text_model(config, BertModel(BertConfig(num_hidden_layers=recipe.text_layers)))
    # An untrained head would end its chains at random.
    head: Any = model.chain_head
    head.presence.output.bias.data.fill_(10)
    is_used = torch.where(torch.arange(config.num_steps - 1) < ANCHORS, 10, -10)[:, None]
    head.pathway.is_used.register_forward_hook(lambda _, __, logits: logits + is_used)
    return model, CoT3DRefProcessor(tokenizer, "points", recipe.data.points_per_object)


def words(pieces: int) -> str:
    """A text that has so many word pieces with the two special ones."""
    return " ".join(VOCABULARY[number] for number in np.random.randint(5, len(VOCABULARY), pieces - 2))


def sentences(count: int) -> list[str]:
    return [words(SENTENCE_PIECES[number * len(SENTENCE_PIECES) // count]) for number in range(count)]


def room_of_size(count: int) -> Scene:
    """Furniture from as many generated rooms as it takes."""
    rooms = [generate_room(count + number, points_per_object=1024) for number in range(count // 10 + 1)]
    points = np.concatenate([room.points for room in rooms if room.points is not None])[: count * 1024]
    boxes = np.concatenate([room.boxes for room in rooms])[:count]
    owners = np.arange(count, dtype=np.int32).repeat(1024)
    return Scene(tuple(range(count)), ("object",) * count, boxes, points=points, point_objects=owners)


def training_batch(recipe: GroundingRecipe, processor: CoT3DRefProcessor, num_steps: int) -> dict[str, Any]:
    rooms = [room_of_size(count) for count in TRAINING_ROOMS]
    texts = np.random.permutation(sentences(recipe.batch_size)).tolist()
    batch: dict[str, Any] = processor.pad_pieces(processor.tokenize(texts)["input_ids"])
    batch |= processor.prepare_scenes(rooms)
    example = Example(0, tuple(Step((step,), (step + 1, step + 2), step) for step in range(ANCHORS + 1)), (), 1)
    examples = [example] * recipe.data.sentences_per_scene
    scenes = [AugmentedScene(room, np.arange(len(room)), room.labels, examples) for room in rooms]
    classes = [np.arange(len(room)) for room in rooms]
    return batch | {
        "labels": chain_labels(scenes, classes, num_steps, max(TRAINING_ROOMS), batch["input_ids"].shape[1])
    }


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def matrix_gflops() -> float:
    product = partial(torch.mm, torch.randn(2048, 2048), torch.randn(2048, 2048), out=torch.zeros(2048, 2048))
    return 2 * 2048**3 / 1e9 / median(seconds(product) for _ in range(5))


def time_answers(model: CoT3DRefModel, processor: CoT3DRefProcessor) -> tuple[float, float]:
    """Seconds a sentence in evaluation, and for one more question. Both include the processor and the results."""
    ground = GroundingPipeline(model.eval(), processor=processor, device="cpu")
    ground({"scene": room_of_size(8), "text": words(8)})
    evaluating, asking = [], []
    for room in map(room_of_size, EVALUATION_ROOMS):
        queries = [{"scene": room, "text": text} for text in sentences(SENTENCES_PER_ROOM)]
        evaluating.append(seconds(partial(ground, queries)) / len(queries))
        asking.append(median(seconds(partial(ground, query)) for query in queries[5::12]))
    return mean(evaluating), mean(asking)


def time_training(model: CoT3DRefModel, processor: CoT3DRefProcessor, recipe: GroundingRecipe, steps: int) -> float:
    keep_cpu_work()
    batch = training_batch(recipe, processor, model.config.num_steps)
    optimizer = build_optimizer(model.train(), recipe.optimizer, has_bf16=False)

    def step() -> None:
        model(**batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    step()
    return median(seconds(step) for _ in range(steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3, help="training steps to time, after one to warm up")
    steps = parser.parse_args().steps
    torch.set_num_threads(1)
    np.random.seed(0)
    recipe = load_recipe("mvt-points")
    model, processor = paper_model(recipe)

    rates = [matrix_gflops()]
    sentence, question = time_answers(model, processor)
    rates.append(matrix_gflops())
    step = time_training(model, processor, recipe, steps)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    rate = median([*rates, matrix_gflops()])

    scale = BASELINE_GFLOPS / rate
    rows = [
        ("training step, batch 24", "s", step, BASELINE_STEP_SECONDS * scale),
        ("peak memory", "GB", gigabytes, BASELINE_GIGABYTES),
        ("evaluation, a sentence", "s", sentence, BASELINE_SENTENCE_SECONDS * scale),
        ("one more question", "s", question, BASELINE_QUESTION_SECONDS * scale),
    ]
    print(f"{model.num_parameters() / 1e6:.0f} M parameters; torch.mm runs at {rate:.0f} GFLOP/s")
    print(f"{'':<26}{'ours':>9}   {'authors':>9}   {'ratio':>8}")
    for name, unit, ours, theirs in rows:
        print(f"{name:<26}{ours:>9.3f} {unit:<2}{theirs:>9.3f} {unit:<2}{theirs / ours:>7.1f}x")


if __name__ == "__main__":
    main()
