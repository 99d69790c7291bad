"""An upstream's licences over time, who had code first, and links to indexed files."""

import sqlite3
import subprocess
from contextlib import closing
from itertools import permutations

import pytest
from projects import Project
from samples import code

from mirror import Mirror
from mirror.analyzers.provenance.links import Link, read_link
from mirror.compliance.duties import standard_text

pytestmark = pytest.mark.slow

MIT = "Copyright (c) 2023 Sample Labs\n\n" + standard_text("MIT")
GPL = "Copyright (c) 2023 Sample Labs\nSPDX-License-Identifier: GPL-3.0-only\n"
URL = "https://github.com/sample/gemms"
OLD, NEW = code(100), code(101)


def header(license, holder="Sample Labs"):
    return f"# Copyright (c) 2023 {holder}\n# SPDX-License-Identifier: {license}\n"


@pytest.fixture
def project(tmp_path):
    def make(*commits, name="gemms", url=None):
        made = Project(tmp_path / name, url)
        for date, files in commits:
            made.commit(date, files)
        return made

    return make


@pytest.fixture
def origins(mirror, load, flat):
    """The upstream and cited origins of each source, each of which has an author of its own."""

    def trace(*sources, **cells):
        load(*(flat(n, code=text, user_id=str(n), **cells) for n, text in enumerate(sources, 1)))
        found = [mirror.show(n).origins for n in range(1, len(sources) + 1)]
        return [[one for one in some if one.kind in ("upstream", "cited")] for some in found]

    return trace


def licenses(found):
    return [[origin.license for origin in origins] for origins in found]


def test_text_keeps_the_licence_that_it_was_published_under(mirror, project, origins):
    gemms = project(("2023-01-01", {"LICENSE": MIT, "a.py": OLD, "gone.py": code(102)}))
    last = gemms.commit("2023-06-01", {"b.py": code(103)})
    gemms.commit("2024-01-01", {"LICENSE": GPL, "a.py": OLD + NEW, "gone.py": None})
    gemms.commit("2024-02-01", {"b.py": None, "moved/b.py": code(103) + code(104, 3)})
    report = mirror.add_upstream(gemms.folder)
    assert (report.licenses, report.earlier_licenses) == ({"GPL-3.0-only": 2}, {"MIT": 3})
    old, new, gone, both, moved = origins(OLD, NEW, code(102), OLD + NEW, code(103) + code(104, 3))
    assert licenses([old, new, gone]) == [["MIT"], ["GPL-3.0-only"], ["MIT"]]
    assert (old[0].upstream.commit, old[0].copyrights) == (last, (MIT.splitlines()[0],))
    assert {one.license: one.lines for one in both} == {
        "MIT": ((1, 60),),
        "GPL-3.0-only": ((61, 120),),
    }
    assert [(one.target, one.license) for one in moved] == [
        ("gemms:b.py", "MIT"),
        ("gemms:moved/b.py", "GPL-3.0-only"),
    ]


def test_a_few_lines_added_after_a_switch_have_the_later_licence(mirror, project, origins):
    lines = OLD.splitlines(True)
    later = "".join([*lines[:30], code(101, 3), *lines[30:]])
    gemms = project(
        ("2023-01-01", {"LICENSE": MIT, "a.py": OLD}),
        ("2024-01-01", {"LICENSE": GPL, "a.py": later}),
    )
    mirror.add_upstream(gemms.folder)
    [found] = origins(later)
    assert {one.license: one.lines for one in found} == {
        "MIT": ((1, 30), (34, 63)),
        "GPL-3.0-only": ((31, 33),),
    }


