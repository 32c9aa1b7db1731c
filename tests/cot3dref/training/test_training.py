import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import ResNetConfig, ResNetModel

import cot3dref
from cot3dref import cli
from cot3dref.training.launch import main
from cot3dref.training.recipe import load_recipe, recipe_names
from dataset_scripts.generated_datasets import build_over_scenes
from dataset_scripts.loading import load_rows, open_scenes
from tests.support.paths import ROOT

SCRIPT = ROOT / "train_accelerate.py"
EVERY_AUGMENTATION = [
    f"augment.{name}=0.4"
    for name in ("crop", "mirror", "any_turn", "drop_structure", "drop_colors", "detections", "remove_target_class")
]
SMALL_PICTURES = ["model.render_size=8", "model.num_cameras=2", "model.image_widths=[4]", "model.image_depths=[1]"]
CPU_ONLY = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}


@pytest.fixture
def arguments(tiny_dataset, tiny_settings):
    def make(folder, *settings, recipe="relational"):
        paths = ["--dataset", str(tiny_dataset), "--output-dir", str(folder)]
        return ["--recipe", recipe, *paths, "--set", *tiny_settings, *settings]

    return make


@pytest.fixture(scope="module")
def tiny_image_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image-model")
    ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[12], depths=[1])).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.25] * 3}))
    return folder


def results_of(folder):
    return json.loads((folder / "train_results.json").read_text())


