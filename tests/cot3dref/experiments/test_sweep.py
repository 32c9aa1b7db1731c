import errno
import json
from unittest.mock import patch

import pandas as pd
import pytest

from cot3dref.cli import main
from cot3dref.experiments.data_efficiency import draw_data_efficiency


def test_a_sweep_scores_each_run_as_evaluate_does_and_draws_them(tiny_dataset, tiny_settings, tmp_path, capsys):
    dataset = ["--dataset", str(tiny_dataset)]
    grid = ["--heads", "none", "causal-no-distractor", "--fractions", "0.5", "1", "--set", *tiny_settings]
    assert main(["sweep", "--recipe", "relational", *dataset, "--out", str(tmp_path), *grid, "validation.times=0"]) == 0
    assert pd.read_csv(tmp_path / "sweep_runs.csv")[["head", "fraction"]].values.tolist() == [
        [head, fraction] for fraction in (0.5, 1) for head in ("none", "causal-no-distractor")
    ]
    assert '"name":"causal-no-distractor"' in (tmp_path / "sweep_data_efficiency.html").read_text()

    last = tmp_path / "causal-no-distractor-fraction1-seed0"
    assert json.loads((last / "config.json").read_text())["distractor_weight"] == 0
    capsys.readouterr()
    main(["evaluate", *dataset, "--model", str(last), "--json"])
    assert (
        json.loads(capsys.readouterr().out)["confidence"]
        == json.loads((last / "test-true.json").read_text())["confidence"]
    )


def test_a_full_disk_leaves_the_earlier_figure_whole(tmp_path):
    page, runs = tmp_path / "figure.html", pd.DataFrame({"head": ["none"], "fraction": [1.0], "overall": [0.5]})
    page.write_text("earlier")
    with patch("os.fsync", side_effect=OSError(errno.ENOSPC, "full")), pytest.raises(OSError, match="full"):
        draw_data_efficiency(runs, "title", page)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