@pytest.mark.parametrize(
    ("commits", "expected"),
    [
        # A time without a licence grants nothing, and takes nothing back.
        ([("2023-01-01", None), ("2024-01-01", GPL)], "GPL-3.0-only"),
        ([("2023-01-01", MIT), ("2024-01-01", None)], "MIT"),
        ([("2023-01-01", GPL), ("2024-01-01", MIT)], "MIT"),
        # Mistakes: put right within a day, or undone by the next commit or within a month.
        ([("2023-01-01", MIT), ("2023-01-01T09:00:00Z", GPL)], "GPL-3.0-only"),
        ([("2023-01-01", GPL), ("2023-02-01", MIT), ("2023-09-01", GPL)], "GPL-3.0-only"),
        ([("2023-01-01", None), ("2023-02-01", MIT), ("2023-09-01", None)], "NOASSERTION"),
        (
            [("2023-01-01", GPL), ("2023-02-01", MIT), ("2023-02-05", MIT), ("2023-02-09", GPL)],
            "GPL-3.0-only",
        ),
        (
            [("2023-01-01", GPL), ("2023-02-01", MIT), ("2023-05-01", MIT), ("2023-09-01", GPL)],
            "MIT",
        ),
        # A clock that was not set does not make an era long.
        ([("@86400 +0000", MIT), ("2023-01-01", GPL)], "GPL-3.0-only"),
    ],
)
def test_which_eras_count(mirror, project, origins, commits, expected):
    gemms = project()
    for date, text in commits:
        (gemms.folder / "LICENSE").unlink(missing_ok=True)
        gemms.commit(date, {"a.py": OLD} | ({"LICENSE": text} if text else {}))
    note = mirror.add_upstream(gemms.folder).upstream.note
    assert licenses(origins(OLD)) == [[expected]]
    assert ("MIT" in (note or "")) == (expected != "MIT" and any(MIT in c for c in commits))


def test_text_that_was_gone_before_the_licence_came_has_none(mirror, project, origins):
    gemms = project(("2023-01-01", {"a.py": OLD}), ("2024-01-01", {"LICENSE": MIT, "a.py": NEW}))
    mirror.add_upstream(gemms.folder)
    assert licenses(origins(OLD, NEW)) == [["NOASSERTION"], ["MIT"]]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (header("Apache-2.0"), {"k/a.py": header("GPL-3.0-only") + OLD}, "Apache-2.0"),
        ("", {"k/a.py": header("GPL-3.0-only") + OLD}, "MIT"),
        ("", {"k/a.py": header("GPL-3.0-only", "Other People") + OLD, "LICENSE": GPL}, "MIT"),
        # Someone else's notice, put back later, shows that the project's licence never applied.
        ("", {"k/a.py": header("GPL-3.0-only", "Other People") + OLD}, "GPL-3.0-only"),
        (header("MIT"), {"k/a.py": header("GPL-3.0-only", "Other People") + OLD}, "GPL-3.0-only"),
        ("", {"k/LICENSE": GPL.replace("Sample Labs", "Other People")}, "GPL-3.0-only"),
    ],
)
def test_a_file_can_change_its_own_terms(mirror, project, origins, before, after, expected):
    first = {"LICENSE": MIT, "k/a.py": before + OLD}
    mirror.add_upstream(project(("2023-01-01", first), ("2024-01-01", after)).folder)
    assert licenses(origins(OLD)) == [[expected]]


def test_the_later_notice_does_for_earlier_text_but_not_the_reverse(mirror, project, origins):
    gemms = project(
        ("2023-01-01", {"a.py": header("MIT") + OLD}),
        ("2024-01-01", {"a.py": header("GPL-3.0-only") + OLD + NEW}),
    )
    mirror.add_upstream(gemms.folder)
    found = origins(header("GPL-3.0-only") + OLD, header("MIT") + NEW, OLD)
    assert [origin.notice_missing for [origin] in found] == [False, True, True]


def test_a_url_brings_its_history_and_a_shallow_clone_says_that_it_has_none(
    mirror, project, origins, tmp_path
):
    gemms = project(("2023-01-01", {"LICENSE": MIT, "a.py": OLD}), ("2024-01-01", {"LICENSE": GPL}))
    assert mirror.add_upstream(gemms.folder.as_uri()).earlier_licenses == {"MIT": 1}
    clone = ["git", "clone", "-q", "--depth=1", gemms.folder.as_uri(), tmp_path / "shallow"]
    subprocess.run(clone, check=True)
    assert "shallow" in mirror.add_upstream(tmp_path / "shallow", name="gemms").upstream.note
    # The date of its only commit is not when it got the code.
    assert licenses(origins(OLD, submission_time=1_690_000_000)) == [["GPL-3.0-only"]]


