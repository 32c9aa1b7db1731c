"""The demo's two endpoints."""

import numpy as np
import pytest
from gradio_client.exceptions import AppError

import cot3dref
from tests.cot3dref.demo.pages import COLUMNS, DEN, HINTS, TEXT, ids, table


def test_the_api_takes_an_example_or_objects(api, ground):
    assert ids(api(TEXT, "Study")) == ids(ground(scene="example", text=TEXT))
    objects = [dict(zip(COLUMNS, row, strict=True)) for row in DEN]
    assert ids(api(TEXT, objects, "bundled", {"1": "east-shelf"})) == ["east-shelf", "east-chair"]


def test_the_api_opens_no_path_and_no_other_model(api, tmp_path):
    (tmp_path / "den.csv").write_text(table())
    path = str(tmp_path / "den.csv")
    for arguments, message in [
        ((path,), "no room named"),
        (([path],), "one dict for each object"),
        (("Study", cot3dref.DEFAULT_MODEL), "no model named"),
    ]:
        with pytest.raises(AppError, match=message):
            api(TEXT, *arguments)


def test_the_locate_api_takes_points_but_no_path_and_no_other_model(api, locate, town, tmp_path):
    expected = locate(map=town, text=HINTS)["position"]
    assert api(HINTS, town.tolist(), name="/locate")["position"] == pytest.approx(expected, abs=0.02)
    np.savez(tmp_path / "town.npz", xyz=town[:, :3], rgb=town[:, 3:])
    for arguments, message in [
        ((HINTS, str(tmp_path / "town.npz")), "for each point"),
        ((HINTS, [[1, 2, 3]]), "for each point"),
        ((HINTS, []), "no points"),
        ((HINTS, None, cot3dref.DEFAULT_LOCALIZER), "no model named"),
        (("...",), "the description is empty"),
    ]:
        with pytest.raises(AppError, match=message):
            api(*arguments, name="/locate")
