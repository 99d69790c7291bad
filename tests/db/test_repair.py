"""Damage loses nothing more, whatever runs next, and a repair makes the store whole."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from audit.test_takedown import SECRET, traces
from samples import code

from mirror import Mirror, MirrorError, Selection

RELEASED = Path(__file__).parents[1] / "releases" / "59fcf7e" / "store.tar.gz"
GPL = "# SPDX-License-Identifier: GPL-3.0-only\n"
#: 1 is taken down. 3 copies 2, and claims another licence.
CODES = {1: SECRET, 2: GPL + code(2), 3: code(2) + code(3)} | {n: code(n, 20) for n in range(4, 9)}
KEPT = sorted(CODES)[1:]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    rows = [
        {"submission_id": n, "problem_name": "matmul_v2", "user_id": n % 5, "code": text}
        | {"submission_time": 1_776_000_000 + n, "score": n / 1000, "runner": "H100"}
        | {"leaderboard_id": 540, "passed": True, "mode": "leaderboard"}
        | ({"license": "MIT"} if n == 3 else {})
        for n, text in CODES.items()
    ]
    for name, chosen in ("first", rows[:6]), ("all", rows):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in chosen))
    with Mirror(folder / "store") as store:
        store.import_files(folder / "first.jsonl")
        shutil.copytree(folder / "store", folder / "before")
        store.take_down(1, reason="Asked")  # This packs the refs. The next import's stay loose.
        store.import_files(folder / "all.jsonl")
    return folder


@pytest.fixture
def inputs(built, home):
    shutil.copytree(built / "store", home)
    return built / "all.jsonl"


def execute(home, sql):
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        return database.execute(sql).fetchall()


def readable(home):
    found = []
    with Mirror(home) as store:
        for number in CODES:
            with suppress(MirrorError):
                found += [number] * (store.source(number) == CODES[number].encode())
    return found


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def overwrite(path, content):
    path.chmod(0o600)
    path.write_bytes(content)


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0xFF
    overwrite(path, content)


def spoil(home, git, number):
    """Change a byte of one source in its pack."""
    name = execute(home, f"SELECT git_object FROM sources WHERE size = {len(CODES[number])}")[0][0]
    for index in home.rglob("*.idx"):
        for line in git("verify-pack", "-v", index).splitlines():
            if line.startswith(name):
                return flip(index.with_suffix(".pack"), int(line.split()[4]) + 30)
    raise AssertionError


def assert_whole(home):
    assert (readable(home), traces(home)) == (KEPT, [])
    with Mirror(home) as store:
        assert list(store.audit_integrity()) == []
        assert store.show(1).tombstone.reason == "Asked"


def test_a_takedown_with_refs_missing_loses_no_other_source(mirror, home, inputs):
    remove(home / "sources.git" / "packed-refs")
    mirror.take_down(8)
    assert readable(home) == KEPT[:-1]


def test_nothing_is_pruned_from_a_damaged_store(mirror, home, inputs):
    index = max(home.rglob("*.idx"), key=lambda path: path.stat().st_size)
    remove(index)
    with pytest.raises(MirrorError, match="nothing is pruned"):
        mirror.take_down(8)
    assert mirror.repair(analyze=False).is_whole
    assert readable(home) == KEPT[:-1]


@pytest.mark.parametrize("half", ["mirror.db", "sources.git"])
def test_a_store_with_one_half_is_damaged_and_keeps_its_takedown(cli, home, inputs, half):
    remove(home / half)
    remove(home / "tombstones.jsonl")
    for command in ("source", 2), ("import", inputs):
        result = cli(*command)
        assert (result.exit_code, "is damaged" in result.stderr) == (2, True)
    assert cli("repair", inputs, "--no-analyze").exit_code == 0
    assert_whole(home)


def test_texts_that_the_database_forgot_outlast_a_takedown(mirror, home, inputs, load, flat, git):
    remove(home / "mirror.db")
    report = mirror.repair()
    assert (report.unclaimed, report.is_whole) == (len(KEPT), False)
    load(flat(20, code=CODES[4].replace("\n", "\r\n")), analyze=False)
    mirror.take_down(20)
    ids = git("log", "--format=%s", "unclaimed").split()
    assert sorted(int(name[-1]) for name in ids) == [2, 3, 5, 6, 7, 8]


def test_a_backup_of_the_database_brings_no_source_back(mirror, home, inputs, built):
    shutil.copy(built / "before" / "mirror.db", home)
    with pytest.raises(MirrorError, match="lacks a takedown"):
        mirror.import_files(inputs)
    assert mirror.repair(inputs, built / "before", analyze=False).is_whole
    assert_whole(home)


def test_a_backup_of_git_brings_no_source_back(mirror, home, inputs, built):
    remove(home / "sources.git")
    shutil.copytree(built / "before" / "sources.git", home / "sources.git")
    assert [name[-1] for name in mirror.repair(inputs, analyze=False).restored] == ["7", "8"]
    assert_whole(home)


def put_back(source, target):
    Path(target).unlink(missing_ok=True)  # Packs are read-only.
    shutil.copy(source, target)


def test_old_packs_that_were_put_back_are_found_and_purged(mirror, home, inputs, built):
    objects = "sources.git/objects"
    shutil.copytree(
        built / "before" / objects, home / objects, dirs_exist_ok=True, copy_function=put_back
    )
    [found] = mirror.audit_integrity()
    assert "which was taken down" in found.problem
    with pytest.raises(MirrorError, match="may hold the source again"):
        mirror.take_down(1)
    assert mirror.repair(analyze=False).is_whole
    assert_whole(home)


def test_a_takedown_prunes_no_text_of_rows_that_an_old_database_lacks(mirror, home, load, flat):
    load(flat(1, code=SECRET), analyze=False)
    old = (home / "mirror.db").read_bytes()
    load(flat(2, code=CODES[2]), analyze=False)
    overwrite(home / "mirror.db", old)
    with pytest.raises(MirrorError, match="whose submission SQLite lacks"):
        mirror.take_down(1)
    assert (mirror.repair(analyze=False).unclaimed, traces(home)) == (1, [])


def test_a_twin_that_was_lost_during_the_takedown_stays_gone(mirror, home, load, dataset, flat):
    twin = flat(2, code=SECRET.replace("\n", "\r\n"), user_id="8")
    load(twin, analyze=False)
    remove(home / "sources.git")
    assert len(mirror.repair(analyze=False).lost) == 1
    with pytest.raises(MirrorError, match="lost and was never analysed"):
        mirror.take_down(2)
    load(flat(1, code=SECRET), analyze=False)
    mirror.take_down(1)
    report = mirror.repair(dataset(twin), analyze=False)
    assert (report.restored, report.taken_down) == ((), ("kernelbot-matmul-v2-2",))
    assert (report.is_whole, traces(home)) == (True, [])


def test_a_carried_tombstone_removes_an_unclaimed_text(mirror, home, built, load, flat):
    load(flat(20, code=SECRET + "\n"), analyze=False)
    execute(home, "DELETE FROM revisions")
    execute(home, "DELETE FROM submissions")
    assert mirror.repair(analyze=False).unclaimed == 1
    shutil.rmtree(home / "damaged")
    assert (mirror.repair(built / "store", analyze=False).is_whole, traces(home)) == (True, [])


def test_a_killed_gc_on_another_host_blocks_no_takedown(mirror, home, inputs):
    (home / "sources.git" / "gc.pid").write_text("1 another-host")
    mirror.take_down(8)
    assert readable(home) == KEPT[:-1]


def test_the_advice_for_an_unread_source_fits_its_cause(cli, home, load, flat):
    def advice(number):
        said = " ".join(cli("audit", "--license", number).stdout.split())
        return [
            cure for cure in ("mirror analyze", "mirror repair", "import a row") if cure in said
        ]

    load(flat(1), flat(2, code=None), analyze=False)
    assert (advice(1), advice(2)) == (["mirror analyze"], ["import a row"])
    for pack in home.rglob("*.pack"):
        remove(pack)
    assert advice(1) == ["mirror repair"]


def test_a_tombstone_may_be_saved_again_but_not_changed(mirror, built, tmp_path):
    line = json.loads((built / "store" / "tombstones.jsonl").read_text())
    text = json.dumps(line, sort_keys=True)
    (path := tmp_path / "takedowns.txt").write_text(text.replace("Asked", "Told"))
    with pytest.raises(MirrorError, match="matches its checksum"):
        mirror.repair(path)
    path.write_text(f"\ufeff{text}\r\n", encoding="utf-8")
    for named, remedy in (path, "mirror repair"), (built / "store", "mirror export"):
        with pytest.raises(MirrorError, match=remedy):
            mirror.import_files(named)
    assert mirror.repair(path, analyze=False).tombstones == 1


@pytest.mark.parametrize("import_first", [False, True])
def test_tombstones_are_carried_to_a_new_store(mirror, home, built, load, flat, import_first):
    def fill():
        mirror.import_files(built / "all.jsonl", analyze=False)
        load(flat(20, code=SECRET.replace("\n", "\r\n")), analyze=False)

    def carry():
        old = built / "store" if import_first else built / "store" / "tombstones.jsonl"
        assert mirror.repair(old, analyze=False).tombstones == 1

    for step in (fill, carry) if import_first else (carry, fill):
        step()
    assert_whole(home)
    sql = "SELECT rights, hashes FROM tombstones WHERE submission_id LIKE '%-1'"
    assert execute(home, sql) == execute(built / "store", sql)


def test_a_lost_source_stops_no_other_work_and_can_come_back(mirror, home, inputs, git, load, flat):
    spoil(home, git, 4)
    report = mirror.repair(analyze=False)
    assert ([name[-1] for name in report.lost], len(report.set_aside)) == (["4"], 1)
    assert load(flat(9, user_id="4")).added == 1
    with pytest.raises(MirrorError, match="may still hold it"):
        mirror.take_down(9)
    report = mirror.repair(inputs, analyze=False)
    assert (report.restored[0][-1], report.set_aside, report.is_whole) == ("4", (), True)
    assert_whole(home)


def test_a_lost_source_can_be_taken_down(mirror, home, inputs, git):
    spoil(home, git, 8)
    assert len(mirror.repair(analyze=False).lost) == 1
    shutil.rmtree(home / "damaged")
    mirror.take_down(8)
    assert mirror.repair(inputs, analyze=False).is_whole
    assert readable(home) == KEPT[:-1]


def test_a_sound_store_of_the_last_release_needs_no_repair(mirror, home, tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path, filter="data")
    report = mirror.repair(analyze=False)
    assert (report.is_whole, report.database_rebuilt, report.set_aside) == (True, False, ())
    assert (home / "tombstones.jsonl").is_file()


def test_a_pack_that_is_cut_short_gives_up_what_it_has(mirror, home, inputs):
    pack = max(home.rglob("*.pack"), key=lambda path: path.stat().st_size)
    overwrite(pack, pack.read_bytes()[:-10])
    assert len(readable(home)) < len(KEPT)
    assert mirror.repair(analyze=False).is_whole
    assert_whole(home)


def test_git_complaining_of_every_object_stalls_no_reader(mirror, home, inputs):
    for pack in home.rglob("*.pack"):
        overwrite(pack, pack.read_bytes()[:-10])
    for _ in range(1000):
        with pytest.raises(MirrorError, match="damaged"):
            mirror.source(2)


def test_derived_tables_are_rebuilt(mirror, home, inputs):
    def answers():
        with Mirror(home) as store:
            found = store.submissions(Selection(words=("GPL",)))
            return [store.show(n) for n in KEPT], [summary.id for summary in found]

    before = answers()
    for table in ("standings", "rankings", "holders", "license_statements", "sketches"):
        execute(home, f"DELETE FROM {table}")
    execute(home, "INSERT INTO words (words) VALUES ('delete-all')")
    assert answers() != before
    assert mirror.repair().is_whole
    assert answers() == before


def test_a_lost_table_of_sources_is_refilled_from_git(mirror, home, inputs):
    execute(home, "DELETE FROM sources")
    assert mirror.repair(analyze=False).database_rebuilt
    assert_whole(home)


def test_the_source_of_a_lost_row_is_kept_until_an_input_claims_it(mirror, home, inputs):
    execute(home, "DELETE FROM submissions WHERE number = 5")
    assert mirror.repair(analyze=False).unclaimed == 1
    report = mirror.repair(inputs, analyze=False)
    assert (report.unclaimed, report.imported) == (0, (str(inputs),))
    assert_whole(home)


@pytest.mark.parametrize("number", [2, 3])
def test_a_damaged_source_aborts_nothing_and_frees_no_copy(cli, mirror, home, inputs, git, number):
    assert mirror.show(3).license.status == "review"
    mirror.close()
    spoil(home, git, number)
    assert (lost := set(KEPT) - set(readable(home)))
    exported = cli("export", "--drop-duplicates")
    rows = [json.loads(line) for line in exported.stdout.splitlines()]
    assert (exported.exit_code, {row["number"] for row in rows}) == (1, set(CODES) - lost)
    audits = list(mirror.audit_policy("permissive"))
    assert (len(audits), audits[2].license.status) == (len(CODES), "review")
    assert "damaged" in audits[2].license.explanation
    assert "damaged" in list(mirror.audit_provenance())[2].problem
    assert "kernelbot-matmul-v2-8" in mirror.spdx()
    assert cli("audit", "--license").exit_code == 1


def drop_empty_folders(home):
    for path in sorted(home.rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def test_a_backup_without_empty_folders_opens(home, inputs, git):
    git("pack-refs", "--all")
    drop_empty_folders(home)
    assert not (home / "sources.git" / "refs").exists()
    assert_whole(home)


READ_ONLY = """
import sys
from starlette.testclient import TestClient
from mirror import Mirror, MirrorError
from mirror.web.app import create_app
with Mirror(sys.argv[1]) as store:
    assert store.source(2) and not list(store.audit_integrity())
    assert store.export(sys.argv[2]).rows > 3
    assert TestClient(create_app(store.home, hosts=None)).get("/").status_code == 200
    try:
        store.take_down(2)
    except MirrorError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize("state", ["current", "released", "with-log"])
