import base64
import json

import pytest
from pyarrow import parquet
from samples import code

from mirror import Mirror, Selection
from mirror.db.store import Store
from mirror.export.formats import schema

pytestmark = pytest.mark.slow

AWKWARD = [b"pass", b"# caf\xe9\r\n", b"\xef\xbb\xbfx = 1\r", b"\0\x1b[2J", b" \n"]


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_an_import_gives_the_same_submissions(mirror, load, flat, legacy, tmp_path, name):
    odd = (flat(n, code=base64.b64encode(e).decode()) for n, e in enumerate(AWKWARD))
    load(*odd, flat(7, code=None, score=-1), flat(8, license="MIT"), legacy(9), legacy(10))
    (kernel := tmp_path / " kernel.py").write_text(code(1))
    mirror.import_files(kernel, origin="ours", terms="MIT")
    assert mirror.export(path := tmp_path / name).rows == 10
    with Mirror(tmp_path / "other") as other:
        assert other.import_files(path).added == 10
        for summary in mirror.submissions():
            assert other.show(summary.id) == mirror.show(summary.id)
        assert [other.source(n) for n in range(len(AWKWARD))] == AWKWARD
    assert mirror.import_files(path).unchanged == 10


def test_both_formats_hold_the_same_rows(load, flat, legacy, cli, tmp_path):
    load(flat(1), legacy(2, code="import triton.language as tl\nBLOCK_M = 64\n"))
    cli("export", "-o", path := tmp_path / "out.parquet")
    table = parquet.read_table(path)
    assert table.schema == schema() and table.to_pylist() == rows(cli("export"))
    assert "KernelBot dataset" in table["attribution"][0].as_py()


def test_no_verdict_is_taken_on_the_files_word(mirror, load, flat, cli, home, h100_run, dataset):
    load(flat(1))
    with Store.writing(home) as store:
        store.add_run("kernelbot-matmul-v2-1", h100_run)
    mirror.curate(1, "MIT", reviewer="r", grounds="asked")
    [row] = rows(cli("export"))
    assert (row["evidence"], row["license"]["concluded"]) == ("reproduced", "MIT")
    with Mirror(home.with_name("other")) as other:
        other.import_files(dataset(row))
        found = other.show(1)
    assert (found.evidence, found.license.status, found.runs) == ("reported", "unknown", ())


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
@pytest.mark.parametrize("original", ["GPL-3.0-only", "BSD-3-Clause", None])
def test_a_copy_is_not_cleared_by_leaving_its_original_behind(
    mirror, load, flat, tmp_path, original, name
):
    tag = "# SPDX-License-Identifier: {}\n".format
    copier = {"user_id": "8", "user_name": "author-b", "submission_time": "2026-09-01T00:00:00Z"}
    load(
        flat(1, code=(tag(original) if original else "") + code(1, 200)),
        flat(2, code=tag("MIT") + code(1, 200), **copier),
        flat(3, code=tag("MIT") + code(2, 200), **copier),
    )
    assert mirror.show(2).license.concluded != "MIT"
    mirror.export(path := tmp_path / name, 2, 3)
    for store in ("second", "third"):
        with Mirror(tmp_path / store) as other:
            other.import_files(path)
            verdict = other.show(2).license
            assert (verdict.status, verdict.concluded) == ("review", "NOASSERTION")
            assert verdict.reasons[0] == "EXPORT_DISAGREES"
            allowed = other.submissions(Selection(policy="permissive"))
            assert [summary.id for summary in allowed] == ["kernelbot-matmul-v2-3"]
            assert other.import_files(path).unchanged == 2
            other.export(path)
            assert other.curate(2, "MIT", reviewer="r", grounds="asked")
            assert other.show(2).license.status == "curated"

    mirror.export(path)
    with Mirror(tmp_path / "whole") as other:
        other.import_files(path)
        assert [other.show(n).license for n in (1, 2)] == [mirror.show(n).license for n in (1, 2)]


def test_a_curators_stricter_terms_leave_a_doubt(mirror, load, flat, tmp_path):
    load(flat(1, license="MIT"))
    mirror.curate(1, "GPL-3.0-only", reviewer="r", grounds="asked")
    mirror.export(path := tmp_path / "out.jsonl")
    with Mirror(tmp_path / "other") as other:
        other.import_files(path)
        verdict = other.show(1).license
    assert verdict.status == "review" and "'GPL-3.0-only'" in verdict.explanation


def test_altered_rows_are_rejected(load, flat, cli):
    load(flat(1), analyze=False)
    [row] = rows(cli("export"))
    changes = {
        "altered": {"source": "x = 2\n"},
        "0 bytes": {"source": None},
        "surrogate": {"author": "\ud800"},
        "does not fit": {"number": 2},
        "KernelBot's terms": {"dataset_terms": "MIT"},
        "no encoding": {"undecoded_digest": "sha256:" + "0" * 64},
        "not a time": {"claims": [{"seconds": -1.0}]},
        "profile": {"claims": [{"profile": "events"}]},
        "Upgrade": {"mirror_export": 2},
        "licence status": {"license": {"status": "fine"}},
        "not text": {"board": ["a"]},
    }
    report = load(*(row | change for change in changes.values()), analyze=False)
    for reason, rejection in zip(changes, report.rejected, strict=True):
        assert reason in rejection.reason


def test_a_takedown_holds_both_ways(mirror, load, flat, cli):
    load(flat(1, code="SECRET = 1\n"))
    before = rows(cli("export"))
    mirror.take_down(1)
    assert load(*before).taken_down == 1
    result = cli("export")
    assert "SECRET" not in result.stdout and rows(result)[0]["taken_down"]


def test_the_fastest_of_duplicates_is_kept(load, flat, cli):
    text = code(1, 200)
    sources = [text, text.replace("\n", "\r\n"), text + "x = 1\n", code(2, 200), "a = 1", "a = 2"]
    load(*(flat(n, code=code, score=1 / (n + 1)) for n, code in enumerate(sources)))
    result = cli("export", "--drop-duplicates", "--board", "matmul_v2", "--sort", "time")
    assert [row["number"] for row in rows(result)] == [5, 4, 3, 2]
    assert "2 duplicates dropped" in result.stderr


def test_a_failed_export_leaves_the_old_file(load, flat, cli, home, tmp_path):
    load(flat(1), analyze=False)
    for wrong in (tmp_path / "out.txt", tmp_path / "no/out.jsonl", home / "out.jsonl"):
        assert cli("export", "-o", wrong).exit_code == 2
    (path := tmp_path / "out.jsonl").write_text("old")
    for pack in home.glob("sources.git/objects/pack/*"):
        pack.unlink()
    assert cli("export", "-o", path).exit_code == 2
    assert path.read_text() == "old" and not list(tmp_path.glob("*.partial"))


def test_cells_that_another_tool_respelled_are_still_read(mirror, dataset, flat, tmp_path):
    mirror.import_files(dataset(flat(1)), analyze=False)
    mirror.export(path := tmp_path / "out.jsonl")
    row = json.loads(path.read_text()) | {"number": 1.0, "section": "N/A", "is_second_hand": 0.0}
    row["claims"][0]["passed"] = 1.0
    path.write_text(json.dumps(row))
    with Mirror(tmp_path / "other") as other:
        assert other.import_files(path, analyze=False).rejected == ()
        assert other.show(1).measurements[0].passed is True
