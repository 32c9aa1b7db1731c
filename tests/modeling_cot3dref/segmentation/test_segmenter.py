import json
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import cot3dref
from cot3dref.cli import main
from cot3dref.evaluation.instances import (
    Comparison,
    average_precision,
    match_boxes,
    mean_average_precision,
    score_segmenter,
)
from cot3dref.training import launch
from dataset_scripts.generated_datasets import build_generated_rooms
from dataset_scripts.synthetic import generate_room, scan_room
from modeling_cot3dref import InputError, Scene, SegmenterConfig, SegmenterModel, SegmenterProcessor, load_scene
from modeling_cot3dref.scenes.raw_clouds import load_cloud
from modeling_cot3dref.segmentation.decoder import Proposals, QueryLayer
from modeling_cot3dref.segmentation.instances import confident_queries, measure_instances
from modeling_cot3dref.segmentation.losses import match_queries
from modeling_cot3dref.segmentation.points import Votes
from modeling_cot3dref.segmentation.seeds import balanced_sample, seed_indices

SMALL = {"widths": [8, 8, 8], "depths": [1, 1, 1], "hidden_size": 16, "num_queries": 8, "num_samples": 128}


@pytest.fixture(scope="module")
def segmenter(tmp_path_factory, tiny_segmenter_settings):
    folder = tmp_path_factory.mktemp("segmenter")
    build_generated_rooms(folder / "rooms", 5, 1, 0, scanned=True)
    paths = ["--dataset", str(folder / "rooms"), "--output-dir", str(folder / "run")]
    assert launch.main(["--recipe", "segmenter-rooms", *paths, "--set", *tiny_segmenter_settings]) == 0
    return str(folder / "run")


@pytest.fixture
def raw_scan(tmp_path):
    points = generate_room(3, points_per_object=64).points
    np.savez(tmp_path / "scan.npz", xyz=points[:, :3], rgb=points[:, 3:].astype(np.uint8))
    return tmp_path / "scan.npz"


def untrained(**settings):
    torch.manual_seed(0)
    config = SegmenterConfig(**SMALL | {"class_names": ["ball", "slab"]} | settings)
    return SegmenterModel(config), SegmenterProcessor.for_config(config)


def two_balls_on_a_slab(seed):
    rng = np.random.default_rng(seed)
    slab = rng.uniform(0, [3, 3, 0.02], (300, 3))
    balls = [rng.normal([x, rng.uniform(0.5, 2.5), 0.6], 0.08, (100, 3)) for x in (0.7, 2.3)]
    return np.hstack([np.concatenate([slab, *balls]), np.full((500, 3), 128)]), np.repeat([0, 1, 2], [300, 100, 100])


@given(st.integers(0, 1000))
def test_matching_has_the_least_cost(seed):
    costs = torch.rand(1, 5, 4, generator=torch.Generator().manual_seed(seed))
    everything, background = torch.ones(1, 5, 4, dtype=torch.bool), torch.full((1, 5), 3)
    owners = match_queries(costs, everything, everything[:, 0], background)[0].tolist()
    best = min(permutations(range(5), 3), key=lambda queries: sum(costs[0, q, n] for n, q in enumerate(queries)))
    assert [owners.index(instance) for instance in range(3)] == list(best)
    assert owners.count(3) == 2


def test_a_query_without_an_allowed_match_learns_the_instance_under_its_seed():
    costs, present = torch.tensor([[[0.0, 9, 9], [9, 0, 9], [9, 9, 9]]]), torch.ones(1, 3, dtype=torch.bool)
    allowed = torch.tensor([[[True] * 3, [False] * 3, [True] * 3]])
    assert match_queries(costs, allowed, present, torch.tensor([[2, 0, 1]])).tolist() == [[0, 0, 1]]


def test_filtering_drops_the_unsure_and_the_repeats():
    masks = torch.tensor([[1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 0], [0, 0, 0, 0, 0, 1]])
    classes = torch.tensor([[0.9, 0.05, 0.05], [0.8, 0.1, 0.1], [0.1, 0.5, 0.4], [0.05, 0.05, 0.9]])
    kept, labels, scores = confident_queries(Proposals(None, classes.log(), 40.0 * masks - 20), 0.2, 0.5)
    assert (kept.tolist(), labels.tolist()) == ([0, 2], [0, 1])
    assert scores.tolist() == pytest.approx([0.9, 0.5])


