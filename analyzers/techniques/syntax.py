"""LibCST trees, one top-level statement at a time, and the lines of their nodes."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import libcst as cst
from cachetools import LRUCache
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from mirror.analyzers.techniques.outline.module import Statement
from mirror.analyzers.techniques.screening import MAX_NODES, Unreadable, count_nodes

_KEYWORD_THEN_BRACKET = re.compile(r"\b(and|assert|else|if|in|is|not|or|return)\(")
_NESTING_FIELDS = ("body", "cases", "handlers", "orelse", "finalbody")
_LAYOUT_FIELD = re.compile(r"whitespace|lines|comma|semicolon|^[lr](par|brace|bracket)$")


class _Tree:
    """Positions cost more than parsing, so only a tree that is cited gets them."""

    def __init__(self, text: str, nodes: list[ast.stmt]) -> None:
        self.size = count_nodes(nodes)
        try:
            self.module = _parse(text)
        except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError) as error:
            raise Unreadable("LibCST rejects this statement") from error

    @cached_property
    def positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(PositionProvider)

    @cached_property
    def numbers(self) -> dict[cst.CSTNode, int]:
        counted = (e for e in statements_in(self.module) if isinstance(e, cst.If | cst.FunctionDef))
        return {node: number for number, node in enumerate(counted)}


# Revisions share most of their statements. A node takes about a kilobyte.
_KNOWN: LRUCache[str, _Tree] = LRUCache(MAX_NODES, lambda tree: tree.size)


class Chunk:
    """A top-level statement in its place in a file."""

    def __init__(self, statement: Statement) -> None:
        self.first_line = statement.first_line
        if (tree := _KNOWN.get(statement.text)) is None:
            try:
                tree = _KNOWN[statement.text] = _Tree(statement.text, statement.nodes)
            except Unreadable as error:
                raise Unreadable(error.cause, self.first_line) from error
        self._tree, self.module, self.size = tree, tree.module, tree.size

    def line_of(self, node: cst.CSTNode) -> int:
        try:
            return self.first_line + self._tree.positions[node].start.line - 1
        except RecursionError as error:
            raise Unreadable("nested too deeply for LibCST", self.first_line) from error

    def number_of(self, node: cst.If | cst.FunctionDef) -> int:
        """Its place among the `if` and `def` statements, by which the outline knows it too."""
        return self._tree.numbers[node]


class Site(NamedTuple):
    """Where something is written. It is a `Place`."""

    chunk: Chunk
    node: cst.CSTNode

    @property
    def near(self) -> int:
        return self.chunk.first_line

    @property
    def line(self) -> int:
        return self.chunk.line_of(self.node)


def parse_chunks(statements: Iterable[Statement]) -> list[Chunk]:
    chunks, nodes = [], 0
    for statement in statements:
        chunks.append(Chunk(statement))
        if (nodes := nodes + chunks[-1].size) > MAX_NODES:
            raise Unreadable(f"more than {MAX_NODES:,} syntax nodes", statement.first_line)
    return chunks


def _parse(text: str) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.CSTValidationError:
        # LibCST wants a space in `a if b else(c if d else e)`. Adding one moves no line.
        return cst.parse_module(_KEYWORD_THEN_BRACKET.sub(r"\1 (", text))


def statements_in(root: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """In the order that they are written, with the blocks that hold them."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        for name in reversed(_NESTING_FIELDS):
            if inner := getattr(node, name, None):
                pending += reversed(inner) if isinstance(inner, list | tuple) else [inner]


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


@lru_cache(maxsize=256)
def names_in(root: cst.CSTNode) -> frozenset[str]:
    return frozenset(node.value for node in walk(root) if type(node) is cst.Name)