def test_a_takedown_finds_the_copy_in_an_earlier_era(mirror, project, origins):
    gemms = project(
        ("2023-01-01", {"LICENSE": MIT, "a.py": OLD}), ("2024-01-01", {"LICENSE": GPL, "a.py": NEW})
    )
    mirror.add_upstream(gemms.folder)
    origins(OLD)
    assert mirror.take_down(1).upstream_copies == ("gemms:a.py",)


@pytest.mark.parametrize(
    ("first", "second", "date", "expected"),
    [
        ("MIT", "Apache-2.0", "2024-01-01", {"z": "MIT"}),
        ("GPL-3.0-only", "MIT", "2024-01-01", {"z": "GPL-3.0-only"}),
        # The earlier date may be forged, so the copyleft licence is only put in doubt.
        ("MIT", "GPL-3.0-only", "2024-01-01", {"z": "MIT", "a": "NOASSERTION"}),
        ("GPL-3.0-only", "MIT", "2023-01-01", {"z": "GPL-3.0-only", "a": "MIT"}),
        ("MIT", "Apache-2.0", "@86400 +0000", {"z": "MIT", "a": "Apache-2.0"}),
    ],
)
def test_the_earliest_upstream_is_credited_in_any_order(
    project, dataset, flat, tmp_path, first, second, date, expected
):
    # The original is reformatted after it was copied, and the copy goes into an older file.
    original = project(
        ("2023-01-01", {"k.py": header(first) + OLD}),
        ("2025-01-01", {"k.py": None, "new.py": header(first) + OLD.replace(", ", ",\n  ")}),
        name="z",
    )
    copy = project(
        ("2020-01-01", {"k.py": header(second) + NEW}),
        (date, {"k.py": header(second) + NEW + OLD}),
        name="a",
    )
    for number, order in enumerate(permutations((original, copy))):
        with Mirror(tmp_path / f"store-{number}") as mirror:
            for upstream in order:
                mirror.add_upstream(upstream.folder)
            mirror.import_files(dataset(flat(1, code=OLD)))
            found = {origin.upstream.project: origin for origin in mirror.show(1).origins}
        assert {name: origin.license for name, origin in found.items()} == expected
        assert found["z"].first_date.year == 2023


@pytest.mark.parametrize(
    ("license", "brought", "status"),
    [("MIT", None, "concluded"), ("GPL-3.0-only", "NOASSERTION", "review")],
)
def test_an_upstream_that_got_the_code_later_is_owed_no_notice(
    mirror, project, origins, license, brought, status
):
    mirror.add_upstream(project(("2024-01-01", {"a.py": header(license) + OLD})).folder)
    [[origin]] = origins(header("MIT", "An Author") + OLD, submission_time=1_690_000_000)
    assert (origin.license, origin.notice_missing) == (brought, False)
    assert origin.upstream.license == license
    assert mirror.show(1).license.status == status


KERNEL = OLD + "def custom_kernel(data):\n    return data\n"


def test_a_project_does_not_owe_itself_a_notice(mirror, project, origins):
    gemms = project(("2023-01-01", {"LICENSE": MIT, "a.py": KERNEL}), url=URL)
    other = project(("2024-01-01", {"a.py": KERNEL + "x = 1\n"}), name="other")
    mirror.import_files(gemms.folder, other.folder)
    mirror.add_upstream(gemms.folder)
    found = [one for audit in mirror.audit_provenance() for one in audit.origins if one.upstream]
    assert sorted((one.notice_missing, one.license) for one in found) == [
        (False, "MIT"),
        (True, "MIT"),
    ]


