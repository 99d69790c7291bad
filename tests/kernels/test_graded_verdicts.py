"""What the judge makes of answers to a Python problem. These are ours, so they need no sandbox."""

import copy
import importlib
import sys
from contextlib import ExitStack

import numpy as np
import pytest
import torch
from model_sources import problem

from mirror.kernels.contestant import models
from mirror.kernels.contestant.arena import is_dense, tensors_in
from mirror.kernels.judge.degeneracy import why_degenerate
from mirror.kernels.judge.graded import Undecidable
from mirror.kernels.judge.graded_examiner import GradedExaminer, HeldOutExaminer
from mirror.kernels.judge.kernelbench import ModelProblem
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.problems.foreign.kernelbench import open_problem
from mirror.kernels.problems.variations import HELD_OUT, UNEVEN, VARIATIONS
from mirror.kernels.runner.devices import find_device
from mirror.values.references import Dialect, Reference
from mirror.values.runs import Result

V0 = Dialect.KERNELBENCH_V0
CPU = torch.device("cpu")


class InThisProcess:
    """Serves a problem as its sandbox does, which copies what it is given."""

    has_emulated = has_compacted = False

    def open(self, _format, settings):
        self._file = open_problem(CPU, **settings)

    @torch.no_grad()
    def call(self, method, *arguments):
        return getattr(self._file, method)(*copy.deepcopy(arguments))

    def close(self):
        del sys.modules[models.PROBLEM_MODULE]


class Opened:
    def __init__(self, graded):
        self.problem, self.case = graded, graded.tests[0]
        self.examiner = GradedExaminer(graded, find_device("cpu"))

    def degenerate(self):
        return why_degenerate(self.examiner, self.case)

    def check(self, solve, calls=1):
        for _ in range(calls):
            _check(self.examiner, self.case, solve)
        return self.examiner.marks

    def hold_out(self, solve, variations=VARIATIONS):
        """The shortfalls."""
        apart = HeldOutExaminer(self.problem, self.examiner.device)
        for variation in variations:
            _check(apart, {**self.case, HELD_OUT: variation}, solve)
        return apart.shortfall


def _check(examiner, case, solve):
    data = examiner.fresh_inputs(case)
    examiner.check(case, data, models.plain_result(solve(*copy.deepcopy(data))))


@pytest.fixture
def opened(tmp_path, monkeypatch, seeded_secrets):
    monkeypatch.syspath_prepend(tmp_path)
    with ExitStack() as stack, torch.random.fork_rng():
        torch.manual_seed(0)

        def open_source(source, dialect=None):
            (tmp_path / f"{models.PROBLEM_MODULE}.py").write_text(source)
            importlib.invalidate_caches()
            graded = ModelProblem(Reference("problem", source.encode(), dialect))
            stack.enter_context(graded.served_by(InThisProcess()))
            return Opened(graded)

        yield open_source


def refusal(check, *arguments):
    with pytest.raises(Stop) as caught:
        check(*arguments)
    assert caught.value.result is Result.WRONG, caught.value.reason
    return caught.value.reason


@pytest.mark.parametrize("dtype", ["float", "bfloat16"])
def test_zeros_are_wrong_though_the_tolerance_is_larger_than_the_answer(opened, dtype):
    softmax = opened(problem("return x.softmax(-1)", f"torch.rand(2, 50_000).{dtype}()"))
    assert "off by 100%" in refusal(softmax.check, torch.zeros_like)
    assert softmax.examiner.marks.board_rule
    assert softmax.degenerate().startswith("zeros, or the answer to other inputs")


@pytest.mark.parametrize("part", [slice(1 << 16), slice(None, None, 2), slice(1, None, 8)], ids=str)
def test_a_mean_over_part_of_the_data_is_wrong(opened, part):
    mean = opened(problem("return x.mean()", "torch.rand(1 << 17)"), V0)
    assert mean.check(lambda x: x[part].mean()).board_rule
    # Other signs catch it too, but only now and then.
    assert "uneven scales" in refusal(mean.hold_out, lambda x: x[part].mean(), [UNEVEN])


def test_a_masks_huge_values_excuse_no_error_in_the_others(opened):
    inputs = "torch.randn(8, 64), torch.rand(8, 64) > 0.5"
    masked = opened(problem("return x.masked_fill(others[0], -1e9)", inputs))
    assert "elements were wrong" in refusal(masked.check, lambda _, mask: mask * -1e9)


