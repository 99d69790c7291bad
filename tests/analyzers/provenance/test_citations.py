import pytest

from mirror.analyzers.provenance.citations import find_citations


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("# https://example.org/a/kernel.py#L3", "https://example.org/a/kernel.py#L3"),
        ("x = 1  # (see https://example.org/A_(b)).", "https://example.org/A_(b)"),
        ('"""From github.com/org/repo, mostly."""', "github.com/org/repo"),
        ('CUDA = """// arXiv:2506.10935\\nint x;"""', "arXiv:2506.10935"),
        ("# Adapted from the Triton tutorial: two stages", "the Triton tutorial"),
        ("# Credits: @someone", "@someone"),
        ("# Based on CUTLASS example 91", "CUTLASS example 91"),
        (
            "// Ported from https://example.org/a.cu\r\n__global__ void k();",
            "https://example.org/a.cu",
        ),
        ("int x; /* Adapted from Tiles */", "Tiles"),
        ("-- Adapted from Tiles", "Tiles"),
        ("# This file incorporates code from Tiles licensed under Apache-2.0.", "Tiles"),
        ('void f() { get("https://example.org/simple"); }', None),
        ("# Based on the block size", None),
        ("# Rows are copied from shared memory", None),
        ("# Exported from the graph", None),
        ('INDEX = "https://example.org/simple"', None),
        ("# http://www.apache.org/licenses/LICENSE-2.0", None),
    ],
)
def test_what_is_a_citation(source, target):
    found = find_citations(f"\r\n{source}\r\n".encode())
    assert [(citation.target, citation.line) for citation in found] == [(target, 2)] * bool(target)
