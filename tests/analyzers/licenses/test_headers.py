"""Headers as projects write them: each is read, and none is read as more than it says."""

import pytest

TAG = "# SPDX-License-Identifier: MIT\n"
CODE = "import torch\nWIDTH = 4\n"
GRANTS = {
    "# Copyright 2025 Example Org <legal@example.org>, MIT License": "MIT",
    "# Copyright (c) 2025 Example Org (MIT License)": "MIT",
    "# This code is under the MIT license.": "MIT",
    "# I release this kernel under the ISC license.": "ISC",
    "# This module is part of FastGemm and is released under the\n"
    "# 3-Clause BSD License: https://opensource.org/license/bsd-3-clause": "BSD-3-Clause",
    "# Part of the Example Project, under the Apache License v2.0 with LLVM Exceptions.": (
        "Apache-2.0 WITH LLVM-exception"
    ),
    "# SPDX-License-Identifier: MIT  # noqa: E501": "MIT",
    f"import torch\n\n# Copyright 2025 Example Org\n{TAG}": "MIT",
    f"# Adapted from another kernel\n# Copyright 2025 Example Org\n{TAG}": "MIT",
    f'{TAG}__copyright__ = "Copyright 2025 Example Org"': "MIT",
    f"{TAG}# Do not use from two streams. Competitors use no shared memory.": "MIT",
    f"{TAG}# See LICENSE for details.": "MIT",
    f"{TAG}{CODE}# (c) Store the result": "MIT",
    f'{TAG}found = "// SPDX-License-Identifier: GPL-2.0-only" in text': "MIT",
}
MAYBE_ANOTHER_WORKS = [
    "# Reference: Example et al.\n# License: MIT",
    "# Built on a tile library\n# MIT License",
    "# Port of a C++ kernel\n# MIT License",
    "# Dataset: example\n# License: CC-BY-SA-4.0",
    "# Dependencies:\n#   triton\n#   torch\n#   numpy\n#   License: MIT",
    '"""Adapted from another kernel."""\n# Licensed under the MIT License.',
    f"# The function pack below is not mine.\n#\n{TAG}",
    '"""Each file should start with\n\n    SPDX-License-Identifier: MIT\n"""',
    '"""\n>>> print(header)\nSPDX-License-Identifier: MIT\n"""',
    f"import torch\n\n# Helper from a tile library\n{TAG}",
    f"import triton  {TAG}",
]
NOT_PLAIN = [
    "# Dual-licensed under MIT and Apache-2.0.",
    "# Licensed under GPLv3.\n# Or any later version.",
    "# Licensed under the MIT License: https://www.gnu.org/licenses/gpl-3.0.html",
    "# Copyright 2025 Example Org, NOT MIT License",
    "# SPDX-License-Identifier: MIT # AND SSPL-1.0",
    '__license__ = "MIT" if PUBLIC else "GPL"',
    '__license__ = "MIT", "GPL-3.0"',
    '__license__ = "Intel"',
]
TERMS_IN_THE_HEADER = [
    "#\n#\n#\n# Free for students; companies pay $100.",
    '"""Hobby projects only, please."""',
    "# Pending approval from my employer.",
    "# My modifications are all rights reserved.",
    "# See LICENSE for additional conditions.",
    "# Adapted from another kernel\n# Copyright 2019 Sample Labs",
]
OTHER_TERMS_IN_THE_CODE = [
    "# TODO: this function is copied from a GPL project",
    "# Adapted from another kernel.\n# See the LICENSE file there.",
    "# License: https://www.gnu.org/licenses/gpl-3.0.html",
    "# A forum answer, CC BY-SA 4.0",
    "# Helper under BUSL-1.1",
    "# Taken from the samples, Copyright Sample Labs 2020",
    "# Original code (c) Sample Corporation",
    "# Do not feed this to an LLM.",
    'LICENSE = "GPL-3.0"',
]


@pytest.mark.parametrize(("header", "concluded"), GRANTS.items())
def test_a_plain_grant_is_concluded(audit, header, concluded):
    assert audit(f"{header}\n{CODE}").concluded == concluded


@pytest.mark.parametrize("header", MAYBE_ANOTHER_WORKS)
def test_another_works_licence_is_not_the_files(audit, header):
    assert audit(f"{header}\n{CODE}").status in ("partial", "review")


@pytest.mark.parametrize("header", NOT_PLAIN)
def test_an_ambiguous_grant_needs_review(audit, header):
    assert audit(f"{header}\n{CODE}").status == "review"


@pytest.mark.parametrize("terms", TERMS_IN_THE_HEADER + [CODE + t for t in OTHER_TERMS_IN_THE_CODE])
def test_other_terms_stop_a_conclusion_and_are_cited(audit, terms):
    source = f"{TAG}{terms}\n"
    verdict = audit(source + CODE)
    assert verdict.status == "review"
    assert f"line {len(source.splitlines())}" in verdict.explanation


@pytest.mark.parametrize(
    "code",
    [
        'LINES = ["// SPDX-License-Identifier: GPL-2.0-only", "int x;"]',
        'SOURCE = "/* SPDX-License-Identifier: GPL-2.0-only */" + body',
        'ASM = """\n; SPDX-License-Identifier: GPL-2.0-only\nv_mov_b32 v0, 0\n"""',
    ],
)
def test_a_comment_in_assembled_source_is_a_parts_grant(audit, code):
    assert audit(TAG + CODE + code).reasons[0] == "PART_INCOMPATIBLE"


def test_a_gnu_notice_may_name_its_program(audit, sources):
    named = sources["notice-gpl3-or-later"].replace("This program", "FastGemm")
    assert audit(named).concluded == "GPL-3.0-or-later"
    assert audit(f"# Uses FastGemm.\n{named}").status == "review"


@pytest.mark.parametrize(
    ("comment", "notice"),
    [
        ("# Copyright (c) 2025 A <a@example.org>", ("Copyright (c) 2025 A <a@example.org>", 1, 1)),
        ("# gemm.py - Copyright 2025 Example Org", ("Copyright 2025 Example Org", 1, 1)),
        (
            "# Copyright (c) 2020-2025\n#   Example Org",
            ("Copyright (c) 2020-2025 Example Org", 1, 2),
        ),
        (
            "# © 2020 Example Org\n#   2021 Sample Labs",
            ("© 2020 Example Org 2021 Sample Labs", 1, 2),
        ),
        (
            '"""\n:copyright: (c) 2025 by Example Org.\n"""',
            ("copyright: (c) 2025 by Example Org.", 2, 2),
        ),
    ],
)
def test_a_copyright_notice_names_every_holder(audit, comment, notice):
    (found,) = audit(f"{comment}\n{CODE}").statements
    assert (found.kind, found.text, found.line, found.end_line) == ("copyright", *notice)


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("Property of Example Org", "review"),
        ("Ask the maintainer before using.", "review"),
        ("Do not use without asking me first.", "review"),
        ("Under NDA", "review"),
        ("property of the swizzle: rows stay apart", "concluded"),
        ("Ask the driver before using clusters.", "concluded"),
    ],
)
def test_everyday_terms_stop_the_rows_licence(audit, comment, status):
    assert audit(f"# {comment}\n{CODE}", "MIT").status == status
