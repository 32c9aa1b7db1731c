"""Publishing, against a Hub on the loopback interface."""

import json
import os
import shutil
import subprocess
import sys

import huggingface_hub
import pandas as pd
import pytest
from gradio_client import Client
from huggingface_hub import DatasetCard, ModelCard

import cot3dref
from cot3dref import BUNDLES
from cot3dref.cli import main
from cot3dref.release.cards import check_card
from cot3dref.training import launch
from dataset_scripts.generated_datasets import build_generated_rooms
from dataset_scripts.loading import load_manifest, load_rows, open_scenes
from tests.support.loopback_hub import Repo, loopback_hub

QUERY = {"scene": "example", "text": "the chair closest to the door"}
BY_ID = """
import json, sys
ours = ("cot3dref", "dataset_scripts", "modeling_cot3dref")
sys.modules.update(dict.fromkeys(ours))
import datasets
from transformers import AutoModel, AutoProcessor, pipeline

datasets.config.USE_PARQUET_EXPORT = False  # It would ask another host.
query, training = map(json.loads, sys.argv[1:])
model = AutoModel.from_pretrained("org/cot3dref-mvt", trust_remote_code=True)
processor = AutoProcessor.from_pretrained("org/cot3dref-mvt", trust_remote_code=True)
inputs = processor(**query, return_tensors="pt")
results = processor.post_process_grounding(model(**inputs), inputs)
results.append(pipeline("3d-grounding", model="org/cot3dref-mvt", trust_remote_code=True)(query))
assert results[-1]._repr_html_() is None
sentences = list(datasets.load_dataset("org/nr3d-cot")["train"]["utterance"])
print(json.dumps({"results": results, "sentences": sentences}))

for name in ours:
    del sys.modules[name]
from cot3dref.training.launch import main
sys.exit(main(training))
"""


@pytest.fixture
def hub(monkeypatch):
    with loopback_hub() as server:
        monkeypatch.setenv("HF_TOKEN", "hf_loopback")
        for name, value in {"ENDPOINT": server.url, "HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True}.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield server


@pytest.fixture(scope="module")
def run_folder(tmp_path_factory, tiny_dataset, tiny_settings):
    folder = tmp_path_factory.mktemp("private-path") / "my-run"
    paths = ["--dataset", str(tiny_dataset), "--output-dir", str(folder)]
    assert launch.main(["--recipe", "relational", *paths, "--set", *tiny_settings]) == 0
    return folder


@pytest.fixture
def dataset(tiny_dataset, tmp_path):
    return shutil.copytree(tiny_dataset, tmp_path / "dataset")


def publish(*arguments):
    return main(["publish", *map(str, arguments)])


def write_scene_table(scenes, path):
    rows = [
        (scan_id, object_id, label, *box)
        for scan_id, scene in scenes.items()
        for object_id, label, box in zip(scene.object_ids, scene.labels, scene.boxes, strict=True)
    ]
    columns = ["scan_id", "object_id", "label", "cx", "cy", "cz", "sx", "sy", "sz"]
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    return path


def test_a_clean_process_loads_and_trains_by_id(hub, run_folder, tiny_dataset, tiny_settings, tmp_path):
    assert publish("model", "org/cot3dref-mvt", "--model", run_folder) == 0
    assert publish("dataset", "org/nr3d-cot", "--dataset", tiny_dataset) == 0
    scenes = write_scene_table(open_scenes(tiny_dataset), tmp_path / "scenes.csv")
    training = ["--recipe", "relational", "--dataset", "org/nr3d-cot", "--scenes", str(scenes), "--output-dir", "run"]
    environment = {"HF_HOME": str(tmp_path / "home"), "HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0"}
    environment |= {"HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-c", BY_ID, json.dumps(QUERY), json.dumps([*training, "--set", *tiny_settings])]
    finished = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr

    loaded = json.loads(finished.stdout.splitlines()[0])
    expected = cot3dref.load_pipeline(run_folder)(QUERY)["target"]
    for result in loaded["results"]:
        assert result["target"] == expected | {"score": pytest.approx(expected["score"], abs=1e-4)}
    assert loaded["sentences"] == list(load_rows(tiny_dataset, "train")["utterance"])
    trained_on = json.loads((tmp_path / "run" / "train_results.json").read_text())["datasets"]
    assert trained_on == {"nr3d-cot": len(loaded["sentences"])}


def test_a_run_is_published_without_its_logs_or_paths_and_with_its_figures(hub, run_folder, tmp_path_factory):
    assert publish("model", "org/mine", "--model", run_folder) == 0
    repo = hub.repos["model", "org/mine"]
    assert repo.private
    settings = {"config.json", "processor_config.json", "tokenizer.json", "tokenizer_config.json"}
    assert {name for name in repo.files if not name.endswith(".py")} == {"README.md", "model.safetensors", *settings}
    assert not [name for name, data in repo.files.items() if bytes(tmp_path_factory.getbasetemp()) in data]

    card = ModelCard(repo.files["README.md"].decode())
    accuracy = json.loads((run_folder / "train_results.json").read_text())["best_metrics"]["rooms/true"]
    (figure, *_) = card.data.eval_results
    assert (figure.dataset_split, figure.metric_value) == ("validation", round(100 * accuracy, 1))
    assert f"{accuracy:.1%}" in card.text
    assert "not test results" in card.text


def test_a_datasets_name_is_text_in_the_card(run_folder, tmp_path):
    run = shutil.copytree(run_folder, tmp_path / "run")
    results = run / "train_results.json"
    results.write_text(results.read_text().replace("rooms", "<b>a|[b](c)"))
    assert main(["export", str(tmp_path / "out"), "--model", str(run)]) == 0
    assert "| &#60;b&#62;a&#124;&#91;b&#93;&#40;c&#41; | true labels |" in (tmp_path / "out" / "README.md").read_text()


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("# Mine", "must begin with YAML"),
        ("---\nlicense: [mit\n---\n", "is not valid"),
        ("---\ntags: [a]\n---\n", "names no licence"),
        ("---\nlicense: mit\n---\n## Results\n## Data\n", "no heading for the limits"),
    ],
)
def test_a_faulty_card_stops_the_upload(hub, run_folder, tmp_path, capsys, card, message):
    run = shutil.copytree(run_folder, tmp_path / "run")
    (run / "README.md").write_text(card)
    assert publish("model", "org/mine", "--model", run) == 2
    assert message in capsys.readouterr().err
    assert not hub.repos


