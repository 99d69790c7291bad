import json
import random
import sqlite3
from contextlib import closing

import pytest

pytestmark = pytest.mark.slow

ONE, TWO = "kernelbot-matmul-v2-1", "kernelbot-matmul-v2-2"


@pytest.fixture
def audit(cli):
    def run(*references):
        result = cli("audit", "--integrity", *references, "--format", "json")
        problems = json.loads(result.stdout)
        assert result.exit_code == bool(problems)
        return problems

    return run


def test_a_sound_store_has_no_problems(load, flat, audit):
    load(flat(1, code=None))
    assert audit() == []
    load(flat(2), flat(3, user_name="<é\n>", user_id="8"), flat(4, submission_time=None))
    assert audit() == audit(1, 2) == []


@pytest.mark.parametrize(
    ("sql", "damaged", "words"),
    [
        ("UPDATE sources SET size = 1 WHERE id = 1", ONE, "13 bytes, not 1"),
        ("UPDATE sources SET digest = 'sha256:0' WHERE id = 1", ONE, "have changed"),
        ("UPDATE sources SET git_object = 'gone' WHERE id = 1", ONE, "no object gone"),
        ("UPDATE submissions SET source_id = 1 WHERE number = 2", TWO, "differs from SQLite"),
        ("DELETE FROM submissions WHERE number = 2", ONE, "differs from SQLite"),
        ("DELETE FROM submissions", None, "belongs to no submission"),
        ("DELETE FROM sources WHERE id = 2", None, "submissions refer to missing sources"),
    ],
)
def test_changed_facts_are_found(home, load, flat, audit, sql, damaged, words):
    load(flat(1), flat(2))
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        database.execute(sql)
    assert [found for found in audit() if found["id"] == damaged and words in found["problem"]]


def test_a_deleted_ref_is_found(mirror, load, flat, git, audit):
    load(flat(1), flat(2, user_id="8"))
    git("update-ref", "-d", mirror.show(2).source.git_ref)
    assert [(found["id"], found["problem"][-11:]) for found in audit()] == [(TWO, "is missing.")]


def test_a_changed_byte_in_a_pack_blames_only_its_source(home, load, flat, audit):
    load(flat(1, code=f"x = '{random.Random(0).randbytes(9000).hex()}'\n"))
    load(flat(2, user_id="8"))
    pack = max(home.rglob("*.pack"), key=lambda path: path.stat().st_size)
    content = bytearray(pack.read_bytes())
    content[5000] ^= 0xFF
    pack.chmod(0o600)
    pack.write_bytes(content)
    assert {found["id"] for found in audit()} == {None, ONE}
    assert [found["id"] for found in audit(1, 2)] == [ONE]
