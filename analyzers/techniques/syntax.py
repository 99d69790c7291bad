"""LibCST trees, one top-level statement at a time, and the lines of their nodes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache, cached_property
from typing import NamedTuple

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from mirror.analyzers.techniques.screening import Screened, Unreadable

_KEYWORD_THEN_BRACKET = re.compile(r"\b(and|assert|else|if|in|is|not|or|return)\(")
_LAYOUT_FIELD = re.compile(r"whitespace|lines|comma|semicolon|^[lr](par|brace|bracket)$")


class Chunk:
    """A top-level statement. Positions cost more than parsing, so only cited chunks get them."""

    def __init__(self, text: str, first_line: int) -> None:
        self.first_line = first_line
        #: Where the statement starts, after any blank lines and comments.
        self.code_line = first_line + next(
            offset for offset, line in enumerate(text.split("\n")) if line.strip()[:1] not in "#"
        )
        try:
            self.module = _parse(text)
        except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError) as error:
            raise Unreadable("LibCST rejects this statement", self.code_line) from error

    @cached_property
    def _positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)

    def line_of(self, node: cst.CSTNode) -> int:
        try:
            return self.first_line + self._positions[node].start.line - 1
        except RecursionError as error:
            raise Unreadable("nested too deeply for LibCST", self.code_line) from error


class Site(NamedTuple):
    """Where something is written."""

    chunk: Chunk
    node: cst.CSTNode

    @property
    def line(self) -> int:
        return self.chunk.line_of(self.node)


def parse_chunks(screened: Screened) -> list[Chunk]:
    starts = (0, *screened.statement_ends)
    return [
        Chunk("\n".join(screened.lines[start:end]) + "\n", start + 1)
        for start, end in zip(starts, screened.statement_ends, strict=False)
    ]


def _parse(text: str) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.CSTValidationError:
        # LibCST wants a space in `a if b else(c if d else e)`. Adding one moves no line.
        return cst.parse_module(_KEYWORD_THEN_BRACKET.sub(r"\1 (", text))


def walk(root: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Every node but layout, in no set order. Several times as fast as a LibCST visitor."""
    pending: list[object] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple):
            pending.extend(item)
        elif isinstance(item, cst.CSTNode):
            yield item
            pending.extend(getattr(item, name) for name in _code_fields(item.__class__))


@cache
def _code_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if not _LAYOUT_FIELD.search(field.name))


def names_in(root: cst.CSTNode) -> set[str]:
    return {node.value for node in walk(root) if isinstance(node, cst.Name)}