@pytest.mark.parametrize("card", sorted(BUNDLES.glob("*/README.md")), ids=lambda card: card.parent.name)
def test_the_bundled_cards_can_be_published(card):
    check_card(card.parent, "model", card.parent.name, public=True)


def test_a_dataset_goes_without_its_scenes_and_keeps_its_owners_words(hub, dataset):
    with (dataset / "README.md").open("a") as card:
        card.write("\nCollected in our own offices.\n")
    assert publish("dataset", "org/rooms", "--dataset", dataset) == 0
    files = hub.repos["dataset", "org/rooms"].files
    assert set(files) == {"README.md", "cot3dref_dataset.json", *load_manifest(dataset).row_files.values()}
    card = DatasetCard(files["README.md"].decode())
    assert [config["config_name"] for config in card.data.configs] == ["default"]
    assert "holds no scenes" in card.text
    assert "Collected in our own offices." in card.text


def test_publishing_again_removes_only_the_old_shards(hub, dataset, tmp_path):
    assert publish("dataset", "org/rooms", "--dataset", dataset, "--with-scenes") == 0
    files = hub.repos["dataset", "org/rooms"].files
    assert set(load_manifest(dataset).scene_files) < set(files)
    files["data/notes.txt"] = b"added on the Hub"
    rebuilt = build_generated_rooms(tmp_path / "new", rooms=3, sentences_per_room=2, points_per_object=0, seed=1)
    assert publish("dataset", "org/rooms", "--dataset", tmp_path / "new") == 0
    assert set(files) == {"README.md", "cot3dref_dataset.json", "data/notes.txt", *rebuilt.row_files.values()}


def test_scannets_rooms_are_never_published(hub, tiny_dataset, tmp_path, capsys):
    scene = next(iter(open_scenes(tiny_dataset).values()))
    table = write_scene_table({"scene0001_00": scene}, tmp_path / "scenes.csv")
    (tmp_path / "rows.csv").write_text("scan_id,target_id,utterance\nscene0001_00,0,the floor\n")
    build = ["build", "custom", "--annotations", tmp_path / "rows.csv", "--scenes", table, "--anchors", "none"]
    assert main([*map(str, build), "--workers", "1", "--out", str(tmp_path / "built")]) == 0
    assert publish("dataset", "org/mine", "--dataset", tmp_path / "built", "--with-scenes") == 2
    assert "forbid passing them on" in capsys.readouterr().err
    assert publish("dataset", "org/mine", "--dataset", tmp_path / "built", "--public") == 2
    assert "names no licence" in capsys.readouterr().err
    assert not hub.repos