@pytest.mark.parametrize(
    ("license", "holder", "is_missing"),
    [("MIT", "Sample Labs", False), ("GPL-3.0-only", "Sample Labs", False), ("MIT", "Me", True)],
)
def test_a_fork_keeps_the_notice_of_any_era_in_its_licence_file(
    mirror, project, license, holder, is_missing
):
    eras = ("2023-01-01", {"LICENSE": MIT, "a.py": KERNEL}), ("2024-01-01", {"LICENSE": GPL})
    mirror.add_upstream(project(*eras).folder)
    mirror.import_files(project(("2025-01-01", {"a.py": KERNEL}), name="fork").folder)
    with closing(sqlite3.connect(mirror.home / "mirror.db")) as database, database:
        sql = "UPDATE copies SET license_file = 'LICENSE', license = ?, copyright = ?"
        database.execute(sql, (license, f"Copyright (c) 2025 {holder}"))
    [[origin]] = (audit.origins for audit in mirror.audit_provenance())
    assert (origin.license, origin.notice_missing) == ("MIT", is_missing)


def test_a_copy_that_lacks_old_versions_is_still_indexed(mirror, project, origins):
    gemms = project(("2023-01-01", {"LICENSE": MIT, "a.py": OLD}))
    lost = [gemms.git("rev-parse", f"HEAD:{path}").strip() for path in ("LICENSE", "a.py")]
    gemms.commit("2024-01-01", {"LICENSE": GPL, "a.py": OLD + NEW})
    for name in lost:
        (gemms.folder / ".git" / "objects" / name[:2] / name[2:]).unlink()
    mirror.add_upstream(gemms.folder)
    assert licenses(origins(OLD, submission_time=1_690_000_000)) == [["GPL-3.0-only"]]


def test_a_link_names_the_file_and_finds_a_short_copy_but_imposes_nothing_alone(
    mirror, project, origins
):
    files = {"LICENSE": MIT, "k/a.py": header("GPL-3.0-only") + OLD, "k/b.py": NEW}
    mirror.add_upstream(project(("2023-01-01", files), url=f"{URL}.git").folder)
    short, link = "".join(OLD.splitlines(True)[10:14]), f"# See {URL}/blob/main/k/a.py#L13-L16\n"
    unlinked, linked, mere, whole, elsewhere, wrong_file = origins(
        code(1) + short,
        link + code(2) + short,
        link + code(3),
        f"# {URL}\n{code(4)}",
        link.replace("sample", "another") + code(5) + short,
        link.replace("a.py", "b.py") + code(6) + short,
    )
    assert unlinked == []
    assert [(one.kind, one.license, one.notice_missing) for one in linked] == [
        ("upstream", "GPL-3.0-only", False),
        ("cited", None, False),
    ]
    [cited] = mere
    assert (cited.upstream.path, cited.upstream.license) == ("k/a.py", "GPL-3.0-only")
    assert (cited.target_lines, cited.copyrights) == (((13, 16),), (MIT.splitlines()[0],))
    assert mirror.show(3).license.reasons == ("DATASET_TERMS_ONLY",)
    assert [(one.upstream.path, one.upstream.license) for one in whole] == [("LICENSE", "MIT")]
    assert [one.upstream for one in elsewhere] == [None]
    assert [one.kind for one in wrong_file] == ["cited"]


@pytest.mark.parametrize(
    ("target", "place", "lines"),
    [
        ("https://github.com/Sample/Gemms", (), None),
        ("github.com/sample/gemms.git", (), None),
        ("https://www.github.com/sample/gemms/#readme", (), None),
        (f"{URL}/tree/main/k/", ("main", "k"), None),
        (f"{URL}/blob/v1/a%20b.py?plain=1#L3C2-L9C4", ("v1", "a b.py"), (3, 9)),
        (f"{URL}/-/blob/main/a.py#L3-9", ("main", "a.py"), (3, 9)),
        ("https://raw.githubusercontent.com/sample/gemms/refs/heads/x/a.py", ("x", "a.py"), None),
    ],
)
def test_the_forms_of_a_link(target, place, lines):
    assert read_link(target) == Link("github.com/sample/gemms", place, lines)


@pytest.mark.parametrize("target", [f"{URL}/issues/3", f"{URL}/pull/3#L1", "the CUTLASS tutorial"])
def test_other_links_point_to_no_file(target):
    assert read_link(target) is None
