"""A new file format or row schema needs only its own module and a line in the registry."""

import gzip
import json
import plistlib
import shutil
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from mirror import MirrorError
from mirror.ingest import registry

REPORTS = Path(__file__).parents[2] / "examples" / "reports"

TOY_FORMAT = """
import plistlib

from mirror.readers.formats.interface import Format

FORMAT = Format(
    matches=lambda file: file.text.startswith(b"bplist00"),
    read=lambda file: enumerate(plistlib.loads(file.stream.read()), start=1),
    suffixes=(".plist",),
    column_names=lambda path: plistlib.loads(path.read_bytes())[0],
)
"""

TOY_SCHEMA = """
from mirror.readers.schemas.interface import Schema
from mirror.readers.schemas.kernelbot import read_record


class ToySchema(Schema):
    keys = ("toy_number", "toy_text")

    def read(self, row, line):
        cells = {"submission_id": row["toy_number"], "problem_name": "toy", "code": row["toy_text"]}
        return read_record(cells, self.settings)
"""


@pytest.fixture
def toys(tmp_path, monkeypatch):
    (tmp_path / "toy_format.py").write_text(TOY_FORMAT)
    (tmp_path / "toy_schema.py").write_text(TOY_SCHEMA)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "FORMATS", ["toy_format:FORMAT", *registry.FORMATS])
    monkeypatch.setattr(registry, "SCHEMAS", ["toy_schema:ToySchema", *registry.SCHEMAS])


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_new_format_and_schema_combine_with_the_others(mirror, toys, flat, tmp_path, as_folder):
    def toy(number):
        return {"toy_number": number, "toy_text": f"x = {number}\n"}

    def plist(row):
        return plistlib.dumps([row], fmt=plistlib.FMT_BINARY)

    (folder := tmp_path / "data").mkdir()
    (folder / "known.plist").write_bytes(plist(flat(1)))
    (folder / "toy.plist").write_bytes(plist(toy(2)))
    (folder / "toy.jsonl.gz").write_bytes(gzip.compress(json.dumps(toy(3)).encode()))
    (folder / "toy.csv").write_text('A title\ntoy_number;toy_text\n4;"x = 4\n"\n')
    (folder / "page.json").write_text(json.dumps({"rows": [{"row": toy(5)}]}))
    parquet.write_table(pyarrow.Table.from_pylist([toy(6)]), folder / "toy.parquet")
    paths = [folder] if as_folder else list(folder.iterdir())
    (folder / "settings.plist").write_bytes(plist({"learning_rate": 1}))

    report = mirror.import_files(*paths, analyze=False)
    assert (report.added, report.rejected) == (6, ())
    assert [mirror.source(f"local-toy-{n}") for n in range(2, 7)] == [
        b"x = %d\n" % n for n in range(2, 7)
    ]


@pytest.mark.parametrize(
    "name", ["runs.json.d", "a.jsonl", "a.csv", "a.md", "a.parquet", "a.py", "leaderboards.d"]
)
def test_a_folders_name_never_decides_a_format(mirror, flat, tmp_path, name):
    folder = shutil.copytree(REPORTS, tmp_path / name)
    shutil.copy(folder / "shapes.txt", folder / "shapes")
    for report, sections in (("shapes.txt", 2), ("shapes", 2), ("results.md", 1)):
        assert len(mirror.import_files(folder / report, analyze=False).sections) == sections
    for profile in (folder / "profiles").iterdir():
        assert mirror.import_files(profile, analyze=False).sections

    (folder / "rows").write_text(f"# a comment\n{json.dumps(flat())}\n")
    imported = mirror.import_files(folder / "rows", analyze=False)
    assert (imported.added, len(imported.rejected)) == (1, 1)
    (folder / "no-code").write_text("problem_name,source\nsort,x = 1\n")
    with pytest.raises(MirrorError, match="no code column"):
        mirror.import_files(folder / "no-code")


@pytest.mark.parametrize("name", ["from.json.txt", "to.jsonify.log"])
def test_only_the_end_of_a_files_name_is_a_hint(mirror, tmp_path, name):
    shutil.copy(REPORTS / "shapes.txt", tmp_path / name)
    assert len(mirror.import_files(tmp_path / name, analyze=False).sections) == 2
