import os
import string
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ScanNet rooms and annotation files."""
    folder = os.environ.get("COT3DREF_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("COT3DREF_DATA does not name a folder")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny_text_model(tmp_path_factory):
    """The folder of an untrained one-layer BERT that knows a few words and spells the rest."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("text-model")
    letters = string.ascii_lowercase + string.digits + string.punctuation
    words = "the chair table desk closest farthest to from with on of left right is that book ##shelf red".split()  # noqa: SIM905
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *(f"##{c}" for c in letters)]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 24}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_settings(tiny_text_model):
    """Recipe overrides for a model that trains in seconds."""
    model = {"text_model_name": tiny_text_model, "hidden_size": 16, "intermediate_size": 16, "num_layers": 2}
    model |= {"chain_intermediate_size": 16, "num_word_layers": 1, "point_widths": "[[8], [8], [16]]"}
    run = ["epochs=1", "batch_size=8", "mixed_precision=no", "data.points_per_object=32", "validation.times=1"]
    return [*run, *(f"model.{name}={value}" for name, value in model.items())]


@pytest.fixture(scope="session")
def tiny_dataset(tmp_path_factory):
    """Generated rooms with points: 16 train, 2 validate and 2 test."""
    from dataset_scripts.generated_datasets import build_generated_rooms

    folder = tmp_path_factory.mktemp("datasets") / "rooms"
    build_generated_rooms(folder, rooms=20, sentences_per_room=4, points_per_object=32)
    return folder


@pytest.fixture(scope="session")
def make_model(tiny_settings):
    """Builds an untrained tiny model and its processor from config settings."""
    import torch

    from cot3dref.training.model_setup import model_config, new_model, new_processor
    from cot3dref.training.recipe import load_recipe
    from modeling_cot3dref import load_scene

    def make(**settings):
        recipe = load_recipe("relational", [*tiny_settings, *(f"model.{k}={v}" for k, v in settings.items())])
        config = model_config(recipe)
        processor = new_processor(recipe, config)
        torch.manual_seed(0)
        return new_model(recipe, config, processor, [load_scene("example")]).eval(), processor

    return make


@pytest.fixture(scope="session")
def tiny_cities(tmp_path_factory):
    """Three generated cities of about 25 cells: one for each split."""
    from dataset_scripts.cities.building import build_generated_cities

    folder = tmp_path_factory.mktemp("datasets") / "cities"
    build_generated_cities(folder, cities=1, side=45, poses_per_cell=1)
    return folder


@pytest.fixture(scope="session")
def tiny_segmenter_settings():
    model = {"widths": "[8, 8]", "depths": "[1, 1]", "hidden_size": 8, "num_heads": 2, "intermediate_size": 8}
    model |= {"num_queries": 8, "num_samples": 64, "num_passes": 1}
    run = ["epochs=1", "batch_size=4", "data.max_points=500", "data.workers=0", "data.fewest_scans=0"]
    run += ["validation.times=1", "validation.max_rows=2", "mixed_precision=no"]
    return [*run, *(f"model.{name}={value}" for name, value in model.items())]


@pytest.fixture(scope="session")
def tiny_localizer_settings(tiny_text_model, tiny_segmenter_settings):
    model = {"text_model_name": tiny_text_model, "hidden_size": 16, "num_heads": 2, "intermediate_size": 16}
    model |= {"embedding_size": 16, "num_coarse_layers": 1, "num_fine_layers": 1, "max_instances": 8}
    run = ["epochs=1", "batch_size=8", "mixed_precision=no", "data.workers=0"]
    run += ["validation.times=1", "validation.max_rows=4", "extractor.model.voxel_size=1.5"]
    run += [f"extractor.{setting}" for setting in tiny_segmenter_settings]
    return [*run, *(f"model.{name}={value}" for name, value in model.items())]


@pytest.fixture(scope="session")
def tiny_localizer(tmp_path_factory, tiny_cities, tiny_localizer_settings):
    """The folder of a finished run. Its `stages/extractor` is a segmenter."""
    from cot3dref.training.launch import main

    folder = tmp_path_factory.mktemp("runs") / "localizer"
    paths = ["--dataset", str(tiny_cities), "--output-dir", str(folder)]
    assert main(["--recipe", "localizer", *paths, "--set", *tiny_localizer_settings]) == 0
    return folder
