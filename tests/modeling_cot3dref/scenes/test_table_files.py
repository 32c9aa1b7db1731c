import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.readers import table_files as table_reading
from modeling_cot3dref.scenes.readers.table_files import read_table

REQUIRED = ["scan_id", "text"]
ROWS = [{"scan_id": "007", "text": "the chair, left; by the door"}, {"scan_id": "NA", "text": "a lamp"}]
FIRST = '"the chair, left; by the door"'


def read(tmp_path, content, name="q.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, REQUIRED, **options)


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (f"scan_id,text\n007,{FIRST}\nNA,a lamp", [2, 3]),
        (f"\ufeffScan ID;TEXT\r\n007;{FIRST}\r\nNA;a lamp\r\n", [2, 3]),
        (f"scanId\ttext\r007\t{FIRST}\rNA\ta lamp\r", [2, 3]),
        (f"Questions, second round\n\nscan_id,text\n,\n007,{FIRST}\n\nNA,a lamp\n,\n", [5, 7]),
        (f"sep=;\nscan_id;text;;\n007;{FIRST};;\nNA;a lamp\n", [3, 4]),
        (f",scan_id, text\n0, 007 , {FIRST}\n1, NA, a lamp \n", [2, 3]),
        (f"scan_id,text\n007,{FIRST}\nscan_id,text\nNA,a lamp\n", [2, 4]),
    ],
)
def test_delimited_files_give_the_same_rows_and_their_own_line_numbers(tmp_path, content, lines):
    table = read(tmp_path, content)
    assert table.to_dict("records") == ROWS
    assert table.index.tolist() == lines


@pytest.mark.parametrize(
    "document", [ROWS, {"queries": ROWS}, {key: [row[key] for row in ROWS] for key in REQUIRED}], ids=type
)
def test_json_layouts(tmp_path, document):
    assert read(tmp_path, json.dumps(document, indent=2), "q.json").to_dict("records") == ROWS


def test_json_lines_keep_line_numbers_and_types(tmp_path):
    table = read(
        tmp_path, '\n{"Scan_ID": 7, "text": "a"}\n\n{"scan_id": "b", "text": "c", "pins": {"1": 2}}', "q.jsonl"
    )
    assert table.to_dict("index") == {
        2: {"scan_id": 7, "text": "a", "pins": None},
        4: {"scan_id": "b", "text": "c", "pins": {"1": 2}},
    }


def test_an_alias_counts_only_without_the_column_itself(tmp_path):
    aliases = {"utterance": "text"}
    assert read(tmp_path, "scan_id,Utterance\na,b", aliases=aliases)["text"].tolist() == ["b"]
    assert read(tmp_path, "scan_id,utterance,text\na,b,c", aliases=aliases)["text"].tolist() == ["c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", " \n", "the file is empty"),
        ("q.csv", "scan_id,words\na,b", "no column named text .*'words'"),
        ("q.csv", "scan_id,text,Text\na,b,c", "'text' and 'Text' both give text"),
        ("q.csv", "scan_id,text\na,b\nc", "line 3: 1 cells.*cut off"),
        ("q.csv", "scan_id,text\na,left, not right", "line 2: 3 cells.*quote"),
        ("q.csv", 'scan_id,text\na,"b\nc,d', "line 2: a quotation mark"),
        ("q.csv", "scan_id,text\na,b".encode("utf-16"), "not UTF-8"),
        ("q.jsonl", '{"scan_id": "a", "text": "b"}\n{"scan_id": "a", "te', "line 2: not valid JSON, or cut off"),
        ("q.jsonl", '{"scan_id": "a", "text": "b"}\n{"scan_id": "a"}', "line 2: no column named text"),
        ("q.json", "[3]", "record 1: expected named fields"),
        pytest.param("q.json", "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table_reading, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="16 bytes, but the limit is 10"):
        read(tmp_path, "scan_id,text\na,b")


cells = st.text("ab1 ,;|\t\n\"'é", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(rows=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1), separator=st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([REQUIRED, *rows])
    assert read(tmp_path_factory.mktemp("csv"), written.getvalue()).to_numpy().tolist() == rows
