"""libdevice's functions on the CPU, beside Python's `math`."""

import math

import pytest
from pretended_gpu import import_each

from mirror.kernels.judge.failures import classify_error
from mirror.kernels.runner.devices import find_device

SOURCE = """import torch, triton, triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.cuda.libdevice import tanh as renamed
@triton.jit
def kernel(p, N: tl.constexpr = int("4")):
    at = tl.arange(0, N)
    x = tl.load(p + at)
    tl.store(p + at, {})
x = torch.tensor([-2.5, -0.5, 0.25, 1.5], dtype=torch.{})
kernel[(1,)](x)
"""
X = (-2.5, -0.5, 0.25, 1.5)
OF_ANY_NUMBER = ("sin", "tan", "atan", "sinh", "tanh", "asinh", "erf", "erfc", "expm1", "lgamma")
COMPUTED = {
    **{f"libdevice.{name}(x)": list(map(getattr(math, name), X)) for name in OF_ANY_NUMBER},
    "renamed(x)": list(map(math.tanh, X)),
    "tl.extra.cuda.libdevice.llrint(x) % 3": [-2, 0, 0, 2],
    "tl.minimum(tl.maximum(libdevice.llrint(x * 1e30), -9), 9)": [-9, -9, 9, 9],
    "libdevice.round(x)": [-3, -1, 0, 2],
    "libdevice.pow(x, 3)": [x**3 for x in X],
    "libdevice.fmod(x, x * 0 + 2)": [-0.5, -0.5, 0.25, 1.5],
    "libdevice.atan2(x, x * 0 + 1)": list(map(math.atan, X)),
    "libdevice.exp10(x)": [10**x for x in X],
    "libdevice.rsqrt(tl.sum(x * 0 + 1)) + x": [x + 0.5 for x in X],
    "tl.where(libdevice.isnan(libdevice.sqrt(x)), 1, 0)": [1, 1, 0, 0],
}
DTYPES = ("float32", "float64")
OTHERS = (
    ("libdevice.fast_powf(x, 2.0)", "float32"),
    ("libdevice.tanh(x)", "float16"),
    ("libdevice.j0(x)", "float32"),
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    calls = [*((call, dtype) for call in COMPUTED for dtype in DTYPES), *OTHERS]
    accounts = import_each((SOURCE.format(*two) for two in calls), tmp_path_factory.mktemp("all"))
    return {call: one["error"] or one["x"] for call, one in zip(calls, accounts, strict=True)}


@pytest.mark.parametrize("call", COMPUTED)
def test_a_function_is_exact_in_both_widths(results, call):
    assert results[call, "float32"] == pytest.approx(COMPUTED[call], rel=1e-6)
    assert results[call, "float64"] == pytest.approx(COMPUTED[call], rel=1e-12)


def test_the_fast_power_of_a_negative_number_is_nan_as_on_a_gpu(results):
    expected = pytest.approx([math.nan, math.nan, 0.0625, 2.25], nan_ok=True)
    assert results["libdevice.fast_powf(x, 2.0)", "float32"] == expected


def test_half_precision_is_refused_as_on_a_gpu(results):
    stop = classify_error(results["libdevice.tanh(x)", "float16"], find_device("cpu"))
    assert stop.result == "crashed", stop.reason


def test_a_function_that_we_lack_is_named_and_not_blamed(results):
    stop = classify_error(results["libdevice.j0(x)", "float32"], find_device("cpu"))
    assert (stop.result, "no stand-in for __nv_j0f" in stop.reason) == ("not-run", True), stop
