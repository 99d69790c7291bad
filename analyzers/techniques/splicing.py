"""LibCST's tree of a function, put together from simple statements that are each parsed once.

A revision changes a few lines of a function, and LibCST is too slow to parse the rest again.
Two trees may therefore share a node, but no tree holds one twice.
"""

import ast
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import libcst as cst
from cachetools import LRUCache, cached

from mirror.analyzers.techniques.screening import split

#: The fields that lead from a statement to those inside it, for either parser.
NESTING_FIELDS = ("body", "cases", "handlers", "orelse", "finalbody")

_Run = list[cst.SimpleStatementLine]


class _Simple(NamedTuple):
    body: Sequence[cst.BaseSmallStatement]
    size: int


def splice(text: str, parsed: ast.Module) -> cst.Module:
    """As `cst.parse_module(text)`, but that some comments become blank lines.

    The text is parsed with a `pass` for each run of simple statements, which then takes its place.
    Each statement must start and end on the lines that `parsed` gives, with no backslash round it.
    """
    lines, seen = text.split("\n"), Counter[str]()
    frame: list[str] = []
    runs: deque[_Run] = deque()
    done = 0
    for spans in sorted(_runs(parsed, lines)):
        start = spans[0][0]
        frame += [*lines[done:start], lines[start].removesuffix(lines[start].lstrip()) + "pass"]
        runs.append([])
        done = start
        for start, end in spans:
            written = "\n".join(lines[start:end]).lstrip()
            seen[written] += 1
            above = [cst.EmptyLine()] * (start - done) if start > done else []
            runs[-1].append(cst.SimpleStatementLine(_simple(written, seen[written]).body, above))
            done = end
    module: cst.Module = _filled(cst.parse_module("\n".join(frame + lines[done:])), runs)
    return module


def _runs(node: ast.AST, lines: Sequence[str]) -> Iterator[list[tuple[int, int]]]:
    """The slices of `lines` that hold the simple statements of indented blocks, run by run."""
    for name in NESTING_FIELDS:
        block = getattr(node, name, [])
        for inner in filter(_is_compound, block):
            yield from _runs(inner, lines)
        for is_compound, run in groupby(block, _is_compound):
            groups = [] if is_compound else split(run)
            if groups and _opens_indented_line(groups[0][2][0], lines):
                yield [(first - 1, last) for first, last, _ in groups]


def _is_compound(node: ast.AST) -> bool:
    return "body" in node._fields or "cases" in node._fields


def _opens_indented_line(statement: ast.stmt, lines: Sequence[str]) -> bool:
    return lines[statement.lineno - 1][: statement.col_offset].isspace()


# Limited in characters, each of which takes about 150 bytes as a tree.
@cached(LRUCache(2**19, lambda line: line.size))
def _simple(text: str, occurrence: int) -> _Simple:
    """Each `occurrence` of the text in one tree gets nodes of its own."""
    [line] = cst.parse_module(text + "\n").body
    return _Simple(cst.ensure_type(line, cst.SimpleStatementLine).body, 20 + len(text))


def _filled(node: Any, runs: deque[_Run]) -> Any:
    if isinstance(node, list | tuple):
        return [_filled(inner, runs) for inner in node]
    if type(node) is cst.IndentedBlock:
        body = []
        for statement in node.body:
            if type(statement) is cst.SimpleStatementLine:
                first, *rest = runs.popleft()
                body += [statement.with_changes(body=first.body), *rest]
            else:
                body.append(_filled(statement, runs))
        return node.with_changes(body=body)
    if type(node) in (cst.SimpleStatementLine, cst.SimpleStatementSuite):
        return node
    inside = ((name, getattr(node, name, None)) for name in NESTING_FIELDS)
    return node.with_changes(**{name: _filled(part, runs) for name, part in inside if part})
