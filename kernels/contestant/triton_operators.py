"""Give Python's operators the meaning in Triton's interpreter that they have in its compiler.

The interpreter takes every block as true, so `and`, `or`, `not`, `min` and `max` would pick one
whole operand. Its loop variables are Python's integers, whose division rounds another way.
"""

import ast
import builtins
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import triton.language as tl
from triton.runtime import interpreter

from mirror.kernels.contestant.libdevice import interpretable

_SEMANTIC = interpreter.interpreter_semantic
# The interpreter lends its globals to each kernel.
_NAME = "_mirror_operators"


def patch_operators() -> None:
    vars(interpreter)[_NAME] = _Operators
    interpreter.FunctionRewriter.ast_transformer = _Rewriter()
    operate = interpreter.InterpreterBuilder.binary_op

    def with_truth_values(*arguments: Any) -> Any:
        # It gives a comparison its operands' type, so a scalar one would broadcast as floats.
        result = operate(*arguments)
        return (
            interpreter.TensorHandle(result.data, tl.int1) if result.data.dtype == bool else result
        )

    interpreter.InterpreterBuilder.binary_op = with_truth_values


class _Operators:
    callee = staticmethod(interpretable)

    @staticmethod
    def logical(is_or: bool, *operands: Callable[[], Any]) -> Any:
        """Only a constant cuts it short."""
        tensors = []
        for operand in operands:
            if isinstance(value := operand(), tl.tensor):
                tensors.append(_is_nonzero(value))
            elif bool(value) is is_or:
                return value
        return reduce(_SEMANTIC.or_ if is_or else _SEMANTIC.and_, tensors) if tensors else value

    @staticmethod
    def negated(value: Any) -> Any:
        return _SEMANTIC.invert(_is_nonzero(value)) if isinstance(value, tl.tensor) else not value

    @staticmethod
    def extreme(function: Callable[..., Any], *values: Any, **options: Any) -> Any:
        """A kernel may have its own `max`."""
        is_builtin = function in (builtins.min, builtins.max)
        if not (is_builtin and any(isinstance(value, tl.tensor) for value in values)):
            return function(*values, **options)
        of_two = tl.core.minimum if function is builtins.min else tl.core.maximum
        return reduce(lambda a, b: of_two(a, b, _semantic=_SEMANTIC, **options), values)

    @staticmethod
    def counted(function: Callable[..., Any], *bounds: Any, **options: Any) -> Iterator[Any]:
        """A loop's variable is a tensor, of the widest type among its bounds."""
        given = (bound for bound in (*bounds, options.get("step")) if bound is not None)
        kinds = (_SEMANTIC.to_tensor(bound).dtype for bound in given)
        kind = reduce(_SEMANTIC.integer_promote_impl, kinds, tl.int32)
        # Triton 3.6 takes `int` of the array, which new releases of NumPy refuse.
        numbers = (one.handle.data.item() if isinstance(one, tl.tensor) else one for one in bounds)
        return (_SEMANTIC.scalar_constant(value, kind) for value in function(*numbers, **options))


def _is_nonzero(value: Any) -> Any:
    return value if value.dtype.is_bool() else _SEMANTIC.not_equal(value, _SEMANTIC.to_tensor(0))


class _Rewriter(ast.NodeTransformer):
    def visit_Module(self, node: ast.Module) -> Any:
        return interpreter.ASTTransformer().visit(self.generic_visit(node))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        no_arguments = ast.arguments([], [], None, [], [], None, [])
        operands = (ast.Lambda(no_arguments, value) for value in node.values)
        return _call(node, "logical", ast.Constant(isinstance(node.op, ast.Or)), *operands)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return _call(node, "negated", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node.func:
            case ast.Name("min" | "max"):
                return _call(node, "extreme", node.func, *node.args, keywords=node.keywords)
            case ast.Name("range") | ast.Attribute(_, "range"):
                return node  # It is left for `visit_For`.
        node.func = _call(node.func, "callee", node.func)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        match node.iter:
            case ast.Call(ast.Name("range") | ast.Attribute(_, "range")) as call:
                node.iter = _call(call, "counted", call.func, *call.args, keywords=call.keywords)
        return node


def _call(
    replaced: ast.expr, method: str, *arguments: ast.expr, keywords: Sequence[ast.keyword] = ()
) -> ast.Call:
    function = ast.Attribute(ast.Name(_NAME, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), list(keywords)), replaced)
