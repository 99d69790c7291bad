"""Techniques that show in the shape of Python code, and not in any one name."""

import ast
import re

from mirror.analyzers.techniques.words import ACTIVATION, ONLINE_SOFTMAX, PERSISTENT_LOOP

_GRID_SIZE = re.compile(r"(?i)_?n(?:um)?_?(?:sms?|cus?|programs|progs)")
_ACTIVATIONS = frozenset({"sigmoid", "silu", "gelu", "relu", "tanh", "erf"})


def last_name(node: ast.expr) -> str:
    """The `b` of `a.b`, `b` or `a.b()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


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
                    self._maxima |= {(last_name(each), name) for each in call.args}
            case ast.For(iter=ast.Call(args=[start, _, step, *_])):
                if not isinstance(start, ast.Constant) and self._is_grid_size(step):
                    return PERSISTENT_LOOP
            case ast.AugAssign(op=ast.Add(), value=step) if self._is_grid_size(step):
                return PERSISTENT_LOOP
            case (
                ast.AugAssign(op=ast.Add(), value=term)
                | ast.Assign(value=ast.BinOp(op=ast.Add(), right=term))
            ):
                if last_name(term.value if isinstance(term, ast.Subscript) else term) == "bias":
                    return ACTIVATION
        return None

    def of_call(self, name: str, node: ast.Call) -> str | None:
        if name in _ACTIVATIONS:
            return ACTIVATION
        if self._maxima and name in ("exp", "exp2"):
            # The old maximum less the new one: the factor that rescales what is summed so far.
            differences = (each for each in ast.walk(node) if isinstance(each, ast.BinOp))
            for each in differences:
                pair = last_name(each.left), last_name(each.right)
                if isinstance(each.op, ast.Sub) and pair in self._maxima and pair[0] != pair[1]:
                    return ONLINE_SOFTMAX
        return None

    def _is_grid_size(self, node: ast.expr) -> bool:
        name = last_name(node)
        return name in self._grid_sizes or bool(_GRID_SIZE.fullmatch(name))
