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


TWINS = [
    SECRET.replace("\n", "\r\n"),
    SECRET.rstrip("\n"),
    SECRET,
    "\ufeff" + SECRET.replace("\n", "\r") + "\r\n\n",
]


@pytest.mark.parametrize(("analyze", "number"), [(True, 2), (False, 1), (False, 2)])
def test_twins_go_too(mirror, home, load, flat, analyze, number):
    rows = [flat(n, code=text, user_id=str(n)) for n, text in enumerate(TWINS, start=1)]
    same_size = flat(5, code=SECRET.replace(MARK, MARK.upper()[::-1]))
    load(*rows, same_size, analyze=analyze)
    planned, report = mirror.take_down(number, dry_run=True), mirror.take_down(number)
    assert planned == replace(report, tombstone=None)
    assert ([name[-1] for name in report.removed], len(report.twins)) == ([*"1234"], 3)
    assert (len(report.review), report.unsearched) == ((1, 0) if analyze else (0, 1))
    again = load(*rows, analyze=False)
    assert (again.taken_down, again.rejected, traces(home)) == (4, (), [])
    assert (mirror.source(5).decode(), list(mirror.audit_integrity())) == (same_size["code"], [])


@pytest.mark.parametrize("by_repair", [False, True])
def test_a_twin_that_was_left_is_found_and_removed(mirror, home, load, flat, by_repair):
    load(flat(1, code=SECRET), flat(2, code=SECRET + "\n" * 2000), analyze=False)
    assert mirror.take_down(1, reason="Asked").unsearched == 1
    mirror.analyze()
    planned = mirror.take_down(1, dry_run=True)
    assert (len(planned.removed), planned.tombstone) == (2, None)
    assert [audit.id for audit in mirror.audit_integrity()] == ["kernelbot-matmul-v2-2"]
    mirror.repair(analyze=False) if by_repair else mirror.take_down(1)
    assert (mirror.show(2).tombstone.reason, traces(home)) == ("Asked", [])


def test_an_upstreams_twin_is_named(mirror, load, flat, tmp_path):
    (tmp_path / "gemms").mkdir()
    (tmp_path / "gemms/a.py").write_bytes(TWINS[0].encode())
    mirror.add_upstream(tmp_path / "gemms")
    load(flat(1, code=SECRET), analyze=False)
    assert mirror.take_down(1, dry_run=True).upstream_copies == ("gemms:a.py",)


def test_an_unanalysed_store_frees_no_copy_and_accuses_no_template(mirror, load, flat, cli):
    template, earlier, own = code(7), code(8), code(1)
    header = "# SPDX-License-Identifier: GPL-3.0-only\n"
    texts = {1: earlier, 3: own + code(3), 4: code(1, 8) + code(4), 5: earlier + code(5)}
    load(
        flat(2, code=header + template + earlier + own),
        *(flat(n, code=text, user_id=str(n), license="MIT") for n, text in texts.items()),
        flat(6, code=template + code(6), user_id="6", license="MIT"),
        flat(9, code=template, user_id="t", license="MIT", submission_time=1_770_000_000),
        analyze=False,
    )
    assert "run `mirror analyze`" in " ".join(cli("audit", "--license").stdout.split())
    assert "6 sources could not be searched" in cli("takedown", 2, "--yes").stderr
    assert mirror.analyze().analyzed == 6
    load(flat(7, code=own + code(9), user_id="77", license="MIT"))
    audits = mirror.audit_policy("permissive", 1, 3, 4, 5, 6, 7)
    decisions = {audit.id[-1]: audit.policy.decision for audit in audits}
    assert decisions == dict.fromkeys("156", "allowed") | dict.fromkeys("347", "denied")
    assert {"3", "7"} <= {copy.id[-1] for copy in mirror.take_down(2).review}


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
