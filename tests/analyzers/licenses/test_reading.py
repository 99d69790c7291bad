"""What counts as a grant, whose grant it is, and what calls one into doubt."""

from pathlib import Path

import pytest

TAG = "# SPDX-License-Identifier: MIT\n"
CODE = "import torch\nWIDTH = 4\n"


@pytest.mark.parametrize(
    ("source", "concluded"),
    [
        ("#!POPCORN leaderboard matmul\n\n" + TAG, "MIT"),
        ("import torch\n" + TAG + CODE, "MIT"),
        (TAG + "# Adapted from https://example.org/kernels\n", "MIT"),
        (TAG + "# Split-K matmul with no atomics, for square inputs.\n", "MIT"),
        ("# Fast matmul using Triton\n# Author: someone\n# License: MIT\n", "MIT"),
        ("# Copyright 2025 Example Org (https://example.org)\n# License: MIT\n", "MIT"),
        ("# Reads from L2.\n# This file is licensed under the MIT License.\n", "MIT"),
        ('"""Fast matmul.\n\n:license: BSD 3-Clause\n"""\n', "BSD-3-Clause"),
        ('__license__ = "Apache 2.0"\n', "Apache-2.0"),
        ("# Released under GPLv2 or later.\n", "GPL-2.0-or-later"),
        ("# REUSE-IgnoreStart\n# License: GPLv3\n# REUSE-IgnoreEnd\n" + TAG, "MIT"),
    ],
)
def test_a_grant_of_the_whole_file(audit, source, concluded):
    assert audit(source).concluded == concluded


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("# Adapted from another kernel\n# Licensed under the MIT License.\n", "partial"),
        ("# Adapted from another kernel. Licensed under the MIT License.\n", "partial"),
        (CODE + TAG + CODE, "partial"),
        ("# Uses a tile library.\n# License: MIT\n", "review"),
        ("# Uses a tile library. License: MIT\n", "review"),
        ("# Source: https://example.org/kernels\n# MIT License\n", "review"),
        ("# Previously:\n# Licensed under the MIT License.\n", "review"),
        ("# Example:\n" + TAG, "review"),
        ("# This is NOT\n# MIT licensed\n", "review"),
        ('print("Licensed under the MIT License.")\n', "review"),
        (TAG + "#   AND SSPL-1.0\n", "review"),
        ('other.__license__ = "MIT"\n', "unknown"),
    ],
)
def test_a_grant_that_may_not_be_the_whole_of_the_terms(audit, source, status):
    assert audit(source).status == status


@pytest.mark.parametrize(
    "limit",
    [
        "Evaluation only.",
        "Do not reuse.",
        "Use requires a citation of our paper.",
        "This grant ends next year.",
        "The above applies to the tests only.",
        "Do not submit this as your own.",
    ],
)
def test_everyday_words_are_terms_only_beside_a_grant(audit, limit):
    assert audit(f"{TAG}# {limit}\n").status == "review"
    assert audit(f"{CODE}# {limit}\n{CODE}").status == "unknown"


@pytest.mark.parametrize(
    "comment",
    [
        "The output may not be modified until the barrier.",
        "This kernel can only be used with fp16.",
        "Do not use atomics here.",
        "The bound licenses the fast path.",
        "Work is distributed over the warps; pointers are restricted.",
        "共享内存不能使用两次",
    ],
)
def test_technical_prose_is_no_statement(audit, comment):
    assert audit(f"# {comment}\n{CODE}").statements == ()


@pytest.mark.parametrize(
    ("case", "words", "altered"),
    [
        ("text-mit", "free of charge", "for a fee"),
        ("text-mit", "any person", "any student"),
        ("text-mit", "sublicense, ", ""),
        ("text-bsd3-all-rights-reserved", "with or without", "with or"),
        ("text-mit", "hereby granted", "hereby not granted"),
        ("text-mit", "def custom", "# Not for use in paid products.\ndef custom"),
        ("text-bsd3-all-rights-reserved", "are permitted", "are forbidden"),
        ("notice-apache-docstring", "Licensed under", "Not licensed under"),
    ],
)
def test_an_altered_standard_text_needs_review(audit, sources, case, words, altered):
    assert audit(sources[case]).status == "concluded"
    assert audit(sources[case].replace(words, altered)).status == "review"


@pytest.mark.parametrize(
    "code",
    [
        "from zlib import decompress",
        "import lzma as z\nz.decompress(BLOB)",
        "pickle.loads(BLOB)",
        "zipfile.ZipFile(io.BytesIO(BLOB))",
        "bytes.fromhex(BLOB)",
        'SOURCE = f"{base64.b85decode(BLOB)}"',
    ],
)
def test_a_decoded_payload_blocks_a_conclusion(audit, code):
    assert audit(TAG + code).reasons[0] == "OPAQUE_PAYLOAD"
    assert audit(f"{TAG}{CODE}# {code.splitlines()[-1]}").concluded == "MIT"


def test_ignore_markers_do_not_hide_legal_wording(audit):
    source = f"{TAG}{CODE}# REUSE-IgnoreStart\n# Governed by the Example EULA.\n# REUSE-IgnoreEnd\n"
    assert audit(source).status == "review"


def test_the_whole_apache_text_is_one_notice(audit):
    text = (Path(__file__).parents[3] / "LICENSE").read_text()
    assert audit(f"'''{text}'''\n").concluded == "Apache-2.0"