def test_infinite_inputs_do_not_hide_a_wrong_answer(opened):
    inputs = "torch.rand(2, 50_000), torch.tensor([0.5, -torch.inf]).repeat(25_000)"
    softmax = opened(problem("return (x + others[0]).softmax(-1)", inputs), V0)
    assert "off by 100%" in refusal(softmax.check, lambda x, _: torch.zeros_like(x))


@pytest.mark.parametrize("dtype", ["float", "double"])
def test_a_rule_that_goes_by_the_largest_element_leaves_the_answer_as_it_is(opened, dtype):
    doubled = opened(problem("return 2 * x", f"torch.randn(64).{dtype}()"), Dialect.KERNELBENCH_COM)
    marks = doubled.check(lambda x: x + x)
    assert (marks.board_rule, marks.strict) == (True, True)


def test_cuda_l1_checks_in_evaluation_mode(opened):
    source = problem("return self.norm(x)", init="self.norm = torch.nn.BatchNorm1d(64)")
    assert opened(source, Dialect.CUDA_L1).check(lambda x: x).board_rule


def test_an_imaginary_part_counts(opened):
    spectrum = opened(problem("return torch.fft.fft(x)"))
    assert spectrum.check(torch.fft.fft).board_rule
    refusal(spectrum.check, lambda x: torch.fft.fft(x).conj())


def test_a_result_may_be_a_parameter(opened):
    weight = torch.nn.Parameter(torch.ones(3))
    both = opened(problem("return self.w, -x", init="self.w = torch.nn.Parameter(torch.ones(3))"))
    assert both.check(lambda x: (weight, -x)).board_rule
    assert type(models.plain_result(weight)) is torch.Tensor


def test_an_answer_that_is_only_rounding_error_accuses_nobody(opened):
    source = problem("return (x - x.mean(-1, keepdim=True)).mean(-1)", "5 * torch.randn(8, 999)")
    centred = opened(source)
    assert centred.check(lambda x: x.new_zeros(len(x)), 5).board_rule
    assert centred.degenerate().startswith("zeros")


def test_an_answer_that_is_near_zero_by_chance_accuses_nobody(opened):
    mean = opened(problem("return x.mean() + 0.01", "torch.rand(9999) - 0.5"), V0)
    data = [torch.full([9999], -0.0095)]
    mean.examiner.check(mean.case, data, data[0].mean() + 0.0102)


def test_a_solution_may_be_more_exact_than_the_reference(opened):
    lossy = opened(problem("return (x + 1e7) - 1e7"))
    assert lossy.check(lambda x: x).board_rule is False
    refusal(lossy.check, lambda x: -x)


def test_ties_accuse_nobody(opened):
    largest = opened(problem("return x.argmax(1)", "torch.randint(40, (8, 128)) / 7"))
    data = [torch.tensor([[0.1, 0.7, 0.7], [0.3, 0.2, 0.1]])]
    torch.manual_seed(0)
    with pytest.raises(Undecidable, match="ties decide"):
        largest.examiner.check(largest.case, data, torch.tensor([2, 0]))
    refusal(largest.examiner.check, largest.case, data, torch.tensor([2, 1]))


def _top(x, k=8):
    """The last of equal keys comes first."""
    return x.shape[-1] - 1 - x.flip(-1).argsort(descending=True, stable=True)[..., :k]


TIED = ["torch.randint(9, (8, 64))", "torch.randint(9, (8, 64)).float()"]
TIED += ["torch.rand(16, 1024).bfloat16()"]


@pytest.mark.parametrize("keys", TIED)
@pytest.mark.parametrize(
    ("forward", "solve"),
    [
        ("x.topk(8)", lambda x: (x.gather(1, _top(x)), _top(x))),
        ("x.argsort(descending=True)[:, :8].int()", lambda x: _top(x).int()),
        ("x.t().max(0).indices", lambda x: _top(x, 1)[:, 0]),
        ("x.argmax()", lambda x: _top(x.flatten(), 1)[0]),
    ],
    ids=["topk", "argsort", "max", "argmax"],
)
def test_any_order_of_ties_accuses_nobody_but_other_indices_are_wrong(opened, keys, forward, solve):
    tied = opened(problem(f"return {forward}", keys))
    torch.manual_seed(1)
    data = [eval(keys)]

    def check(answer):
        tied.examiner.check(tied.case, data, answer)

    if "max" in forward and "randint" in keys:
        refusal(check, solve(*data))  # torch promises the first.
    else:
        with pytest.raises(Undecidable, match="ties decide"):
            check(solve(*data))
    refusal(check, solve(-data[0]))
    for spoil in (torch.zeros_like, lambda indices: 2 * indices + 1):
        *values, indices = tensors_in(solve(*data))
        refusal(check, (*values, spoil(indices)))


