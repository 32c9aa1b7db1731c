"""What a generated card says about the licence and about what must be installed."""

import json
import shutil
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard

import cot3dref
from cot3dref.cli import main
from cot3dref.release.licences import combined_licence, dataset_terms
from cot3dref.training import launch
from dataset_scripts.loading import load_manifest


def card_of(run, tmp_path):
    assert main(["export", str(tmp_path / "export"), "--model", str(run)]) == 0
    return ModelCard.load(tmp_path / "export" / "README.md")


def own_dataset(folder, scan_id):
    (folder / "rooms.csv").write_text(f"scan_id,object_id,label,cx,cy,cz,sx,sy,sz\n{scan_id},0,desk,0,0,0.5,1,1,1\n")
    (folder / "rows.csv").write_text(f"scan_id,target_id,utterance\n{scan_id},0,the desk\n")
    build = ["build", "custom", "--annotations", folder / "rows.csv", "--scenes", folder / "rooms.csv"]
    assert main([*map(str, build), "--anchors", "none", "--workers", "1", "--out", str(folder / "own")]) == 0
    return folder / "own"


def test_generated_data_alone_gives_apache_and_the_card_names_the_packages(tiny_localizer, tmp_path):
    card = card_of(tiny_localizer, tmp_path)
    assert card.data.license == "apache-2.0"
    [install] = [line.split()[2:] for line in card.text.splitlines() if line.startswith("pip install")]
    assert {"pandas", "scipy", "torch", "transformers"} <= set(install)
    assert not {"json", "cot3dref", "datasets"} & set(install)


def test_the_starting_weights_pass_their_terms_on_through_a_run(tiny_dataset, tiny_segmenter_settings, tmp_path):
    start = cot3dref.DEFAULT_SEGMENTER
    for run in (tmp_path / "child", tmp_path / "grandchild"):
        paths = ["--dataset", str(tiny_dataset), "--init-from", str(start), "--output-dir", str(run)]
        settings = [*tiny_segmenter_settings, "data.fraction=0.05", "validation.times=0"]
        assert launch.main(["--recipe", "segmenter-rooms", *paths, "--set", *settings]) == 0
        start = run
    card = card_of(start, tmp_path)
    assert card.data.license == "cc-by-nc-sa-4.0"
    assert "| rooms | apache-2.0 |\n| child | cc-by-nc-sa-4.0 |" in card.text
    assert str(tmp_path) not in card.content


def test_a_run_that_recorded_no_terms_is_marked_non_commercial(tiny_localizer, tmp_path):
    run = shutil.copytree(tiny_localizer, tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    del record["licences"]
    (run / "run.json").write_text(json.dumps(record))
    assert card_of(run, tmp_path).data.license == "cc-by-nc-sa-4.0"


@pytest.mark.parametrize(
    ("name", "scan_id", "stated", "licence"),
    [
        ("custom", "office", "unknown", "unknown"),
        ("custom", "office", "mit", "mit"),
        ("custom", "scene0001_00", "mit", "cc-by-nc-sa-4.0"),
        ("everyday", "office", "mit", "cc-by-nc-sa-4.0"),
        ("generated", "office", "other", "unknown"),
        ("generated", "scene0001_00", "other", "cc-by-nc-sa-4.0"),
    ],
)
def test_a_dataset_over_given_rooms_has_their_terms(tmp_path, name, scan_id, stated, licence):
    dataset = own_dataset(tmp_path, scan_id)
    replace(load_manifest(dataset), name=name, options={"rooms": "given"}).save(dataset)
    card = dataset / "README.md"
    card.write_text(card.read_text().replace("license: unknown", f"license: {stated}"))
    assert dataset_terms(str(dataset)) == ("own", licence)


@pytest.mark.parametrize(
    ("licences", "combined"),
    [
        ("apache-2.0 apache-2.0", "apache-2.0"),
        ("apache-2.0 cc-by-4.0", "cc-by-4.0"),
        ("apache-2.0 unknown", "unknown"),
        ("mit cc-by-sa-4.0", "unknown"),
        ("unknown cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0"),
    ],
)
def test_the_strictest_terms_hold(licences, combined):
    assert combined_licence([("source", licence) for licence in licences.split()]) == combined
