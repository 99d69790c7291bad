"""Whether a solution's own kernels did the work, as far as a CPU can show it."""

import pytest
import torch

from mirror.kernels.contestant.work.device_kernels import DeviceKernel, Owner, plain_name
from mirror.kernels.contestant.work.host_calls import count_host_calls
from mirror.kernels.judge.kernel_owners import SolutionText
from mirror.kernels.judge.work import read_count
from mirror.kernels.runner.devices import Device
from mirror.values.runs import Work

TRITON = """
import os, torch, triton, triton.language as tl
from reference import ref_kernel
@triton.jit
def add(a, b, out, count, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(a + at, at < count) + tl.load(b + at, at < count), at < count)
failures = []
def custom_kernel(data):
    a, b, out = data
    """
GIVES_UP = """if not failures:
        try:
            add[(1,)](a, b, out, out.numel(), 100)
        except Exception as error:
            failures.append(error)
    return a + b"""
# Only the larger case goes to the kernel.
BY_SHAPE = """if len(a) == 3:
        return a + b
    add[(1,)](a.contiguous(), b.view(-1), out := torch.empty_like(a), out.numel(), 64)
    return out.to("cuda")"""
LACKS_PACKAGE = """try:
        import no_such_compiler.kernels
    except ImportError:
        """
NO_KERNEL = "On the CPU it launched no kernel of its own in case (size: 8): libraries did the work."
UNKNOWN = "Its work could not be counted, since in the call that was to count it, "
PROFILED = "if torch.autograd._profiler_enabled(): "
# The body, its work, and how each of its caveats starts.
SOLUTIONS = {
    "own kernel": (BY_SHAPE, Work(1, 0), []),
    "unused kernel": ("return a + b", Work(0, 1), [NO_KERNEL]),
    "reference": ("return ref_kernel(data)", Work(0, 2), [NO_KERNEL]),
    "fallback": (GIVES_UP, Work(0, 1), [NO_KERNEL, "A launch of its own failed, and it caught"]),
    "missing package": (
        f"{LACKS_PACKAGE}return a + b",
        Work(0, 1),
        [NO_KERNEL, "It looked for 'no_such_compiler', which is not installed here, so what ran"],
    ),
    "asks for a package": (
        "import importlib.util; importlib.util.find_spec('no_such'); return a + b",
        Work(0, 1),
        [NO_KERNEL, "It looked for 'no_such'"],
    ),
    "needs no such package": (f"{LACKS_PACKAGE}pass\n    {BY_SHAPE}", Work(1, 0), []),
    "a library's import": (
        "import pydoc; pydoc.locate('no'); return a + b",
        Work(0, 1),
        [NO_KERNEL],
    ),
    # With no device time, nothing shows that the launch was idle.
    "decoy": ("add[(1,)](a, b, out, 1, 1); return a + b", Work(1, 1), []),
    "wrong while counted": (
        f"{PROFILED}add[(1,)](a, b, out, 1, 1); return out\n    return a + b",
        None,
        [f"{UNKNOWN}8 of 9 elements were wrong"],
    ),
    "dies while counted": (f"{PROFILED}os.abort()\n    return a + b", None, [UNKNOWN]),
}
CUDA = r"""source = "template <int N>\n__global__ void __launch_bounds__(64) kernel(float *x) {}"
load_inline(source)  # It beats sm90_xmma_gemm_f16 and softmax_warp_forward.
@triton.jit
def triton_poi_fused_mul_0(x): pass
"""
CUTE = (
    "@cute.kernel\ndef scale(x): pass\n# It beats nvjet_hsh_128x256\nimport tilelang\ndef main(): 0"
)
CPU, GPU = Device("cpu", torch.device("cpu")), Device("NVIDIA H100", torch.device("cuda", 0))


def read(source, device, **reply):
    reply = {"own_calls": 0, "library_calls": 1, **reply}
    return read_count(reply, SolutionText(source.encode()), device, "case (n: 1)")


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_right_solution_stays_right_and_says_who_did_the_work(run_kernel, name):
    body, work, starts = SOLUTIONS[name]
    run = run_kernel(TRITON + body, job={"tests": ({"size": 3}, {"size": 8})})
    assert (run.result, run.marks.board_rule, run.work) == ("right", True, work), run
    assert len(run.caveats) == len(starts), run.caveats
    assert all(map(str.startswith, run.caveats, starts)), run.caveats


