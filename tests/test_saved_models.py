"""Files that earlier releases wrote. Never regenerate them: add a folder for each new format."""

import json
from pathlib import Path

import pytest

import cot3dref

SAVED = Path(__file__).parent / "saved_formats"


def test_a_model_in_format_1_opens_and_answers_as_it_did():
    expected = json.loads((SAVED / "model_v1_answer.json").read_text())
    result = cot3dref.load_pipeline(SAVED / "model_v1")(scene="example", text=expected["text"])
    assert result["chain"] == [step | {"score": pytest.approx(step["score"], abs=1e-4)} for step in expected["chain"]]
