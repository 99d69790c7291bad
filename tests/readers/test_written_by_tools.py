"""Files laid out as pandas, DuckDB, tar and Jupyter write them."""

import gzip
import io
import json
import pickle
import tarfile

import pyarrow
import pytest
from pyarrow import parquet

from mirror import MirrorError
from mirror.ingest.datasets import Dataset
from mirror.readers.records import BadRow, Note, Settings

KERNEL = "def custom_kernel(data): return data\n"
ROWS = [
    {"submission_id": n, "problem_name": "sort", "code": f"x = {n}\n", "score": 0.5} for n in (7, 9)
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return [found for _, _, found in Dataset(path, is_named=True).read(Settings())]


def from_pandas(path, *, dropped, index=None):
    table = pyarrow.Table.from_pylist([row | {"license": "MIT", "runner": "T4"} for row in ROWS])
    notes = {
        "index_columns": [{"kind": "range", "name": dropped, **index}] if index else [],
        "columns": [{"name": name} for name in table.column_names if not index or name != dropped],
    }
    table = table.drop_columns(dropped).replace_schema_metadata({"pandas": json.dumps(notes)})
    parquet.write_table(table, path)
    return path


def test_partition_columns_reach_the_store(mirror, tmp_path):
    rows = [ROWS[0] | {"license": "GPL-2.0+ OR MIT", "runner": "H100"}, ROWS[1] | {"runner": "T4"}]
    columns = ["license", "runner", "submission_id"]
    parquet.write_to_dataset(pyarrow.Table.from_pylist(rows), tmp_path / "rows", columns)
    assert mirror.import_files(tmp_path / "rows", analyze=False).added == 2
    found = [(s.license.declared, s.measurements[0].runner) for s in map(mirror.show, (7, 9))]
    assert found == [("GPL-2.0-or-later OR MIT", "H100"), ("NOASSERTION", "T4")]


@pytest.mark.parametrize(
    ("name", "content"),
    [("0.json", LINES), ("0.csv", "submission_id,problem_name,code\n7,sort,x = 7\n")],
)
def test_one_part_has_its_columns_however_it_is_named(tmp_path, monkeypatch, name, content):
    path = put(tmp_path / "License=GPL-3.0-only" / name, content)
    (link := tmp_path / "link").symlink_to(path)
    monkeypatch.chdir(path.parent)
    for named in (path, link, path.relative_to(path.parent)):
        assert read(named)[0].submission.declared_license == "GPL-3.0-only"


def test_a_slash_that_fastparquet_left_in_a_value_is_part_of_it(tmp_path):
    (folder := tmp_path / "license=MIT/GPL-3.0-only/runner=T4").mkdir(parents=True)
    path = from_pandas(folder / "part.0.parquet", dropped="license")
    assert read(path)[0].submission.declared_license == "MIT/GPL-3.0-only"


def test_a_cell_does_not_hide_the_licence_of_its_folder(tmp_path):
    lines = (json.dumps(ROWS[0] | {"license": name}) for name in ("MIT", "GPL-3.0-only"))
    other, same = read(put(tmp_path / "license=GPL-3.0-only/0.jsonl", "\n".join(lines)))
    assert "a folder above it says 'GPL-3.0-only'" in str(other)
    assert same.submission.declared_license == "GPL-3.0-only"


def test_a_part_that_left_its_folder_is_not_read_silently(mirror, tmp_path):
    with pytest.raises(MirrorError, match="written with the column 'license'"):
        mirror.import_files(from_pandas(tmp_path / "a.parquet", dropped="license"))
    report = mirror.import_files(from_pandas(tmp_path / "b", dropped="runner"), analyze=False)
    assert (report.added, "column 'runner'" in report.notes[0]) == (2, True)


def test_a_range_index_numbers_the_rows_unless_it_is_of_a_larger_table(tmp_path):
    path, index = tmp_path / "rows.parquet", {"start": 30, "stop": 10, "step": -10}
    from_pandas(path, dropped="submission_id", index=index)
    assert [record.submission.number for record in read(path)] == [30, 20]
    assert Dataset(path).is_dataset(Settings())
    with pytest.raises(MirrorError, match="reset_index"):
        read(from_pandas(path, dropped="submission_id", index=index | {"stop": 0}))


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "table",
    [
        {name: {str(n): row[name] for n, row in enumerate(ROWS)} for name in ROWS[0]},
        {name: [row[name] for row in ROWS] for name in ROWS[0]},
        dict(enumerate(ROWS)),
        {"columns": list(ROWS[0]), "index": [0, 1], "data": [list(r.values()) for r in ROWS]},
        {"schema": {"fields": []}, "data": ROWS},
    ],
    ids=["columns", "lists", "index", "split", "table"],
)
def test_each_json_layout_of_pandas_gives_the_rows(tmp_path, table, indent):
    path = put(tmp_path / "table.json", json.dumps(table, indent=indent))
    assert read(path) == read(put(tmp_path / "rows.jsonl", LINES))
    assert Dataset(path).is_dataset(Settings())


