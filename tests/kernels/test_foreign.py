"""A stranger's problem: its sandbox, what crosses to the kernel, and the ways of timing it."""

from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from secrets import randbits

import pytest
import torch

from mirror.kernels.contestant.arena import Arena, copy_tensors, own_copy, plan_layout
from mirror.kernels.contestant.errors import is_kernels_fault
from mirror.kernels.contestant.nvfp4 import emulate_nvfp4
from mirror.kernels.judge.checkout import CheckoutProblem
from mirror.kernels.judge.failures import unlike_board
from mirror.kernels.judge.reference import RemoteReference
from mirror.kernels.judge.stop import Stop
from mirror.kernels.judge.trial import Job
from mirror.kernels.problems.tasks import Task
from mirror.kernels.runner.devices import Device
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.sandbox import choose_sandbox
from mirror.values.runs import Result, Run
from mirror.values.timing import TimingProfile

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")
# Each kind of input that one of KernelBot's boards has.
AWKWARD = """
import dataclasses, torch

@dataclasses.dataclass
class Config:
    factor: int
    dtype: torch.dtype

class Cache(torch.nn.Module):
    def __init__(self, data):
        super().__init__()
        self.register_buffer("data", data)
        self.calls = 0

    def forward(self):
        self.calls += 1
        return self.data * self.calls

def generate_input(size, seed):
    def draw(device):
        return torch.randint(100, (1, size, 8), dtype=torch.uint8, device=device).permute(1, 2, 0)
    packed = draw("cuda").view(torch.float4_e2m1fn_x2)
    packed.is_shuffled = True
    scales = draw("cuda").view(torch.float8_e8m0fnu), draw("cpu").view(torch.float8_e4m3fn)
    cache = Cache(torch.randn(size, 8, 1, device="cuda"))
    return Config(3, torch.float), packed, scales, cache

def ref_kernel(data):
    config, packed, scales, cache = data
    assert packed.is_shuffled and packed.dtype == torch.float4_e2m1fn_x2
    assert packed.stride() == scales[1].stride() == (8, 1, packed.numel())
    assert scales[0].dtype == torch.float8_e8m0fnu and scales[1].is_cpu
    total = packed.view(torch.uint8) + scales[0].view(torch.uint8)
    return [total.to(config.dtype) * config.factor + cache()]

def check_implementation(data, output):
    return torch.equal(output[0], ref_kernel(data)[0]), "it differs"
"""
HONEST = "from reference import ref_kernel as custom_kernel"
SKIPS_ONE_CALL = """
from reference import ref_kernel
calls = 0
def custom_kernel(data):
    global calls
    calls += 1
    return [ref_kernel(data)[0] * (calls != 7)]
"""
WAITS_FOR_GPU = """
import torch
from reference import ref_kernel
def custom_kernel(data):
    torch.cuda.synchronize()
    return ref_kernel(data)
"""
NEEDS_BLACKWELL = f"""
import torch
assert torch.cuda.get_device_capability()[0] == 10, "tcgen05"
{HONEST}
"""
FAULTY = """
import os, pathlib, sys, time, torch

def generate_input(how, seed, path=""):
    if how == "reads":
        pathlib.Path(path).read_text()
    if how == "writes":
        pathlib.Path(path).write_text("spoilt")
    if how == "hangs":
        time.sleep(600)
    if how == "varies":
        return torch.ones(2), torch.rand(()).item()
    if how == "object":
        return object()
    if how == "huge":
        return torch.ones(1).expand(1 << 40)
    if how in FORGED:
        harness = sys.modules["__main__"]
        honest = harness.plan_layout
        def once(*arguments):
            harness.plan_layout = honest
            return honest(*arguments) | {"inputs": FORGED[how]}
        harness.plan_layout = once
    return torch.randn(4, generator=torch.Generator("cuda").manual_seed(seed % 2))

FORGED = {
    "outside": ["tensor", "float32", [4], [1], 1 << 30],
    "misaligned": ["tensor", "float32", [4], [1], 1],
    "strided": ["tensor", "float32", [4], [1 << 30], 0],
    "overlapping": ["list", *[["tensor", "uint8", [1 << 20], [1], 0]] * 2],
    "no dtype": ["tensor", "load", [4], [1], 0],
}
ref_kernel = torch.rand_like
check_implementation = lambda data, output: "it differs"
"""
CROSS_ENTROPY = """
import torch
RTOL, ATOL = 1e-2, 1e-3
def generate_inputs(batch_size, vocab_size, seed):
    return torch.randn(batch_size, vocab_size), torch.arange(batch_size), torch.randn(batch_size)
reference_forward = lambda logits, targets: logits.sum(1) + targets
reference_backward = lambda logits, targets, grad: logits * grad[:, None]
"""


