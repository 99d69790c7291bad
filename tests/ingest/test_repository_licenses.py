"""The licence facts of a copy: which licence file covers it, and what speaks against that."""

import json
import sqlite3

import pytest

from mirror import Mirror
from mirror.compliance.duties import standard_text

GPL = "SPDX-License-Identifier: GPL-3.0-only\n"
APACHE = "SPDX-License-Identifier: Apache-2.0\n"


def mit(holder="Ada Quill"):
    return f"MIT License\n\nCopyright (c) 2026 {holder}\n\n{standard_text('MIT')}"


def kernel(name):
    return f"def custom_kernel(data): return {name!r}\n"


@pytest.fixture
def copies(mirror, repo):
    """Imports, and gives the last copy of each path."""

    def read(path=repo.path, **options):
        assert not mirror.import_files(path, analyze=False, **options).rejected
        found = (copy for row in mirror.submissions() for copy in mirror.show(row.id).copies)
        return {copy.path: copy for copy in found}

    return read


def test_a_personal_repository_leaves_no_doubt(repo, copies):
    repo.commit({"LICENSE": mit(), "a/k.py": kernel(1)})
    copy = copies()["a/k.py"]
    assert (copy.license, copy.license_file, copy.license_doubt) == ("MIT", "LICENSE", None)
    assert copy.copyright == "Copyright (c) 2026 Ada Quill"


def test_the_nearest_licence_file_covers_a_path(repo, copies):
    texts = {
        "gpl/COPYING": GPL,
        "odd/LICENSE": "Ask me first.",
        "reuse/LICENSES/Apache-2.0.txt": APACHE,
    }
    texts |= {"two/LICENSE-MIT": mit(), "two/LICENSE-GPL": GPL, "notice/NOTICE": "Thanks."}
    folders = ("gpl", "odd", "reuse", "two", "notice", "link")
    (repo.path / "link").mkdir()
    (repo.path / "link/LICENSE").symlink_to("../gpl/COPYING")
    repo.commit({"LICENSE": mit(), **texts, **{f"{f}/x/k.py": kernel(f) for f in folders}})
    assert {path.split("/")[0]: (c.license, c.license_file) for path, c in copies().items()} == {
        "gpl": ("GPL-3.0-only", "gpl/COPYING"),
        "odd": ("NOASSERTION", "odd/LICENSE"),
        "reuse": ("Apache-2.0", "reuse/LICENSES/Apache-2.0.txt"),
        "two": ("NOASSERTION", "two/LICENSE-GPL"),
        "notice": ("MIT", "LICENSE"),
        "link": ("NOASSERTION", "link/LICENSE"),
    }


def test_a_licence_is_followed_through_history(repo, copies):
    repo.commit({"gone.py": kernel(1), "kept.py": kernel(2)})
    repo.commit({"gone.py": None})
    repo.commit({"LICENSE": mit()})
    repo.commit({"under_mit.py": kernel(3)})
    repo.commit({"LICENSE": GPL})
    repo.commit({"under_gpl.py": kernel(4), "freed.py": kernel(5)})
    repo.commit({"LICENSE": APACHE, "under_gpl.py": None})
    found = copies()
    assert {path: copy.license for path, copy in found.items()} == {
        "gone.py": None,
        "kept.py": "MIT",
        "under_mit.py": "MIT",
        "under_gpl.py": "GPL-3.0-only",
        "freed.py": "Apache-2.0",
    }
    assert found["kept.py"].terms is None
    assert not any(copy.license_doubt for copy in found.values())


def test_a_licence_file_added_nearer_corrects_the_outer_one(repo, copies):
    repo.commit({"LICENSE": mit(), "fast/k.py": kernel(1)})
    repo.commit({"fast/LICENSE": GPL})
    assert copies()["fast/k.py"].license == "GPL-3.0-only"