def launch_two(script, arguments, **environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    command = [*launcher, "--main_process_port", str(port), str(script), *arguments]
    return subprocess.run(command, env=CPU_ONLY | environment, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("recipe", [name for name in recipe_names() if load_recipe(name).task == "grounding"])
def test_every_grounding_recipe_trains_a_model_that_answers(
    arguments, tiny_dataset, tiny_image_model, tmp_path, recipe
):
    settings = ["data.sentences_per_scene=4", "validation.labels=[true]", "augment.predicted_labels=0", "text_layers=1"]
    settings += [
        "init_from=null",
        "model.num_heads=2",
        "model.chain_num_heads=2",
        "data.workers=0",
        "data.fraction=0.25",
        *SMALL_PICTURES,
    ]
    assert main(arguments(tmp_path, *settings, f"data.image_model={tiny_image_model}", recipe=recipe)) == 0
    scene = next(iter(open_scenes(tiny_dataset).values()))
    assert cot3dref.load_pipeline(tmp_path)({"scene": scene, "text": "the chair"})["target"]["object_id"] in scene
    assert list((tmp_path / "tensorboard").glob("events*"))
    assert not list(tmp_path.glob("*.f16"))


def test_a_users_own_sentences_and_ids_train(tiny_settings, tmp_path):
    rooms, sentences, dataset = (str(tmp_path / name) for name in ("rooms.csv", "sentences.csv", "dataset"))
    objects = [("desk", 0), ("chair", 1), ("chair", 4)]
    lines = [f"{room},{label}-{x},{label},{x},0,0.5,0.6,0.6,1" for room in "abc" for label, x in objects]
    Path(rooms).write_text("\n".join(["scan_id,object_id,label,cx,cy,cz,sx,sy,sz", *lines]))
    lines = [f"{room},chair-1,the chair next to the desk under the piano" for room in "abc"]
    Path(sentences).write_text("\n".join(["scan_id,target_id,utterance", *lines]))
    assert (
        cli.main(["build", "custom", "--annotations", sentences, "--scenes", rooms, "--out", dataset, "--workers", "1"])
        == 0
    )
    run = tmp_path / "run"
    assert (
        main(["--recipe", "relational", "--dataset", dataset, "--output-dir", str(run), "--set", *tiny_settings]) == 0
    )
    assert results_of(run)["train_rows"] == 2


def test_training_learns_the_training_rows(arguments, tiny_dataset, tmp_path):
    settings = ["epochs=25", "augment.mirror=0", "augment.box_noise=0", "model.dropout=0", "validation.times=0"]
    main(arguments(tmp_path, *settings, "optimizer.learning_rate=1e-2", "model.chain_head=none"))
    rows, scenes = load_rows(tiny_dataset, "train"), open_scenes(tiny_dataset)
    results = cot3dref.load_pipeline(tmp_path)([{"scene": scenes[r["scan_id"]], "text": r["utterance"]} for r in rows])
    right = [result["target"]["object_id"] == row["target_id"] for result, row in zip(results, rows, strict=True)]
    assert sum(right) / len(right) > 0.4  # A room has 20 objects or more.


def test_a_points_model_trains_with_the_papers_augmentations(arguments, tmp_path):
    settings = ["model.object_encoder=points", "augment.object_swap=0.5", "augment.point_noise=0.5", "data.workers=1"]
    assert main(arguments(tmp_path, *settings, *EVERY_AUGMENTATION, "accumulation_steps=2", "data.fraction=0.5")) == 0
    assert results_of(tmp_path)["train_rows"] == 32


def test_a_student_keeps_its_pretrained_encoder_and_nears_its_teacher(arguments, tmp_path, capsys):
    def train(folder, *settings):
        return main(arguments(folder, "text_layers=1", "validation.times=0", *settings, recipe="vil-points-small"))

    assert train(tmp_path / "taught", "distillation.states=10") == 0
    stages = tmp_path / "taught" / "stages"
    trained = [f"point_encoder={stages / 'point_encoder'}", f"teacher={stages / 'teacher'}"]
    assert train(tmp_path / "alone", *trained, "distillation.states=0") == 0
    assert not (tmp_path / "alone" / "stages").exists()

    student = load_file(tmp_path / "taught" / "model.safetensors")
    for name, weight in load_file(stages / "point_encoder" / "point_encoder.safetensors").items():
        assert torch.equal(student[f"object_encoder.{name}"], weight)
    events = [EventAccumulator(str(tmp_path / run / "tensorboard")).Reload() for run in ("taught", "alone")]
    taught, alone = (run.Scalars("loss/teacher_states")[-1].value for run in events)
    assert taught < alone

    assert train(tmp_path / "wider", *trained, "model.hidden_size=32") == 2
    assert "the teacher's hidden_size is 16, and the student's is 32" in capsys.readouterr().err
    assert train(tmp_path / "untrained", "point_encoder=null") == 2
    assert "set model.freeze_object_encoder=false" in capsys.readouterr().err


def test_sat_trains_with_a_users_features_and_names_a_scan_that_lacks_them(arguments, tiny_dataset, tmp_path, capsys):
    features = {scan_id: torch.randn(len(scene), 2, 5) for scan_id, scene in open_scenes(tiny_dataset).items()}
    for images in features.values():
        images[0], images[1, 0] = torch.nan, torch.nan  # One object is in no image, and one is in a single one.
    file = tmp_path / "features.safetensors"
    settings = ["model.backbone=sat", f"data.image_features={file}", "validation.times=0", "data.fraction=0.5"]
    save_file(features, file)
    assert main(arguments(tmp_path / "run", *settings)) == 0
    assert json.loads((tmp_path / "run" / "config.json").read_text())["image_feature_size"] == 5

    save_file({"elsewhere": torch.zeros(1, 1, 5)}, file)
    assert main(arguments(tmp_path / "other", *settings)) == 2
    assert "has no features for the train scan" in capsys.readouterr().err


def test_a_run_killed_in_mid_epoch_resumes_to_the_same_weights(arguments, tmp_path):
    settings = ["epochs=5", "checkpoint_steps=3", "validation.times=2", *EVERY_AUGMENTATION]
    whole, killed = (tmp_path / name for name in ("whole", "killed"))
    commands = [[sys.executable, SCRIPT, *arguments(folder, *settings)] for folder in (whole, killed)]
    subprocess.run(commands[0], env=CPU_ONLY, check=True, capture_output=True)
    with subprocess.Popen(commands[1], env=CPU_ONLY, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (killed / "checkpoint.pt").exists():
            time.sleep(0.005)
        process.kill()
    step = torch.load(killed / "checkpoint.pt", weights_only=True)["progress"]["step"]
    assert step % (results_of(whole)["step"] // 5) != 0

    subprocess.run(commands[1], env=CPU_ONLY, check=True, capture_output=True)
    expected, resumed = (load_file(folder / "model.safetensors") for folder in (whole, killed))
    torch.testing.assert_close(resumed, expected, atol=0, rtol=0)


RECORDING_SCRIPT = """
import sys, torch
from cot3dref.training.launch import main
from cot3dref.training.loop import TrainLoop

run = TrainLoop.run
def run_and_record(loop):
    progress = run(loop)
    patience = torch.distributed.group.WORLD._get_backend(torch.device("cpu")).options._timeout
    assert patience.total_seconds() > 6 * 3600, "the others must outwait the main process while it fills a cache"
    torch.save(loop.model.state_dict(), f"{loop.folder.path}-rank{loop.accelerator.process_index}.pt")
    return progress
TrainLoop.run = run_and_record
sys.exit(main())
"""


def test_two_processes_train_to_equal_weights_and_count_each_row_once(arguments, tiny_dataset, tmp_path):
    script = tmp_path / "record.py"
    script.write_text(RECORDING_SCRIPT)
    finished = launch_two(script, arguments(tmp_path / "two"), ACCELERATE_USE_CPU="true")
    assert finished.returncode == 0, finished.stderr
    first, second = (torch.load(tmp_path / f"two-rank{rank}.pt", weights_only=True) for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)

    results = json.loads(finished.stdout[finished.stdout.index("{") :])
    assert results["best_metrics"]["rooms/rows"] == len(load_rows(tiny_dataset, "validation"))
    assert results["step"] == len(load_rows(tiny_dataset, "train")) // (2 * 8)


def test_processes_that_would_train_alone_are_refused(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert main(arguments(tmp_path / "run")) == 2
    assert "not synchronised" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_a_folder_with_other_files_or_another_run_is_left_alone(arguments, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(arguments(tmp_path)) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

    run = tmp_path / "run"
    assert main(arguments(run)) == 0
    written = (run / "model.safetensors").stat().st_mtime_ns
    assert main(arguments(run)) == 0
    assert main(arguments(run, "seed=5")) == 2
    assert "recipe.seed = 0 where this one has 5" in capsys.readouterr().err
    assert (run / "model.safetensors").stat().st_mtime_ns == written


def test_a_loss_that_is_not_finite_spoils_no_checkpoint(arguments, tmp_path, capsys):
    assert main(arguments(tmp_path, "optimizer.learning_rate=1e30", "checkpoint_steps=4")) == 2
    assert "stopped being finite" in capsys.readouterr().err
    assert not (tmp_path / "checkpoint.pt").exists()
    assert not (tmp_path / "config.json").exists()


def test_a_dataset_that_trains_on_anothers_held_out_rooms_is_refused(arguments, tiny_dataset, tmp_path, capsys):
    build_over_scenes(tmp_path / "resplit", open_scenes(tiny_dataset, with_points=False), 1)
    assert main(["--dataset", str(tmp_path / "resplit"), *arguments(tmp_path / "run")]) == 2
    assert "build both with the same --splits" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("epoch=3", "epoch: no such setting"),
        ("epochs=many", "epochs: input should be a valid integer"),
        ("augment.mirror=2", "augment.mirror: input should be less than or equal to 1"),
        ("model.hiden_size=8", "the nearest is 'hidden_size'"),
        ("model.dropout=some", "model.dropout: input should be a valid number"),
        ("batch_size=7", "multiple of data.sentences_per_scene"),
        ("epochs", "expected SETTING=VALUE"),
    ],
)
def test_a_mistaken_setting_is_named(arguments, tmp_path, capsys, setting, message):
    assert main(arguments(tmp_path, setting)) == 2
    assert message in capsys.readouterr().err
