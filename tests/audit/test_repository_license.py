"""When a repository's licence is concluded for a file, and when it is only the candidate."""

import pytest
from projects import Project
from samples import code

from mirror import Policy
from mirror.compliance.duties import standard_text
from mirror.values.licenses import KERNELBOT_TERMS

pytestmark = pytest.mark.slow

ENTRY = "def custom_kernel(data): return data\n"
POINTER = (
    "# This source code is licensed under the BSD-style license found in the\n"
    "# LICENSE file in the root directory of this source tree.\n"
)
RELYING = Policy(
    allow=("MIT",),
    use=("train",),
    accept_dataset_terms=(KERNELBOT_TERMS,),
    rely_on_dataset_terms=True,
)


@pytest.fixture
def publish(mirror, tmp_path):
    """Imports a repository with one kernel, and gives that kernel's id."""

    def run(source, license="MIT", owner="ada-quill", day=1, path="kernel.py"):
        project = Project(tmp_path / owner, f"https://example.org/{owner}/kernels")
        holder = owner.replace("-", " ").title()
        tag = f"SPDX-License-Identifier: {license}"
        text = license and f"Copyright (c) 2026 {holder}\n\n{standard_text(license) or tag}"
        project.git("config", "author.name", holder)
        project.git("config", "author.email", f"{owner}@example.org")
        files = {path: source + ENTRY} | ({"LICENSE": text} if text else {})
        project.commit(f"2026-01-{day:02}", files)
        assert not mirror.import_files(project.folder).rejected
        return next(
            row.id for row in mirror.submissions() if mirror.source(row.id) == files[path].encode()
        )

    return run


def test_a_silent_file_has_its_repositorys_licence_and_holder(mirror, publish, tmp_path):
    name = publish(code(1))
    [audit] = mirror.audit_policy("permissive")
    assert (audit.license.reasons, audit.license.concluded) == (("REPOSITORY_LICENSE",), "MIT")
    assert (audit.policy.decision, audit.license.candidate, audit.path) == (
        "allowed",
        None,
        "kernel.py",
    )
    assert mirror.vendor(name, tmp_path / "out").copyrights == ("Copyright (c) 2026 Ada Quill",)
    [strict] = mirror.audit_policy(Policy(allow=("MIT",), require_file_grant=True))
    assert strict.policy.reasons[0] == "NO_FILE_GRANT"


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("# Copyright (c) 2024 Other Org\n", "names another holder"),
        ("# Adapted from https://example.org/other/project\n", "names no licence"),
        ("# Adapted from\n# https://example.org/other/project\n", "names no licence"),
        ("# Credit https://example.org/other/project\n", "names no licence"),
        ("# Copied from https://example.org/other/paper-kernels\n", "names no licence"),
        ("# Inspired by and copied from https://example.org/other/project\n", "names no licence"),
        ("# A modified version of https://example.org/other/project\n", "names no licence"),
        ("# Reference: https://example.org/other/project\n", "names no licence"),
        ("# 改编自 https://example.org/other/project\n", "names no licence"),
        (
            "# Adapted from https://example.org/one/project (MIT License)\n"
            "# Adapted from https://example.org/other/project\n",
            "line 2 credits",
        ),
        ("# Copyright 2026 Ada Quill and Other Corp\n", "names another holder"),
        ("# Author: Bo Reed\n", "credits 'Bo Reed'"),
        ("# Taken from user bob's winning submission\n", "names no licence"),
        ("# Kernel by @alice, used with her permission\n", "credits '@alice'"),
        (POINTER, "points to another kind of licence"),
        ("# For research use only.\n", "may set licence terms"),
        ("# Ported from Tiles (GPL-3.0-only)\n", "a part is under GPL-3.0-only"),
    ],
)
def test_the_files_own_words_make_it_a_candidate(mirror, publish, header, words):
    verdict = mirror.show(publish(header + code(1))).license
    assert (verdict.status, verdict.concluded, verdict.candidate) == (
        "review",
        "NOASSERTION",
        "MIT",
    )
    assert words in verdict.explanation


@pytest.mark.parametrize(
    ("header", "concluded"),
    [
        ("# Copyright (c) 2025 Ada Quill. All rights reserved.\n" + POINTER, "BSD-3-Clause"),
        ("# Inspired by https://example.org/other/project\n", "BSD-3-Clause"),
        ("# Author: Ada Quill\n", "BSD-3-Clause"),
        ("# Based on https://arxiv.org/abs/2401.00001\n", "BSD-3-Clause"),
        ("# Reference: https://huggingface.co/papers/2401.00001\n", "BSD-3-Clause"),
        ("# Ported from Tiles (Apache-2.0)\n", "Apache-2.0 AND BSD-3-Clause"),
        ("# SPDX-License-Identifier: GPL-3.0-only\n", "GPL-3.0-only"),
    ],
)
def test_words_that_leave_no_doubt(mirror, publish, header, concluded):
    assert mirror.show(publish(header + code(1), "BSD-3-Clause")).license.concluded == concluded


