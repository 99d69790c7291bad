"""Headers that leave their terms to the project's licence file."""

import pytest

from mirror.analyzers.licenses import find_statements
from mirror.analyzers.licenses.pointers import describes

HOLDER = "# Copyright (c) Example Org. All rights reserved.\n#\n"
BSD_STYLE = "# This file is licensed under the BSD-style license found in the\n# LICENSE file.\n"
UNNAMED = "# This code is released under the license found in LICENSE.md in the project root.\n"
CANDIDATES = {"BSD-2-Clause", "BSD-3-Clause", "MIT", "GPL-3.0-only", "LGPL-3.0-only"}


def kinds(header):
    return [found.kind for found in find_statements(f"{header}x = 1\n".encode())]


@pytest.mark.parametrize(
    ("header", "fitting"),
    [
        (BSD_STYLE, {"BSD-2-Clause", "BSD-3-Clause"}),
        (
            "# Use of this code is governed by an MIT-style license that is found in LICENSE.\n",
            {"MIT"},
        ),
        ("# Distributed under the GPL license, see COPYING.\n", {"GPL-3.0-only"}),
        (UNNAMED, CANDIDATES),
        ("# See LICENSE.txt for licensing details\n", CANDIDATES),
        ("# For license information, please see the LICENSE file.\n", CANDIDATES),
        ("# License: see LICENSE\n", CANDIDATES),
    ],
)
def test_a_pointer_fits_only_the_family_that_it_names(header, fitting):
    _, pointer = find_statements(f"{HOLDER}{header}x = 1\n".encode())
    assert (pointer.kind, pointer.scope, pointer.expression) == ("pointer", "file", None)
    others = {"NOASSERTION", *CANDIDATES}
    assert {expression for expression in others if describes(pointer, expression)} == fitting


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (BSD_STYLE.replace("BSD-style", "MIT"), ["notice"]),
        (f"# SPDX-License-Identifier: BSD-3-Clause\n{BSD_STYLE}", ["tag", "mention"]),
        (f"# SPDX-License-Identifier: MIT\n{BSD_STYLE}", ["tag", "unrecognised"]),
        (f"# SPDX-License-Identifier: MIT\n{UNNAMED}", ["tag", "unrecognised"]),
        (f"# Adapted from another kernel.\n{BSD_STYLE}", ["unrecognised"]),
        (f"y = 2\n{BSD_STYLE}y = 3\n", ["unrecognised"]),
        (BSD_STYLE.replace("is licensed", "is not licensed"), ["unrecognised"]),
        (BSD_STYLE.replace("file.", "file of the tile library."), ["unrecognised"]),
        (UNNAMED.replace("LICENSE.md", "LICENSE.weights"), ["unrecognised"]),
    ],
)
def test_what_is_no_pointer(header, expected):
    assert kinds(header) == expected
