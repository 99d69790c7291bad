"""A statement is found whatever language the source is in."""

import pytest

GPL = "SPDX-License-Identifier: GPL-3.0-only"
KERNEL = "__global__ void fill(float *x) { x[0] = 1; }\n"


@pytest.mark.parametrize(
    "header",
    [
        f"// {GPL}",
        f"/* {GPL} */",
        f"/*****\n * Copyright 2025 Example Org\n *\n * {GPL}\n *****/",
        f"#pragma once\n//! {GPL}",
        f"#ifndef FILL_H\n#define FILL_H\n/* {GPL} */",
        f'#include "fill.h"\n#include <hip/hip_runtime.h>\n\n// {GPL}',
        f"#!POPCORN leaderboard fill\n// Don't unroll.\n// {GPL}",
        f"# {GPL}",
        f"/* Call it with:\nimport fill\n*/\n// {GPL}",
        "/*\n * SPDX-License-Identifier:\n * GPL-3.0-only\n */",
        f"/* Copyright 2025 Example Org. All rights\n * reserved. {GPL}\n */",
    ],
)
def test_a_c_header_is_the_files(audit, header):
    assert audit(f"{header}\n{KERNEL}").concluded == "GPL-3.0-only"
    assert audit(f"{header}\n{KERNEL}", "MIT").reasons[0] == "ROW_FILE_MISMATCH"


@pytest.mark.parametrize(
    "source",
    [
        f"{KERNEL}char quote = '\"'; // {GPL}\n{KERNEL}",
        f"{KERNEL}int many = 1'000; /* {GPL} */\n{KERNEL}",
        f'{KERNEL}auto text = R"x(")x"; // {GPL}\n{KERNEL}',
        f'{KERNEL}auto source = R"(\n// {GPL}\nint x;)";\n',
        f"{KERNEL}#if 0\n{GPL}\n#endif\n",
        f"import torch\n// {GPL}\n{KERNEL}",
        f"-- {GPL}\nmain = 1\n",
        f"! {GPL}\nattributes(global) subroutine fill(x)\n",
        f"; {GPL}\nv_mov_b32 v0, 0\n",
        "% Licensed under GPLv3.\nx = 1\n",
        f"Here is the kernel:\n```cuda\n// {GPL}\n{KERNEL}```\n",
    ],
)
def test_a_grant_anywhere_else_is_not_missed(audit, source):
    verdict = audit(source, "MIT")
    assert (verdict.detected, verdict.concluded) == (("GPL-3.0-only",), "NOASSERTION")


@pytest.mark.parametrize("mark", ["//", "--", ";;", "!", "%", ""])
def test_a_restriction_is_found_behind_any_comment_mark(audit, mark):
    assert audit(f"{mark} Please don't redistribute this code.\nx = 1\n", "MIT").status == "review"


@pytest.mark.parametrize(
    "code",
    [
        f'{KERNEL}const char *banned = "{GPL}";',
        f"{KERNEL}static const int license = gpl * 2;",
        "rows = (total\n    // gpl)\nif license is not None and rows:\n    pass",
    ],
)
def test_code_is_not_read_as_prose(audit, code):
    assert audit(code, "MIT").concluded == "MIT"