def test_a_pointer_with_no_licence_file_is_not_settled_by_a_row(mirror, load, flat):
    load(flat(1, code=POINTER + code(1), license="MIT"))
    assert mirror.show(1).license.status == "review"


@pytest.mark.parametrize("theirs", [None, "MIT"])
@pytest.mark.parametrize("edit", ["", code(2, 5)], ids=["same", "edited"])
def test_another_authors_earlier_copy(mirror, publish, theirs, edit):
    name = publish(code(1) + edit, day=2)
    publish(code(1), theirs, owner="bo-reed")
    verdict = mirror.show(name).license
    if theirs and not edit:
        assert (verdict.concluded, verdict.repository.author) == ("MIT", "Bo Reed")
    else:
        assert (verdict.status, verdict.candidate) == ("review", "MIT")


def test_a_later_date_does_not_rule_out_a_stricter_repository(mirror, publish):
    name = publish(code(1))
    publish(code(1), "MPL-2.0", owner="bo-reed", day=2)
    assert "has it under MPL-2.0" in mirror.show(name).license.explanation


@pytest.mark.parametrize(
    ("user", "statuses"),
    [
        ("ada_quill", ["concluded", "concluded"]),
        ("ada_quill2", ["unknown", "review"]),
        ("author-a", ["unknown", "review"]),
    ],
)
def test_a_row_gains_a_licence_only_from_its_own_author(
    mirror, publish, load, flat, user, statuses
):
    name = publish(code(1))
    load(flat(1, code=code(1) + ENTRY, user_name=user, submission_time=1_760_000_000))
    assert [mirror.show(one).license.status for one in (1, name)] == statuses


def test_starter_code_does_not_block_a_training_set_but_a_copy_does(mirror, load, flat, tmp_path):
    board = Project(tmp_path / "board")
    license = f"Copyright (c) 2025 GPU MODE\n\n{standard_text('MIT')}"
    board.commit("2025-01-01", {"LICENSE": license, "starter.py": code(1)})
    mirror.add_upstream(board.folder)
    load(flat(1, code=code(1) + code(2)), flat(2, code=code(1) + code(2) + code(3), user_id="8"))
    load(*(flat(n, code=code(9), user_id=str(n)) for n in range(10, 16)))
    reasons = [audit.policy.reasons[0] for audit in mirror.audit_policy(RELYING, 1, 2, 15)]
    assert reasons == ["RELIES_ON_DATASET", "LICENSE_UNSETTLED", "RELIES_ON_DATASET"]


def test_a_decision_names_the_code_that_blocks_it(mirror, load, flat):
    load(flat(1, code=code(1), user_id=None, user_name=None), flat(2, code=code(1) + code(2, 5)))
    [audit] = mirror.audit_policy(RELYING, 2)
    assert audit.policy.reasons[0] == "HOLDS_OTHERS_CODE"
    assert audit.policy.explanation.startswith("It holds code of kernelbot-matmul-v2-1,")


def test_reviews_are_grouped_by_cause_and_by_whom_to_ask(cli, load, flat):
    load(
        flat(1, code=code(1)), *(flat(n, code=code(1) + code(n, 5), user_id="8") for n in (2, 3, 4))
    )
    table = " ".join(cli("audit", "--license").stdout.split())
    assert "3 reviews, as 1 question" in table
    assert "3 PARENT_UNLICENSED author-a kernelbot-matmul-v2-2" in table


@pytest.mark.parametrize("seed", range(4))
def test_a_librarys_file_that_shares_code_with_a_copyleft_one(mirror, tmp_path, seed):
    """It is not accused, and the doubt does not depend on which of the two sorts first."""
    header = "# SPDX-License-Identifier: GPL-3.0-only\n"
    kernel = "import triton\n@triton.jit\ndef kernel(): pass\n" + code(seed)
    license = f"Copyright (c) 2026 Ada Quill\n\n{standard_text('MIT')}"
    files = {"LICENSE": license, "theirs.py": header + kernel, "ours.py": kernel + code(9, 5)}
    (project := Project(tmp_path / "library")).commit("2026-01-01", files)
    mirror.import_files(project.folder, library=True)
    assert "PARENT_IN_DOUBT" in mirror.show("ours.py").license.reasons
    assert not any(origin.notice_missing for origin in mirror.show("ours.py").origins)


def mit_project(folder, *commits):
    license = f"Copyright (c) 2026 Ada Quill\n\n{standard_text('MIT')}"
    project = Project(folder, "https://example.org/ada-quill/kernels")
    for day, files in enumerate(commits, 1):
        project.commit(f"2026-09-{day:02}", {"LICENSE": license} | files)
    return project.folder


