"""Reading a file in sections must give what Python's parser gives for the whole."""

import ast
import random
import time

import pytest

from mirror.analyzers.techniques import find_techniques
from mirror.analyzers.techniques.outline.sections import read_statements, sections
from mirror.analyzers.techniques.screening import Unreadable, split

PIECES = [
    "x = 1",
    "x = 1; y = 2",
    "",
    "# a comment with ''' in it",
    '# and one with """',
    "def f():\n    pass",
    "    z = 3",
    "@wrap\ndef g(): ...",
    "@wrap\n\n@again\nclass C: ...",
    "@wrap\nasync def h(): ...",
    'text = """\ndef inside(): ...\nx = 2\n"""',
    "text = '''\n\"\"\"\nclass Inside: ...\n'''",
    "call(\nx = 1,\n)",
    "product = (a\n@b)",
    "x = \\\ny = 2",
    "if x:\n    pass",
    "else:\n    pass",
    "\fw = 4",
    "@dangling",
    'text = """',
]


def test_any_mix_of_statements_is_read_as_a_whole():
    rng, unreadable = random.Random(0), 0
    for _ in range(3000):
        text = "\n".join(rng.choices(PIECES, k=rng.randint(1, 6))) + rng.choice(["", "\n"])
        try:
            groups = split(ast.parse(text).body)
        except SyntaxError as error:
            unreadable += 1
            with pytest.raises(Unreadable) as raised:
                read_statements(text)
            assert str(raised.value) == f"line {error.lineno}: does not parse: {error.msg}", text
            continue
        lines = text.split("\n")
        expected = [(first, "\n".join(lines[first - 1 : last]) + "\n") for first, last, _ in groups]
        assert [(found.first_line, found.text) for found in read_statements(text)] == expected, text
    assert 500 < unreadable < 2500


def test_a_section_is_not_cut_in_a_long_string_or_after_a_decorator():
    parts = ["import a\n\n", 'text = """\nx = 1\n"""\n', "@one\n@two\ndef f():\n    y = 1\n"]
    assert list(sections("".join(parts))) == parts


def test_a_revision_costs_less_than_its_parsing():
    body = "".join(f"    v{line} = data[{line}] * 2 + 1\n" for line in range(200))
    text = "".join(f"def revised_{number}(data):\n{body}" for number in range(50))
    read_statements(text)
    start = time.process_time()
    read_statements("SIZE = 2\n" + text)
    middle = time.process_time()
    ast.parse(text)
    assert middle - start < (time.process_time() - middle) / 3


def test_a_known_statement_is_cited_where_it_now_stands():
    source = (
        b"import triton\n@triton.jit\ndef kernel(x): ...\n"
        b"def custom_kernel(data):\n    kernel[(1,)](data, num_warps=8)\n"
    )
    for added in range(3):
        [found] = find_techniques(b"unused = 0\n" * added + source).techniques
        assert (found.value, found.line) == (8, 5 + added)
