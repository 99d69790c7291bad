"""The same rows give the same facts in every format, and a damaged file keeps what came before."""

import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import UTC, datetime

import pyarrow
import pytest
from pyarrow import parquet

from mirror import Mirror, MirrorError
from mirror.ingest.datasets import Dataset
from mirror.readers.formats import streams
from mirror.readers.formats.streams import zstd
from mirror.readers.records import Record, Settings

CODE = 'x = "é, 1"\r\n\r\ny = 2\n'


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_csv(rows, delimiter=",", title=""):
    text = io.StringIO(newline="")
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return (title + text.getvalue()).encode("utf-8-sig")


def as_parquet(rows):
    def typed(row):
        moment = row.get("submission_time")
        return row | ({"submission_time": datetime.fromtimestamp(moment, UTC)} if moment else {})

    parquet.write_table(pyarrow.Table.from_pylist(list(map(typed, rows))), file := io.BytesIO())
    return file.getvalue()


FORMATS = {
    "gzip": lambda rows: gzip.compress(as_lines(rows)),
    "zstd": lambda rows: zstd.compress(as_lines(rows)),
    "array": lambda rows: json.dumps(rows, indent=2).encode(),
    "csv": as_csv,
    "spreadsheet": lambda rows: as_csv(rows, ";", "Our submissions\r\n\r\n"),
    "page": lambda rows: json.dumps({"rows": [{"row": row} for row in rows]}).encode(),
    "parquet": as_parquet,
}


def facts(mirror):
    return [mirror.show(summary.id) for summary in mirror.submissions()]