def test_a_read_only_store_is_read_served_and_exported(home, inputs, git, tmp_path, state):
    git("pack-refs", "--all")
    if state == "released":
        remove(home)
        shutil.unpack_archive(RELEASED, tmp_path, filter="data")
    if state == "with-log":
        with closing(sqlite3.connect(home / "mirror.db")) as database:
            with database:
                database.execute("UPDATE submissions SET terms = 'only-in-log' WHERE number = 2")
            shutil.copytree(home, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
        home = tmp_path / "copy"
    drop_empty_folders(home)
    mount = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", home, home]
    if not shutil.which("bwrap") or subprocess.run([*mount, "true"], check=False).returncode:
        pytest.skip("needs bubblewrap")
    output = tmp_path / "rows.jsonl"
    said = subprocess.check_output([*mount, sys.executable, "-c", READ_ONLY, home, output])
    assert b"is read-only" in said
    assert ("only-in-log" in output.read_text()) == (state == "with-log")


def damage_at_random(home, rng):
    files = sorted(path for path in home.rglob("*") if path.is_file() and path.stat().st_size)
    weights = [{".db": 6, ".pack": 3}.get(path.suffix, 1) for path in files]
    for path in sorted(set(rng.choices(files, weights, k=rng.randint(1, 2)))):
        size, how = path.stat().st_size, rng.choice(["delete", "cut", "flip"])
        if how == "delete":
            path.unlink()
        elif how == "cut":
            overwrite(path, path.read_bytes()[: rng.randrange(size)])
        else:
            for _ in range(1 + size // 20_000):
                flip(path, rng.randrange(size))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(*map(int, os.getenv("MIRROR_DAMAGE_SEEDS", "5").split())))
def test_random_damage_spreads_no_further_and_is_repaired(cli, home, inputs, tmp_path, seed):
    rng = random.Random(seed)
    damage_at_random(home, rng)
    # What a repair could get back with no input, had it run at once.
    shutil.copytree(home, tmp_path / "at-once")
    with Mirror(tmp_path / "at-once") as store:
        store.repair(analyze=False)
    commands = [
        ("import", inputs, "--no-analyze"),
        ("analyze",),
        ("export",),
        ("list",),
        ("audit", "--license"),
        ("audit", "--integrity"),
    ]
    for command in rng.sample([*commands, ("takedown", 8, "--yes")], 2):
        cli(*command)
    cli("takedown", 8, "--yes")
    cli("repair", "--no-analyze")
    assert set(readable(tmp_path / "at-once")) - {8} <= set(readable(home))
    result = cli("repair", inputs, "--no-analyze")
    assert result.exit_code == 0 or "Delete that folder" in result.stderr, result.output
    assert (set(readable(home)) | {8}, traces(home)) == (set(KEPT), [])
    shutil.rmtree(home / "damaged", ignore_errors=True)
    assert cli("takedown", 8, "--yes").exit_code == cli("audit", "--integrity").exit_code == 0
    assert readable(home) == KEPT[:-1]