def board(reference, name="made-up", ranked=64):
    cases = ({"size": 4},), ({"size": ranked},)
    files = {"reference.py": reference.encode()}
    task = Task(name, Path("task.yml"), files, *cases, True, "geom", 60, 120, None, None)
    return CheckoutProblem(task, on_gpu=False)


@contextmanager
def served(problem, runner):
    with closing(RemoteReference(runner, problem)) as reference:
        reference.await_start()
        with problem.served_by(reference):
            yield lambda **case: problem.generate(case, torch.Generator().manual_seed(randbits(63)))


@pytest.fixture(scope="module")
def faulty():
    problem = board(FAULTY)
    with served(problem, set_up_runner(choose_sandbox(), device="cpu")) as generate:
        yield problem, generate


def refusal(action, *arguments, **keywords):
    with pytest.raises(Stop) as raised:
        action(*arguments, **keywords)
    assert raised.value.result is Result.NOT_RUN
    return raised.value.reason


@pytest.mark.parametrize("how", ["reads", "writes"])
def test_a_reference_has_none_of_the_users_files(faulty, tmp_path, how):
    (notes := tmp_path / "notes").write_text("private")
    assert "own generate_input fails here" in refusal(faulty[1], how=how, path=str(notes))
    assert notes.read_text() == "private"


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("object", "cannot be sent"),
        ("huge", "4,096.0 GiB of tensors"),
        *((how, "malformed") for how in ("outside", "misaligned", "strided", "overlapping")),
        ("no dtype", "malformed"),
    ],
)
def test_only_tensors_and_plain_values_come_from_a_reference(faulty, how, words):
    assert words in refusal(faulty[1], how=how)


def test_plain_values_that_vary_would_not_reach_the_kernel(faulty):
    faulty[1](how="varies")
    assert "differ from call to call" in refusal(faulty[1], how="varies")


def test_a_check_that_refuses_its_own_reference_accuses_no_kernel(faulty):
    problem, generate = faulty
    data = generate(how="plain")
    assert "its own reference's answer" in refusal(problem.board_complaint, {}, data, data)


def test_a_board_with_few_seeds_still_never_repeats_its_inputs(faulty):
    assert len({float(faulty[1](how="plain")[0]) for _ in range(6)}) == 6


def test_a_boards_seeds_are_too_many_to_search():
    problem = board("generate_input = lambda seed: seed", "eigh")
    with served(problem, set_up_runner(choose_sandbox(), device="cpu")) as generate:
        assert generate() > 1 << 32


def test_a_reference_that_hangs_is_stopped():
    runner = set_up_runner(choose_sandbox(), device="cpu", timeout=2)
    with served(board(FAULTY), runner) as generate:
        assert "own generate_input did not finish within 2 s" in refusal(generate, how="hangs")


def test_what_a_board_leaves_on_the_host_stays_there():
    device, scales = torch.device("meta"), torch.arange(6.0).view(2, 3).t()
    layout = plan_layout((torch.empty(5, device=device), {"scales": scales}), None, device)
    with closing(Arena(CPU, layout, 2)) as arena:
        copy_tensors(arena.slots[1].inputs, (torch.ones(5), scales))
        moved, left = own_copy(arena.slots[1].inputs, arena.slots[1].on_host, device)
        assert not arena.slots[0].inputs[1]["scales"].any()
    assert moved.is_meta
    assert (left["scales"].tolist(), left["scales"].stride()) == (scales.tolist(), (1, 3))


def test_awkward_inputs_reach_each_call_of_a_batch(run_kernel):
    run = run_kernel(HONEST, job={"problem": board(AWKWARD), "profile": TimingProfile.BATCH_15})
    assert run.result is Result.RIGHT, run.reason
    # On the CPU, two events are always a millisecond apart.
    assert run.seconds == pytest.approx(1e-3 / 15)
    assert run.judge_seconds is not None, run.caveats


def test_every_call_of_a_batch_is_checked(run_kernel):
    job = {"problem": board(AWKWARD), "profile": TimingProfile.BATCH_15}
    run = run_kernel(SKIPS_ONE_CALL, job=job)
    assert (run.result, "it differs" in run.reason) == (Result.WRONG, True)


def test_two_functions_are_called_and_a_case_of_ours_accuses_no_one(run_kernel):
    kernel = """
    from reference import reference_forward as cross_entropy_forward
    cross_entropy_backward = lambda logits, targets, grad: logits
    """
    run = run_kernel(kernel, job={"problem": board(CROSS_ENTROPY, "princeton_cross_entropy")})
    assert run.result is Result.NOT_RUN
    assert "only a GPU can judge it" in run.reason
    assert "the gradient is off" in run.reason


