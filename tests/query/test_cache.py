"""The cache of verdicts always agrees with deriving them afresh."""

import shutil
import sqlite3
import sys
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest
from projects import Project
from samples import code

import mirror as package
from mirror import Mirror, MirrorError, Policy, Selection
from mirror.analyzers import licenses
from mirror.audit.provenance import Tracer
from mirror.compliance.decision import decide
from mirror.compliance.dossier import Dossier
from mirror.compliance.terms import Terms, decide_terms
from mirror.db.salvage_database import DERIVED
from mirror.db.store import Store
from mirror.ingest.moves import give_board
from mirror.progress import Stage
from mirror.query.cache import rules
from mirror.query.cache.reading import MOST_DERIVED, CachedVerdicts
from mirror.query.cache.refresh import refresh_unless_busy
from mirror.query.cache.rivals import Rivals
from mirror.query.cache.verdict import Deriver
from mirror.values.licenses import KERNELBOT_TERMS
from mirror.values.runs import Result
from mirror.verify.measured import MeasuredRanking, Setting, ranked_runs
from mirror.web.browser import Browser

GPL = "GPL-3.0-only"
TAG = "# SPDX-License-Identifier: {}\n"
HEADERS = ["", "", "", TAG.format("MIT"), "# Copyright (c) 2025 Ada\n" + TAG.format(GPL)]
PERMISSIVE = Policy.load("permissive")
POLICIES = (
    PERMISSIVE,
    replace(PERMISSIVE, use=("train",)),
    replace(PERMISSIVE, require_file_grant=True),
    replace(PERMISSIVE, accept_dataset_terms=(KERNELBOT_TERMS,), rely_on_dataset_terms=True),
    Policy(allow=("*",), deny=("MIT",)),
)
RELEASED = Path(__file__).parents[1] / "releases" / "59fcf7e" / "store.tar.gz"
WRONG = {"result": Result.WRONG, "seconds": None, "timings": (), "confirmed": False}


def check(home):
    """Each verdict that the cache offers is right, and so is each count. Returns the stale."""
    with closing(Store.open(home)) as store:
        cache, deriver, tracer = CachedVerdicts(store), Deriver(store), Tracer(store)
        statuses, levels, allowed, stale = Counter(), Counter(), 0, 0
        for submission in store.submissions:
            fresh, cached = deriver.verdict(submission), cache.get(submission.id)
            stale += cached is None
            if cached:
                assert replace(cached, is_provisional=fresh.is_provisional) == fresh, submission.id
            for run, time in ranked_runs(store.runs(submission.id)):
                whole = MeasuredRanking(store, submission.board)
                expected = whole.ranked(submission.id, Setting.of(run), time)
                assert Rivals(store, submission).ranked(Setting.of(run), time) == expected
            dossier = Dossier.of(tracer, submission)
            decisions = [decide(policy, dossier).decision for policy in POLICIES]
            assert [decide_terms(policy, Terms.of(dossier)) for policy in POLICIES] == decisions
            statuses[dossier.license.status] += 1
            levels[fresh.evidence.level] += 1
            allowed += decisions[0] == "allowed"
        if cache.is_usable:
            for board, total in Counter(one.board for one in store.submissions).items():
                assert sum(store.verdicts.counts(board).values()) == total, board
        browser = Browser(store)
        overview = browser.overview()
        assert (Counter(overview.licenses), Counter(overview.evidence)) == (statuses, levels)
        for selection, total in (
            *((Selection(license_status=status), number) for status, number in statuses.items()),
            (Selection(policy="permissive", sort="date"), allowed),
        ):
            assert browser.page(selection, rows=1).total == total
            assert len(browser.page(selection, rows=500).rows) == total
        return stale


def add_run(mirror, reference, run):
    shown = mirror.show(reference)
    with closing(Store.open(mirror.home)) as store:
        store.add_run(shown.id, replace(run, content_digest=shown.source and shown.source.digest))


def derived(act):
    """How many verdicts an action worked out."""
    seen = []
    act(seen.append)
    return sum(one.total for one in seen if one.stage is Stage.VERDICTS and not one.done)


