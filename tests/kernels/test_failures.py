"""Which failures are the kernel's own, and which come from what this machine lacks."""

import json
import sys

import pytest
import torch
from pretended_gpu import import_each

from mirror.kernels.contestant.channel import LONGEST_MESSAGE
from mirror.kernels.judge.failures import classify_error
from mirror.kernels.runner.devices import Device, find_device
from mirror.values.runs import Result

CPU = find_device("cpu")
GPU = Device("NVIDIA H100 80GB HBM3", torch.device("cuda"), 80 << 30)
HEADER = "import os, sys, torch, triton, triton.language as tl; x = torch.ones(4, 4)\n"


def in_triton(line):
    return f"@triton.jit\ndef kernel(p, N: tl.constexpr):\n    {line}\nkernel[(1,)](x, 4)"


MISTYPED = {
    "torch.ad(x, x)": "at line 2; did you mean add?",
    "torch.nn.functional.rellu(x)": "did you mean relu?",
    "x.contigous()": "did you mean contiguous?",
    "torch.cuda.synchronise()": "did you mean synchronize?",
    "torch.ops.aten.addd(x, x)": "addd",
    "from torch import nothing": "cannot import name 'nothing'",
    "import triton.langauge": "did you mean language?",
    "import math; math.sqr(2)": "did you mean sqrt?",
    "import fastkernelz": "we know of no such library",
    "import fastkernelz.cuda": "we know of no such library",
    "__import__('importlib').import_module('fastkernelz')": "we know of no such library",
    "triton.Config({}, num_wraps=2)": "num_wraps",
    "import trition": "did you mean triton?",
    in_triton("tl.arrange(0, N)"): "at line 4; did you mean arange?",
    in_triton("tl.load(p).summ()"): "did you mean sum?",
}
MENTIONS_CUDA = (
    "raise ValueError('bad CUDA block size')",
    "raise RuntimeError('CUDA error: out of luck')",
    "{}['cuda']",
    "cuda_kernel(x)",
    "int('cuda')",
    "[].cuda()",
    "model = torch.nn.Module()\nif x.is_cuda:\n    model.moved = x\nmodel.never_set",
    "import json; json.loads('cuda')",
    "assert x.shape[0] == 3, 'the CUDA kernel needs 3 rows'",
    "y = torch.ones(2, device=x.device).to(x.device).cuda()\nassert len(y) == 3",
    "if torch.cuda.is_available():\n    if len(x) != 3:\n        raise ValueError('CUDA')",
    "try:\n    import fastkernelz\nexcept ImportError:\n    raise RuntimeError('needs CUDA')",
    "torch.mm(x.cuda(), torch.ones(3, 3, device='cuda'))",
    "torch.mm(x.cuda(), x.double())",
)
EXISTS_ELSEWHERE = {
    "tl._experimental_make_tensor_descriptor": "install Triton 3.3",
    in_triton("tl._experimental_descriptor_load(p)"): "install Triton 3.1 to 3.3",
    in_triton("tl.math.tanh(tl.load(p))"): "install Triton 2.3",
    "TWO: tl.constexpr = 2\n" + in_triton("tl.store(p, TWO)"): "install Triton 3.2",
    "from triton.ops import matmul": "install Triton 2.3 to 3.1",
    "triton.Config({}, num_consumer_groups=2)": "install Triton 3.2",
    "import triton.language.extra.tlx": "github.com/facebookexperimental/triton",
    "torch.cuda.MemPoolContext": "install torch 2.5 to 2.7",
    "torch.utils.benchmark.Timer": "not imported or not in this build",
    "torch._C._cuda_getDevice()": "a GPU build of torch",
    "import torch._inductor.config as config; config.no_such_flag": "no list of the names",
    "import cutlass.cute as cute": "install nvidia-cutlass-dsl",
    "from flashinfer.norm import rmsnorm": "install flashinfer-python",
    "import cuda.tile as ct": "install cuda-tile",
    "from cuda import tile": "install cuda-tile",
    "import deep_gemm": "github.com/deepseek-ai/DeepGEMM",
    "import profiling" if sys.version_info < (3, 15) else "import imp": "install Python 3.1",
    "from eval import run_testing": "our stand-ins lack",
    "sys.path.append('/opt/mine'); import my_kernels": "a library that is not installed",
    "os.environ['CUTLASS_PATH']": "an environment variable",
    "try:\n    import helion\nexcept ImportError:\n    raise RuntimeError('no')": "install helion",
    "try:\n    import helion\nexcept ImportError:\n    pass\nhelion.kernel": "failure it caught",
    "try:\n    import aiter\nexcept ImportError:\n    aiter = None\naiter.gemm": "it caught",
    "try:\n    lib = torch.ops.load_library('k.so')\nexcept OSError:\n    lib = None\n"
    "if lib is None:\n    raise RuntimeError('no kernel')": "failure it caught",
}
NEEDS_GPU = (
    "assert torch.version.cuda",
    "assert 'H100' in torch.cuda.get_device_name(), 'wrong machine'",
    "major, _ = torch.cuda.get_device_capability()\nif major < 9:\n    raise ValueError('old')",
    "def hopper():\n    return torch.cuda.get_device_capability() >= (9, 0)\n"
    "if hopper():\n    pass\nelif len(x) == 3:\n    pass\nelse:\n    raise ValueError('old')",
    "def pick():\n    if torch.version.hip:\n        return 1\n    raise ValueError('no')\npick()",
    "torch.cuda.CUDAGraph()",
    "torch.cuda.mem_get_info()",
    "torch.cuda.graph_pool_handle()",
    "torch.cuda.get_device_properties(0).L2_cache_size",
    "triton.runtime.driver.active.get_current_target()",
    "triton.testing.do_bench(lambda: None)",
    "torch.ones(2, pin_memory=True)",
    "torch.mm(x.half(), x.half(), out_dtype=torch.float32)",
    "torch.cdist(x.half(), x.half())",
    "with torch.autocast('cuda'): torch.mm(x, x.half())",
    "assert x.type() == 'torch.cuda.FloatTensor'",
    "torch.cuda.FloatTensor(1)",
    "torch._C._dynamo.guards.assert_size_stride(x, (4, 4), (1, 4))",
    "from torch.nn.attention import SDPBackend, sdpa_kernel\n"
    "with sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):\n"
    "    torch.nn.functional.scaled_dot_product_attention(*[x[None, None]] * 3)",
    # On a GPU a model's tensors start on the host, so these branches are taken.
    "model = torch.nn.Module()\nif not x.is_cuda:\n    model.moved = x.cuda()\nmodel.moved",
    "moved = None\nif x.device.type == 'cpu':\n    moved = x.cuda()\nmoved + 1",
    in_triton("pass") + ".n_regs",
    in_triton("tl.inline_asm_elementwise('', '=r,r', [tl.load(p)], tl.float32, True, 1)"),
)
HARMLESS = {
    "streams": """
main, side = torch.cuda.current_stream(), torch.cuda.Stream(priority=-1)
assert main == torch.cuda.default_stream(x.device) and main.cuda_stream == 0
side.wait_stream(main)
with torch.cuda.device(x.device), torch.cuda.stream(side):
    assert torch.cuda.current_stream() is side
    x.record_stream(side)
main.wait_event(side.record_event())
assert torch.cuda.current_stream() is main and side.query()
torch.cuda.set_stream(side)
assert torch.cuda.current_stream(torch.cuda.current_device()) is side
torch.cuda.set_stream(main)
main.synchronize()
torch.cuda.empty_cache()
unset: torch.cuda.Stream | None = None
""",
    "events": """
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
start.record()
with torch.cuda.nvtx.range("add"):
    torch.cuda.nvtx.mark("half way")
end.record(torch.cuda.current_stream())
end.wait()
end.synchronize()
assert end.query() and start.elapsed_time(end) > 0
""",
    "torch itself": """
import torch._dynamo, torch._inductor.config, torch.utils.checkpoint
assert not torch.cuda.is_initialized() and not torch.accelerator.is_available()
assert torch.cuda._utils._get_device_index(torch.device("cuda", 0)) == 0
weight = x.clone().requires_grad_()
torch.utils.checkpoint.checkpoint(torch.mm, weight, x, use_reentrant=False).sum().backward()
torch.optim.Adam([weight], lr=1).step()
assert weight.abs().max() < 1e-6
@torch.library.custom_op("test::double", mutates_args=())
def double(x: torch.Tensor) -> torch.Tensor:
    return 2 * x
assert double(x).sum() == 32
""",
}
NESTED = "def inner():\n    torch.nn.Linear(3, 3)(x)\ninner()"
UNPARSED = "def broken(:"
LONG = "try:\n    raise OSError('\\0' * 99999)\nexcept OSError:\n    raise OSError('\\0' * 99999)"