@pytest.fixture
def put(tmp_path):
    def write(data, name="input"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", FORMATS)
def test_each_format_gives_what_json_lines_does(mirror, flat, put, tmp_path, form):
    rows = [flat(1, code=CODE), flat(2, score=None, passed=False)]
    with Mirror(tmp_path / "plain") as plain:
        plain.import_files(put(as_lines(rows)), analyze=False)
        assert mirror.import_files(put(FORMATS[form](rows)), analyze=False).added == 2
        assert facts(mirror) == facts(plain)
    assert mirror.source(1) == CODE.encode()


def test_a_folder_of_parquet_names_legacy_boards_by_its_leaderboards(mirror, legacy, put):
    runs = [
        legacy(leaderboard_id=9001, run_id=n, run_passed=n > 0, code=b"x = 1") for n in range(6)
    ]
    put(as_parquet(runs), "data/a_submissions.parquet")
    put(
        as_parquet([{"id": 9001, "name": "fft", "gpu_types": ["H100"]}]),
        "data/leaderboards.parquet",
    )
    folder = put(b'{"learning_rate": 1}', "data/settings.json").parent
    report = mirror.import_files(folder, analyze=False)
    assert (report.added, report.rejected) == (7, ())
    [shown] = facts(mirror)
    passed = [measurement.passed for measurement in shown.measurements if not measurement.case]
    assert (shown.id, passed) == ("kernelbot-fft-1", [False] + [True] * 5)
    assert shown.board_verdict == "failed"


def test_columns_are_mapped_and_a_missing_one_is_named(mirror, put):
    path = put(as_csv([{"Number": 4, "source_b64": "eCA9IDEK"}]))
    with pytest.raises(MirrorError, match=r"no code column, only .*source_b64"):
        mirror.import_files(path)
    columns = {"code": "source_b64", "submission_id": "Number"}
    mirror.import_files(path, columns=columns, board="sort", analyze=False)
    assert mirror.source("local-sort-4") == b"x = 1\n"


@pytest.mark.parametrize("form", FORMATS)
def test_column_names_may_be_written_as_words(mirror, put, form):
    row = {"Submission ID": 4, "Problem-Name": "sort", "User Name": "author-a", "CODE": CODE}
    mirror.import_files(put(FORMATS[form]([row])), analyze=False)
    assert (mirror.show("local-sort-4").author, mirror.source(4)) == ("author-a", CODE.encode())


def test_a_source_in_another_column_is_pointed_out(cli, put):
    row = {"submission_id": 1, "problem_name": "sort", "score": 0.1, "source": CODE}
    assert "--column code=NAME" in cli("import", put(as_lines([row]))).stderr


def test_only_a_whole_header_is_a_repeated_header(mirror, put):
    first = {"user_name": "user_name", "submission_id": 1, "problem_name": "a", "code": CODE}
    second = {"user_name": "author-b", "submission_id": 2, "code": CODE, "problem_name": "b"}
    mirror.import_files(put(as_csv([first]) + as_csv([second])), analyze=False)
    found = [(summary.id, summary.author) for summary in mirror.submissions()]
    assert found == [("local-a-1", "user_name"), ("local-b-2", "author-b")]


def test_no_cut_in_a_csv_mirrors_part_of_a_source(put):
    whole = as_csv([{"submission_id": 1, "problem_name": "sort", "code": CODE}])
    for end in range(whole.index(b"1,sort"), len(whole) + 1):
        found = [parsed for _, _, parsed in Dataset(put(whole[:end])).read(Settings())]
        assert {parsed.code for parsed in found if isinstance(parsed, Record)} <= {
            None,
            CODE.encode(),
        }


def test_a_folder_gives_every_dataset_and_skips_other_data(mirror, flat, put):
    put(as_lines([flat(1)]), "data/A.JSONL")
    put(FORMATS["gzip"]([flat(2)]), "data/b.ndjson.gz")
    put(as_csv([{"Submission ID": 3, "Problem Name": "sort", "Code": CODE}]), "data/c.csv")
    put(as_parquet([{"loss": 1}]), "data/0-metrics.parquet")
    put(b"\0\5\26\7", "data/._metrics.parquet")
    folder = put(gzip.compress(b'{"traceEvents": []}'), "data/0-trace.json.gz").parent
    (folder / "d.jsonl").symlink_to(put(as_lines([flat(4)]), "blob"))
    report = mirror.import_files(folder, analyze=False)
    assert (report.added, report.rejected) == (4, ())


def test_a_damaged_file_in_a_folder_is_not_skipped(mirror, flat, put):
    folder = put(as_parquet([flat()])[:-20], "data/rows.parquet").parent
    with pytest.raises(MirrorError, match="damaged Parquet"):
        mirror.import_files(folder)


def test_packed_parquet_is_refused_by_name(mirror, flat, put):
    with pytest.raises(MirrorError, match="packed Parquet"):
        mirror.import_files(put(gzip.compress(as_parquet([flat()]))))


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_parquet_bomb_is_refused(mirror, flat, tmp_path, monkeypatch, use_dictionary):
    monkeypatch.setattr(streams, "FREE_BYTES", 0)
    table = pyarrow.Table.from_pylist([flat(code="#" * 2**20)] * 20)
    path = tmp_path / "bomb.parquet"
    parquet.write_table(table, path, compression="zstd", use_dictionary=use_dictionary)
    assert "times its size" in mirror.import_files(path, analyze=False).rejected[0].reason


def test_standard_input_and_deferred_analysis(mirror, home, flat):
    command = [sys.executable, "-m", "mirror", "--home", home, "import", "-", "--no-analyze"]
    rows = [flat(code="# SPDX-License-Identifier: MIT\n")]
    subprocess.run(command, input=FORMATS["gzip"](rows), check=True)
    before = mirror.show(1)
    assert (before.license.concluded, "mirror analyze" in before.analysis_problem) == (
        "NOASSERTION",
        True,
    )
    mirror.analyze()
    assert (mirror.show(1).license.concluded, mirror.show(1).analysis_problem) == ("MIT", None)


@pytest.mark.parametrize("form", ["gzip", "array", "csv"])
def test_a_truncated_file_is_finished_by_the_whole_one(mirror, flat, put, form):
    whole = FORMATS[form]([flat(number, code=f"x = {7**number}\n") for number in range(1, 201)])
    cut = mirror.import_files(put(whole[: len(whole) // 2]), analyze=False)
    assert (cut.added > 0, len(cut.rejected), list(mirror.audit_integrity())) == (True, 1, [])
    again = mirror.import_files(put(whole), analyze=False)
    assert (again.added + cut.added, again.rejected) == (200, ())


def test_truncated_parquet_is_refused_by_name(mirror, flat, put):
    with pytest.raises(MirrorError, match="damaged Parquet, or cut short"):
        mirror.import_files(put(as_parquet([flat()])[:-20]))


def test_a_bomb_is_refused(mirror, put, monkeypatch):
    monkeypatch.setattr(streams, "FREE_BYTES", 2**20)
    bomb = zstd.compress((b" " * 2**20 + b"\n") * 100)
    assert "times its size" in mirror.import_files(put(bomb), analyze=False).rejected[0].reason
