"""Decides with Python's own parser whether LibCST needs to see a file, and can do so safely."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source

ENTRY_POINT = "custom_kernel"

MAX_BYTES = 2_000_000
# LibCST needs gigabytes for very large trees, and overflows the C stack on very deep ones.
MAX_NODES = 200_000
MAX_DEPTH = 150

_KERNEL_OR_LAUNCH = re.compile(r"jit\b|\]\s*\(")
_KERNEL_TEXT = re.compile(r"@triton\.jit\s+def \w+\(")


class Unreadable(Exception):
    """The source cannot be analysed, or no further."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)


@dataclass(frozen=True)
class Screened:
    #: Numbered as Python numbers them: a form feed or U+2028 ends no line.
    lines: tuple[str, ...] = ()
    #: The last line of each top-level statement, or of several that share a line.
    statement_ends: tuple[int, ...] = ()
    uses_triton: bool = False
    is_submission: bool = False
    #: Names Triton code in the file that the analysis cannot reach.
    unread: str | None = None


def screen(source: bytes) -> Screened:
    text, module = _parse(source)
    if "triton" not in text or not _KERNEL_OR_LAUNCH.search(text):
        return Screened()
    nodes = list(_nodes_with_depth(module))
    unread = _kernel_in_string([node for node, _ in nodes])
    if not any(_imports_triton(node) for node, _ in nodes):
        return Screened(unread=unread)
    for node, depth in nodes:
        if depth > MAX_DEPTH and isinstance(node, ast.expr | ast.stmt | ast.pattern | ast.alias):
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep", node.lineno)
    return Screened(
        lines=tuple(text.split("\n")),
        statement_ends=_statement_ends(module),
        uses_triton=True,
        is_submission=any(_binds_entry_point(node) for node, _ in nodes),
        unread=unread,
    )


def _parse(source: bytes) -> tuple[str, ast.Module]:
    if len(source) > MAX_BYTES:
        raise Unreadable(f"larger than {MAX_BYTES:,} bytes")
    try:
        text = decode_source(source)
        return text, ast.parse(text)
    except SyntaxError as error:
        raise Unreadable(f"does not parse: {error.msg}", error.lineno) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"does not parse: not valid {error.encoding}", line) from error
    except (ValueError, LookupError) as error:
        raise Unreadable(f"does not parse: {error}") from error
    except (RecursionError, MemoryError) as error:
        raise Unreadable("does not parse: nested too deeply for Python") from error


def _nodes_with_depth(module: ast.Module) -> Iterator[tuple[ast.AST, int]]:
    pending: list[tuple[ast.AST, int]] = [(module, 0)]
    for _ in range(MAX_NODES):
        node, above = pending.pop()
        depth = above + _levels(node)
        yield node, depth
        pending.extend((child, depth) for child in ast.iter_child_nodes(node))
        if not pending:
            return
    raise Unreadable(f"more than {MAX_NODES:,} syntax nodes")


def _levels(node: ast.AST) -> int:
    """How deep the node is in LibCST, which nests some chains that Python keeps flat."""
    match node:
        case ast.BoolOp():
            return len(node.values)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return len(node.generators)
        case ast.alias(name=name) | ast.ImportFrom(module=str(name)):
            return name.count(".") + 1
    return 1


def _imports_triton(node: ast.AST) -> bool:
    """Also true of a library's Triton kernels, as in `aiter.ops.triton`."""
    if isinstance(node, ast.Import):
        return any("triton" in alias.name.split(".") for alias in node.names)
    return isinstance(node, ast.ImportFrom) and "triton" in (node.module or "").split(".")


def _binds_entry_point(node: ast.AST) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name == ENTRY_POINT
    return isinstance(node, ast.Name) and node.id == ENTRY_POINT and isinstance(node.ctx, ast.Store)


def _kernel_in_string(nodes: list[ast.AST]) -> str | None:
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    lines = [
        node.lineno
        for node in nodes
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and node not in docstrings
        and _KERNEL_TEXT.search(node.value)
    ]
    return f"line {min(lines)}: Triton source inside a string is not read" if lines else None


def _statement_ends(module: ast.Module) -> tuple[int, ...]:
    ends: list[int] = []
    for statement in module.body:
        if ends and statement.lineno <= ends[-1]:
            ends.pop()
        ends.append(statement.end_lineno or statement.lineno)
    return tuple(ends)
