from textwrap import dedent

import pytest

from mirror.analyzers.techniques import find_techniques

IMPORTS = (
    "import copy, dataclasses, functools, itertools, os, torch, triton, triton.language as tl\n"
)
KERNEL = "@triton.jit\ndef kernel(x, BLOCK: tl.constexpr): ...\n"


@pytest.fixture(scope="session")
def analyse():
    """The report for a snippet, whose first line of code is line 3 when it starts with a break."""
    return lambda snippet: find_techniques((IMPORTS + dedent(snippet)).encode())


@pytest.fixture(scope="session")
def values(analyse):
    """The values of one technique, with "dynamic" last if a run chooses some."""

    def find(snippet, name):
        report = analyse(snippet)
        assert report.problem is None
        return [
            found.value if found.name == name else "dynamic"
            for found in report.techniques
            if found.name == name or (found.name, found.value) == ("dynamic", name)
        ]

    return find


@pytest.fixture(scope="session")
def blocks(values):
    """What `size` may be after some statements, which may read the unknown `data`."""

    def find(statements):
        body = "".join(f"    {line}\n" for line in dedent(statements).splitlines())
        host = f"def custom_kernel(data):\n{body}    kernel[(1,)](data, size)\n"
        return values(KERNEL + host, "block")

    return find
