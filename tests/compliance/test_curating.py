import json

import pytest
from samples import code

from mirror import MirrorError, Selection

SIGNED = {"reviewer": "reviewer-a", "grounds": "An e-mail"}
FLAGS = ("--reviewer", "reviewer-a", "--grounds", "An e-mail")
ADA = "Copyright (c) 2026 Ada Example"


def statuses(mirror):
    return [audit.license.status for audit in mirror.audit_licenses()]


def test_a_holder_is_kept_wherever_the_curation_is(cli, mirror, load, flat):
    load(flat(1))
    assert "Curate again with --copyright" in cli("curate", 1, "--license", "MIT", *FLAGS).stderr
    holders = ("--copyright", ADA, "--copyright", "2025 Example Org")
    result = cli("curate", 1, "--license", "MIT", *holders, *FLAGS, "--format", "json")
    lines = f"{ADA}\nCopyright 2025 Example Org"
    assert (json.loads(result.stdout)["copyright"], "Warning" in result.stderr) == (lines, False)
    assert [curation.copyright for curation in mirror.show(1).curations] == [None, lines]
    assert ADA in cli("show", 1).stdout
    assert lines in json.loads(cli("export").stdout)["attribution"]
    mirror.curate(1, "NOASSERTION", **SIGNED)
    assert ADA not in mirror.spdx(1)


@pytest.mark.parametrize(
    ("license", "copyright"), [("MIT", ""), ("MIT", "Copyright 2026"), ("NOASSERTION", ADA)]
)
def test_a_line_that_cannot_be_used_is_refused(mirror, load, flat, license, copyright):
    load(flat(1))
    with pytest.raises(MirrorError, match="copyright"):
        mirror.curate(1, license, copyright=copyright, **SIGNED)


@pytest.mark.parametrize(
    "arguments",
    [(), ("--limit", 5), ("--sort", "date"), ("--author", ""), ("--board", "", "--not-disputed")],
)
def test_naming_nothing_curates_nothing(cli, mirror, load, flat, arguments):
    load(flat(1), flat(2))
    assert cli("curate", *arguments, "--license", "MIT", *FLAGS).exit_code == 2
    for nothing in ([], Selection()):
        with pytest.raises(MirrorError, match="Name the submissions"):
            mirror.curate(nothing, "MIT", **SIGNED)
    assert statuses(mirror) == ["unknown", "unknown"]


def test_several_ids_are_all_curated_or_none_is(cli, mirror, load, flat):
    load(flat(1), flat(2), flat(3, code=None))
    for last in (3, 99):
        assert cli("curate", 1, 2, last, "--license", "MIT", *FLAGS).exit_code == 2
        assert "curated" not in statuses(mirror)
    report = mirror.curate([2, 1, 2], "MIT", **SIGNED)
    assert [curation.id[-1] for curation in report.curations] == ["2", "1"]
    assert len(report.without_copyright) == 2


def test_a_filter_does_not_overrule_other_terms(cli, mirror, load, flat):
    load(
        flat(1),
        flat(2, code="# SPDX-License-Identifier: GPL-3.0-only\n"),
        flat(3, code="# For non-commercial use only.\nx = 1\n"),
        flat(4, code=None),
        flat(5, user_id="8", user_name="author-b"),
    )
    result = cli("curate", "--author", "author-a", "--license", "MIT", *FLAGS, "--format", "json")
    reasons = [left["reason"] for left in json.loads(result.stdout)["left_out"]]
    assert (result.exit_code, reasons) == (1, ["OTHER_TERMS", "OTHER_TERMS", "NO_SOURCE"])
    assert statuses(mirror) == ["curated", "concluded", "review", "unknown", "unknown"]
    named = cli("curate", 2, 3, "--license", "MIT", *FLAGS)
    assert (named.exit_code, named.stderr.count("Overruled")) == (0, 2)
    withdrawn = mirror.curate(Selection(board="matmul_v2"), "NOASSERTION", **SIGNED)
    assert (len(withdrawn.curations), "curated" in statuses(mirror)) == (3, False)


def test_a_copy_that_is_curated_with_its_original_is_not_stale(mirror, load, flat):
    texts = {1: code(1), 2: code(1) + code(2), 3: code(2) + code(3)}
    load(*(flat(number, code=text, user_id=str(number)) for number, text in texts.items()))
    mirror.curate([3, 2, 1], "MIT", copyright=ADA, **SIGNED)
    assert statuses(mirror) == ["curated"] * 3