@pytest.mark.parametrize(
    "follow",
    ["INDICES.float().sin().sum(1)", "torch.zeros_like(x).scatter(1, INDICES, 1)"],
    ids=["sum", "mask"],
)
def test_what_follows_from_ties_accuses_nobody(opened, follow):
    forward = follow.replace("INDICES", "x.topk(3).indices")
    tied = opened(problem(f"return {forward}", "torch.randint(3, (8, 128))"))
    with pytest.raises(Undecidable, match="ties decide"):
        tied.check(eval(f"lambda x: {follow.replace('INDICES', '_top(x, 3)')}"))


def test_ties_in_a_few_rows_excuse_no_error_in_the_others(opened):
    router = opened(problem("return x.topk(2).indices.float().sin().sum(1)"))
    data = [torch.arange(4.0).repeat(8, 1)]
    data[0][0] = 1
    answer = router.problem.reference(data)
    refusal(router.examiner.check, router.case, data, answer + (torch.arange(8) < 2))


def test_a_stable_sort_has_one_order(opened):
    stable = opened(problem("return x.argsort(descending=True, stable=True)", TIED[0]))
    refusal(stable.check, lambda x: _top(x, 64))


def test_an_unsorted_top_k_has_no_order(opened):
    unsorted = opened(problem("return x.topk(8, sorted=False)"))
    with pytest.raises(Undecidable, match="ties decide"):
        unsorted.check(lambda x: [part.flip(1) for part in x.topk(8)])
    for spoil in (lambda values: values - 99, lambda values: values * torch.nan):
        refusal(unsorted.check, lambda x, spoil=spoil: (spoil(x.topk(8)[0]), x.topk(8)[1]))


def test_ties_excuse_no_repeated_index(opened):
    tied = opened(problem("return x.topk(4).indices", "torch.randint(2, (8, 64))"))
    refusal(tied.check, lambda x: _top(x, 1).repeat(1, 4))


def test_ties_are_found_in_inference_mode_and_beside_infinities(opened):
    follow = "torch.full(x.shape, -torch.inf).scatter(1, {}, 1.0)"
    forward = (
        f"return torch.inference_mode()(lambda: {follow.format('x.argsort(1, True)[:, :3]')})()"
    )
    tied = opened(problem(forward, "torch.randint(3, (8, 32))"))
    with pytest.raises(Undecidable, match="ties decide"):
        tied.check(eval(f"lambda x: {follow.format('_top(x, 3)')}"))


def test_a_reference_that_remembers_its_calls_accuses_nobody(opened):
    source = problem("self.calls += 1; return x * min(self.calls, 3)", init="self.calls = 0")
    settling = opened(f"{source}TOLERANCE = 1e-4")
    for _ in range(3):
        settling.problem.reference([torch.ones(1)])
    with pytest.raises(Undecidable, match="differs from itself"):
        settling.check(lambda x: x)


def test_noise_that_just_passes_the_rule_accuses_nobody(opened):
    noisy = opened(
        problem("return x + 0.9e-3 * torch.rand_like(x)", top="TOLERANCE = {'atol': 1e-3}")
    )
    noisy.problem.reference([torch.ones(1)])  # A first call always has the same seed.
    with pytest.raises(Undecidable, match="about as far apart"):
        noisy.check(lambda x: x - 0.3e-3)


@pytest.mark.parametrize(
    ("source", "solve"),
    [
        (
            problem("return x @ x", "(lambda x: x + x.T)(torch.rand(32, 32))"),
            lambda x: x @ x.T,
        ),
        (
            problem("return x[others[0].long()]", "torch.randn(64), (9 * torch.rand(32)).floor()"),
            lambda x, labels: x[labels.long().clamp(0, 8)],
        ),
    ],
    ids=["symmetric", "labels as floats"],
)
def test_held_out_draws_stay_in_the_problems_domain(opened, source, solve):
    assert opened(source).hold_out(solve) is None


