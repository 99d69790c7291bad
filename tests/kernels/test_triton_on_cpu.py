"""On the CPU a Triton kernel has its compiled meaning, and is refused where a GPU refuses it."""

import pytest
from pretended_gpu import import_each

from mirror.kernels.judge.failures import classify_error
from mirror.kernels.runner.devices import find_device

SOURCE = """import torch, triton, triton.language as tl
HALF = 0.5
def plain(x): return x
@triton.jit
def helper(x):
    return x.summ()
@triton.autotune([triton.Config({{}})], key=[])
@triton.jit
def kernel(p, n, N: tl.constexpr, NOTHING: tl.constexpr):
    at = tl.arange(0, N)
    x = tl.load(p + at)
    {}
    tl.store(p + at, y)
for n in (3, 16):
    x = torch.tensor([-2.0, -1, 1, 2])
    kernel[(1,)](x, n, 4, None{})
"""
BODY_LINE = 12
COMPUTED = {
    "y = max(x, 0.0)": [0, 0, 1, 2],
    "y = min(x, 1.5, at)": [-2, -1, 1, 1.5],
    "y = x * max(N, 2)": [-8, -4, 4, 8],
    "y = tl.where(x > -2 and x < 2, x, 0)": [0, -1, 1, 0],
    "y = tl.where(x < -1 or n < 2 or x > 1, x, 0)": [-2, 0, 0, 2],
    "y = tl.where(not x > 0, x, 0)": [-2, -1, 0, 0],
    "y = x * 2 if NOTHING is not None and NOTHING > 0 else x": [-2, -1, 1, 2],
    "y = x\n    for i in range(1): y += (i - 1) % 4 + (i - 1) // 2": [-3, -2, 0, 1],
    "y = x\n    for i in tl.range(1, 2): y += i.to(tl.float32)": [-1, 0, 2, 3],
    "y = x\n    for i in tl.static_range(2): y += (1, 2)[i]": [1, 2, 4, 5],
    "y = x\n    for i in range(1, n.to(tl.int64), 99): y += (i << 32) >> 32": [-1, 0, 2, 3],
    "y = tl.where(n * 0.5 > 0 and x > 0, x, 0)": [0, 0, 1, 2],
    "y = x.max() + tl.sum(tl.sigmoid(x * 0)) + tl.zeros_like(x)": [4, 4, 4, 4],
}
REFUSED = {
    "if x > 0: y = x": "more than one value",
    "for i in range(n): break": "Break",
    "y = x * HALF": "global variable HALF",
    "y = plain(x)": "global variable plain",
    "y = x / float(n)": "float()",
    "y = x ** 2": "__pow__",
    "y = tl.arange(0, 3)": "power of 2",
}
OTHERS = {
    "in a helper": ("y = helper(x)", ""),
    "warps": ("y = x", ", num_warps=3"),
    "unknown argument": ("y = x", ", BLOCK=4"),
    "option of AMD's": ("y = x", ", waves_per_eu=2"),
    "asks for the target": ("y = x + tl.target_info.current_target().arch", ""),
    "small product": ("y = tl.sum(tl.dot(x[:, None] + at[None], x[:, None] + at[None]), 0)", ""),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    parts = {body: (body, "") for body in (*COMPUTED, *REFUSED)} | OTHERS
    sources = (SOURCE.format(*two) for two in parts.values())
    accounts = import_each(sources, tmp_path_factory.mktemp("kernels"))
    return {name: one["error"] or one["x"] for name, one in zip(parts, accounts, strict=True)}


def stop_for(error):
    return classify_error(error, find_device("cpu"))


@pytest.mark.parametrize("body", COMPUTED)
def test_an_operator_has_its_compiled_meaning(results, body):
    assert results[body] == COMPUTED[body]


@pytest.mark.parametrize("body", REFUSED)
def test_what_no_gpu_compiles_has_crashed(results, body):
    stop = stop_for(results[body])
    assert (stop.result, results[body]["line"]) == ("crashed", BODY_LINE), stop.reason
    assert REFUSED[body] in stop.reason


def test_a_helpers_fault_is_at_its_own_line(results):
    assert "'summ' at line 6; did you mean sum?" in stop_for(results["in a helper"]).reason


@pytest.mark.parametrize("name", ["warps", "unknown argument"])
def test_a_launch_that_no_gpu_takes_has_crashed(results, name):
    assert stop_for(results[name]).result == "crashed"


def test_a_kernel_that_some_gpu_may_compile_is_not_accused(results):
    assert stop_for(results["asks for the target"]).result == "not-run"
    assert results["option of AMD's"] == [-2, -1, 1, 2]
    assert stop_for(results["small product"]).result == "not-run"


@pytest.mark.parametrize(("precision", "is_marked"), [("tf32", True), ("ieee", False)])
def test_a_product_in_tf32_is_a_caveat(run_kernel, precision, is_marked):
    source = f"""
        import torch, triton, triton.language as tl
        @triton.jit
        def square(p):
            at = p + tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None]
            tl.store(at, tl.dot(tl.load(at), tl.load(at), input_precision={precision!r}))
        def custom_kernel(data):
            square[(1,)](torch.ones(16, 16))
            return data[0] + data[1]
    """
    run = run_kernel(source, job={"tests": ({"size": 3},)})
    assert (run.result, "runs in TF32" in " ".join(run.caveats)) == ("right", is_marked), run
