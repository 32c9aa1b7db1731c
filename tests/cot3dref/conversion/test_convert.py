import json
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from transformers import AutoModel, AutoProcessor, BertConfig, BertModel

import cot3dref
from cot3dref.cli import main
from dataset_scripts.synthetic import generate_room

WIDTH, SLOTS = 48, 3
TEXT = "the chair closest to the table"


def head(outputs):
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Dropout(), nn.Linear(WIDTH, outputs))


def decoder(heads, layers):
    layer = nn.TransformerDecoderLayer(WIDTH, heads, 20, activation="gelu", batch_first=True)
    return nn.TransformerDecoder(layer, layers)


@pytest.fixture(scope="module")
def authors_model(tiny_text_model):
    """Their modules at a small width, in PyTorch's own layers."""
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 12, "intermediate_size": 20}
    parts = {
        "language_encoder": BertModel(BertConfig.from_pretrained(tiny_text_model, **sizes)),
        "obj_feature_mapping": nn.Sequential(nn.Linear(8, WIDTH), nn.LayerNorm(WIDTH)),
        "box_feature_mapping": nn.Sequential(nn.Linear(4, WIDTH), nn.LayerNorm(WIDTH)),
        "refer_encoder": decoder(8, 2),
        "parallel_embedding": head(1)[:3],
        "object_language_clf_parallel": nn.Linear(WIDTH, SLOTS),
        "object_language_clf": decoder(16, 1),
        "fc_out": head(SLOTS),
        "language_clf": head(5 * SLOTS),
    }
    return nn.ModuleDict(parts).eval()


@pytest.fixture(scope="module")
def weights(authors_model):
    modules = {"object_encoder.fc": nn.Linear(8, 8)}
    for stage in range(3):
        for layer in range(3):
            prefix = f"object_encoder.encoder.{stage}.mlps.0.layer{layer}"
            modules[f"{prefix}.conv"] = nn.Conv2d(8 if layer else 11 if stage else 6, 8, 1, bias=False)
            modules[f"{prefix}.bn.bn"] = nn.BatchNorm2d(8)
    encoder = {f"{prefix}.{k}": v for prefix, module in modules.items() for k, v in module.state_dict().items()}
    return authors_model.state_dict() | encoder


@pytest.fixture
def convert(tiny_text_model, tmp_path):
    def run(content, *options):
        torch.save(content, tmp_path / "best.pth")
        (tmp_path / "labels.tsv").write_text("id\traw_category\n1\twall\n2\tchair\n3\ttable\n")
        paths = [tmp_path / "best.pth", tmp_path / "model", "--classes", tmp_path / "labels.tsv"]
        return main(["convert", *map(str, paths), "--tokenizer", str(tiny_text_model), *options])

    return run


@torch.no_grad()
def test_a_converted_model_computes_what_the_authors_layers_do_with_their_fillers(
    authors_model, weights, convert, tmp_path
):
    scheduler = {"milestones": Counter([40, 50])}
    assert (
        convert({"epoch": 3, "model": {f"module.{k}": v for k, v in weights.items()}, "lr_scheduler": scheduler}) == 0
    )
    model, processor = AutoModel.from_pretrained(tmp_path / "model"), AutoProcessor.from_pretrained(tmp_path / "model")
    assert model.config.class_names == ["chair", "table", "wall", "pad", "no_obj"]
    room = generate_room(0, points_per_object=32).select(range(9))
    inputs = processor(room, TEXT)
    assert inputs["points"].shape == (1, 52, 1024, 6)
    assert inputs["points"][0, 9, 0].tolist() == pytest.approx([0, 0, 0, *(-c for c in processor.mean_color)])
    assert not inputs["points"][0, 10:].any()
    output = model(**inputs)

    theirs, boxes = authors_model, torch.cat([torch.tensor(room.boxes).float(), torch.zeros(43, 6)])
    x, y, z, volume = *boxes[:, :3].T, boxes[:, 3:].prod(1)
    views = torch.stack([torch.stack([*xy, z, volume], 1) for xy in ((x, y), (y, -x), (-x, -y), (-y, x))])
    objects = theirs.obj_feature_mapping(output.object_features) + theirs.box_feature_mapping(views)
    words = theirs.language_encoder(inputs["input_ids"]).last_hidden_state
    fused = theirs.refer_encoder(objects, words.expand(4, -1, -1)).mean(0)
    embedded = theirs.parallel_embedding(fused)
    chosen = embedded[theirs.object_language_clf_parallel(embedded).argmax(0)]
    logits = theirs.fc_out(theirs.object_language_clf(fused, chosen)).T
    torch.testing.assert_close(output.chain_logits[0, :-1], logits[:-1], atol=1e-4, rtol=0)
    torch.testing.assert_close(output.logits[0, :9], logits[-1, :9].log_softmax(0), atol=1e-4, rtol=0)
    (result,) = processor.post_process_grounding(output, inputs)
    assert result["target"]["object_id"] == logits[-1, :9].argmax()
    assert "Anchors are not doubled" in (tmp_path / "model" / "README.md").read_text()


