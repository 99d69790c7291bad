"""Teach Triton's interpreter bfloat16. It keeps one as a uint16, and would compute on the bits."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

_Method = Callable[..., Any]


def patch_bfloat16() -> None:
    builder = InterpreterBuilder
    builder.cast_impl = _casting(builder.cast_impl)
    for name in ("create_dot", "binary_op", "unary_op"):
        setattr(builder, name, _in_float32(getattr(builder, name)))


def _casting(cast: _Method) -> _Method:
    def through_float32(builder: Any, value: Any, target: Any) -> Any:
        if target.scalar == tl.bfloat16:
            return _narrowed(_widened(value))
        return cast(builder, _widened(value), target)

    return through_float32


def _in_float32(operation: _Method) -> _Method:
    def operate(builder: Any, *arguments: Any) -> Any:
        result = operation(builder, *map(_widened, arguments))
        # A product has its accumulator's type, and a comparison gives truth values.
        handles = [value for value in arguments if isinstance(value, TensorHandle)]
        is_narrow = all(map(_is_bfloat16, handles)) and result.data.dtype == np.float32
        return _narrowed(result) if is_narrow else result

    return operate


def _is_bfloat16(value: Any) -> bool:
    is_typed = isinstance(value, TensorHandle) and value.dtype.scalar == tl.bfloat16
    return bool(is_typed and value.data.dtype == np.uint16)


def _widened(value: Any) -> Any:
    if not _is_bfloat16(value):
        return value
    return TensorHandle((value.data.astype(np.uint32) << 16).view(np.float32), tl.float32)


def _narrowed(value: Any) -> Any:
    rounded = torch.from_numpy(np.array(value.data, np.float32)).bfloat16()
    return TensorHandle(rounded.view(torch.uint16).numpy(), tl.bfloat16)