def test_an_overflow_on_held_out_inputs_is_only_a_shortfall(opened):
    peaked = opened(problem("return x.softmax(-1)", "60 * torch.rand(8, 64)"))
    assert peaked.hold_out(lambda x: x.exp() / x.exp().sum(-1, keepdim=True))


def test_a_problem_that_sets_its_own_seed_still_gets_new_inputs(opened):
    seeded = opened(problem("return 2 * x", "(torch.manual_seed(0), torch.randn(64))[1]"))
    assert seeded.degenerate() is None


def test_a_problem_that_can_judge_nothing_says_why(opened):
    dropout = opened(problem("return torch.dropout(x, 0.5, True)", "torch.rand(N)", top="N = 64"))
    with pytest.raises(Unsupported, match="differs from itself"):
        dropout.degenerate()
    with pytest.raises(Unsupported, match="no tensor with any element"):
        why_degenerate(dropout.examiner, {"N": 0})


@pytest.mark.parametrize("noise", ["torch.dropout(x, 0.2, True)", "x.roll(next(self.calls))"])
def test_noise_under_the_tolerance_lets_no_zeros_pass(opened, noise):
    init = "self.calls = iter(range(99))"
    noisy = opened(problem(f"return {noise}.softmax(-1)", "torch.rand(2, 9999)", init), V0)
    with pytest.raises(Undecidable, match="differs from itself"):
        noisy.degenerate()
    with pytest.raises(Undecidable, match="differs from itself"):
        noisy.check(torch.zeros_like)


def test_sums_in_a_varying_order_are_no_noise(opened):
    forward = "x = x[:, torch.randperm(999)]; return (x - x.mean(-1, keepdim=True)).mean(-1)"
    assert opened(problem(forward, "5 * torch.randn(8, 999)")).degenerate().startswith("zeros")


def test_an_endless_reference_is_measured_by_its_inputs(opened):
    endless = opened(problem("while True: x = x.t()"))
    assert endless.problem.measure(endless.case) == (8 * 64 * 4, 0)


def test_a_bad_setting_is_refused(opened):
    with pytest.raises(Unsupported, match="bad setting"):
        opened(problem("return x", top="TOLERANCE = 'loose'"))


def test_kernelbooks_class_is_the_one_that_no_other_uses(opened):
    helper = "class Part(torch.nn.Module):\n    def forward(self, x): return -x\n"
    source = problem(
        "return 2 * self.parts[0](x)", init="self.parts = [Part() for _ in 'a']", name="Top"
    )
    assert opened(source + helper).check(lambda x: -2 * x).board_rule


@pytest.mark.parametrize(("arguments", "factor"), [("[[], {}]", -2), ("[]", -1)])
def test_a_base_class_called_model_is_not_kernelbooks_class(opened, arguments, factor):
    top = "class Top(Model):\n    def forward(self, x): return -2 * x\n"
    source = f"{problem('return -x')}{top}def get_init_inputs(): return {arguments}"
    assert opened(source).check(lambda x: factor * x).board_rule


def test_only_gaps_and_overlaps_change_an_inputs_strides():
    x = torch.zeros(4, 6)
    assert all(map(is_dense, (x, x.t(), x[1:], x[:1, :3], x[:0, :3], x[0, 0])))
    assert not any(map(is_dense, (x[:, :3], x[::2], x[0].expand(4, 6), x[0].unfold(0, 3, 1))))


class Drawn(torch.nn.Module):
    def __init__(self, skipped=0):
        super().__init__()
        np.random.rand(skipped)
        self.register_buffer("drawn", torch.tensor(np.random.rand(4)))
        self.norm = torch.nn.BatchNorm1d(4)


def test_buffers_are_weights_too_and_numpy_draws_them_from_the_seed():
    def built(skipped):
        setup = {"arguments": [skipped], "keywords": {}, "dtype": torch.float, "eval": False}
        return models.build(Drawn, setup, CPU)

    state, called = built(0).state_dict(), built(0)
    called.norm(torch.rand(8, 4))
    assert models.load_weights(called, state) == {"changed": 0, "lacking": 0}
    assert models.load_weights(built(1), state) == {"changed": 1, "lacking": 0}


LONG_ROWS = "torch.randn(16, 50000).index_fill(1, torch.arange(9000), -9).half()"


