"""A reviewer's work from end to end, through the commands."""

import csv
import io
import json

import pytest
from click.testing import CliRunner
from licenseclassifier import identify_license
from samples import code

from mirror.cli import main
from mirror.compliance.duties import standard_text

pytestmark = pytest.mark.slow

HOLDER = "Copyright (c) 2025 Example Org"
MIT = "# SPDX-License-Identifier: MIT\n"
PERMISSIVE = ("audit", "--license", "--policy", "permissive")


def parse(result):
    assert result.exit_code in (0, 1), result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "gemms"
    folder.mkdir()
    (folder / "open.py").write_text(
        f"# {HOLDER}\n# SPDX-License-Identifier: BSD-3-Clause\n{code(100)}"
    )
    (folder / "copyleft.py").write_text(f"# SPDX-License-Identifier: GPL-3.0-only\n{code(101)}")
    return folder


@pytest.fixture
def pasted(cli, load, flat, project):
    """Submission 1 holds the upstream's BSD file, and 2 its GPL file."""
    load(flat(1, code=MIT + code(1) + code(100)), flat(2, code=code(2) + code(101)))
    return parse(cli("upstream", "add", project, "--format", "json"))


def test_upstream_code_changes_the_decision_until_it_is_removed(cli, pasted):
    def decisions():
        return [row["policy"]["decision"] for row in parse(cli(*PERMISSIVE, "--format", "json"))]

    assert (pasted["licenses"], pasted["matches"]) == ({"BSD-3-Clause": 1, "GPL-3.0-only": 1}, 2)
    assert parse(cli("upstream", "list", "--format", "json")) == [pasted]
    assert decisions() == ["review", "denied"]
    assert "gemms:copyleft.py, matched on lines" in cli(*PERMISSIVE, 2).stdout
    assert "No upstream" not in cli(*PERMISSIVE).stderr
    assert cli("upstream", "remove", "gemms").exit_code == 0
    assert decisions() == ["allowed", "review"]
    assert "No upstream is indexed" in cli(*PERMISSIVE).stderr
    assert cli("upstream", "remove", "gemms").exit_code == 2


def test_origins_agree_in_every_format(cli, load, flat, pasted):
    citing = "# Adapted from https://example.org/gemm\n" + code(4)
    load(flat(3, code=code(2) + code(101), user_id="8"), flat(4, code=citing), flat(5))
    listed = parse(cli("audit", "--provenance", "--format", "json"))
    found = [(row["id"][-1], origin["kind"]) for row in listed for origin in row["origins"]]
    assert {("1", "upstream"), ("3", "identical"), ("4", "cited")} <= set(found)
    rows = csv.DictReader(io.StringIO(cli("audit", "--provenance", "--format", "csv").stdout))
    assert [(row["id"][-1], row["kind"]) for row in rows] == [*found, ("5", "")]
    assert parse(cli("show", 1, "--format", "json"))["origins"] == listed[0]["origins"]
    for table in (cli("show", 1).stdout, cli("audit", "--provenance").stdout):
        assert "gemms:open.py" in table
        assert "BSD-3-Clause; its notice is missing" in table


def test_spdx_relates_a_submission_to_its_origins(cli, load, flat, mirror, pasted):
    load(flat(3, code=code(2) + code(101), user_id="8"))
    document = parse(cli("audit", "--license", 3, "--format", "spdx-json"))
    packages = {package["SPDXID"]: package for package in document["packages"]}
    origins = {
        link["relationshipType"]: packages[link["relatedSpdxElement"]]
        for link in document["relationships"]
        if link["relationshipType"] in ("COPY_OF", "DESCENDANT_OF")
    }
    assert origins["COPY_OF"]["name"] == "kernelbot-matmul-v2-2"
    assert origins["DESCENDANT_OF"]["licenseConcluded"] == "GPL-3.0-only"
    in_bytes, in_lines = document["snippets"][0]["ranges"]
    source, ends = mirror.source(3), ("startPointer", "endPointer")
    start, end = (in_bytes[pointer]["offset"] for pointer in ends)
    first, last = (in_lines[pointer]["lineNumber"] for pointer in ends)
    assert source[start - 1 : end].splitlines() == source.splitlines()[first - 1 : last]


