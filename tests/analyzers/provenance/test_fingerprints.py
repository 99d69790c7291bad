import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirror.analyzers.provenance.alignment import LexedCode, align
from mirror.analyzers.provenance.fragments import ProjectIndex, fingerprints
from mirror.analyzers.provenance.shingles import winnow
from mirror.analyzers.provenance.sketches import read_source
from mirror.analyzers.provenance.terms import own_terms

PIECES = [b"#", b'"', b'"""', b"\\n", b"\n", b"\r", b"/*", b"*/", b"//", b"(", b"a", b" = ", b"b+1"]
PIECES += [b"\xff", b"\0", b"adapted from ", b"https://", b"Copyright 2025 ", b"x = f(x, y) * y\n"]
ANY_SOURCE = st.lists(st.sampled_from(PIECES), max_size=120).map(b"".join)


@given(st.lists(st.integers(0, 30), max_size=90), st.integers(1, 48))
def test_winnowing_marks_the_least_of_each_window(values, window):
    windows = [range(start, start + window) for start in range(len(values) - window + 1)]
    wanted = {at for span in windows for at in span if values[at] == min(values[n] for n in span)}
    assert set(np.flatnonzero(winnow(np.array(values, np.uint32), window))) == wanted


@given(ANY_SOURCE, ANY_SOURCE)
def test_any_bytes_are_read_and_cited_lines_exist(source, other):
    sketch, citations = read_source(source)
    stretches = list(align(LexedCode(source), LexedCode(other + source)))
    lines = [citation.line for citation in citations] + [
        stretch.fragment.lines[1] for stretch in stretches
    ]
    assert all(1 <= line <= sketch.line_count for line in lines)
    assert own_terms("a.cu", source).license in ("", "NOASSERTION")


@given(ANY_SOURCE)
def test_line_endings_change_no_sketch(source):
    source = source.replace(b"\r", b"")
    assert read_source(b"\xef\xbb\xbf" + source.replace(b"\n", b"\r\n")) == read_source(source)


POINTERS = """
rows = (tile_m * TILE_M + tl.arange(0, TILE_M)) % M
columns = (tile_n * TILE_N + tl.arange(0, TILE_N)) % N
steps = tl.arange(0, TILE_K)
{}
total = tl.zeros((TILE_M, TILE_N), dtype=tl.float32)
for k in range(tl.cdiv(K, TILE_K)):
    a = tl.load(left, mask=steps[None, :] < K - k * TILE_K, other=0.0)
    b = tl.load(right, mask=steps[:, None] < K - k * TILE_K, other=0.0)
"""
LAYOUTS = "".join(f"register<\n  type{n},\n  half,\n  {8 << n}\n>(library);\n" for n in range(12))


@pytest.mark.parametrize(
    ("theirs", "ours", "is_copy"),
    [
        (POINTERS.format("left = A + rows * K"), POINTERS.format("left = at(A, rows)"), False),
        (LAYOUTS, LAYOUTS, True),
        (LAYOUTS, LAYOUTS.replace("type", "kind"), False),
    ],
)
def test_an_idiom_is_no_copy_but_a_long_table_with_the_same_names_is(theirs, ours, is_copy):
    project = ProjectIndex([fingerprints(theirs.encode())], lambda _: theirs.encode())
    assert any(project.find(LexedCode(ours.encode()))) == is_copy