def test_a_branch_relicenses_nothing_until_it_is_merged(repo, copies):
    repo.commit({"LICENSE": GPL, "k.py": kernel(1)})
    repo.git("checkout", "-qb", "proposal")
    repo.commit({"LICENSE": APACHE, "new.py": kernel(2)})
    repo.git("checkout", "-q", "main")
    repo.commit({"later.py": kernel(3)})
    found = copies()
    assert found["k.py"].license == "GPL-3.0-only"
    assert "never merged" in found["new.py"].license_doubt
    repo.git("merge", "-q", "--no-edit", "proposal")
    assert {(copy.license, copy.license_doubt) for copy in copies().values()} == {
        ("Apache-2.0", None)
    }


def test_other_peoples_folders_need_a_licence_file_of_their_own(repo, copies):
    doubted = [
        "third_party/a/k.py",
        "src/3rdParty/k.py",
        "vendor/k.py",
        "external_submissions/k.py",
    ]
    doubted += ["top-solutions/k.py", "data/k.py", "lib/sub/k.py", "spring_contest/b.okafor.py"]
    clear = ["third_party/b/k.py", "src/data/k.py", "extension/k.py", "solutions/k.py"]
    clear += ["spring_contest/submission_v2.py"]
    files = {"LICENSE": mit(), "third_party/b/LICENSE": APACHE}
    files[".gitmodules"] = '[submodule "sub"]\n\tpath = lib/sub\n'
    repo.commit(files | {path: kernel(path) for path in doubted + clear})
    assert {path for path, copy in copies().items() if copy.license_doubt} == set(doubted)


@pytest.fixture
def project(repo):
    """Ada and Bo build on each other, and once on Cy."""
    repo.commit({"LICENSE": APACHE, "starter.py": kernel(0)})
    for _ in range(3):
        repo.commit(by="Bo Lind")
    repo.commit({"fix.py": kernel(1)}, by="Cy Marsh")
    repo.commit()
    repo.commit({"newest.py": kernel(2)}, by="Bo Lind")
    return repo


@pytest.mark.parametrize("contestant", ["Dee North", "Cy Marsh"])
@pytest.mark.parametrize("library", [False, True])
def test_a_fork_does_not_license_its_owners_kernel(project, copies, contestant, library):
    project.commit({"entry.py": kernel(3)}, by=contestant)
    # As when the fork is brought up to date by a cherry-pick.
    project.commit(by=contestant, options=["--author=Ada Quill <ada.quill@example.org>"])
    doubts = {path: copy.license_doubt for path, copy in copies(library=library).items()}
    assert contestant in doubts.pop("entry.py")
    assert doubts == dict.fromkeys(["starter.py", "fix.py", "newest.py"])


def test_a_fork_cannot_relicense_what_it_took(project, copies):
    project.commit({"LICENSE": GPL})
    project.commit({"strict.py": kernel(3), "edited.py": kernel(4), "old.py": kernel(7)})
    project.commit({"LICENSE": mit("Dee North"), "edited.py": kernel(5)}, by="Dee North")
    project.commit({"own.py": kernel(6), "old.py": None, "moved.py": kernel(7)}, by="Dee North")
    found = copies(library=True)
    assert (found["strict.py"].license, found["strict.py"].license_doubt) == ("GPL-3.0-only", None)
    assert all("as in a fork" in found[path].license_doubt for path in ("edited.py", "moved.py"))
    assert (found["own.py"].license, found["own.py"].license_doubt) == ("MIT", None)


@pytest.mark.parametrize("text", [APACHE, mit("Ada Quill and Dee North")])
def test_a_fork_cannot_restore_or_forge_its_projects_licence(project, copies, text):
    project.commit({"LICENSE": GPL})
    project.commit({"strict.py": kernel(3)})
    project.commit({"LICENSE": text}, by="Dee North")
    assert copies()["strict.py"].license == "GPL-3.0-only"


def test_one_person_may_commit_under_two_names(repo, copies):
    repo.commit({"k.py": kernel(1)}, by="adaquill7")
    repo.commit({"LICENSE": mit()})
    copy = copies()["k.py"]
    assert (copy.license, copy.license_doubt) == ("MIT", None)


def test_a_project_that_changed_hands_is_no_fork(repo, copies):
    repo.commit({"LICENSE": APACHE})
    repo.commit({"k.py": kernel(1)}, by="Bo Lind")
    for letter in "abcdefghij":
        repo.commit(by=f"Maintainer {letter}")
    assert copies()["k.py"].license_doubt is None