def test_nothing_becomes_public_unasked(hub, dataset, capsys):
    repo = hub.repos["dataset", "org/open"] = Repo(private=False)
    assert publish("dataset", "org/open", "--dataset", dataset) == 2
    assert "pass --public" in capsys.readouterr().err
    assert not repo.files
    assert publish("dataset", "org/open", "--dataset", dataset, "--public") == 0
    assert repo.files


def test_a_dry_run_uploads_nothing_and_cannot_replace_its_source(hub, dataset, tmp_path):
    assert publish("dataset", "org/rooms", "--dataset", dataset, "--dry-run", tmp_path / "out") == 0
    assert load_manifest(tmp_path / "out").scene_files == []
    assert publish("dataset", "org/rooms", "--dataset", dataset, "--dry-run", dataset) == 2
    assert load_manifest(dataset).scene_files
    assert not hub.repos


def test_the_space_starts_from_its_published_files(hub, run_folder, tmp_path):
    assert publish("space", "org/demo", "--model", run_folder, cot3dref.DEFAULT_MODEL) == 0
    files = hub.repos["space", "org/demo"].files
    assert json.loads(files["models.json"])[-1] == cot3dref.DEFAULT_LOCALIZER
    assert b"transformers" in files["requirements.txt"]
    assert f"cot3dref/weights/{cot3dref.DEFAULT_SEGMENTER}/trained.safetensors" in files
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    # The script's folder comes first on the path, so the published packages hide the installed ones.
    with subprocess.Popen([sys.executable, "-u", tmp_path / "app.py"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stdout if "local URL" in line)
            assert url.startswith("http://127.0.0.1:")
            client = Client(url, verbose=False, analytics_enabled=False, token=False)
            result = client.predict(QUERY["text"], "Study", "my-run", api_name="/ground")
            located = client.predict("The pose is north of a gray building.", api_name="/locate")
            client.close()
        finally:
            server.terminate()
    assert result["target"]["object_id"] == cot3dref.load_pipeline(run_folder)(QUERY)["target"]["object_id"]
    assert [hint["text"] for hint in located["hints"]] == ["the pose is north of a gray building"]


def test_a_space_without_a_paid_plan_is_refused_in_one_line(hub, run_folder, tiny_localizer, capsys):
    hub.has_paid_plan = False
    capsys.readouterr()
    assert publish("space", "org/demo", "--model", run_folder, tiny_localizer) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "org/demo: the Hub asks for payment: a Gradio Space needs a paid plan" in line


def test_pushing_while_saving_uploads_the_code(hub, make_model, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.utils.hub._hf_api", None)  # This client keeps its first address.
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    for part in make_model():
        part.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id="org/saved")
        part.push_to_hub("org/pushed")
    ground = cot3dref.load_pipeline(tmp_path / "saved")
    ground.save_pretrained(tmp_path / "again", push_to_hub=True, repo_id="org/pipeline")
    code = {path.name: path.read_bytes() for path in (tmp_path / "saved").glob("*.py")}
    assert {"modeling_cot3dref.py", "pipeline_grounding.py", "scenes_scene.py"} <= code.keys()
    for name in ("org/saved", "org/pushed", "org/pipeline"):
        files = hub.repos["model", name].files
        assert {name: files[name] for name in files if name.endswith(".py")} == code
        assert {"AutoConfig", "AutoModel"} <= json.loads(files["config.json"])["auto_map"].keys()
        assert {"model.safetensors", "processor_config.json", "tokenizer.json"} <= files.keys()


def test_a_space_takes_a_localizer_and_refuses_a_segmenter(tiny_localizer, tmp_path, capsys):
    space, segmenter = tmp_path / "space", tiny_localizer / "stages" / "extractor"
    assert publish("space", "org/demo", "--model", tiny_localizer, "--dry-run", space) == 0
    offered = json.loads((space / "models.json").read_text())
    assert offered == ["cot3dref-relational", "cot3dref-generated", "cot3dref-mvt", "./models/localizer"]
    assert cot3dref.load_pipeline(space / "models" / "localizer").task == "3d-localization"
    assert not (space / "cot3dref" / "weights" / cot3dref.DEFAULT_LOCALIZER).exists()
    for command in (["publish", "space", "org/demo", "--dry-run", str(tmp_path / "other")], ["demo"]):
        capsys.readouterr()
        assert main([*command, "--model", str(segmenter)]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert "is a 3d-segmentation model" in line
    assert not (tmp_path / "other").exists()