def test_an_instance_has_the_centre_count_and_colour_of_its_points():
    points = torch.tensor([[0.0, 0, 0, 10, 20, 30], [2, 4, 6, 30, 40, 50], [9, 9, 9, 9, 9, 9], [1, 1, 1, 0, 0, 255]])
    found = measure_instances(torch.eye(3), torch.tensor([4, 5, 6]), torch.ones(3), points, torch.tensor([0, 0, -1, 2]))
    assert (found.labels.tolist(), found.point_counts.tolist()) == ([4, 6], [2, 1])
    assert found.centres.tolist() == [[1, 2, 3], [1, 1, 1]]
    assert found.colors.tolist() == [[20, 30, 40], [0, 0, 255]]
    assert found.point_instances.tolist() == [0, 0, -1, 1]


def test_a_small_class_is_sampled_by_the_root_of_its_size():
    classes = torch.tensor([0] * 8100 + [1] * 100)
    assert classes[balanced_sample(classes, torch.arange(8200), 100)].sum() == 10  # 10 to 90


def test_seeds_reach_each_instance_once_and_skip_the_background():
    xyz = torch.tensor([[0.0, 0, 0]] * 50 + [[5, 0, 0]] * 2 + [[5, 0, 0]] * 2 + [[90, 90, 0]])[None]
    classes = torch.tensor([0] * 52 + [1] * 2 + [2])
    votes = Votes(xyz, None, 9 * torch.eye(3)[classes][None], torch.zeros_like(xyz), torch.zeros(1, 55))
    assert sorted(np.searchsorted([50, 52, 54], seed_indices(votes, 3)[0].tolist(), "right")) == [0, 1, 2]


def test_cross_attention_reads_only_inside_the_mask():
    torch.manual_seed(0)
    layer, queries, keys = QueryLayer(SegmenterConfig(**SMALL)), torch.randn(1, 1, 16), torch.randn(1, 4, 16)
    masks, signs = torch.tensor([[[1.0, 1, 0, 0]]]), torch.ones(1, 1, 6, 4)
    outside, inside = (keys.index_fill(1, torch.tensor([key]), 5) for key in (3, 0))
    torch.testing.assert_close(layer(queries, outside, masks, signs), layer(queries, keys, masks, signs))
    assert not torch.allclose(layer(queries, inside, masks, signs), layer(queries, keys, masks, signs), atol=1e-3)


def test_training_separates_two_objects_of_one_class_in_an_unseen_cloud():
    model, processor = untrained(voxel_size=0.2)
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for seed in range(80):
        points, owners = two_balls_on_a_slab(seed)
        labels = {"instance_labels": torch.from_numpy(owners), "class_labels": torch.tensor([[1, 0, 0]])}
        optimizer.zero_grad()
        model(torch.from_numpy(points).float(), torch.tensor([500]), **labels).loss.backward()
        optimizer.step()
    assert all(parameter.grad is not None for parameter in model.parameters())
    points, owners = two_balls_on_a_slab(1000)
    inputs = processor(points + np.array([500_000, 5_000_000, 100, 0, 0, 0]))
    [scene] = processor.post_process_segmentation(model.eval()(**inputs), inputs)
    found = [np.bincount(scene.point_objects[owners == owner] + 1).argmax() - 1 for owner in range(3)]
    assert [scene.labels[number] for number in found] == ["slab", "ball", "ball"]
    assert len(set(found)) == 3
    assert (scene.point_objects == np.array(found)[owners]).mean() > 0.9
    assert scene.boxes[found[1], 0] == pytest.approx(500_000.7, abs=0.2)


def test_a_clouds_instances_do_not_depend_on_its_batch():
    model, processor = untrained()
    clouds = [load_cloud(two_balls_on_a_slab(seed)[0]) for seed in range(2)]
    together, alone = (model.eval()(**processor.prepare_clouds(part)).instances[-1] for part in (clouds, clouds[1:]))
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)


def test_average_precision_by_hand():
    # By score: a hit, a repeat of it, a miss and a hit. One of the three true instances is never found.
    overlaps = np.array([[0.9, 0, 0], [0.6, 0, 0], [0, 0.4, 0], [0, 0.5, 0]])
    chairs = Comparison(np.array(["chair"] * 4), np.array([0.9, 0.8, 0.7, 0.6]), np.array(["chair"] * 3), overlaps)
    assert average_precision([chairs], 0.5) == pytest.approx((1 + 2 / 4) / 3)
    mislabelled = Comparison(np.array(["sofa"]), np.array([1.0]), np.array(["bed"]), np.ones((1, 1)))
    assert mean_average_precision([chairs, mislabelled], 0.5) == pytest.approx(0.25)


