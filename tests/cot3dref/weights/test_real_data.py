"""Each bundled grounder on 300 rows of Nr3D's test set, with room for the noise of so small a sample."""

import json

import pytest

from cot3dref.cli import main
from cot3dref.release.bundles import bundled_names
from modeling_cot3dref import GROUNDING

pytestmark = pytest.mark.real_data

LEAST = {"cot3dref-relational": 0.77, "cot3dref-mvt": 0.6, "cot3dref-generated": 0.69}


@pytest.fixture(scope="module")
def accuracy(real_data, tmp_path_factory):
    out, scannet = tmp_path_factory.mktemp("datasets") / "nr3d", real_data / "scannet"
    options = ["--annotations", real_data / "nr3d" / "nr3d_test.csv", "--anchors", "none", "--out", out, "--workers", 1]
    options += ["--scenes", scannet / "objects.csv", "--splits", scannet / "splits"]
    assert main(["build", "nr3d", *map(str, options)]) == 0

    def score(capsys, *options):
        capsys.readouterr()
        assert main(["evaluate", "--dataset", str(out), "--max-rows", "300", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)["accuracy"]["overall"]["value"]

    return score


@pytest.mark.parametrize("name", bundled_names(GROUNDING))
def test_true_labels(accuracy, capsys, name):
    assert accuracy(capsys, "--model", name) >= LEAST[name]


def test_predicted_labels_are_harder(accuracy, capsys):
    assert 0.65 <= accuracy(capsys, "--labels", "predicted") < 0.8
