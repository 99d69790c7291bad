"""Nothing but a curation or a grant turns `denied` or `review` into `allowed`."""

import random

import pytest
from projects import Project
from samples import code

from mirror import Mirror

pytestmark = pytest.mark.slow

GPL = "GPL-3.0-only"
GPL_HEADER = f"# Copyright (c) 2025 Example Org\n# SPDX-License-Identifier: {GPL}\n"
MIT_HEADER = "# SPDX-License-Identifier: MIT\n"


@pytest.fixture
def by(flat):
    return lambda author, number, source, **more: flat(number, code=source, user_id=author, **more)


def decisions(mirror):
    audits = mirror.audit_policy("permissive")
    return {int(audit.id.rpartition("-")[2]): audit.policy.decision for audit in audits}


def moved(mirror, folder, *numbers):
    """A new store that has only these submissions, by way of an export."""
    folder.mkdir()
    mirror.export(folder / "rows.jsonl", *numbers)
    other = Mirror(folder / "store")
    assert not other.import_files(folder / "rows.jsonl").rejected
    return other


@pytest.mark.parametrize("edit", [lambda n: "", lambda n: code(n, 5)], ids=["same", "edited"])
def test_no_number_of_copies_frees_licensed_text(mirror, load, by, edit):
    load(by("1", 1, code(1), license=GPL))
    load(*(by(str(n), n, code(1) + edit(n), license="MIT") for n in range(2, 9)))
    assert set(decisions(mirror).values()) == {"denied"}


@pytest.mark.parametrize("author", ["b", "c"])
def test_an_exports_doubt_is_inherited_until_it_is_settled(
    mirror, load, by, dataset, tmp_path, author
):
    load(by("a", 1, code(1), license=GPL), by("b", 2, code(1) + code(2, 5), license="MIT"))
    with moved(mirror, tmp_path / "other", 2) as other:
        other.import_files(dataset(by(author, 3, code(1) + code(3, 5), license="MIT")))
        assert decisions(other) == {2: "review", 3: "review"}
        assert other.show(3).license.reasons[0] == "PARENT_IN_DOUBT"
        other.curate(2, "MIT", reviewer="reviewer-a", grounds="The first author's e-mail")
        assert decisions(other) == {2: "allowed", 3: "allowed"}


def test_a_doubt_is_inherited_down_a_chain_too_long_for_recursion(mirror, load, by):
    chain = (by(str(n), n, code(n - 1, 30) + code(n, 30), license="MIT") for n in range(2, 200))
    load(by("1", 1, code(1, 30)), *chain)
    assert mirror.show(199).license.reasons[0] == "PARENT_IN_DOUBT"


def test_an_author_cannot_shed_a_parts_licence_by_dropping_its_notice(mirror, load, by):
    part = f"# SPDX-SnippetBegin\n# SPDX-License-Identifier: {GPL}\n{code(2)}# SPDX-SnippetEnd\n"
    load(by("a", 1, code(1) + part), by("a", 2, MIT_HEADER + code(1) + code(2)))
    assert decisions(mirror) == {1: "denied", 2: "review"}


def test_an_author_may_give_their_own_code_a_freer_licence(mirror, load, by):
    load(by("a", 1, code(1), license=GPL), by("a", 2, code(1) + code(2, 5), license="MIT"))
    assert decisions(mirror) == {1: "denied", 2: "allowed"}


@pytest.mark.parametrize(("number", "decision"), [(1, "review"), (3, "allowed")])
def test_a_missing_date_does_not_make_the_original_a_copy(mirror, load, by, number, decision):
    load(by("a", number, code(1), license=GPL, submission_time=None))
    load(by("b", 2, code(1) + code(2, 5), license="MIT"))
    assert decisions(mirror)[2] == decision


def test_a_tombstone_keeps_the_licence_and_the_holders(mirror, load, by):
    load(by("a", 1, GPL_HEADER + code(1)), by("b", 2, MIT_HEADER + code(1) + code(2, 5)))
    [before] = mirror.audit_policy("permissive", 2)
    mirror.take_down(1)
    load(by("c", 3, code(1) + code(3, 5), license="MIT"))
    [after] = mirror.audit_policy("permissive", 2)
    assert (after.license.status, after.policy.decision) == ("conflict", "denied")
    assert len(after.policy.duties) == len(before.policy.duties)
    assert "Example Org" in mirror.show(2).origins[0].copyrights[0]
    assert decisions(mirror)[3] == "denied"


def test_a_takedown_casts_doubt_on_a_permissive_source_too(mirror, load, by):
    load(by("a", 1, code(1), license="MIT"), by("b", 2, code(1) + code(2, 5), license="MIT"))
    assert decisions(mirror)[2] == "allowed"
    mirror.take_down(1)
    assert decisions(mirror)[2] == "review"