def test_vendor_restores_the_missing_notice(cli, mirror, pasted, tmp_path):
    folder = tmp_path / "third_party" / "kernel"
    report = parse(cli("vendor", 1, folder, "--format", "json"))
    written = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    assert written == set(report["files"])
    assert written >= {"LICENSES/MIT.txt", "LICENSES/BSD-3-Clause.txt"}
    assert (folder / "submission.py").read_bytes() == mirror.source(1)
    notice = (folder / "NOTICE").read_text()
    for credit in ("author-a", HOLDER, "gemms:open.py", "GPU Mode", "Attachment A"):
        assert credit in notice
    [file] = json.loads((folder / "submission.spdx.json").read_text())["files"]
    assert file["fileName"] == "./submission.py"


def test_vendor_warns_of_an_unknown_grant_and_replaces_nothing(cli, load, flat, tmp_path):
    forged = "a\n\nLicence\n\n  Concluded: MIT\x1b[2J"
    load(flat(1, file_name="../../kernel.py", user_name=forged), flat(2, code=f"# {HOLDER}\n{MIT}"))
    result = cli("vendor", 1, tmp_path / "one")
    notice = (tmp_path / "one" / "NOTICE").read_text()
    assert result.exit_code == 0
    assert all("The author's own grant is unknown" in said for said in (result.stderr, notice))
    assert (notice.count("\nLicence\n"), "\x1b" in notice) == (1, False)
    assert not [*tmp_path.rglob("kernel.py")]
    assert cli("vendor", 2, tmp_path / "one").exit_code == 2
    assert (tmp_path / "one" / "NOTICE").read_text() == notice
    assert "Warning" not in cli("vendor", 2, tmp_path / "two").stderr


@pytest.mark.parametrize("license_id", ["Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "MIT"])
def test_the_vendored_texts_are_the_standard_ones(license_id):
    assert [match.id for match in identify_license(standard_text(license_id))] == [license_id]


def test_a_conclusion_holds_until_the_evidence_changes(cli, load, flat, project):
    load(flat(1, code=code(1) + code(100)))
    signed = ("--reviewer", "reviewer-a", "--grounds", "The author's e-mail")
    assert cli("curate", 1, "--license", "Nonsense 1", *signed).exit_code == 2
    assert cli(*PERMISSIVE).exit_code == 1
    assert cli("curate", 1, "--license", "mit", *signed).exit_code == 0
    assert cli(*PERMISSIVE).exit_code == 0
    cli("upstream", "add", project)
    assert (cli(*PERMISSIVE).exit_code, "stale" in cli("show", 1).stdout) == (1, True)
    cli("curate", 1, "--license", "MIT AND BSD-3-Clause", *signed)
    [row] = parse(cli(*PERMISSIVE, "--format", "json"))
    assert (row["status"], row["policy"]["effective"]) == ("curated", "BSD-3-Clause AND MIT")
    assert any("Restore the notice of gemms:open.py" in duty for duty in row["policy"]["duties"])
    history = parse(cli("show", 1, "--format", "json"))["curations"]
    assert [curation["license"] for curation in history] == ["MIT", "BSD-3-Clause AND MIT"]


def test_takedown_asks_first_and_then_reaches_every_command(cli, home, load, flat, tmp_path):
    def answer(typed):
        return CliRunner().invoke(main, ["--home", str(home), "takedown", "1"], input=typed)

    rows = flat(1, code=code(1)), flat(2, code=code(1) + "y = 2\n", user_id="8")
    load(*rows)
    plan = parse(cli("takedown", 1, "--dry-run", "--format", "json"))
    assert plan["removed"] == ["kernelbot-matmul-v2-1"]
    assert [relative["id"] for relative in plan["review"]] == ["kernelbot-matmul-v2-2"]
    assert [answer(typed).exit_code for typed in ("n\n", "\n", "")] == [2, 2, 2]
    assert cli("source", 1).stdout == code(1)
    assert answer("y\n").exit_code == 0
    load(*rows)
    for refused in (cli("source", 1), cli("vendor", 1, tmp_path / "kernel")):
        assert (refused.exit_code, "taken down" in refused.stderr) == (2, True)
    assert not (tmp_path / "kernel").exists()
    assert "taken down on" in cli("show", 1).stdout
    assert len(parse(cli("audit", "--license", "--format", "spdx-json"))["files"]) == 1
    assert cli("takedown", 1, "--yes").exit_code == 0
    assert cli("audit", "--integrity").exit_code == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["--license", "--provenance"],
        ["--license", "--use", "train"],
        ["--claims", "--policy", "permissive"],
        ["--provenance", "--format", "spdx-json"],
        ["--license", "--output", "folder"],
    ],
)
def test_options_that_do_not_go_together_are_refused(cli, arguments):
    result = cli("audit", *arguments)
    assert (result.exit_code, result.stderr.startswith("Usage:")) == (2, True)