def test_one_box_finds_one_object():
    truth = Scene((0, 1, 2), ("chair", "chair", "bed"), np.array([[x, 0, 0, 1, 1, 1] for x in (0, 0.3, 5)]))
    found = Scene((0, 1), ("Chair", "sofa"), np.array([[x, 0, 0, 1, 1, 1] for x in (0.1, 5.5)]))
    assert match_boxes(found, truth) == [True, None, False]


def test_a_scanned_room_has_the_layout_of_its_seed_and_no_hidden_sides():
    scan, table = scan_room(4), generate_room(4)
    assert np.array_equal(scan.boxes, table.boxes)
    assert np.abs(scan.points[:, :2]).max(0) == pytest.approx(table.boxes[0, 3:5] / 2, abs=0.06)


def test_segment_then_ground_equals_ground_with_a_segmenter(segmenter, raw_scan, monkeypatch, capsys):
    monkeypatch.chdir(raw_scan.parent)
    assert main(["segment", "scan.npz", "--model", segmenter, "--points", "points.npz"]) == 0
    table, cloud = load_scene("scan-objects.csv"), load_scene("points.npz")
    assert (table.object_ids, table.labels) == (cloud.object_ids, cloud.labels)
    assert table.boxes == pytest.approx(cloud.boxes, abs=1e-3)
    capsys.readouterr()
    assert main(["ground", "scan-objects.csv", "the chair", "--json"]) == 0
    assert main(["ground", "scan.npz", "the chair", "--json", "--segmenter", segmenter]) == 0
    first, second = (json.loads(line)["target"] for line in capsys.readouterr().out.splitlines())
    assert (first["object_id"], first["score"]) == (second["object_id"], pytest.approx(second["score"], abs=1e-2))


def test_segment_replaces_no_file_unasked(segmenter, raw_scan, capsys):
    mine, scan = raw_scan.with_name("mine.csv"), raw_scan.read_bytes()
    mine.write_text("mine")
    command = ["segment", str(raw_scan), "--model", segmenter, "--out", str(mine)]
    assert main(command) == 2
    assert main([*command, "--points", str(raw_scan), "--overwrite"]) == 2
    assert (mine.read_text(), raw_scan.read_bytes()) == ("mine", scan)
    assert main([*command, "--overwrite"]) == 0


def test_a_model_of_another_task_is_refused(segmenter, raw_scan, capsys):
    assert main(["ground", "example", "the chair", "--model", segmenter]) == 2
    assert "is a 3d-segmentation model, but this needs one for 3d-grounding" in capsys.readouterr().err


def test_other_axes_and_units_give_the_same_objects(segmenter):
    segment, points = cot3dref.load_pipeline(segmenter), generate_room(3, points_per_object=64).points.astype(float)
    lying = {"xyz": points[:, [0, 2, 1]] * [100, 100, -100], "rgb": points[:, 3:]}
    assert segment(lying, up="y", units="cm").boxes == pytest.approx(segment(points).boxes, abs=1e-3)
    with pytest.raises(InputError, match="`units`"):
        segment(lying)
    assert segment(points[:, :3]).colors is None


@pytest.mark.parametrize("count", [1, 2, 50])
def test_a_cloud_of_one_spot_gives_a_scene_or_a_clear_error(segmenter, count):
    try:
        assert len(cot3dref.load_pipeline(segmenter)(np.full((count, 6), 7.0))) == 1
    except InputError as error:
        assert "found no object" in str(error)


@pytest.mark.real_data
def test_a_raw_scannet_mesh_is_aligned_like_its_true_boxes(real_data):
    cloud = load_cloud(real_data / "scannet" / "meshes" / "scene0470_00_vh_clean_2.ply")
    truth = load_scene(real_data / "scannet" / "objects.csv", cloud.name)
    assert cloud.xyz.max(0) == pytest.approx((truth.boxes[:, :3] + truth.boxes[:, 3:] / 2).max(0), abs=0.1)


def test_a_scan_in_which_nothing_is_found_scores_zero():
    model, processor = untrained()
    model.decoder.mask_module.register_forward_hook(lambda _, __, logits: logits - 1000)
    figures = score_segmenter(model.eval(), processor, [generate_room(3, points_per_object=16)])
    assert {figure["value"] for figure in figures.values()} == {0}