@pytest.mark.parametrize(("license", "lines"), [("MIT", 80), (GPL, 6)])
def test_one_work_of_an_author_does_not_hide_another(mirror, load, by, license, lines):
    load(by("a", 1, code(1, 40)), by("a", 2, code(2, 80), license=license))
    load(by("b", 3, code(1, 40) + code(2, lines), license="MIT"))
    assert decisions(mirror)[3] == "review"


def test_a_later_revision_grants_the_text_that_it_keeps(mirror, load, by):
    load(by("a", 1, code(1)), by("a", 2, code(1) + code(2), license="MIT"))
    load(by("b", 3, code(1) + code(2) + code(3, 5), license="MIT"))
    assert decisions(mirror)[3] == "allowed"


def test_an_undated_original_outlasts_its_copies_and_its_takedown(mirror, load, by):
    load(by("a", 1, code(1), license=GPL, submission_time=None))
    load(*(by(str(n), n, code(1) + code(n, 5), license="MIT") for n in range(2, 9)))
    assert "allowed" not in decisions(mirror).values()
    mirror.take_down(1)
    assert "allowed" not in decisions(mirror).values()


def test_the_numbers_of_two_origins_give_no_order(mirror, by, dataset):
    mirror.import_files(dataset(by("a", 9, code(1), license=GPL, submission_time=None)), origin="x")
    mirror.import_files(dataset(by("b", 2, code(1) + code(2, 5), license="MIT")))
    assert decisions(mirror)[2] == "review"


def test_a_later_upstream_does_not_free_unlicensed_text(mirror, load, by, tmp_path):
    load(by("a", 1, code(1)), by("b", 2, code(1) + code(2, 5), license="MIT"))
    (project := Project(tmp_path / "later")).commit("2026-09-01", {"k.py": MIT_HEADER + code(1)})
    mirror.add_upstream(project.folder)
    assert decisions(mirror)[2] == "review"


def test_terms_that_a_reviewer_found_bind_the_authors_revisions(mirror, load, by):
    load(by("a", 1, code(1), license="MIT"), by("a", 2, code(1) + code(2, 5), license="MIT"))
    mirror.curate(1, GPL, reviewer="reviewer-a", grounds="It was copied from a GPL project")
    assert decisions(mirror) == {1: "denied", 2: "denied"}


def history(chance, by):
    """Rows that copy each other's parts. Only a part's first row may say that it is not MIT."""
    parts = []
    for number in range(1, 15):
        author = chance.choice("abcdefgh")
        taken = chance.sample(parts, min(len(parts), chance.choice([0, 1, 1, 2])))
        text = "".join(code(seed, 40) for seed in taken)
        if not taken or chance.random() < 0.5:
            parts.append(number)
            text += code(number, 40)
        stated = chance.choice([GPL, GPL, None, "MIT"]) if not taken else "MIT"
        in_file = stated and chance.random() < 0.5
        header = f"# SPDX-License-Identifier: {stated}\n" if in_file else ""
        yield by(author, number, header + text, license=None if in_file else stated)


@pytest.mark.parametrize("seed", range(6))
def test_no_history_turns_a_refusal_into_an_approval(mirror, by, dataset, tmp_path, seed):
    chance = random.Random(seed)
    rows = list(history(chance, by))
    refused = set()

    def check(store):
        now = decisions(store)
        assert not {number for number in refused if now.get(number) == "allowed"}
        refused.update(number for number, decision in now.items() if decision != "allowed")

    for start in range(0, len(rows), 5):
        mirror.import_files(dataset(*rows[start : start + 5]))
        check(mirror)
    assert refused
    with Mirror(tmp_path / "shuffled") as shuffled:
        shuffled.import_files(dataset(*chance.sample(rows, len(rows))))
        assert decisions(shuffled) == decisions(mirror)
    with moved(mirror, tmp_path / "part", *chance.sample(range(1, 15), 7)) as part:
        check(part)
    for number in chance.sample(range(1, 8), 2):
        mirror.take_down(number)
        check(mirror)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("first", "second", "authors", "decision"),
    [
        (None, "MIT", "ab", "review"),
        (GPL, "MIT", "ab", "review"),
        ("MIT", GPL, (None, None), "review"),
        ("MIT", None, "ab", "allowed"),
        (None, "MIT", "aa", "allowed"),
    ],
)
def test_rows_with_no_id_and_the_same_bytes(mirror, load, first, second, authors, decision, step):
    rows = [
        {"code": code(1), "user_id": author, "license": license, "submission_time": 1.7e9 + place}
        for place, (author, license) in enumerate(zip(authors, (first, second), strict=True))
    ]
    for row in rows[::step]:
        assert not load(row, board="matmul_v2").rejected
    assert load(*rows, board="matmul_v2").added == 0
    [audit] = mirror.audit_policy("permissive")
    assert audit.policy.decision == decision


def test_an_unknown_order_accuses_nobody(mirror, load, by):
    load(by("a", 1, code(1), license=GPL, submission_time=None), origin="one")
    load(by("b", 2, code(1) + code(2, 5), license="MIT", submission_time=None), origin="other")
    assert decisions(mirror)[2] == "review"