def test_a_baseline_converts_with_the_mean_colour_of_the_users_scans(weights, convert, tmp_path):
    chain = ("parallel_embedding", "object_language_clf", "fc_out")
    baseline = {name: weight for name, weight in weights.items() if not name.startswith(chain)}
    baseline |= head(1).state_dict(prefix="object_language_clf.")
    scan = tmp_path / "scan.npz"
    np.savez(scan, xyz=np.eye(4, 3), rgb=np.array([[0, 64, 128], [128, 64, 128]] * 2, np.uint8), object_id=[0, 0, 1, 1])
    assert convert({"model": baseline}, "--scenes", str(scan)) == 0
    ground = cot3dref.load_pipeline(tmp_path / "model")
    assert (ground.processor.mean_color, ground.processor.no_object) == ([0.25, 0.25, 0.5], False)
    assert len(ground({"scene": scan, "text": TEXT})["chain"]) == 1


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickled_code_and_other_models_are_refused(weights, convert, tmp_path, capsys):
    cases = {
        "pickled code": {"model": weights, "optimizer": LeavesAMark(tmp_path / "mark")},
        "holds no model's weights": [1, 2],
        "is not a checkpoint of the authors' MVT": nn.Linear(2, 2).state_dict(),
        "object_language_clf.norm.bias does not fit": weights | {"object_language_clf.norm.bias": torch.ones(WIDTH)},
        "has no weight for chain_head.output.3.bias": {k: v for k, v in weights.items() if k != "fc_out.3.bias"},
    }
    for message, content in cases.items():
        assert convert(content) == 2
        assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["best.pth", "labels.tsv"]


def reference_weight(key, shape):
    if key.endswith("num_batches_tracked"):
        return torch.tensor(0)
    z = torch.from_numpy(np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape))
    if len(shape) > 1:
        gain = 1.5 if len(shape) == 4 else 0.4 if ".layer." in key or ".layers." in key else 1
        return z.mul_(gain / np.sqrt(np.prod(shape[1:]))).float()
    return (
        1 + 0.1 * z.abs() if key.endswith("running_var") else 1 + 0.1 * z if key.endswith("weight") else 0.02 * z
    ).float()


@pytest.mark.real_data
@torch.no_grad()
def test_the_authors_outputs_are_reproduced(real_data, tmp_path):
    layout = json.loads((real_data / "reference" / "mvt_cot_layout.json").read_text())
    torch.save({"model": {k: reference_weight(k, shape) for k, shape in layout["shapes"].items()}}, tmp_path / "x.pth")
    classes = real_data / "scannet" / "scannetv2-labels.combined.tsv"
    assert main(["convert", str(tmp_path / "x.pth"), str(tmp_path / "model"), "--classes", str(classes)]) == 0
    model = AutoModel.from_pretrained(tmp_path / "model")
    assert model.config.class_names == layout["class_names"]

    expected = {k: torch.from_numpy(v) for k, v in np.load(real_data / "reference" / "mvt_cot_outputs.npz").items()}
    boxes = torch.cat([expected.pop("box_info"), torch.ones(12, 2)], dim=1)[None]
    points, input_ids = expected.pop("points")[None], expected.pop("input_ids")[None]
    output = model(input_ids, boxes=boxes, points=points, object_mask=torch.ones(1, 12))
    ours = {"point_features": "object_features", "fused": "last_hidden_state"}
    print({name: (output[ours.get(name, name)][0] - expected[name]).abs().max() for name in expected})
    torch.testing.assert_close(
        {name: output[ours.get(name, name)][0] for name in expected}, expected, atol=1e-3, rtol=0
    )
