"""The labelled cases, and faults that other licence scanners have had."""

import pytest

from mirror.values.licenses import copyright_lines


def test_labelled_case(case, audit):
    verdict = audit(case["source"], case["row_license"])
    assert list(verdict.detected) == case["detected"]
    assert verdict.concluded == case["concluded"]
    assert (verdict.status == "conflict") == case["conflict"]
    assert (verdict.status == "review") == (case["name"] == "tag-family-only")


def test_labelled_case_of_the_second_set(second_case, audit):
    verdict = audit(second_case["source"], second_case["row_license"])
    assert (verdict.status, verdict.concluded) == (second_case["status"], second_case["concluded"])
    if "holder" in second_case:
        holder = second_case["holder"]
        assert [holder in line for line in copyright_lines(verdict.statements)] == [True] * bool(
            holder
        )


TAG = "# SPDX-License-Identifier: "
KNOWN_FAULTS = {
    "variable": ("gpl = groups // lanes\nout = gpl * 2\n", "unknown", []),
    "link": ("# Background reading: https://www.gnu.org/licenses/gpl-3.0.html", "unknown", []),
    "tag in a string": (
        f'{TAG}MIT\nREJECT = ["SPDX-License-Identifier: GPL-3.0-only"]',
        "concluded",
        ["MIT"],
    ),
    "comment end": (
        'SRC = """\n/* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception*/\n"""',
        "partial",
        ["Apache-2.0 WITH LLVM-exception"],
    ),
    "lower case": (f"{TAG}apache-2.0", "concluded", ["Apache-2.0"]),
    "deprecated": (f"{TAG}GPL-2.0+", "concluded", ["GPL-2.0-or-later"]),
    "second half": (f"{TAG}MIT AND GPL-3.0-only", "concluded", ["GPL-3.0-only AND MIT"]),
    "choice": (
        "# This file is licensed under either the MIT License or the\n"
        "# Apache License, Version 2.0, at your option.",
        "concluded",
        ["Apache-2.0 OR MIT"],
    ),
    "rights reserved": (
        "# Copyright (c) 2025 Example Org. All rights reserved.\n# Licensed under the MIT License.",
        "concluded",
        ["MIT"],
    ),
    "prohibition": (
        "# Redistribution and use in source and binary forms, with or without\n"
        "# modification, is forbidden unless Example Org has agreed in writing.",
        "review",
        [],
    ),
    "custom": (
        f"{TAG}LicenseRef-NvidiaProprietary",
        "restricted",
        ["LicenseRef-NvidiaProprietary"],
    ),
    "byte order mark": (f"\ufeff{TAG}MIT\r\n", "concluded", ["MIT"]),
}


@pytest.mark.parametrize(("source", "status", "granted"), KNOWN_FAULTS.values(), ids=KNOWN_FAULTS)
def test_known_fault(audit, source, status, granted):
    verdict = audit(source)
    assert verdict.status == status
    assert [s.expression for s in verdict.statements if s.expression] == granted


def test_the_original_spelling_is_kept_as_evidence(audit):
    (statement,) = audit(f"#!POPCORN leaderboard matmul\n{TAG}GPL-2.0+\n").statements
    assert (statement.line, statement.text) == (2, "SPDX-License-Identifier: GPL-2.0+")


def test_a_lower_case_tag_agrees_with_its_row(audit):
    assert audit(f"{TAG}apache-2.0", "Apache-2.0").concluded == "Apache-2.0"


def test_a_prohibition_stays_one_with_the_bsd_disclaimer_after_it(audit, sources):
    bsd = sources["text-bsd3-all-rights-reserved"]
    verdict = audit(f"{KNOWN_FAULTS['prohibition'][0]}\n#\n{bsd[bsd.index('# THIS SOFTWARE') :]}")
    assert (verdict.status, verdict.detected) == ("review", ())