class History:
    """Random work on a store whose sources are put together from a few shared pieces."""

    def __init__(self, mirror, folder, dataset, flat, run, seed):
        self.mirror, self.folder, self.dataset, self.flat = mirror, folder, dataset, flat
        self.random, self.template, self.rows, self.steps = Random(seed), run, {}, 0
        self.files, self.away = [], Mirror(folder / "away")
        (folder / "away.pub").write_text(self.away.new_key().public_key)

    def source(self):
        pieces = self.random.sample(range(1, 14), self.random.randint(1, 2))
        common = code(0, 25) if self.random.random() < 0.4 else ""
        return self.random.choice(HEADERS) + common + "".join(code(n, 25) for n in pieces)

    def any_id(self):
        return self.random.choice([one.id for one in self.mirror.submissions() if one.has_source])

    def add_rows(self, count=2, analyze=True):
        random, new = self.random, []
        for _ in range(count):
            number = random.choice([n for n in range(1, 200) if n not in self.rows])
            self.rows[number] = self.flat(
                number,
                code=self.source(),
                user_id=str(random.randrange(12)),
                license=random.choice([None, None, "MIT", "MIT", GPL]),
                score=random.choice([0.00025, 0.00025, 1e-9]),
            )
            lacking = random.choice([{}, {}, {}, {"code": None}, {"submission_time": None}])
            new.append(self.rows[number] | lacking)
        self.mirror.import_files(self.dataset(*new), analyze=analyze)

    def add_unanalysed(self):
        self.add_rows(analyze=False)

    def complete_rows(self):
        again = [self.rows[number] for number in self.random.sample(sorted(self.rows), 6)]
        self.mirror.import_files(self.dataset(*again))

    def add_repository(self):
        project = Project(
            self.folder / f"r{self.steps}", f"https://example.org/author-a/{self.steps}"
        )
        entry = "def custom_kernel(data):\n    return data\n"
        row = self.flat(300 + self.steps, code=self.source() + entry)
        self.mirror.import_files(self.dataset(row), analyze=False)
        files = {"LICENSE": TAG.format(self.random.choice(["MIT", GPL])), "a.py": row["code"]}
        project.commit(self.random.choice(["2025-01-01", "2026-09-01"]), files)
        self.mirror.import_files(project.folder, board="matmul_v2")

    def add_file(self):
        """Its folder suggests a board, on which it has a run."""
        path = self.folder / "files" / self.random.choice(["matmul", "vectoradd", "misc"])
        path.mkdir(parents=True, exist_ok=True)
        source = f"{self.source()}def custom_kernel(data):\n    a, b, c{len(self.files)} = data\n"
        (path / f"k{len(self.files)}.py").write_text(source)
        self.files.append(source)
        self.mirror.import_files(self.folder / "files", analyze=self.random.random() < 0.5)
        add_run(self.mirror, f"k{len(self.files) - 1}.py", self.template)

    def move_file(self):
        """As `verify --board` does."""
        name = self.mirror.show(f"k{self.random.randrange(len(self.files))}.py").id
        board = self.random.choice(["matmul_v2", "vectoradd_v2"])
        give_board(self.mirror.home, name, board, lambda _: None)

    def name_board(self):
        self.mirror.import_files(self.folder / "files", board="matmul_v2", analyze=False)

    def claim_file(self):
        row = self.flat(600 + self.steps, code=self.random.choice(self.files))
        self.mirror.import_files(self.dataset(row), analyze=False)

    def revise_claim(self):
        """A run beside it makes the submission's level depend on which of its times rank."""
        number = self.random.choice(sorted(self.rows))
        add_run(self.mirror, number, self.template)
        self.mirror.analyze()
        for change in ({"runner": "B200"}, {"passed": False}, {"status": "hacked"}):
            self.mirror.import_files(self.dataset(self.rows[number] | change), analyze=False)
            check(self.mirror.home)

    def repair(self):
        before = list(self.mirror.submissions())
        assert self.mirror.repair(analyze=False).problems == ()
        assert list(self.mirror.submissions()) == before

    def curate(self):
        for _ in range(3):
            license = self.random.choice(["MIT", "MIT", GPL, "NOASSERTION"])
            self.mirror.curate(self.any_id(), license, reviewer="a", grounds="a letter")
            check(self.mirror.home)

    def upstream(self):
        if self.mirror.upstreams():
            return self.mirror.remove_upstream("up")
        (project := self.folder / "up").mkdir(exist_ok=True)
        (project / "a.py").write_text(TAG.format(GPL) + code(self.random.randrange(14), 25))
        self.mirror.add_upstream(project)

    def run(self):
        started = self.template.started + timedelta(days=self.steps)
        changes = self.random.choice([{}, {}, WRONG, {"device": "cpu"}])
        add_run(self.mirror, self.any_id(), replace(self.template, started=started, **changes))

    def receipt(self):
        """Another store reproduces what this one did, which makes it `replicated` if both count."""
        number = self.random.choice(sorted(self.rows))
        rows = self.dataset(self.rows[number])
        for days, store in enumerate((self.mirror, self.away)):
            store.import_files(rows, analyze=False)
            started = self.template.started + timedelta(days=self.steps, hours=days)
            add_run(store, number, replace(self.template, started=started))
        self.away.write_receipts(self.folder / "receipts.jsonl")
        self.mirror.import_files(self.folder / "receipts.jsonl", analyze=False)

    def trust(self):
        keys = self.mirror.keys()
        if any(key.trust == "trusted" and not key.is_own for key in keys):
            self.mirror.revoke_key(self.folder / "away.pub")
        else:
            with suppress(MirrorError):
                self.mirror.trust_key(self.folder / "away.pub")

    def own_key(self):
        if (private := self.mirror.home / "runner.key").exists():
            private.unlink()
        else:
            self.mirror.new_key()

    def take_down(self):
        self.mirror.take_down(self.any_id())

    def analyze(self):
        self.mirror.analyze()
        assert check(self.mirror.home) == 0

    def play(self, rounds):
        actions = [self.add_rows, self.add_unanalysed, self.complete_rows, self.add_repository]
        actions += [self.curate, self.curate, self.upstream, self.run, self.receipt, self.trust]
        actions += [self.own_key, self.take_down, self.analyze]
        actions += [self.add_file, self.move_file, self.name_board, self.claim_file]
        actions += [self.revise_claim, self.repair]
        with self.away:
            self.add_rows(24)
            self.add_file()
            self.add_file()
            for action in self.random.sample(actions * rounds, len(actions) * rounds):
                self.steps += 1
                action()
                check(self.mirror.home)
            self.analyze()


