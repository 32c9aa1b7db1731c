import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoProcessor, pipeline

import cot3dref
from cot3dref import BUNDLES
from cot3dref.cli import main
from cot3dref.release.bundles import bundled_names, write_bundle
from modeling_cot3dref import InputError

QUERY = {"scene": "example", "text": "the chair closest to the bookshelf with the red boxes"}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "model"
    assert main(["export", str(folder)]) == 0
    return folder


def assert_same_as_bundled(result):
    expected = cot3dref.load_pipeline()(QUERY)["chain"]
    assert result["chain"] == [step | {"score": pytest.approx(step["score"], abs=1e-4)} for step in expected]


def test_an_export_answers_alike_through_the_auto_classes(exported):
    model, processor = AutoModel.from_pretrained(exported), AutoProcessor.from_pretrained(exported)
    inputs = processor(**QUERY, return_tensors="pt")
    assert_same_as_bundled(processor.post_process_grounding(model(**inputs), inputs)[0])
    assert_same_as_bundled(pipeline("3d-grounding", model=str(exported))(QUERY))


def test_a_saved_pipeline_is_whole(tmp_path):
    ground = cot3dref.load_pipeline()
    ground.save_pretrained(tmp_path)
    assert load_file(tmp_path / "model.safetensors").keys() == ground.model.state_dict().keys()
    assert_same_as_bundled(pipeline("3d-grounding", model=str(tmp_path))(QUERY))


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundle_holds_only_trained_tensors_in_float16(name):
    weights = load_file(BUNDLES / name / "trained.safetensors")
    assert {weight.dtype for weight in weights.values()} == {torch.float16}
    assert not any(key.startswith("text_encoder") for key in weights)
    assert (BUNDLES / name / "trained.safetensors").stat().st_size < 10_000_000


@pytest.mark.parametrize("kind", ["bundle", "export"])
def test_a_missing_weight_is_an_error(exported, tmp_path, kind):
    folder = shutil.copytree(BUNDLES / cot3dref.DEFAULT_MODEL if kind == "bundle" else exported, tmp_path / "model")
    (file,) = folder.glob("*.safetensors")
    save_file({name: weight for name, weight in load_file(file).items() if name != "backbone.norm.bias"}, file)
    with pytest.raises(InputError, match=r"backbone\.norm\.bias"):
        cot3dref.load_pipeline(folder)


def test_export_leaves_a_users_folder_alone(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["export", str(tmp_path)]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_unknown_model_is_named(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["ground", "example", "the chair", "--model", "cot3dref-relation"])
    assert "cot3dref-relation: no such folder" in capsys.readouterr().err


def test_a_bundle_of_a_changed_text_encoder_is_refused(make_model, tmp_path):
    model, processor = make_model()
    write_bundle(model, processor, tmp_path)
    with torch.no_grad():
        model.text_encoder.model.encoder.layer[0].attention.self.query.weight[0, 0] += 0.01
    with pytest.raises(InputError, match="must have stayed frozen"):
        write_bundle(model, processor, tmp_path)
