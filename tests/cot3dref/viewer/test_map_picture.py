"""What the map's viewer is given to draw. How it draws is in the demo's tests."""

import base64
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
import torch

import cot3dref
from cot3dref.demo.positions import MOST_CELLS, Locator
from cot3dref.demo.questions import MapQuestion
from cot3dref.demo.spots import example_spots, spot_near
from cot3dref.viewer.map_data import map_data, tie_points
from dataset_scripts.hints import COMPASS
from dataset_scripts.synthetic.city.points import CLASSES, example_city, generate_city
from modeling_cot3dref import InputError

HINTS = "The pose is north of a gray building. The pose is on-top of a green road."
PROCESSOR = SimpleNamespace(class_names=["pole", "road"], cell_size=48, cell_stride=16)


@pytest.fixture(scope="module")
def locate():
    return cot3dref.load_pipeline(cot3dref.DEFAULT_LOCALIZER)


@pytest.fixture
def one_cell():
    """Pixels of 1 m from (100, 200), with a road along the west edge and a pole in the north-east corner."""
    pictures = torch.zeros(1, 16, 16, 4, dtype=torch.uint8)
    pictures[0, 0, :] = torch.tensor([10, 30, 20, 3])
    pictures[0, 15, 15] = torch.tensor([90, 0, 0, 2])
    return SimpleNamespace(pictures=pictures, centres=torch.tensor([[108.0, 208, 0]]), cities=["a"])


def view(locate, path, **frame):
    question = MapQuestion(place="Your own", model="bundled", text=HINTS, upload={"files": [str(path)], **frame})
    reply = Locator({"bundled": locate}).view(question)
    return reply["place"]["picture"], reply["answer"]


def test_pixels_run_from_the_north_west(one_cell):
    data = map_data(SimpleNamespace(processor=PROCESSOR), one_cell)
    rows = np.frombuffer(base64.b64decode(data["pixels"]), np.uint8).reshape(16, 16, 2).tolist()
    assert (rows[0][15], rows[15][0], rows[15][15]) == ([2, 90], [3, 30], [0, 0])
    assert data["legend"] == [{"kind": 3, "name": "road"}, {"kind": 2, "name": "pole"}]


def test_a_number_is_tied_to_the_nearest_pixel_of_its_instance(one_cell):
    matches = [
        ("road", [108, 208, 0, 16, 16, 1]),
        ("road", [108, 212, 0, 16, 8, 1]),
        ("pole", [104, 204, 0, 0.2, 0.2, 3]),  # Hidden from above.
        (None, None),
    ]
    result = {"city": "a", "position": [110, 203.4], "hints": [{"label": name, "box": box} for name, box in matches]}
    ties = tie_points(one_cell, result, PROCESSOR.class_names, 16)
    assert ties == [[100.5, 203.5], [100.5, 208.5], [104, 204], None]


def test_descriptions_are_true_of_the_city():
    city = example_city()
    clicked = [spot_near(click) for click in np.random.default_rng(0).uniform(-90, 90, (10, 2)).tolist()]
    assert len(example_spots()) == 6
    for spot in [*example_spots().values(), *clicked]:
        assert spot.hints
        for hint in spot.hints:
            offsets = spot.position - city.xyz[city.classes == CLASSES.index(hint.label), :2]
            distances = np.hypot(*offsets.T)
            if hint.direction in COMPASS:
                assert ((distances <= 15) & (offsets @ COMPASS[hint.direction] > 0.7 * distances)).any()
            else:
                assert distances.min() < 1.5


def test_an_index_and_a_cloud_in_centimetres_show_the_same(locate, tmp_path):
    city = generate_city(9, 20)
    np.savez(tmp_path / "town.npz", xyz=city.xyz * 100, rgb=city.rgb)
    locate.index(tmp_path / "town.npz", units="cm").save(tmp_path / "town.INDEX")
    picture, shown = view(locate, tmp_path / "town.INDEX")
    assert (picture, shown) == view(locate, tmp_path / "town.npz", units="cm")
    assert len(shown["retrieved"]) == min(10, len(picture["centres"]))
    with pytest.raises(InputError, match=r"^town.npz: no square of 10 m has 50 points; set Units if it is not in"):
        view(locate, tmp_path / "town.npz")


def test_a_large_cloud_is_refused_before_any_cell_is_indexed(locate, tmp_path):
    xyz = np.repeat(np.arange(MOST_CELLS + 1), 50)[:, None] * [10, 0, 0] + 5.0
    np.savez(tmp_path / "long.npz", xyz=xyz, rgb=np.full(xyz.shape, 100, np.uint8))
    with (
        patch.object(locate.model.extractor, "forward", side_effect=AssertionError),
        pytest.raises(InputError, match=r"^long.npz: 601 cells, but the demo indexes at most 600"),
    ):
        view(locate, tmp_path / "long.npz")


def test_faulty_uploads_are_named_without_the_servers_folder(locate, tmp_path):
    (tmp_path / "notes.txt").write_text("a city")
    (tmp_path / "empty.ply").touch()
    np.savez(tmp_path / "plain.npz", xyz=np.zeros((60, 3)))
    causes = {"notes.txt": "expected a point cloud", "empty.ply": "", "plain.npz": "no colours"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"^{name}.*{cause}"):
            view(locate, tmp_path / name)
