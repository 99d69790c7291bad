"""The alignments that an audit saves: they change no answer, and outlive no source."""

import sqlite3
from contextlib import closing

import pytest
from samples import code

from mirror import Mirror
from mirror.audit import aligner
from mirror.db.sources import Sources


@pytest.fixture(autouse=True)
def revisions(load, flat):
    """2 revises 1, and 3 borrows from 2."""
    sources = (("a", code(1)), ("a", code(1) + code(2)), ("b", code(3, 20) + code(2)))
    load(*(flat(n, user_id=who, code=text) for n, (who, text) in enumerate(sources, start=1)))


@pytest.fixture
def reads(monkeypatch):
    digests, read = [], Sources.read
    monkeypatch.setattr(Sources, "read", lambda self, one: digests.append(one) or read(self, one))
    return digests


def sql(mirror, statement):
    with closing(sqlite3.connect(mirror.home / "mirror.db")) as database, database:
        return database.execute(statement).fetchall()


def audit(mirror):
    with Mirror(mirror.home) as fresh:
        return list(fresh.audit_provenance())


def test_a_repeated_audit_reads_no_source_until_the_rules_change(mirror, reads, monkeypatch):
    first = audit(mirror)
    assert [len(found.origins) for found in first] == [0, 1, 1]
    assert (len(reads), audit(mirror), len(reads)) == (3, first, 3)
    monkeypatch.setattr(aligner, "RULES_VERSION", aligner.RULES_VERSION + 1)
    assert (audit(mirror), len(reads)) == (first, 6)


def test_a_saved_alignment_is_not_used_once_its_text_is_known_to_be_older(mirror, load, flat):
    before = audit(mirror)[2].origins
    older = "".join(code(2).splitlines(keepends=True)[:25])
    load(flat(4, user_id="c", code=older, submission_time=1_500_000_000))
    after = audit(mirror)
    [kept] = [origin for origin in after[2].origins if origin.target == before[0].target]
    assert kept.share < before[0].share
    sql(mirror, "DELETE FROM alignments")
    assert audit(mirror) == after


@pytest.mark.parametrize(("number", "left"), [(1, 1), (2, 0), (3, 1)])
def test_a_takedown_removes_those_on_either_side(mirror, number, left):
    audit(mirror)
    mirror.take_down(number, reason="asked")
    assert len(sql(mirror, "SELECT * FROM alignments")) == left
    assert sql(mirror, "PRAGMA foreign_key_check") == []


def test_an_audit_saves_nothing_of_a_source_that_was_taken_down_meanwhile(mirror):
    with Mirror(mirror.home) as other:
        running = other.audit_provenance(1, 2, 3)
        assert [next(running) for _ in range(3)][2].origins
        mirror.take_down(3, reason="asked")
        assert not list(running)
    assert len(sql(mirror, "SELECT * FROM alignments")) == 1


def test_an_audit_does_not_wait_for_a_writer(mirror):
    with closing(sqlite3.connect(mirror.home / "mirror.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        found = audit(mirror)
    assert sql(mirror, "SELECT * FROM alignments") == []
    assert audit(mirror) == found


def test_a_damaged_row_is_worked_out_again_and_a_repair_drops_all(mirror):
    first = audit(mirror)
    sql(mirror, "UPDATE alignments SET fragments = x'ff5b' || fragments")
    assert audit(mirror) == first
    mirror.repair(analyze=False)
    assert sql(mirror, "SELECT * FROM alignments") == []