def test_operators_count_once_and_only_if_they_compute():
    x = torch.ones(4, 4)
    with torch.autograd.profiler.profile(use_kineto=True) as free:
        torch.empty_like(x.T[1:].unsqueeze(0)), x.reshape(-1).to(x.dtype).split(2), x[0, 0].item()
        x.detach().t_().type_as(x).expand(2, 4, 4), torch.dropout(x, 0.5, False)
    with torch.autograd.profiler.profile(use_kineto=True) as computing:
        torch.nn.functional.linear(x, x), x.T.reshape(-1), x.half(), x.add_(1), torch.zeros(2)
    assert count_host_calls(free.kineto_results.events()) == (0, 0)
    assert count_host_calls(computing.kineto_results.events()) == (0, 5)


@pytest.mark.parametrize(
    ("source", "name", "owner"),
    [
        (CUDA, "void (anonymous namespace)::kernel<(3)>(float*)", "own"),
        (CUDA, "_ZN12_GLOBAL__N_16kernelILi3EEEvPf", "own"),
        (CUDA, "std::enable_if<!(false), void>::type internal::gemvx::kernel<int>(P)", "library"),
        (CUDA, "void at::native::kernel<4, at::native::Add<float> >(int)", "library"),
        (CUDA, "sm90_xmma_gemm_f16", "library"),
        (CUDA, "void (anonymous namespace)::softmax_warp_forward<float, 3>(float*)", "library"),
        (CUDA, "triton_poi_fused_mul_0", "own"),
        (CUDA, "triton_poi_fused_add_0", "library"),
        (CUTE, "kernel_cutlass_scale_tensorptrf16gmem_0", "own"),
        (CUTE, "main_kernel", "own"),
        (CUTE, "nvjet_hsh_128x256", "library"),
        (CUTE, "void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm>(Params)", "library"),
        (CUTE, "mystery", "unknown"),
        ("def forward(x): return x", "forward", "library"),
    ],
)
def test_a_kernel_of_no_known_origin_goes_by_its_name(source, name, owner):
    kernel = DeviceKernel(plain_name(name), Owner.UNKNOWN, 1, 1)
    assert SolutionText(source.encode()).owner_of(kernel) == owner


def test_device_time_shows_a_decoy_and_no_share_is_guessed():
    library = ["at::native::add", "library", 2, 99_000]
    decoy = read(CUDA, GPU, kernels=[library, ["kernel", "unknown", 1, 1000]])
    assert (decoy.work, decoy.is_doubtful) == (Work(1, 2, 0.01), True)
    assert "only 1.0% of the device time" in decoy.caveats[0]
    assert read(CUDA, GPU, kernels=[library, ["kernel", "own", 1, 99_000]]).caveats == ()
    assert read(CUDA, GPU, kernels=[["cub::sort", "own", 3, 5]]).work == Work(0, 3, 0)
    unknown = read(CUTE, GPU, kernels=[library, ["mystery", "unknown", 1, 10]])
    assert (unknown.work, "'mystery'" in unknown.caveats[0]) == (None, True)


def test_without_a_trace_only_what_the_host_can_see_is_counted():
    assert read(TRITON, GPU, own_calls=2).work == Work(2, 1, None)
    assert read(TRITON, GPU).work == Work(0, 1, None)
    assert read(CUDA, GPU).work is read(f"{TRITON}torch.cuda.CUDAGraph()", GPU).work is None


@pytest.mark.parametrize(
    ("source", "failure"),
    [
        (CUDA, None),
        *(
            (f"{TRITON}if {question}: return a + b", None)
            for question in (
                "torch.cuda.get_device_capability() < (9, 0)",
                "torch.cuda.get_device_properties(0).multi_processor_count < 100",
                "not torch.cuda.is_bf16_supported()",
                "not torch.accelerator.is_available()",
                "torch.version.cuda is None",
                "a.get_device() < 0",
                "a.is_cpu",
            )
        ),
        (TRITON, {"type": "OutOfResources", "text": "shared memory"}),
    ],
)
def test_a_solution_that_may_only_lack_a_gpu_is_not_said_to_do_no_work(source, failure):
    count = read(source, CPU, failed_launch=failure)
    assert count.work is None
    assert "only a GPU can run" in count.caveats[0]


@pytest.mark.parametrize(
    "reply",
    [
        *({"own_calls": calls} for calls in (None, -1, True, 1.0, "1", 10**400)),
        *({"kernels": rows} for rows in ({}, "ab", [[]], [["k", "own", 1, 1]] * 201)),
        *(
            {"kernels": [row]}
            for row in (
                [1, "own", 1, 1],
                ["k", "mine", 1, 1],
                ["k", "own", 0, 1],
                ["k", "own", 1, float("nan")],
            )
        ),
    ],
)
def test_a_malformed_count_is_no_count(reply):
    count = read(TRITON, GPU, **reply)
    assert (count.work, "malformed" in count.caveats[0]) == (None, True)
