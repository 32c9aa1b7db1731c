"""The pipeline on datasets' rows, built datasets and generators."""

import shutil
from itertools import count, islice

import pytest
from datasets import load_dataset

import cot3dref
from dataset_scripts.loading import open_scenes
from modeling_cot3dref import GroundingPipeline, InputError, load_scene
from tests.modeling_cot3dref.grounding.test_pipeline import ROOM, TEXT


@pytest.fixture(scope="module")
def ground():
    return cot3dref.load_pipeline()


@pytest.fixture(scope="module")
def loaded(tiny_dataset, tmp_path_factory):
    cache = str(tmp_path_factory.mktemp("cache"))
    rows = load_dataset(str(tiny_dataset), split="test", cache_dir=cache)
    return rows, load_dataset(str(tiny_dataset), "scenes", split="train", cache_dir=cache)


def answers(results):
    return [(result["scan_id"], result["text"], result["target"]["object_id"]) for result in results]


def test_a_datasets_rows_are_queries_and_the_dataset_is_their_scene(ground, tiny_dataset, loaded):
    (rows, stored), scenes = loaded, open_scenes(tiny_dataset)
    queries = [{"scene": scenes[r["scan_id"]], "text": r["utterance"], "viewpoint": r["viewpoint"]} for r in rows]
    expected = answers(ground(queries))
    for scene in (tiny_dataset, str(tiny_dataset), stored, stored.with_format("numpy")):
        assert answers(ground(rows, scene=scene)) == expected
    assert answers(ground(rows.to_iterable_dataset(), scene=tiny_dataset, batch_size=3)) == expected
    assert answers(ground([row | {"scene": tiny_dataset} for row in rows])) == expected
    assert answers([ground(rows[0], scene=tiny_dataset)]) == expected[:1]
    assert load_scene(stored[3]).labels == scenes[stored[3]["scan_id"]].labels


def test_rows_without_scenes_and_a_dataset_without_any_are_refused(ground, tiny_dataset, loaded, tmp_path):
    with pytest.raises(InputError, match="rows need their scenes"):
        ground(loaded[0][0])
    shutil.copytree(tiny_dataset, tmp_path / "published", ignore=shutil.ignore_patterns("scenes"))
    with pytest.raises(InputError, match="published without scenes"):
        ground(loaded[0][0], scene=tmp_path / "published")


@pytest.mark.parametrize(("batch_size", "read"), [(None, 3), (2, 4)])
def test_an_endless_generator_is_answered_as_it_comes(ground, batch_size, read):
    numbers = count()
    results = ground(({"scene": ROOM, "text": f"door {number}"} for number in numbers), batch_size=batch_size)
    assert [result["text"] for result in islice(results, 3)] == ["door 0", "door 1", "door 2"]
    assert next(numbers) == read


@pytest.mark.parametrize("batch_size", [None, 8])
@pytest.mark.parametrize("as_file", [False, True])
def test_a_generator_may_edit_one_table_and_one_query_between_queries(ground, tmp_path, batch_size, as_file):
    def queries():
        room, pins = ROOM.copy(), {}
        query = {"scene": tmp_path / "room.csv" if as_file else room, "pins": pins}
        for x, text in ((2.4, "the chair next to the door"), (-2.75, "the chair closest to the door")):
            room.loc[5, "cx"], query["text"] = x, text
            room.to_csv(tmp_path / "room.csv", index=False)
            yield query
        query["text"], pins[1] = TEXT, "east-shelf"
        yield query

    results = list(ground(queries(), batch_size=batch_size))
    assert [result["target"]["object_id"] for result in results] == ["east-chair", "west-chair", "east-chair"]
    assert [result["chain"][0]["box"][0] for result in results] == [2.4, -2.75, 3.7]


def test_an_unchanged_dataframe_is_encoded_once_and_a_model_in_training_answers_without_dropout(
    make_model, monkeypatch
):
    model, processor = make_model(dropout=0.5)
    calls, encode = [], model.encode_scene
    monkeypatch.setattr(model, "encode_scene", lambda **inputs: calls.append(1) or encode(**inputs))
    ground = GroundingPipeline(model, processor=processor)
    expected = ground(scene=ROOM, text=TEXT)
    model.train()
    assert (ground(scene=ROOM.copy(), text=TEXT), len(calls), model.training) == (expected, 1, True)
    ground(scene=ROOM.assign(label=ROOM["label"][::-1].to_numpy()), text=TEXT)
    assert len(calls) == 2
