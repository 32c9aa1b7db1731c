"""Which uploads stay together, and the readers' advice in the page's words."""

import io

import numpy as np
import pytest

from cot3dref.demo.gathering import files_to_keep
from cot3dref.demo.uploads import Upload, in_the_pages_words
from tests.cot3dref.demo.pages import COLUMNS, DEN, table


def cloud(shift=0, **more):
    centres, sizes = np.array([row[2:8] for row in DEN]).reshape(-1, 2, 1, 3).swapaxes(0, 1)
    xyz = centres + sizes * np.random.default_rng(0).uniform(-0.5, 0.5, (50, 3))
    np.savez(file := io.BytesIO(), xyz=xyz.reshape(-1, 3) + shift, **more)
    return file.getvalue()


CONTENTS = {
    "den.csv": table(),
    "other.csv": table(),
    "den_cm.csv": table([[*row[:2], *(100 * value for value in row[2:8])] for row in DEN], COLUMNS[:8]),
    "names.csv": table(enumerate(row[1] for row in DEN), COLUMNS[:2]),
    "regions.csv": "region_id,region_label\n0,den\n",
    "raw.npz": cloud(),
    "far.npz": cloud(shift=50),
    "ids.npz": cloud(object_id=np.repeat(range(7), 50)),
    "labelled.npz": cloud(50, object_id=np.repeat(range(7), 50), labels=[row[1] for row in DEN]),
}
MESH, SEGMENTS = "scene0001_00_vh_clean_2 (1).ply", "scene0001_00_vh_clean_2.0.010000.segs.json"


@pytest.fixture
def gather(tmp_path):
    """Any other name is that of a damaged file."""

    def run(old, added, **settings):
        for name in old + added:
            content = CONTENTS.get(name, "damaged")
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        upload = Upload(files=[str(tmp_path / name) for name in old], **settings)
        kept, note = files_to_keep(upload, [str(tmp_path / name) for name in added])
        return [file.removeprefix(f"{tmp_path}/") for file in kept], note

    return run


@pytest.mark.parametrize(
    ("old", "added", "kept"),
    [
        (["bad.csv"], ["den.csv"], []),
        (["bad.ply"], ["den.csv"], []),
        (["bad.csv"], ["raw.npz"], []),
        (["photo.jpg"], ["den.csv"], []),
        (["den.csv"], ["photo.jpg"], []),
        (["den.csv"], ["other.csv"], []),
        (["raw.npz"], ["far.npz"], []),
        (["labelled.npz"], ["den_cm.csv"], []),
        (["raw.npz"], ["den.csv"], ["raw.npz"]),
        (["den.csv"], ["raw.npz"], ["den.csv"]),
        (["names.csv"], ["ids.npz"], ["names.csv"]),
        (["ids.npz"], ["names.csv"], ["ids.npz"]),
        (["raw.npz", "bad.csv"], ["den.csv"], ["raw.npz"]),
        (["den.csv"], ["regions.csv"], ["den.csv"]),
        (["regions.csv"], ["den.csv"], ["regions.csv"]),
        (["den.csv", "regions.csv"], ["other.csv"], []),
        (["room.obj", "room.mtl"], ["wood.png"], ["room.obj", "room.mtl"]),
        (["room.mtl"], ["room.obj"], ["room.mtl"]),
        (["room.obj", "room.mtl"], ["hall.obj"], []),
        ([MESH, SEGMENTS], ["scene0001_00.aggregation.json"], [MESH, SEGMENTS]),
        ([SEGMENTS], [MESH], [SEGMENTS]),
        ([MESH, SEGMENTS], ["scene0002_00_vh_clean_2.ply"], []),
        ([MESH, SEGMENTS], ["den.csv"], []),
        (["raw.npz"], [SEGMENTS], []),
    ],
    ids=" ".join,
)
def test_files_stay_only_if_they_make_one_room_with_the_new(gather, old, added, kept):
    assert gather(old, added) == (kept, "")


def test_a_sound_file_that_does_not_fit_is_replaced_with_a_reason(gather):
    kept, note = gather(["far.npz"], ["den.csv"])
    assert (kept, note.partition(";")[0]) == (
        [],
        "far.npz was replaced. den.csv and far.npz: only 0 of 7 boxes hold points",
    )
    assert gather(["den_cm.csv"], ["raw.npz"], units="cm")[0] == []


@pytest.mark.parametrize(
    ("advice", "words"),
    [
        ("pass --units cm, or --units m if they are", "set Units to cm, or set Units to m if they are"),
        ("pass --up=-y; add --left-handed if so", "set Up to -y; tick Left-handed if so"),
        ("scale it or pass --units, add a table", "scale it or set Units, add a table"),
        ("choose one with --scan-id, such as 'a'", "choose one under Scan, such as 'a'"),
        ("choose one, as in --columns 'label=A b'", "choose one, by setting Columns to label=A b"),
        ("pass a lower --min-score", "set a lower Min score"),
        ("pass --point-columns, such as 4", "set Point columns, such as 4"),
        (
            "as in --classes a,b, or pass --classes with one of c",
            "by setting Classes to a,b, or set Classes to one of c",
        ),
    ],
)
def test_advice_names_the_pages_fields(advice, words):
    assert in_the_pages_words(f"/store/room.csv: {advice}", "/store") == f"room.csv: {words}"
