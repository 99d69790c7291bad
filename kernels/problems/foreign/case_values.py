"""What a case's values mean to a Python problem. `--case` gives only whole numbers and text."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

_WORDS = {"true": True, "false": False, "none": None}


def typed(name: str, value: Any, known: Sequence[Any]) -> Any:
    """`known` are the values that the file itself gives that name."""
    kinds = {type(one) for one in known if one is not None}
    if type(value) is int and kinds in ({bool}, {float}, {str}):
        return kinds.pop()(value)
    if not isinstance(value, str):
        return value
    if spelled := [one for one in known if str(one) == value]:
        return spelled[0]
    if str in kinds:
        return value
    try:
        return _WORDS[value.lower()] if value.lower() in _WORDS else float(value)
    except ValueError:
        if not kinds:
            return value
        kind = min(one.__name__ for one in kinds)
        raise ValueError(f"the case gives {value!r} for {name}, which takes a {kind}") from None


@cache
def why_fixed(source: bytes, constant: str) -> str | None:
    """Why a new value for `constant`, after the import, would not reach all of `get_inputs`."""
    reads: dict[str, set[tuple[str, bool]]] = defaultdict(set)
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test):
            continue
        for name in _bound(statement):
            reads[name].update(_read(statement))
    # Each name, with the first one on the way to it whose value was worked out at the import.
    seen, todo = set(), [("get_inputs", "")]
    while todo:
        if (step := todo.pop()) in seen:
            continue
        seen.add(step)
        name, fixed = step
        if name != constant:
            todo += [(other, fixed or ("" if late else name)) for other, late in reads[name]]
    if not (ways := {fixed for name, fixed in seen if name == constant}):
        return "`get_inputs` never reads it"
    return f"`{max(ways)}` takes its value when the file is imported" if max(ways) else None


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        yield from (name for name, _ in _read(node.value))
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def _read(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Each global name, with whether it is read only in a call."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id, False
    elif isinstance(node, ast.FunctionDef | ast.Lambda):
        body = node.body if isinstance(node.body, list) else [node.body]
        inner = [one for part in (*body, node.args) for one in ast.walk(part)]
        local = {one.arg for one in inner if isinstance(one, ast.arg)}
        local |= {
            one.id for one in inner if isinstance(one, ast.Name) and type(one.ctx) is ast.Store
        }
        yield from _read(node.args)
        yield from ((name, True) for part in body for name, _ in _read(part) if name not in local)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _read(child)
