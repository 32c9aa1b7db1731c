import io
import json

from cot3dref.cli import main


def test_a_pinned_id_may_have_been_saved_with_a_point(tmp_path, capsys):
    (tmp_path / "queries.jsonl").write_text('{"text": "the chair closest to the bookshelf", "pins": {"1": 12.0}}')
    assert main(["ground", "example", "--queries", str(tmp_path / "queries.jsonl"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["chain"][0]["object_id"] == 12


def test_text_neither_steers_the_terminal_nor_breaks_its_encoding(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", output)
    assert main(["ground", "example", "the café\x1b chair"]) == 0
    assert output.buffer.getvalue().startswith(rb"the caf\xe9  chair")