@pytest.mark.parametrize(
    ("table", "is_noted"),
    [
        ({"code": {"7": "x = 7", "9": "x = 9"}}, True),
        ({"7": {"code": "x = 7"}, "9": {"code": "x = 9"}}, True),
        ({"columns": list(ROWS[0]), "index": ["MIT"], "data": [list(ROWS[0].values())]}, True),
        ({"code": {"0": "x = 7", "1": "x = 9"}}, False),
        ({"5": ROWS[0], "2": ROWS[1]}, False),
    ],
)
def test_an_index_that_lost_its_name_is_not_dropped_silently(tmp_path, table, is_noted):
    first, *_ = read(put(tmp_path / "table.json", json.dumps(table)))
    assert isinstance(first, Note) == is_noted


def test_parquet_in_a_folder_may_have_another_suffix(tmp_path):
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), path := tmp_path / "df.parquet.gzip")
    assert Dataset(path).is_dataset(Settings())


def test_a_folder_with_only_a_notebook_names_it(mirror, tmp_path):
    with pytest.raises(MirrorError, match=r"Skipped: .*tuning\.ipynb"):
        mirror.import_files(put(tmp_path / "work/tuning.ipynb", "{}").parent)


def test_columns_of_unequal_length_give_no_row(tmp_path):
    table = {"submission_id": [1, 2], "problem_name": ["a", "b"], "code": ["x = 2\n"]}
    assert list(map(type, read(put(tmp_path / "table.json", json.dumps(table))))) == [BadRow]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", "day,note\n1,the reply had no submission_id\n"),
        ("fields.csv", "column,meaning\nsubmission_id,its number\ncode,its text\n"),
        ("errors.csv", "code,message\n404,no such submission_id\n"),
        ("log.jsonl", '{"message": "no submission_id"}\n'),
        ("reply.json", '{"ok": true, "result": {"submission_id": 1}}'),
        ("fields.json", '[\n "submission_id"\n]'),
        ("rate=0.1/errors.csv", "code,message\n404,gone\n"),
    ],
)
def test_a_file_that_only_mentions_a_column_is_no_dataset(tmp_path, name, content):
    assert not Dataset(put(tmp_path / name, content)).is_dataset(Settings())


def test_an_unreadable_file_in_a_folder_costs_only_itself(mirror, tmp_path):
    put(tmp_path / "work/rows.parquet", "version https://git-lfs.github.com/spec/v1\n")
    report = mirror.import_files(put(tmp_path / "work/k.py", KERNEL).parent, analyze=False)
    assert (report.added, [r.file[-12:] for r in report.rejected]) == (1, ["rows.parquet"])


def archive():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        (member := tarfile.TarInfo("rows.jsonl")).size = len(LINES)
        tar.addfile(member, io.BytesIO(LINES.encode()))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "called"),
    [
        (archive(), "tar archive"),
        (json.dumps({"cells": [{"cell_type": "code", "source": KERNEL}]}), "Jupyter notebook"),
        ('{"cells": [], "metadata": {}, "nbformat": 4}', "Jupyter notebook"),
        (b"Obj\x01\x02\x16avro.schema", "an Avro file"),
        (gzip.compress(gzip.compress(LINES.encode())), "compressed twice"),
        (pickle.dumps("\n" + LINES), "pickle"),
        (b"\xc7\x71\0\0\n" + LINES.encode(), "neither Parquet nor"),
        (b"PK\x03\x04", "zip archive"),
    ],
    ids=["tar", "notebook", "empty", "avro", "twice", "pickle", "binary", "zip"],
)
def test_a_named_file_is_refused_before_anything_is_stored(mirror, home, tmp_path, content, called):
    with pytest.raises(MirrorError, match=f"bad is (a )?{called}"):
        mirror.import_files(put(tmp_path / "good.jsonl", LINES), put(tmp_path / "bad", content))
    assert not home.exists()


def test_an_input_that_fails_late_does_not_hide_the_rejections_before_it(cli, tmp_path):
    good = put(tmp_path / "good.jsonl", LINES + "{broken\n")
    result = cli("import", good, (tmp_path / "gone").as_uri(), "--no-analyze")
    assert (result.exit_code, "2 added, 0 unchanged, 2 rejected" in result.stderr) == (1, True)