@pytest.mark.slow
def test_the_cache_follows_any_history(mirror, tmp_path, dataset, flat, h100_run):
    History(mirror, tmp_path, dataset, flat, h100_run, seed=0).play(rounds=1)


def test_a_change_costs_only_what_it_reaches(mirror, home, load, flat, h100_run):
    def row(n, **more):
        return flat(n, code=code(0, 25) + code(n, 25), user_id=str(n), **more)

    load(row(10, license="MIT"), *map(row, range(11, 20)))
    # A late user of the template can matter only to its first author, who claims a licence.
    late = row(2, license=GPL, submission_time=None)
    assert derived(lambda seen: load(late, progress=seen)) == 2
    assert check(home) == 0 and mirror.show(10).license.status == "review"
    add_run(mirror, 12, h100_run)
    assert check(home) == derived(lambda seen: mirror.analyze(progress=seen)) == 1
    # Whoever turns out to have had the template first reaches all who use it.
    assert derived(lambda seen: load(row(1, license=GPL), progress=seen)) == 12
    assert check(home) == 0
    mirror.take_down(1)
    assert check(home) == 0


def test_a_claim_or_a_copy_that_comes_later_is_counted(mirror, home, load, flat, tmp_path):
    source = code(1, 25) + "def custom_kernel(data):\n    return data\n"
    load(flat(1, code=source, user_name="lovelace"))
    load(flat(1, code=source, user_name="lovelace", runner="B200", score=1e-9), analyze=False)
    assert check(home) == 0
    for name, files in (("stranger", {}), ("lovelace", {"LICENSE": TAG.format("MIT")})):
        project = Project(tmp_path / name, f"https://github.com/{name}/kernels")
        project.commit("2025-01-01" if files else "2025-06-01", {"a.py": source, **files})
        mirror.import_files(project.folder, board="matmul_v2", analyze=False)
        check(home)
    assert mirror.show(1).license.reasons[0] == "REPOSITORY_LICENSE"


def test_a_settled_doubt_reaches_the_copies_of_copies(mirror, home, load, flat):
    pieces = (code(n - 1, 30) + code(n, 30) for n in range(2, 6))
    chain = [flat(n, code=text, user_id=n, license="MIT") for n, text in enumerate(pieces, 2)]
    load(flat(1, code=code(1, 30), user_id=1), *chain)
    assert len(list(mirror.submissions(Selection(license_status="review")))) == 4
    mirror.curate(1, "MIT", reviewer="a", grounds="a letter")
    assert check(home) == 0 and not list(mirror.submissions(Selection(license_status="review")))


@pytest.fixture
def many(load, flat, mirror):
    """More than a reader would derive. Every tenth is under MIT."""
    count = 600
    assert count > MOST_DERIVED
    load(*(flat(n, code="x = 1\n", license=None if n % 10 else "MIT") for n in range(1, count + 1)))
    with closing(Store.open(mirror.home)) as store:
        yield Browser(store)


