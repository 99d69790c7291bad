"""LibCST trees, one top-level statement at a time, and the lines of their nodes."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar, cast

import libcst as cst
from cachetools import LRUCache
from libcst.metadata import MetadataWrapper, PositionProvider

from mirror.analyzers.techniques.outline.sections import Statement
from mirror.analyzers.techniques.screening import MAX_NODES, TOO_DEEP, Unreadable, count_nodes
from mirror.analyzers.techniques.splicing import NESTING_FIELDS, splice

_Node = TypeVar("_Node", cst.CSTNode, ast.AST)
#: Identifies a node by its top-level statement too, since those may share nodes.
Code = tuple[cst.Module, cst.CSTNode]

_KEYWORD_THEN_BRACKET = re.compile(r"\b(and|assert|else|if|in|is|not|or|return)\(")
# A backslash beside a block's start or a semicolon, or a form feed, which resets the indentation.
_UNUSUAL_LAYOUT = re.compile(r"[\n:;][ \t]*+\\\n|\\\n[ \t]*+(?![^\n#;])|\f")
_STATEMENTS = (cst.BaseSmallStatement, cst.BaseCompoundStatement)
_LAYOUT_FIELD = re.compile(r"whitespace|lines|comma|semicolon|^[lr](par|brace|bracket)$")


class _Tree:
    """LibCST's positions cost more than its parsing. So a statement's line comes from Python's
    parser, and LibCST is asked only about one that is cited and spans several.
    """

    def __init__(self, text: str) -> None:
        try:
            # The blank line is for a statement that ends in a backslash.
            parsed = ast.parse(text + "\n")
            self.size = count_nodes(parsed.body)
            self.module = _parse(text, parsed)
        except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError) as error:
            raise Unreadable("LibCST rejects this statement") from error
        except RecursionError as error:
            raise Unreadable(TOO_DEEP) from error
        ours = (node for node in statements_in(self.module) if isinstance(node, _STATEMENTS))
        theirs = (node for node in statements_in(parsed) if isinstance(node, ast.stmt))
        #: Where each statement's keyword is, counted from 0, and whether it spans several lines.
        self.lines: dict[cst.CSTNode, tuple[int, bool]] = {
            node: (ast_node.lineno - 1, ast_node.lineno != ast_node.end_lineno)
            for node, ast_node in zip(ours, theirs, strict=True)
        }
        self.offsets = cache(_offsets)


def _offsets(statement: cst.CSTNode) -> dict[cst.CSTNode, int]:
    """Each node's line less that of the statement's keyword. Its body is left out."""
    if isinstance(statement, cst.If | cst.For | cst.While | cst.With | cst.FunctionDef):
        empty = {"orelse": None} if isinstance(statement, cst.If) else {}
        statement = statement.with_changes(body=cst.IndentedBlock([]), **empty)
    if isinstance(statement, cst.BaseSmallStatement):
        module = cst.Module([cst.SimpleStatementLine([statement])])
    else:
        module = cst.Module([cast("cst.BaseCompoundStatement", statement)])
    found = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    first = found[statement].start.line
    return {node: place.start.line - first for node, place in found.items()}


# Revisions share most of their statements. A node takes about a kilobyte.
_KNOWN: LRUCache[str, _Tree] = LRUCache(MAX_NODES, lambda tree: tree.size)


class Chunk:
    """A top-level statement in its place in a file."""

    def __init__(self, statement: Statement) -> None:
        self.first_line = statement.first_line
        if (tree := _KNOWN.get(statement.text)) is None:
            try:
                tree = _KNOWN[statement.text] = _Tree(statement.text)
            except Unreadable as error:
                raise Unreadable(error.cause, self.first_line) from error
        self._tree, self.module, self.size = tree, tree.module, tree.size

    def line_of(self, node: cst.CSTNode, statement: cst.CSTNode | None) -> int:
        if statement is None:
            return self.first_line
        line, is_long = self._tree.lines[statement]
        try:
            offsets = self._tree.offsets(statement) if is_long else {}
        except RecursionError as error:
            raise Unreadable("nested too deeply for LibCST", self.first_line) from error
        return self.first_line + line + offsets.get(node, 0)

    def line_of_statement(self, statement: cst.CSTNode) -> int:
        return self.first_line + self._tree.lines[statement][0]


class Site(NamedTuple):
    """Where something is written. It is a `Location`."""

    chunk: Chunk
    node: cst.CSTNode
    #: The innermost statement that holds it.
    statement: cst.CSTNode | None

    @property
    def code(self) -> Code:
        return self.chunk.module, self.node

    @property
    def near(self) -> int:
        return self.chunk.line_of_statement(self.statement) if self.statement else self.line

    @property
    def line(self) -> int:
        return self.chunk.line_of(self.node, self.statement)


def parse_chunks(statements: Iterable[Statement]) -> list[Chunk]:
    chunks, nodes = [], 0
    for statement in statements:
        chunks.append(Chunk(statement))
        if (nodes := nodes + chunks[-1].size) > MAX_NODES:
            raise Unreadable(f"more than {MAX_NODES:,} syntax nodes", statement.first_line)
    return chunks


def _parse(text: str, parsed: ast.Module) -> cst.Module:
    try:
        return cst.parse_module(text) if _UNUSUAL_LAYOUT.search(text) else splice(text, parsed)
    except cst.CSTValidationError:
        # LibCST wants a space in `a if b else(c if d else e)`. Adding one moves no line.
        return cst.parse_module(_KEYWORD_THEN_BRACKET.sub(r"\1 (", text))


def statements_in(root: _Node) -> Iterator[_Node]:
    """In the order that they are written, with the blocks that hold them. For either parser."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        for name in reversed(NESTING_FIELDS):
            if inner := getattr(node, name, None):
                pending += reversed(inner) if isinstance(inner, list | tuple) else [inner]


def walk(root: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Every node but layout, in no set order. Several times as fast as a LibCST visitor."""
    pending: list[Any] = [root]
    while pending:
        item = pending.pop()
        if (names := _code_fields(item.__class__)) is not None:
            yield item
            for name in names:
                pending.append(getattr(item, name))
        elif type(item) in (list, tuple):
            pending += item


@cache
def _code_fields(kind: type) -> tuple[str, ...] | None:
    """None for what is no node. Asking `isinstance` of each item would take most of a walk."""
    if not issubclass(kind, cst.CSTNode):
        return None
    return tuple(field.name for field in fields(kind) if not _LAYOUT_FIELD.search(field.name))


@lru_cache(maxsize=256)
def names_in(root: cst.CSTNode) -> frozenset[str]:
    return frozenset(node.value for node in walk(root) if type(node) is cst.Name)