@pytest.mark.parametrize("library", [False, True])
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("edit", ["", code(2, 5)], ids=["same", "edited"])
def test_code_taken_out_of_a_vendored_folder(mirror, tmp_path, library, together, edit):
    theirs, ours = {"third_party/a.py": code(1) + ENTRY}, {"ours.py": code(1) + edit + ENTRY}
    commits = [theirs | ours] if together else [theirs, ours]
    mirror.import_files(mit_project(tmp_path / "project", *commits), library=library)
    assert {audit.license.status for audit in mirror.audit_licenses()} == {"review"}


def test_code_taken_out_of_a_folder_with_a_stricter_licence(mirror, tmp_path):
    license = "Copyright (c) 2020 Other Org\n\nSPDX-License-Identifier: GPL-3.0-only\n"
    theirs = {"tiles/LICENSE": license, "tiles/a.py": code(1) + ENTRY}
    ours = {"ours.py": code(1) + code(2, 5) + ENTRY}
    mirror.import_files(mit_project(tmp_path / "project", theirs, ours))
    assert mirror.show("ours.py").license.status == "review"


def test_deleting_a_credit_does_not_settle_it(mirror, tmp_path):
    credit = "# Copied from https://example.org/other/project\n"
    versions = ({"kernel.py": header + code(1) + ENTRY} for header in (credit, ""))
    mirror.import_files(mit_project(tmp_path / "project", *versions))
    first, second = mirror.audit_licenses()
    assert (first.license.status, second.license.status) == ("review", "review")
    mirror.take_down(first.id)
    assert mirror.show(second.id).license.status == "review"


def test_a_forks_new_file_with_the_code_that_it_took_over(mirror, tmp_path):
    project = Project(tmp_path / "fork", "https://example.org/bo-reed/kernels")
    theirs = "Copyright (c) 2020 Other Org\n\nSPDX-License-Identifier: GPL-3.0-only\n"
    project.commit("2026-01-01", {"LICENSE": theirs, "old.py": code(1) + ENTRY})
    for role in ("author", "committer"):
        project.git("config", f"{role}.name", "Bo Reed")
        project.git("config", f"{role}.email", "bo-reed@example.org")
    ours = f"Copyright (c) 2026 Bo Reed\n\n{standard_text('MIT')}"
    project.commit("2026-02-01", {"LICENSE": ours, "new.py": code(1) + code(2, 5) + ENTRY})
    mirror.import_files(project.folder, library=True)
    assert mirror.show("new.py").license.status == "review"


def test_a_librarys_last_change_does_not_make_it_the_copy(mirror, load, flat, tmp_path):
    header = "# Copyright (c) 2026 Bo Reed\n# SPDX-License-Identifier: GPL-3.0-only\n"
    files = {"free.py": code(1) + ENTRY, "strict.py": header + code(2) + ENTRY}
    mirror.import_files(mit_project(tmp_path / "library", files), library=True)
    load(flat(1, code=header + code(1)), flat(2, code=code(2), license="MIT", user_id="8"))
    [free] = mirror.audit_policy("permissive", "free.py")
    assert (free.policy.decision, mirror.show(2).license.status) == ("review", "review")
    assert not any(origin.notice_missing for origin in mirror.show("free.py").origins)


def test_a_row_does_not_overrule_a_repositorys_unread_licence(mirror, load, flat):
    load(flat(1, code=code(1), license="MIT", repository="a/b", repository_license="GNU GPL"))
    assert mirror.show(1).license.reasons[0] == "REPOSITORY_IN_DOUBT"


def test_nothing_that_is_passed_on_names_a_local_repositorys_path(mirror, tmp_path):
    # The second has no licence and came first, and the third has a stricter one.
    shared = {"MIT": (1, 2, 3), None: (2,), "MPL-2.0": (3,)}
    for (license, kernels), day in zip(shared.items(), (2, 1, 3), strict=True):
        project = Project(tmp_path / "private-folder" / str(day))
        project.git("config", "author.name", f"Author {'ABC'[day - 1] * 3}")
        project.git("config", "author.email", f"{day}@example.org")
        files = {f"kernel{number}.py": code(number) + ENTRY for number in kernels}
        if license:
            files["LICENSE"] = standard_text(license) or f"SPDX-License-Identifier: {license}"
        project.commit(f"2026-01-{day:02}", files)
        assert not mirror.import_files(project.folder).rejected
    names = [row.id for row in mirror.submissions()]
    said = " ".join(mirror.show(name).license.explanation for name in names)
    for words in ("LICENSE of a local folder", "folder had the same file", "folder has it under"):
        assert words in said
    for name in names:
        mirror.vendor(name, tmp_path / "out" / name)
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {"NOTICE", "submission.spdx.json"} <= {path.name for path in written}
    assert [path for path in written if "private-folder" in path.read_text()] == []
