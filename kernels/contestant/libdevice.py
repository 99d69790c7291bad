"""Teach Triton's interpreter libdevice, which is where a kernel gets `tanh` and `pow` from.

Triton still picks each function's symbol by its arguments' types. Only the arithmetic is ours.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from triton.language.extra import libdevice as for_any_gpu
from triton.language.extra.cuda import libdevice as for_nvidia
from triton.runtime import interpreter

_MODULES = (for_any_gpu.__name__, for_nvidia.__name__)
_AS_IN_TORCH = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "hypot"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "erfinv", "lgamma"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "sqrt", "rsqrt"),
    *("floor", "ceil", "trunc", "fmod", "copysign"),
)


def _round_half_away(x: torch.Tensor) -> torch.Tensor:
    return x.trunc() + (x.frac().abs() >= 0.5) * x.sign()


#: By the symbol for float64. That for float32 ends in one more `f`.
_OF_BOTH_WIDTHS: dict[str, Callable[..., torch.Tensor]] = {
    **{name: getattr(torch, name) for name in _AS_IN_TORCH},
    **dict.fromkeys(("rint", "nearbyint", "llrint"), torch.round),
    **dict.fromkeys(("round", "llround"), _round_half_away),
    "fabs": torch.abs,
    "powi": torch.pow,
    "exp10": partial(torch.pow, 10),
    "normcdf": torch.special.ndtr,
    "fma": lambda x, y, z: x * y + z,
}
_BY_SYMBOL: dict[str, Callable[..., torch.Tensor]] = {
    **{name + end: function for name, function in _OF_BOTH_WIDTHS.items() for end in ("", "f")},
    # As with `tl.exp`, the interpreter is more exact than a GPU.
    **{f"fast_{name}f": _OF_BOTH_WIDTHS[name] for name in ("exp", "exp10", "log", "log2", "log10")},
    **dict.fromkeys(("fast_fdividef", "fdiv_rn", "ddiv_rn"), torch.div),
    **dict.fromkeys(("fsqrt_rn", "dsqrt_rn"), torch.sqrt),
    **dict.fromkeys(("frcp_rn", "drcp_rn"), torch.reciprocal),
    **dict.fromkeys(("isnanf", "isnand"), torch.isnan),
    **dict.fromkeys(("isinff", "isinfd"), torch.isinf),
    **dict.fromkeys(("finitef", "isfinited"), torch.isfinite),
    **dict.fromkeys(("signbitf", "signbitd"), torch.signbit),
}
_BY_SYMBOL["fast_powf"] = lambda x, y: (y * x.log2()).exp2()  # So a negative base gives NaN.


def patch_libdevice() -> None:
    interpreter.InterpreterBuilder.create_extern_elementwise = _compute


def interpretable(function: Any) -> Any:
    """What a kernel's call of `function` must call. The compiler swaps libdevice's likewise."""
    if getattr(function, "__module__", None) not in _MODULES:
        return function
    semantic = interpreter.interpreter_semantic
    return partial(getattr(for_nvidia, function.__name__, None) or _lacking, _semantic=semantic)


def _lacking(*_: Any, **__: Any) -> None:
    raise NotImplementedError(
        "the CPU has no stand-in for a function that only AMD's libdevice has"
    )


def _compute(
    _builder: Any, _name: str, _path: str, symbol: str, arguments: list[Any], kind: Any, _pure: bool
) -> Any:
    if not (function := _BY_SYMBOL.get(symbol.removeprefix("__nv_"))):
        raise NotImplementedError(f"the CPU has no stand-in for {symbol}")
    result = function(*(torch.from_numpy(np.array(one.data, np.float64)) for one in arguments))
    with np.errstate(all="ignore"):  # Masked elements may hold anything.
        data = result.numpy().astype(interpreter._get_np_dtype(kind))
    if data.dtype == np.int64:  # A GPU saturates, and NumPy gives the most negative one.
        data[result.numpy() >= 2.0**63] = np.iinfo(np.int64).max
    return interpreter.TensorHandle(data, kind.scalar)