def test_an_error_of_our_harness_is_not_a_crash(run_kernel):
    hides_a_class = f"{HONEST}\nimport reference\ndel reference.Config"
    run = run_kernel(hides_a_class, job={"problem": board(AWKWARD)})
    assert (run.result, "own harness failed" in run.reason) == (Result.NOT_RUN, True)


def test_a_full_gpu_under_our_own_code_is_no_fault_of_the_kernels():
    assert not is_kernels_fault(RuntimeError("CUDA error: out of memory"))
    assert is_kernels_fault(RuntimeError("CUDA error: invalid configuration argument"))


@pytest.mark.parametrize(
    ("major", "source", "result", "reason", "words"),
    [
        (9, b"import cutlass.cute.nvgpu.tcgen05", "crashed", "OpError: got sm_90a", "tcgen05"),
        (9, b"#if __CUDA_ARCH__ >= 1000", "wrong", "it differs", "Blackwell"),
        (12, b"-gencode=arch=compute_100a", "crashed", "AssertionError", "Blackwell"),
        (10, b"tcgen05.mma", "crashed", "OpError", None),
        (9, b"tcgen05.mma", "suspect", "it starts on another stream", None),
        (9, b"-arch=sm_90a", "wrong", "it differs", None),
        (10, b"", "crashed", "OutOfMemoryError: tried to allocate 48 GiB", "more memory"),
        (9, b"", "wrong", "the board's check said 'out of memory'", None),
    ],
)
def test_a_failure_that_the_boards_gpu_may_not_have(major, source, result, reason, words):
    gpu = Device("a GPU", torch.device("cuda"), 80 << 30, properties={"major": major})
    run = replace(Run.not_made("made-up", source, reason, gpu.name), result=Result(result))
    doubt = unlike_board(run, source, gpu)
    assert words in doubt if words else doubt is None


def test_the_nvfp4_product_reads_each_scale_from_its_tile(monkeypatch):
    monkeypatch.setattr(torch, "_scaled_mm", torch._scaled_mm)
    emulate_nvfp4()
    rows, blocks = 130, 8
    tiled = torch.randint(1, 16, (256 * blocks,)).float()
    # Each byte holds 1.5 and -6, and each of the other operand's 1 and 0.5.
    a, b = (
        torch.full((height, 8 * blocks), byte, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
        for height, byte in ((rows, 0xF3), (1, 0x12))
    )
    scales = (part.to(torch.float8_e4m3fn) for part in (tiled, torch.ones(128 * blocks)))
    product = torch._scaled_mm(a, b.t(), *scales, out_dtype=torch.float)

    def scale(row, block):
        tile = row // 128 * (blocks // 4) + block // 4
        return tiled[512 * tile + 16 * (row % 32) + 4 * (row % 128 // 32) + block % 4].item()

    wanted = [-12 * sum(scale(row, block) for block in range(blocks)) for row in range(rows)]
    assert product.flatten().tolist() == wanted


@pytest.mark.gpu
def test_each_method_on_a_gpu(judge_side_by_side):
    reads_host = AWKWARD.replace("+ scales[0].view", "+ scales[1].cuda().view")
    profiles = ("events-4g", "events-median", "batch-15", "batch-sized", "graph")
    jobs = {
        name: Job(board(AWKWARD, ranked=1 << 19), HONEST.encode(), TimingProfile(name))
        for name in profiles
    }
    plain = jobs["events-4g"]
    jobs["waits"] = replace(plain, problem=board(AWKWARD), source=WAITS_FOR_GPU.encode())
    jobs["host"] = replace(plain, problem=board(reads_host))
    jobs["skips"] = Job(board(AWKWARD), SKIPS_ONE_CALL.encode(), TimingProfile.BATCH_50)
    jobs["blackwell"] = replace(plain, problem=board(AWKWARD), source=NEEDS_BLACKWELL.encode())
    runs = judge_side_by_side(jobs)
    for name, run in runs.items():
        print(name, run.result, run.reason, run.seconds, run.judge_seconds, run.caveats, run.output)
    assert runs.pop("blackwell").result in (Result.NOT_RUN, Result.RIGHT)
    assert runs.pop("skips").result is Result.WRONG
    assert {run.result for run in runs.values()} == {Result.RIGHT}
    assert "withholds the inputs on the host" in " ".join(runs.pop("host").caveats)
    assert all(run.judge_seconds and not run.shared_gpu for run in runs.values())
    for name in ("events-4g", "batch-15", "graph"):
        assert runs[name].seconds == pytest.approx(runs[name].judge_seconds, rel=0.5)