def test_other_rules_are_not_believed_and_a_killed_refresh_resumes(many, mirror, monkeypatch):
    assert (many.overview().licenses["concluded"], many.overview().pending) == (60, 0)
    page = many.page(Selection(license_status="concluded"))
    assert (len(page.rows), page.total, page.notes) == (50, 60, ())

    monkeypatch.setattr(licenses, "RULES_VERSION", licenses.RULES_VERSION + 1)
    assert "600 of 600 submissions are not worked out" in many.overview().caveats[0]
    assert not list(mirror.submissions(Selection(license_status="concluded")))
    assert many.page(Selection(license_status="concluded")).total is None

    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        refresh_unless_busy(mirror.home, interrupt)
    assert (many.overview().licenses["concluded"], many.overview().pending) == (0, 0)
    assert derived(lambda seen: refresh_unless_busy(mirror.home, seen)) == 100


def test_a_takedown_leaves_nothing_in_the_cache(mirror, home, load, flat):
    part = f"# SPDX-SnippetBegin\n{TAG.format('MIT')}# SPDX-SnippetEnd\n"
    load(flat(1, code=part + code(1)), flat(2, code=None))
    mirror.take_down(1)
    with closing(Store.open(home)) as store:
        assert not any("MIT" in text for text in store.verdicts.kinds().values())
    assert check(home) == 0
    with closing(sqlite3.connect(home / "mirror.db")) as db:
        assert db.execute("SELECT count(*) FROM verdict_kinds").fetchone() == (1,)


def test_a_verdict_on_a_damaged_source_is_not_kept(mirror, home, load, flat):
    load(flat(1, code=code(1), user_id=1), flat(2, code=code(1) + code(2, 5), user_id=2))
    mirror.close()
    with closing(sqlite3.connect(home / "mirror.db")) as db, db:
        db.execute("DELETE FROM verdict_rules")
    (packs := home / "sources.git/objects/pack").rename(home / "aside")
    mirror.analyze()
    (home / "aside").rename(packs)
    assert check(home) == 1


def test_repair_mends_a_changed_trigger(mirror, home, load, flat):
    load(flat(1), analyze=False)
    mirror.close()
    with closing(sqlite3.connect(home / "mirror.db")) as db, db:
        db.execute("PRAGMA writable_schema = ON")
        db.execute("UPDATE sqlite_master SET sql = replace(sql, 'SET kind = 0', 'SET kind = 8')")
    assert mirror.repair(analyze=False).database_rebuilt and check(home) == 1


def test_every_table_is_watched_or_bears_on_no_verdict(home, load, flat):
    """A new table needs triggers like those of `m014_verdicts`, or a place in this list."""
    load(flat(1), analyze=False)
    unrelated = {"boards", "configs", "import_effects", "languages", "listings", "receipts"}
    unrelated |= {"signs", "sign_searches", "kept_columns"}
    unrelated |= {"problem_files", "revisions", "techniques", "unclaimed", *DERIVED} - {"firsts"}
    with closing(sqlite3.connect(home / "mirror.db")) as db:
        tables = db.execute("SELECT tbl_name FROM sqlite_master WHERE type = 'table'").fetchall()
        watched = db.execute("SELECT tbl_name FROM sqlite_master WHERE name LIKE 'watch_%'")
        unwatched = {name for (name,) in {*tables} - {*watched}}
    assert {one for one in unwatched if not one.startswith(("_", "words", "stale_"))} == unrelated


def test_each_part_of_the_rules_digest_names_some_code():
    assert [one for one in rules._CODE if not any(Path(package.__file__).parent.glob(one))] == []


def test_the_rules_digest_covers_all_code_that_a_verdict_runs(tmp_path, dataset, legacy, h100_run):
    """The release's store has reports, an upstream, a curation, a takedown and signed runs."""
    shutil.unpack_archive(RELEASED, tmp_path, filter="data")
    with Mirror(tmp_path / "store") as mirror:
        mirror.import_files(dataset(legacy(90, code=code(1)), legacy(91, code=code(1), user_id=8)))
        add_run(mirror, 90, h100_run)
        mirror.analyze()
    assert check(mirror.home) == 0
    root, ran = Path(package.__file__).parent, set()
    with closing(Store.open(mirror.home)) as store:
        submissions = list(store.submissions)
        sys.setprofile(lambda frame, *_: ran.add(Path(frame.f_code.co_filename)))
        try:
            list(map(Deriver(store).verdict, submissions))
        finally:
            sys.setprofile(None)
    hashed = {path for pattern in rules._CODE for path in root.glob(pattern)}
    assert not (missing := [str(path) for path in ran - hashed if root in path.parents]), missing
