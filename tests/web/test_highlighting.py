import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirror.output.text import safe
from mirror.web.highlighting import LONGEST_LINE, MOST_LINES, listing
from mirror.web.links import is_web_address

PIECES = [
    '"""',
    "'",
    'f"{',
    "}",
    "\\",
    "#",
    "\n",
    "\r",
    "\r\n",
    "\x0c",
    "\x1b",
    "\u2028",
    "<b>",
    " ",
]


def text_of(line):
    return html.unescape(re.sub(r"</?span[^>]*>", "", line.html))


@given(st.lists(st.sampled_from([*PIECES, "x", "1", "/*", "__global__", "\t", "\u202e"])))
def test_colouring_keeps_every_line_and_character(pieces):
    source = "".join(pieces).encode()
    lines = listing(source).lines
    assert [text_of(line) for line in lines] == [
        safe(line.decode(), keep="\t") for line in source.splitlines()
    ]
    assert not any("<b>" in line.html for line in lines)


def test_inline_cuda_is_coloured_as_code():
    lines = listing(b'SOURCE = """\n__global__ void add() {} // sum\n"""\nx = 1\n').lines
    assert '<span class="keyword">void</span>' in lines[1].html
    assert '<span class="comment">// sum</span>' in lines[1].html
    assert '<span class="literal">1</span>' in lines[3].html


def test_past_the_bound_only_cited_lines_are_shown():
    shown = listing(b"\n" * 50_000 + b"last\n", cited={3, 50_001, 60_000})
    assert (shown.total, len(shown.lines)) == (50_001, MOST_LINES + 1)
    assert shown.lines[-1] == (50_001, "last")


def test_a_long_line_is_clipped_and_the_next_is_still_code():
    payload, after = listing(b'x = """' + b"A" * 1_000_000 + b'"""\nimport os\n').lines
    assert len(payload.html) < LONGEST_LINE + 100
    assert "more characters" in payload.html
    assert '<span class="keyword">import</span>' in after.html


def test_binary_data_is_spelled_out_under_one_mark():
    [line] = listing(b"#" + b"a\x00" * 500).lines
    assert text_of(line) == "#" + "a\\x00" * 500
    assert line.html.count("spelled") == 1


def test_a_source_that_makes_the_lexer_backtrack_is_shown_whole():
    shown = listing((b" " * 40 + b"\n") * 9_000 + b"end\n")
    assert text_of(shown.lines[-1]) == "end"


@pytest.mark.parametrize(
    "text",
    [
        "javascript:alert(1)",
        "data:text/html,x",
        "//example.org",
        "git@example.org:a/b",
        "https://example.org@example.com/",
        "https://example.org\\.example.com/",
        "https://example.org/\u202e",
        " https://example.org/",
    ],
)
def test_only_plain_web_addresses_become_links(text):
    assert is_web_address("https://example.org/a/b.py#L1")
    assert not is_web_address(text)
