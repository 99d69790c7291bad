"""Submissions as files: alone, in a folder, and through a repository's history."""

import subprocess

import pytest

from mirror import Selection
from mirror.compliance.duties import standard_text

KERNEL = "#!POPCORN leaderboard sort_v2\ndef custom_kernel(data): return {}\n"


@pytest.fixture
def repository(tmp_path):
    def commit(name, day, author, files):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        for path, text in files.items():
            (folder / path).write_text(text)
        git = ["git", "-C", folder, "-c", f"user.name={author}", "-c", f"user.email={author}@x.org"]
        message = ["-qm", "Add", "--no-gpg-sign", f"--date=2026-01-{day:02}T12:00:00Z"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", *message]):
            subprocess.run([*git, *arguments], check=True)
        return folder

    return commit


def by_date(mirror):
    return sorted(
        (mirror.show(summary.id) for summary in mirror.submissions()), key=lambda r: r.submitted
    )


def test_every_revision_has_its_commit_and_the_licence_of_its_day(mirror, repository):
    helper = {"eval.py": "from submission import custom_kernel\n"}
    repository("work", 1, "author-a", {"a b.py": KERNEL.format(1), **helper})
    repository("work", 2, "author-a", {"LICENSE": standard_text("MIT")})
    folder = repository("work", 3, "author-a", {"a b.py": KERNEL.format(2)})
    assert mirror.import_files(folder).added == 2
    first, second = by_date(mirror)
    assert first.id == f"local-sort-v2-{first.source.digest[7:19]}"
    assert (second.previous, second.author, second.submitted.day) == (first.id, "author-a", 3)
    assert [report.copies[0].terms for report in (first, second)] == [None, "MIT"]
    assert (second.license.dataset_terms, second.license.concluded) == ("MIT", "MIT")
    assert mirror.import_files(folder).added == 0


@pytest.mark.parametrize("order", [1, -1])
def test_the_earliest_copy_speaks_for_the_same_bytes(mirror, repository, order):
    fork = {"k.py": KERNEL.format(1), "LICENSE": standard_text("MIT")}
    folders = (
        repository("one", 1, "author-a", {"k.py": KERNEL.format(1)}),
        repository("two", 2, "author-b", fork),
    )
    mirror.import_files(*(folder.as_uri() for folder in folders[::order]), analyze=False)
    [report] = by_date(mirror)
    assert (report.author, report.license.dataset_terms) == ("author-a", "NOASSERTION")
    assert [copy.author for copy in report.copies] == ["author-a", "author-b"]


def test_a_folder_of_clones_gives_the_history_of_each(mirror, repository, tmp_path):
    (folder := tmp_path / "clones").mkdir()
    repository("clones/one", 1, "author-a", {"k.py": KERNEL.format(1)})
    repository("clones/one", 2, "author-a", {"k.py": KERNEL.format(2)})
    mit = {"LICENSE": standard_text("MIT")}
    repository("clones/two", 3, "author-b", {"k.py": KERNEL.format(3), **mit})
    assert mirror.import_files(folder, analyze=False).rows == 3
    found = [(report.author, report.copies[0].terms) for report in by_date(mirror)]
    assert found == [("author-a", None), ("author-a", None), ("author-b", "MIT")]


def test_an_import_that_finds_nothing_says_what_it_looked_for(cli, repository):
    folder = repository("work", 1, "author-a", {"notes.txt": ""})
    (folder / "k.py").write_text(KERNEL)
    assert "only what is committed" in cli("import", folder).stderr


def test_a_folder_gives_its_kernels_and_a_named_file_is_taken_as_it_is(mirror, tmp_path):
    (folder := tmp_path / "kernels").mkdir()
    (folder / "plain.py").write_text("custom_kernel = sorted\n")
    (folder / "helper.py").write_text("x = 1\n")
    (tmp_path / "private.py").write_text(KERNEL)
    (folder / "link.py").symlink_to(tmp_path / "private.py")
    mirror.import_files(folder, analyze=False)
    mirror.import_files(folder / "helper.py", board="sort_v2", analyze=False)
    assert [summary.board for summary in mirror.submissions()] == ["sort_v2", "unknown"]
    assert [summary.board for summary in mirror.submissions(Selection(board="unknown"))] == [
        "unknown"
    ]