@pytest.fixture(scope="module")
def failure_of(tmp_path_factory):
    """For a source, what the judge is told and what is printed."""
    sources = [*MISTYPED, *MENTIONS_CUDA, *EXISTS_ELSEWHERE, *NEEDS_GPU, *HARMLESS.values()]
    sources += [NESTED, UNPARSED, LONG]
    folder = tmp_path_factory.mktemp("submissions")
    accounts = import_each((HEADER + source for source in sources), folder)
    failures = [[account["error"], account["printed"]] for account in accounts]
    return dict(zip(sources, failures, strict=True)).__getitem__


@pytest.mark.parametrize("source", MISTYPED)
def test_a_name_that_exists_nowhere_has_crashed(failure_of, source):
    for device in (CPU, GPU):
        stop = classify_error(failure_of(source)[0], device)
        assert stop.result is Result.CRASHED, stop.reason
        assert MISTYPED[source] in stop.reason


@pytest.mark.parametrize("source", MENTIONS_CUDA)
def test_naming_cuda_excuses_nothing(failure_of, source):
    stop = classify_error(failure_of(source)[0], CPU)
    assert stop.result is Result.CRASHED, stop.reason


@pytest.mark.parametrize("source", EXISTS_ELSEWHERE)
def test_what_may_exist_elsewhere_is_not_run(failure_of, source):
    error, _ = failure_of(source)
    if error is None or (torch.version.cuda and "cuda" in source):
        pytest.skip("this machine has it")
    for device in (CPU, GPU):
        stop = classify_error(error, device)
        assert stop.result is Result.NOT_RUN, stop.reason
        assert EXISTS_ELSEWHERE[source] in stop.reason


