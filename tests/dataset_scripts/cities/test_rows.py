import pytest

from dataset_scripts.cities import rows
from modeling_cot3dref import InputError


def test_a_cells_size_may_be_off_by_rounding_alone(tiny_cities):
    """KITTI360Pose takes it from a box's corners, at heights of over 100 m."""
    rounded = 143.3 - 113.3
    assert rounded != 30
    assert len(rows.StoredCells(tiny_cities, "train", rounded)) == len(rows.StoredCells(tiny_cities, "train", 30))
    with pytest.raises(InputError, match=r"cells of 30 m, but the model's cell_size is 30\.5"):
        rows.StoredCells(tiny_cities, "train", 30.5)