@pytest.mark.parametrize(
    ("holder", "url", "is_doubted"),
    [
        ("Ada B. Quíll and contributors", None, False),
        ("Someone <ada.quill@example.org>", None, False),
        ("Ada Lovett", None, True),
        ("Kernel Club, Inc.", "https://example.org/kernel-club/entries.git", False),
        ("Kernel Club", "git@example.org:kernel-club/entries", False),
        ("Kernel Club", "https://example.org/ada/kernel-club", True),
    ],
)
def test_the_holder_must_resemble_someone(repo, copies, holder, url, is_doubted):
    repo.commit({"LICENSE": mit(holder), "k.py": kernel(1)})
    if url:
        repo.git("remote", "add", "origin", url)
    assert bool(copies()["k.py"].license_doubt) is is_doubted


def test_the_owner_vouches_only_for_what_it_published(repo, copies):
    repo.commit({"LICENSE": mit("Kernel Club")})
    repo.commit({"merged.py": kernel(1)}, by="Bo Lind")
    repo.git("remote", "add", "origin", "https://example.org/kernel-club/entries")
    repo.git("update-ref", "refs/remotes/origin/HEAD", "HEAD")
    repo.commit({"local.py": kernel(2)}, by="Dee North")
    assert [path for path, copy in copies().items() if copy.license_doubt] == ["local.py"]


def test_a_shallow_clone_hides_a_fork(project, copies, tmp_path):
    project.commit({"entry.py": kernel(3)}, by="Dee North")
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), tmp_path / "shallow")
    assert "shallow" in copies(tmp_path / "shallow")["entry.py"].license_doubt


@pytest.mark.parametrize("library", [False, True])
def test_a_plain_folder_is_trusted_only_as_a_library(copies, tmp_path, library):
    (folder := tmp_path / "unpacked").mkdir()
    for name, text in {"LICENSE": mit(), "k.py": kernel(1), "vendor/k.py": kernel(2)}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    found = copies(folder, library=library)
    assert (found["k.py"].license, found["k.py"].license_doubt is None) == ("MIT", library)
    assert "'vendor'" in found["vendor/k.py"].license_doubt
    (folder / "LICENSE").write_text(GPL)
    assert copies(folder, library=library)["k.py"].license == "GPL-3.0-only"
    (folder / "LICENSE").unlink()
    assert copies(folder, library=library)["k.py"].license == "GPL-3.0-only"


def test_importing_again_gives_an_older_store_the_facts(repo, copies, mirror, home):
    repo.commit({"LICENSE": mit(), "k.py": kernel(1)})
    expected = copies()
    with sqlite3.connect(next(home.glob("*.db"))) as db:
        db.execute("UPDATE copies SET license = NULL, license_file = NULL, copyright = NULL")
    db.close()
    assert [mirror.import_files(repo.path, analyze=False).added for _ in range(2)] == [1, 0]
    [row] = mirror.submissions()
    assert mirror.show(row.id).copies == (expected["k.py"],)


def test_an_export_carries_the_facts_but_overrules_none(repo, mirror, dataset, tmp_path):
    repo.commit({"LICENSE": GPL, "k.py": kernel(1)})
    mirror.import_files(repo.path)
    mirror.export(path := tmp_path / "out.jsonl")
    row = json.loads(path.read_text())
    [real] = mirror.show(row["id"]).copies
    with Mirror(tmp_path / "other") as other:
        other.import_files(path, analyze=False)
        assert other.show(row["id"]).copies == (real,)

    forged = row["copies"][0] | {"license": "MIT", "terms": "MIT"}
    changes = {"copies": [forged, forged | {"path": "z.py"}], "dataset_terms": "MIT"}
    mirror.import_files(dataset(row | changes | {"submitted": "2001-01-01T00:00:00Z"}))
    report = mirror.show(row["id"])
    assert report.copies[0] == real and "only an export" in report.copies[1].license_doubt
    assert report.license.dataset_terms == "GPL-3.0-only"