@pytest.mark.parametrize("source", NEEDS_GPU)
def test_a_failure_for_want_of_a_gpu_is_excused_on_the_cpu(failure_of, source):
    error, _ = failure_of(source)
    if error is None and torch.version.cuda:
        pytest.skip("a CUDA build of torch has it")
    assert "for want of a GPU" in classify_error(error, CPU).reason


def test_a_guard_that_fails_on_a_gpu_has_crashed(failure_of):
    assert classify_error(failure_of(NEEDS_GPU[1])[0], GPU).result is Result.CRASHED


def test_a_release_that_was_not_surveyed_accuses_no_name(failure_of):
    error, _ = failure_of("torch.ad(x, x)")
    stop = classify_error({**error, "missing": {**error["missing"], "version": "9.1.0"}}, CPU)
    assert stop.result is Result.NOT_RUN
    assert "we know only the names of torch 2.4 to" in stop.reason


@pytest.mark.parametrize("value", [None, 7, "x" * 9999, [[]], {"name": {}, "version": "9" * 9999}])
def test_a_forged_account_still_gives_a_short_reason(value):
    fields = ("type", "text", "line", "code", "raised_in", "missing", "cause")
    assert len(classify_error(dict.fromkeys(fields, value), CPU).reason) < 1000


@pytest.mark.parametrize("kind", HARMLESS)
def test_streams_and_events_are_harmless_on_the_cpu(failure_of, kind):
    assert failure_of(HARMLESS[kind]) == [None, ""]


def test_the_traceback_starts_at_the_submission(failure_of):
    _, printed = failure_of(NESTED)
    lines = printed.splitlines()
    assert lines[1] == '  File "submission.py", line 4, in <module>'
    assert 'File "torch/nn/modules/linear.py"' in printed
    assert "pretend_gpu" not in printed
    assert lines[-1].startswith("RuntimeError: mat1 and mat2")


@pytest.mark.parametrize(
    "source", [NESTED, UNPARSED, "from torch import nothing", in_triton("tl.arrange(0, N)")]
)
def test_no_path_of_the_host_is_told_or_printed(failure_of, source):
    error, printed = failure_of(source)
    assert 'File "submission.py", line' in printed
    assert 'File "/' not in printed
    assert sys.prefix not in printed + json.dumps(error)


def test_a_long_error_fits_in_one_message(failure_of):
    assert len(json.dumps(failure_of(LONG)[0])) < LONGEST_MESSAGE / 2


def test_a_mistyped_name_has_crashed_in_the_sandbox(run_kernel):
    run = run_kernel("import torch\ncustom_kernel = lambda data: torch.ad(data[0], data[1])")
    assert run.result is Result.CRASHED
    assert run.reason.endswith("no attribute 'ad' at line 2; did you mean add?")


def test_a_kernel_that_uses_a_stream_is_checked_in_the_sandbox(run_kernel):
    source = """
    import torch
    side = torch.cuda.Stream()
    def custom_kernel(data):
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            total = data[0] + data[1]
        torch.cuda.current_stream().wait_event(side.record_event())
        return total
    """
    run = run_kernel(source)
    assert (run.result, run.marks.held_out) == (Result.RIGHT, True), run.reason
