"""Techniques that show in the shape of Python code, and not in any one name."""

import ast
import re

from mirror.analyzers.techniques.words import (
    ACTIVATION,
    CLUSTER,
    ONLINE_SOFTMAX,
    PERSISTENT_LOOP,
    WARP_ROLES,
)

_GRID_SIZE = re.compile(r"(?i)_?n(?:um)?_?(?:sms?|cus?|programs|progs)")
_ROLE = re.compile(r"(?i)(?:tma|mma|load|producer|consumer)_warp(?:_id)?")
_BIAS = frozenset({"bias", "bias_ptr", "Bias"})
_ACTIVATIONS = frozenset({"sigmoid", "silu", "gelu", "relu", "tanh", "erf"})


def last_name(node: ast.expr) -> str:
    """The `b` of `a.b`, `b` or `a.b()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def cluster_shape(name: str, value: ast.expr) -> str | None:
    if name.lower().startswith(("cluster_shape", "cluster_dim")) or name == "cluster":
        sizes = [getattr(item, "value", 1) for item in getattr(value, "elts", ())]
        return CLUSTER if any(type(size) is int and size > 1 for size in sizes) else None
    return None


class Shapes:
    """Reads the nodes of one function in order, and gives the word for each that ends a shape."""

    def __init__(self) -> None:
        self._grid_sizes: set[str] = set()
        self._maxima: set[tuple[str, str]] = set()

    def of_statement(self, node: ast.stmt) -> str | None:
        match node:
            case ast.Assign(targets=[ast.Name(name)], value=ast.Call() as call):
                if last_name(call) == "num_programs":
                    self._grid_sizes.add(name)
                elif last_name(call) in ("maximum", "max", "fmax") and len(call.args) == 2:
                    self._maxima |= {(last_name(argument), name) for argument in call.args}
            case ast.Assign(targets=[target], value=ast.Tuple() as shape):
                return cluster_shape(last_name(target), shape)
            case ast.If(test=ast.Compare(comparators=[role])) if _ROLE.fullmatch(last_name(role)):
                return WARP_ROLES
            case ast.For(iter=ast.Call(args=[start, _, step, *_])):
                if not isinstance(start, ast.Constant) and self._is_grid_size(step):
                    return PERSISTENT_LOOP
            case ast.AugAssign(op=ast.Add(), value=step) if self._is_grid_size(step):
                return PERSISTENT_LOOP
            case (
                ast.AugAssign(op=ast.Add(), value=term)
                | ast.Assign(value=ast.BinOp(op=ast.Add(), right=term))
            ):
                names = (part.id for part in ast.walk(term) if isinstance(part, ast.Name))
                if not _BIAS.isdisjoint(names):
                    return ACTIVATION
        return None

    def of_call(self, name: str, node: ast.Call) -> str | None:
        if name in _ACTIVATIONS:
            return ACTIVATION
        if self._maxima and name in ("exp", "exp2"):
            # The old maximum less the new one: the factor that rescales what is summed so far.
            for part in ast.walk(node):
                if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Sub):
                    old, new = last_name(part.left), last_name(part.right)
                    if (old, new) in self._maxima and old != new:
                        return ONLINE_SOFTMAX
        return None

    def _is_grid_size(self, node: ast.expr) -> bool:
        name = last_name(node)
        return name in self._grid_sizes or bool(_GRID_SIZE.fullmatch(name))
