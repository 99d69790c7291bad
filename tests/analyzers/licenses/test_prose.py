"""Choices, disclaimers, credits and holders, as people word them."""

import pytest

from mirror.values.licenses import copyright_lines, grants_in

TAG = "SPDX-License-Identifier: MIT\n"


def source(header):
    return "".join(f"# {line}\n" for line in header.split("\n")) + "import torch\nx = 1\n"


@pytest.mark.parametrize(
    "header",
    [
        "You may use this file under the MIT License or, at your option, the Apache License 2.0.",
        "This code may be used under the terms of either the MIT license or\nApache-2.0.",
        "Available under your choice of MIT or Apache 2.0.",
        "Dual-licensed under MIT and Apache-2.0, at your option.",
        "Licensed, at your option, under the MIT license or the Apache License, Version 2.0.",
        "Licensed under the Apache License, Version 2.0 <LICENSE-APACHE> or the MIT license\n"
        "<LICENSE-MIT or https://opensource.org/licenses/MIT>, at your option.",
    ],
)
def test_a_choice(audit, header):
    assert audit(source(header)).concluded == "Apache-2.0 OR MIT"


@pytest.mark.parametrize(
    ("header", "concluded"),
    [
        ("Licensed under ISC, MIT, or Apache-2.0.", "Apache-2.0 OR ISC OR MIT"),
        ("Licensed under MIT or, at our option, GPLv3.", "NOASSERTION"),
        ("You may use this file under MIT or, if you sell it, under GPLv3.", "NOASSERTION"),
        ("You may not use this file under MIT or Apache-2.0.", "NOASSERTION"),
    ],
)
def test_a_choice_counts_only_if_it_is_the_readers(audit, header, concluded):
    assert audit(source(header)).concluded == concluded


@pytest.mark.parametrize(
    ("sentence", "status"),
    [
        ('This software is provided "as is", without warranty of any kind.', "concluded"),
        ("Provided as-is, with no warranty. Use at your own risk.", "concluded"),
        ("The authors are not liable for any damages arising from its use.", "concluded"),
        (
            'THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS\n'
            "OR IMPLIED. IN NO EVENT SHALL THE AUTHORS BE LIABLE FOR ANY CLAIM,\n"
            "DAMAGES OR OTHER LIABILITY.",
            "concluded",
        ),
        ("This software is provided as is, for evaluation.", "review"),
        ("No warranty and no redistribution.", "review"),
        ("NO WARRANTY\nNO USE IN PRODUCTS", "review"),
        ("No warranty.\nNo liability.\nYou must ask first.", "review"),
        ("You are liable for any damages.", "review"),
    ],
)
def test_a_disclaimer_after_a_grant(audit, sentence, status):
    assert audit(source(f"Licensed under the MIT License.\n{sentence}")).status == status


@pytest.mark.parametrize(
    ("header", "part"),
    [
        (
            "This file incorporates code from Tiles licensed under the Apache License, Version 2.0."
            "\nSee the Tiles repository at https://example.org/tiles.",
            "Apache-2.0",
        ),
        ("Ported from https://example.org/tiles (MIT)", "MIT"),
        ("Derived from the Tiles examples (BSD-3-Clause).", "BSD-3-Clause"),
        ("The scan is adapted from Tiles, which is released under GPLv3.", "GPL-3.0-only"),
        ("Based on the MIT-licensed Tiles scan.", "MIT"),
        ("Copied from Tiles.\nThe original code was licensed under the ISC license.", "ISC"),
        ("Adapted from Tiles\nLicense - Apache-2.0\nhttps://example.org/LICENSE", "Apache-2.0"),
    ],
)
def test_a_credit_grants_its_licence_for_a_part(audit, header, part):
    verdict = audit(source(header))
    assert [(name, grant.scope) for name, grant in grants_in(verdict.statements)] == [
        (part, "part")
    ]
    assert verdict.status == "partial"


@pytest.mark.parametrize(
    "header",
    [
        "Adapted from Tiles (MIT), which has GPL code.",
        "Adapted from Tiles, formerly under the MIT license.",
        "Adapted from Tiles (MIT license, I think).",
        "Adapted from Tiles (Apache-2.0 with extra clauses).",
        "Adapted from Tiles under a modified MIT license.",
        "Adapted from Tiles under an MIT-style license.",
        "Adapted from Tiles (MIT license, research use only).",
        "Adapted from Tiles (MIT license) and from Scans (BSD).",
        "Adapted from a talk by Jane Doe (MIT).",
        "Based on an idea in Tiles (GPLv3).",
    ],
)
def test_an_unclear_credit_needs_review(audit, header):
    verdict = audit(source(header))
    assert (verdict.status, verdict.detected) == ("review", ())


@pytest.mark.parametrize(
    ("header", "is_notice"),
    [
        ("(c) Example Compute LLC", True),
        ("(C) Jane Doe", True),
        ("Copyright contributors to the Tiles project", True),
        ("Copyright jdoe", True),
        ("(a) load, (b) scale\n(c) 2025 Example Corp. All rights reserved.", True),
        ("(a) load\n(b) scale\n(c) 2000 iterations of the loop", False),
        ("(A) Load Tiles\n(B) Scale Rows\n(C) Store Results", False),
        ("(c) 2048 threads write back", False),
        ("(c) Store the result", False),
    ],
)
def test_a_holder_needs_no_year_and_a_list_item_is_none(audit, header, is_notice):
    found = copyright_lines(audit(source(header)).statements)
    assert found == (header.split("\n")[-1],) * is_notice
