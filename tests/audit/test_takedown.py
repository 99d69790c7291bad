"""A source that is taken down is gone from the disk, and stays gone."""

import base64
import sqlite3
import zlib
from dataclasses import replace

import pytest
from samples import code

from mirror.db.store import Store
from mirror.db.takedowns import Takedowns

MARK = "zq_private"
SECRET = (
    f"# Copyright 2025 {MARK} Ltd\n# Adapted from https://example.org/{MARK}\n"
    f"import triton.language as tl\n{MARK} = tl.dot(a, b)\n" + code(1)
)


def traces(home):
    """The files that hold the mark. Git's are inflated wherever a stream could start."""
    found = []
    for path in filter(lambda path: path.is_file(), home.rglob("*")):
        data = path.read_bytes()
        starts = (at for at, byte in enumerate(data) if byte == 0x78 and ".git" in str(path))
        if MARK.encode() in data or any(MARK.encode() in inflated(data[at:]) for at in starts):
            found.append(path.name)
    return found


def inflated(data):
    try:
        return zlib.decompressobj().decompress(data)
    except zlib.error:
        return b""


@pytest.fixture
def rows(flat):
    """1 and 2 have the secret. 3 is a revision that git may store as a delta of it."""
    return [
        flat(1, code=SECRET),
        flat(2, code=SECRET, user_id="8"),
        flat(3, code=code(1) + "x = 1\n"),
        flat(4, code=code(4) + code(1), user_id="9", license="MIT"),
        flat(5, code=code(5), user_id="9"),
    ]


def test_nothing_is_left_and_the_rest_is_whole(mirror, home, load, rows, h100_run, request):
    load()
    # While another program has the database open, SQLite keeps its log of old pages.
    bystander = sqlite3.connect(home / "mirror.db")
    request.addfinalizer(bystander.close)
    bystander.execute("SELECT * FROM sources").fetchall()
    load(*rows)
    with Store.writing(home) as store:
        store.add_run("kernelbot-matmul-v2-1", replace(h100_run, reason=f"NameError: {MARK}"))
    assert {name.startswith("mirror.db") for name in traces(home)} == {True, False}
    report = mirror.take_down(1, reason="Asked")
    assert traces(home) == []
    assert [name[-1] for name in report.removed] == ["1", "2"]
    assert [(copy.id[-1], copy.is_later) for copy in report.review] == [("3", True), ("4", True)]
    assert list(mirror.audit_integrity()) == []
    assert [mirror.source(n).decode() for n in (3, 4, 5)] == [row["code"] for row in rows[2:]]
    assert (mirror.show(2).tombstone.reason, len(mirror.show(2).measurements)) == ("Asked", 1)
    assert mirror.take_down(2) == report


def test_a_run_that_ends_after_the_takedown_quotes_nothing(mirror, home, load, rows, h100_run):
    load(*rows)
    quoting = {"reason": f"NameError: {MARK}", "caveats": (MARK,)}
    late = replace(h100_run, content_digest=mirror.show(1).source.digest, **quoting)
    mirror.take_down(1)
    with Store.writing(home) as store:
        store.add_run("kernelbot-matmul-v2-1", late)
    assert [run.caveats for run in mirror.show(1).runs] == [()]
    assert traces(home) == []


def test_no_import_restores_it(mirror, home, load, flat, rows):
    load(*rows)
    mirror.take_down(1)
    again = load(*rows)
    assert (again.added, again.taken_down, again.without_source) == (0, 2, 0)
    encoded = base64.b64encode(SECRET.encode()).decode()
    report = load(flat(6, code=encoded), flat(7, code=SECRET.replace("\n", "\r\n")), flat(1))
    assert (report.taken_down, "taken down" in report.rejected[0].reason) == (2, True)
    assert mirror.show(7).tombstone == mirror.show(1).tombstone
    assert (traces(home), list(mirror.audit_integrity())) == ([], [])


def test_a_copy_with_other_line_endings_is_listed_and_kept(mirror, load, flat):
    rows = flat(1, code=SECRET.replace("\n", "\r\n"), user_id="8"), flat(2, code=SECRET)
    load(*rows)
    [relative] = mirror.take_down(2).review
    assert (relative.kind, relative.is_later) == ("identical", False)
    assert (load(*rows).added, mirror.source(1).decode()) == (0, rows[0]["code"])


def test_a_copy_does_not_become_its_authors_own_work(mirror, load, flat):
    load(flat(1, code=SECRET), flat(2, code=code(1), user_id="8", license="MIT"))
    mirror.take_down(1)
    load(flat(3, code=SECRET + " ", user_id="9"), flat(4, code=code(1), user_id="8", license="MIT"))
    for report in map(mirror.show, (2, 3, 4)):
        assert report.license.status == "review"
        assert "kernelbot-matmul-v2-1 (its source was taken down)" in report.license.explanation
    assert [copy.id[-1] for copy in mirror.take_down(1).review] == ["2", "3", "4"]
    assert "kernelbot-matmul-v2-1" in mirror.spdx(2)


def test_an_interrupted_takedown_is_reported_and_finished(mirror, home, load, rows, monkeypatch):
    load(*rows)
    with monkeypatch.context() as patch:
        patch.setattr(Takedowns, "purge", lambda _: None)
        mirror.take_down(1)
    assert any("takedown is unfinished" in audit.problem for audit in mirror.audit_integrity())
    mirror.take_down(1)
    assert (traces(home), list(mirror.audit_integrity())) == ([], [])
