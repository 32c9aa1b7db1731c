"""An export holds its own model's code alone, and needs nothing else of ours."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import cot3dref
from cot3dref.cli import main
from dataset_scripts.synthetic.city.points import generate_city

SENTENCE = {"scene": "example", "text": "the chair closest to the bookshelf with the red boxes"}
HINTS = "The pose is north of a gray building. The pose is on-top of a green road."
WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules.update(dict.fromkeys(["cot3dref", "dataset_scripts", "modeling_cot3dref"]))
from transformers import AutoModel, AutoProcessor, pipeline

sentence, hints = json.loads(sys.argv[1]), sys.argv[2]

def parts(folder):
    return [auto.from_pretrained(folder, trust_remote_code=True) for auto in (AutoModel, AutoProcessor)]

def answers(root):
    names = {"grounder": "3d-grounding", "segmenter": "3d-segmentation", "localizer": "3d-localization"}
    pipelines = {name: pipeline(task, model=f"{root}/{name}", trust_remote_code=True) for name, task in names.items()}
    ground, segment, locate = pipelines.values()
    model, processor = parts(f"{root}/grounder")
    inputs = processor(**sentence, return_tensors="pt")
    grounded = [*processor.post_process_grounding(model(**inputs), inputs), ground(sentence)]
    model, processor = parts(f"{root}/localizer")
    index, inputs = locate.index("town.npz"), processor(hints)
    located = processor.post_process_localization(model(**inputs, cells=index.cells), inputs, index)
    located.append(locate({"map": index, "text": hints}))
    return pipelines, {"grounded": grounded, "located": located, "labels": segment("town.npz").labels}

pipelines, exported = answers("exported")
for name, loaded in pipelines.items():
    loaded.save_pretrained(f"from-pipeline/{name}")
    for part in parts(f"exported/{name}"):
        part.save_pretrained(f"from-parts/{name}")
print(json.dumps([exported, answers("from-pipeline")[1], answers("from-parts")[1]]))
"""


@pytest.fixture(scope="module")
def models(tiny_localizer):
    segmenter = tiny_localizer / "stages" / "extractor"
    return {"grounder": cot3dref.DEFAULT_MODEL, "segmenter": segmenter, "localizer": tiny_localizer}


@pytest.fixture(scope="module")
def root(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    for name, model in models.items():
        assert main(["export", str(folder / "exported" / name), "--model", str(model)]) == 0
    return folder


def code_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.py")}


@pytest.mark.parametrize(
    ("name", "foreign"),
    [
        ("grounder", ["segment", "locali", "sparse"]),
        ("segmenter", ["cot3dref", "grounding", "locali"]),
        ("localizer", ["cot3dref", "grounding"]),
    ],
)
def test_an_export_holds_no_other_models_code_no_pictures_and_no_private_operators(root, name, foreign):
    code = code_in(root / "exported" / name)
    assert "scenes_scene.py" in code
    assert [file for file in code if any(word in file for word in foreign)] == []
    assert [file for file, source in code.items() if b"<script" in source or b"torch.ops" in source] == []
    assert {path.suffix for path in (root / "exported" / name).iterdir()} == {".py", ".json", ".md", ".safetensors"}


def test_exports_answer_alike_without_the_package_and_after_being_saved_from_there(models, root):
    city = generate_city(9, 30)
    np.savez(town := root / "town.npz", xyz=city.xyz, rgb=city.rgb)
    environment = os.environ | {"HF_HOME": str(root / "home"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE, json.dumps(SENTENCE), HINTS]
    finished = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr

    ground, segment, locate = map(cot3dref.load_pipeline, models.values())
    chain = [step | {"score": pytest.approx(step["score"], abs=1e-4)} for step in ground(SENTENCE)["chain"]]
    position, labels = pytest.approx(locate(map=town, text=HINTS)["position"], abs=0.02), segment(town).labels
    for answers in json.loads(finished.stdout):
        assert [result["chain"] for result in answers["grounded"]] == [chain] * 2
        assert [result["position"] for result in answers["located"]] == [position] * 2
        assert tuple(answers["labels"]) == labels
    for name in models:
        exported = code_in(root / "exported" / name)
        assert code_in(root / "from-pipeline" / name) == code_in(root / "from-parts" / name) == exported
