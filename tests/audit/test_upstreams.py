"""Indexing a project, each file with its own terms, and finding its code."""

import subprocess
from pathlib import Path

import pytest
from samples import code

from mirror import MirrorError
from mirror.analyzers.provenance.terms import own_terms
from mirror.compliance.duties import standard_text

pytestmark = pytest.mark.slow

BSD = "Copyright (c) 2025 Example Org\nSPDX-License-Identifier: BSD-3-Clause\n"
MIT_TAG = "# SPDX-License-Identifier: MIT\n"
MIT_TEXT = "Copyright (c) 2023 Sample Labs\n\n" + standard_text("MIT")


def commented(text, mark="# "):
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


@pytest.fixture
def project(tmp_path):
    def write(files, name="gemms"):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text)
        return tmp_path / name

    return write


def commit(folder):
    git = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add", "--no-gpg-sign"]):
        subprocess.run([*git, *arguments], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_each_file_has_its_own_licence(mirror, load, flat, project):
    files = {
        "a.py": ("", "MIT"),
        "b.cuh": (f"/****\n{commented(BSD, ' * ')} ****/\n#pragma once\n", "BSD-3-Clause"),
        "c.py": ("# SPDX-License-Identifier: LicenseRef-Closed\n", "LicenseRef-Closed"),
        "d.cu": ("// Not for commercial use.\n", "NOASSERTION"),
        "dual/e.py": ("", "NOASSERTION"),
        "vendored/deep/f.py": ("", "Apache-2.0"),
        "closed/g.py": ("", "NOASSERTION"),
        "h.py": ("", "BSD-3-Clause"),
        "reuse/i.py": ("", "Apache-2.0"),
    }
    texts = {"LICENSE-CODE": MIT_TEXT, "LICENSE-MODEL": "No military use."}
    texts |= {"dual/LICENSE-A": MIT_TEXT, "dual/LICENSE-B": standard_text("Apache-2.0")}
    texts |= {"vendored/LICENSE.txt": standard_text("Apache-2.0"), "vendored/NOTICE": "By Sample"}
    texts |= {"closed/EULA.txt": "All rights reserved.", "h.py.license": BSD}
    texts |= {"reuse/LICENSES/Apache-2.0.txt": standard_text("Apache-2.0")}
    sources = {path: header + code(n) for n, (path, (header, _)) in enumerate(files.items())}
    report = mirror.add_upstream(project(texts | sources))
    assert (report.upstream.files, report.matches) == (len(files), 0)
    bodies = ("".join(text.splitlines(True)[-60:]) for text in sources.values())
    load(*(flat(n, code=body) for n, body in enumerate(bodies, start=1)))
    found = [audit.origins[0].upstream for audit in mirror.audit_provenance()]
    assert {file.path: file.license for file in found} == {k: v[1] for k, v in files.items()}
    assert (found[0].license_file, "Sample Labs" in found[0].copyrights[0]) == (
        "LICENSE-CODE",
        True,
    )
    assert found[1].notice == BSD.strip()
    assert found[5].notice.endswith("By Sample")


def test_code_under_two_licences_is_named_under_the_freer(mirror, load, flat, project):
    gpl = MIT_TAG.replace("MIT", "GPL-3.0-only")
    mirror.add_upstream(project({"a.py": gpl + code(100), "b.py": MIT_TAG + code(100)}))
    load(flat(1, code=code(100)))
    assert [origin.license for origin in mirror.show(1).origins] == ["MIT"]


def test_a_gnu_licence_file_is_read_by_its_whole_text():
    if not (path := Path("/usr/share/common-licenses/GPL-3")).exists():
        pytest.skip("no copy of the GPL here")
    terms = own_terms("COPYING", path.read_bytes())
    assert (terms.license, terms.copyrights) == ("GPL-3.0-only", ())
    assert own_terms("COPYING", path.read_bytes() + b"No commercial use.").license == "NOASSERTION"


def test_a_fragment_is_found_renamed_and_reformatted_inside_a_string(mirror, load, flat, project):
    mirror.add_upstream(project({"a.cu": commented(BSD, "// ") + code(100, 200)}))
    taken = "".join(code(100, 200).splitlines(True)[50:90])
    altered = taken.replace("v100_", "reg").replace(" + ", "+").replace("\n", "  // mine\n")
    load(flat(1, code=f'{code(1, 9)}CUDA = """\n{altered}"""\n{code(2)}'))
    [origin] = mirror.show(1).origins
    assert (origin.lines, origin.target_lines) == (((11, 50),), ((53, 92),))


@pytest.mark.parametrize(
    ("header", "notice", "status", "concluded"),
    [
        ("", "", "review", "NOASSERTION"),
        (MIT_TAG, "", "review", "NOASSERTION"),
        ("", BSD, "partial", "NOASSERTION"),
        (MIT_TAG, BSD, "concluded", "BSD-3-Clause AND MIT"),
        (commented(BSD), "", "concluded", "BSD-3-Clause"),
    ],
)
def test_a_notice_is_owed(mirror, load, flat, project, header, notice, status, concluded):
    load(flat(1, code=header + code(1, 9) + commented(notice) + code(100)))
    mirror.add_upstream(project({"a.py": commented(BSD) + code(100)}))
    report = mirror.show(1)
    assert (report.license.status, report.license.concluded) == (status, concluded)
    assert report.origins[0].notice_missing == (status == "review")


def test_two_authors_who_copy_one_upstream_are_not_each_others_source(mirror, load, flat, project):
    load(flat(1, code=code(1) + code(100)), flat(2, code=code(2) + code(100), user_id="8"))
    mirror.add_upstream(project({"a.py": code(100)}))
    assert [origin.kind for origin in mirror.show(2).origins] == ["upstream"]


def test_a_repository_is_read_at_its_commit_by_path_or_url(mirror, load, flat, project):
    load(flat(1, code=code(100)), flat(2, code=code(101)))
    first = commit(folder := project({"a.py": code(100)}))
    second = commit(project({"a.py": code(101)}))
    project({"a.py": "x = 1"})

    def matched():
        return [audit.id[-1] for audit in mirror.audit_provenance() if audit.origins]

    assert mirror.add_upstream(folder).upstream.commit == second
    assert matched() == ["2"]
    with pytest.raises(MirrorError, match="Another upstream is called gemms"):
        mirror.add_upstream(folder.as_uri())
    report = mirror.add_upstream(folder.as_uri(), commit=first, name="gemms")
    assert (report.upstream.commit, report.upstream.url) == (first, folder.as_uri())
    assert (matched(), len(mirror.upstreams())) == (["1"], 1)


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({}, {}, "neither a folder nor a git URL"),
        ({"LICENSE": MIT_TEXT}, {}, "holds no Python"),
        ({"a.py": ""}, {"commit": "v1"}, "not a git repository"),
        ({"a.py": ""}, {"name": "a:b"}, "cannot name an upstream"),
    ],
)
def test_a_wrong_upstream_makes_no_store(mirror, project, files, options, cause):
    with pytest.raises(MirrorError, match=cause):
        mirror.add_upstream(project(files), **options)
    assert not mirror.home.exists()