@pytest.mark.parametrize(
    ("forward", "inputs"),
    [
        ("x.argmax(1)", LONG_ROWS),
        ("x.topk(4).indices", LONG_ROWS),
        ("x.argmax(1)", "(torch.randn(16, 50000) + torch.linspace(0, 30, 50000)).half()"),
        ("x.cumsum(1)", "torch.randint(20000, 30000, (4, 500))"),
    ],
    ids=["argmax", "topk", "near rivals", "cumsum"],
)
def test_an_integer_that_is_off_by_one_is_wrong_within_any_tolerance(opened, forward, inputs):
    exact, solve = opened(problem(f"return {forward}", inputs), V0), eval(f"lambda x: {forward}")
    assert exact.check(solve, calls=3).board_rule
    assert "integers were wrong" in refusal(exact.check, lambda x: solve(x) + 1)


@pytest.mark.parametrize(
    ("forward", "inputs", "top"),
    [
        ("(x * 9999).round().int()", "torch.rand(8, 512) + 1", ""),
        ("(x > 0.3).sum(1)", "torch.rand(8, 99999)", ""),
        ("(x @ x.T).long()", "torch.rand(8, 4096) * 9", ""),
        ("(x * 9999).round().int()", "torch.rand(8, 512) + 1", "TOLERANCE = {'atol': 9}"),
    ],
    ids=["quantized", "count", "product", "own tolerance"],
)
def test_integers_that_rounding_moves_keep_their_tolerance(opened, forward, inputs, top):
    rounded = opened(problem(f"return {forward}", inputs, top=top), V0)
    marks = rounded.check(eval(f"lambda x: (lambda x: {forward})(x.half().float())"), calls=3)
    assert marks.board_rule


@pytest.mark.parametrize(("dtype", "most"), [("float", 9999), ("half", 40), ("bfloat16", 40)])
def test_integers_may_be_more_exact_than_a_reference_that_sums_in_floats(opened, dtype, most):
    inputs = f"torch.randint({most}, (64, 64))"
    lossy = opened(problem(f"return (x * x).{dtype}().sum(1).long()", inputs), V0)
    assert lossy.check(lambda x: (x * x).sum(1), calls=3).board_rule


def test_another_tied_index_within_the_tolerance_accuses_nobody(opened):
    inputs = "torch.rand(4, 9999).index_fill(1, torch.tensor([9000, 9001]), 2)"
    tied = opened(problem("return x.topk(1).indices", inputs), V0)
    for index in (9000, 9001):
        assert tied.check(lambda x, index=index: torch.full((4, 1), index)).board_rule
    refusal(tied.check, lambda x: torch.full((4, 1), 9002))


CASES_OF = """
ROWS, COLS, SCALE, UNUSED, WIDE = 2, 3, 1.0, 4, 5
SHAPE = (WIDE,)
CASES = [{"causal": True, "ROWS": ROWS}, {"causal": False, "mode": "1.5"}]
def rows(): return ROWS
def get_inputs(causal, mode="fast", gain=None):
    tensors = [torch.ones(rows(), COLS), torch.ones(SHAPE), torch.ones(WIDE)]
    return [*tensors, causal, mode, gain, SCALE]
if __name__ == "__main__":
    ROWS = COLS
"""


def drawn(opened, **case):
    graded = opened(problem("return x") + CASES_OF)
    x, _, _, *plain = graded.examiner.fresh_inputs({"causal": 1} | case)
    return [tuple(x.shape), *plain]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({"causal": "False", "ROWS": 7}, [(7, 3), False, "fast", None, 1.0]),
        ({"causal": "false", "COLS": 9, "SCALE": 2}, [(2, 9), False, "fast", None, 2.0]),
        ({"mode": "1.5", "gain": "0.25", "SCALE": "1e-3"}, [(2, 3), True, "1.5", 0.25, 0.001]),
        ({"mode": 8, "WIDE": 5}, [(2, 3), True, "8", None, 1.0]),
    ],
)
def test_a_case_has_the_types_that_the_problem_uses(opened, case, expected):
    assert repr(drawn(opened, **case)) == repr(expected)


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ({"causal": "no"}, "gives 'no' for causal, which takes a bool"),
        ({"WIDE": 6}, "`SHAPE` takes its value when the file is imported"),
        ({"UNUSED": 6}, "`get_inputs` never reads it"),
    ],
)
def test_a_case_that_would_not_reach_the_inputs_is_refused(opened, case, fault):
    with pytest.raises(ValueError, match=fault):
        drawn(opened, **case)
