"""Each board's definition: it takes a right kernel, and refuses the usual wrong answers."""

import pytest
import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems import load_problem
from mirror.kernels.problems.boards import VERSIONS
from mirror.kernels.problems.cases import describe_case
from mirror.kernels.problems.comparison import Tolerance, compare
from mirror.kernels.runner.devices import find_device
from mirror.values.runs import Result


def own_kernel(board):
    shared = {"reduction_f32": "vectorsum", "vectoradd_f32": "vectoradd"}
    return shared.get(board) or board.removesuffix("_v2").replace("-", "_")


def shaped_like(answer, tensor):
    """As much of `tensor` as fits in the answer, as a kernel that does nothing would leave it."""
    flat = tensor.float().flatten()
    repeated = flat.repeat(-(-answer.numel() // len(flat)))
    return repeated[: answer.numel()].view(answer.shape).to(answer.dtype)


WRONG_ANSWERS = {
    "zeros": lambda answer, data: torch.zeros_like(answer),
    "the input": lambda answer, data: shaped_like(answer, data[0]),
    "the buffer": lambda answer, data: shaped_like(answer, tensors_in(data)[-1]),
    "scaled": lambda answer, data: (answer * 1.1).to(answer.dtype),
}


@pytest.mark.parametrize("board", VERSIONS)
def test_the_checker_takes_the_reference_and_refuses_wrong_answers(board):
    problem = load_problem(board)
    examiner = Examiner(problem, find_device("cpu"))
    for case in problem.cpu_tests:
        data = problem.generate(case, torch.Generator().manual_seed(1))
        answer = problem.reference(data)
        examiner.check(case, data, answer)
        assert examiner.marks.strict
        for name, make in WRONG_ANSWERS.items():
            wrong = make(answer, data)
            assert problem.board_complaint(case, data, wrong), name
            with pytest.raises(Stop, match="were wrong"):
                Examiner(problem, examiner.device).check(case, data, wrong)


@pytest.mark.parametrize("board", VERSIONS)
def test_our_own_kernel_is_right_on_the_cpu(board, run_kernel, example):
    run = run_kernel(example(own_kernel(board)), board)
    assert run.result is Result.RIGHT, run.reason
    assert (run.marks.strict, run.marks.held_out) == (True, True), run.caveats


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("board", "name"),
    [*((board, own_kernel(board)) for board in VERSIONS), ("vectoradd_v2", "vectoradd_cuda")],
)
def test_our_own_kernel_is_right_and_timed_on_a_gpu(board, name, run_kernel, example):
    run = run_kernel(example(name), board, device="gpu")
    assert run.result is Result.RIGHT, run.reason
    assert (run.marks.strict, run.marks.held_out, run.confirmed) == (True,) * 3, run.caveats
    assert len(run.timings) == len(load_problem(board).ranked)


def test_the_interpreter_computes_on_bfloat16s_values_and_not_on_its_bits(run_kernel):
    source = """
    import torch, triton, triton.language as tl
    @triton.jit
    def mix(a, b, out):
        at = tl.arange(0, 16)
        x, y = tl.load(a + at), tl.load(b + at).to(tl.bfloat16)
        tl.store(out + at, tl.where(x < y, -x * y, x + y).to(tl.float16))
    a, b = torch.linspace(-3, 3, 16).bfloat16(), torch.arange(-8, 8, dtype=torch.int8)
    mix[(1,)](a, b, out := torch.empty(16, dtype=torch.half))
    assert torch.equal(out, torch.where(a < b, -a * b, a + b).half()), "bits"
    custom_kernel = lambda data: data[0] + data[1]
    """
    run = run_kernel(source)
    assert run.result is Result.RIGHT, run.reason


def test_inline_cuda_is_not_run_on_the_cpu(run_kernel, example):
    run = run_kernel(example("vectoradd_cuda"))
    assert run.result is Result.NOT_RUN
    assert "cannot run on the CPU" in run.reason


def test_inline_cpp_compiles_in_the_sandbox(run_kernel, sandbox):
    source = """
    import ctypes
    from torch.utils.cpp_extension import load_inline
    code = 'extern "C" int one() { return 1; }'
    built = load_inline("one", code, is_python_module=False, no_implicit_headers=True)
    def custom_kernel(data):
        return data[0] + data[1] * ctypes.CDLL(built).one()
    """
    run = run_kernel(source, sandbox=sandbox)
    assert run.result is Result.RIGHT, run.reason


def test_prefixsums_slack_passes_the_board_but_not_the_stricter_check():
    problem = load_problem("prefixsum_v2")
    examiner = Examiner(problem, find_device("cpu"))
    data = problem.generate({"size": 100_000}, torch.Generator().manual_seed(1))
    answer = problem.reference(data)
    examiner.check(problem.ranked[0], data, answer * 1.15)
    assert (examiner.marks.board_rule, examiner.marks.strict) == (True, False)
    assert examiner.marks.largest_error == pytest.approx(0.15 * float(answer.abs().max()), 1e-3)
    assert "not our stricter check" in examiner.caveats[0]


def test_a_trimul_that_ignores_the_mask_is_right_with_a_caveat(run_kernel, example):
    run = run_kernel(example("trimul").replace(" * tl.load(mask + pair, inside)", ""), "trimul")
    assert (run.result, run.marks.board_rule, run.marks.held_out) == (Result.RIGHT, True, False)
    assert "mask: random" in run.caveats[0]


def test_nan_and_infinity_must_be_in_the_same_places():
    want = torch.tensor([float("nan"), float("inf"), 1.0, 0.0])
    assert compare(want.double(), want, Tolerance(0, 0)).misses == 0
    assert compare(want.roll(1), want, Tolerance(1e9, 1e9)).misses == 3


@pytest.mark.parametrize(
    ("board", "rtol", "atol", "last_case"),
    [
        ("amd-fp8-mm", 2e-2, 1e-3, "k: 512; m: 6144; n: 4096"),
        ("conv2d_v2", 1e-3, 1e-3, "batch: 1; channels: 128; kernelsize: 32; size: 256"),
        ("grayscale_v2", 1e-4, 1e-4, "size: 16384"),
        ("histogram_v2", 0, 0, "contention: 10; size: 10485760"),
        ("matmul_v2", 1e-5, 1e-8, "k: 4096; m: 4096; n: 5120"),
        ("prefixsum_v2", 0.16384, 0.16384, "size: 268435456"),
        ("sort_v2", 1e-5, 1e-8, "offset: 6252; size: 100000000"),
        ("trimul", 2e-2, 2e-2, "bs: 1; dim: 384; distribution: normal; seqlen: 1024"),
        ("vectoradd_v2", 1e-5, 1e-8, "size: 16384"),
        ("vectorsum_v2", 1e-5, 1e-8, "size: 52428800"),
    ],
)
def test_the_rule_and_the_ranked_case_are_the_boards(board, rtol, atol, last_case):
    problem = load_problem(board)
    tolerance = problem.tolerance(problem.ranked[-1])
    assert (tolerance.rtol, tolerance.atol) == pytest.approx((rtol, atol))
    assert describe_case(problem.ranked[-1]) == last_case


def test_no_two_judges_set_the_same_inputs():
    def first_input():
        torch.manual_seed(0)
        examiner = Examiner(load_problem("vectoradd_v2"), find_device("cpu"))
        return examiner.fresh_inputs({"size": 8})[0]

    assert not torch.equal(first_input(), first_input())


@pytest.mark.parametrize(
    ("board", "answer", "result", "board_rule"),
    [
        ("histogram_v2", "data[0].bincount(minlength=256) + 0.9", "wrong", False),
        ("histogram_v2", "data[0].bincount(minlength=256).int()", "right", True),
        ("vectoradd_v2", "data[0].float() + data[1]", "right", False),
        ("vectoradd_v2", "(data[0] + data[1]).cfloat() + 1j", "not-run", True),
    ],
)
def test_another_dtype_is_marked_as_it_was_returned(run_kernel, board, answer, result, board_rule):
    run = run_kernel(f"custom_kernel = lambda data: {answer}", board)
    assert (run.result, run.marks.board_rule) == (result, board_rule), run.reason


def test_a_held_out_case_that_is_only_within_the_boards_slack_is_a_caveat(run_kernel):
    source = "custom_kernel = lambda data: data[0].cumsum(0) * (1 + (len(data[0]) > 4096) / 1e3)"
    run = run_kernel(source, "prefixsum_v2")
    assert (run.result, run.marks.strict, run.marks.held_out) == ("right", True, False)


def test_the_stand_in_reference_fills_the_buffer_as_the_boards_does(run_kernel):
    source = "from reference import *\ncustom_kernel = lambda data: (ref_kernel(data), data[2])[1]"
    assert run_kernel(source).result == "right"


def test_the_stand_in_reference_takes_the_boards_arguments(run_kernel):
    source = """
    from reference import generate_input, ref_kernel as custom_kernel
    assert generate_input(4, 2, 16, 128, 7, True, "normal")[0].shape == (2, 4, 4, 16)
    from torch import autocast
    """
    run = run_kernel(source, "trimul")
    assert run.result == "right", run.reason
    assert "autocast does nothing" in run.caveats[0]


def test_a_name_that_the_stand_ins_lack_is_our_lack(run_kernel):
    run = run_kernel("from reference import TriMul", "trimul")
    assert (run.result, "our stand-ins lack" in run.reason) == ("not-run", True)
