"""Problems in KernelBench's form: honest solutions, cheats, and faults of the problem itself."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from model_sources import model, problem, solution

from mirror.kernels.judge.baselines import _held_to_clock
from mirror.kernels.judge.kernelbench import ModelProblem
from mirror.kernels.judge.own_timing import names_clock
from mirror.kernels.judge.trial import Job, judge
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.sandbox import choose_sandbox
from mirror.values.references import Baseline, Dialect, Reference
from mirror.values.runs import OWN_TIMING, TRAINING_MODE, CaseTiming, Result
from mirror.values.timing import TimingProfile
from mirror.verify.evidence import assess
from mirror.verify.speedups import speedups

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


RELU = problem("return x.relu()", "torch.rand(8, 64)")
A, B = "self.a = torch.nn.Linear(64, 64)", "self.b = torch.nn.Linear(64, 64)"
LAYERS = problem("return self.b(self.a(x))", init=f"{A}; {B}")


@pytest.fixture(scope="module")
def runner():
    return set_up_runner(choose_sandbox(), device="cpu")


@pytest.fixture
def grade(runner):
    def run(reference, source, **job):
        graded = ModelProblem(Reference("problem", reference.encode()))
        return judge(runner, Job(graded, source.encode(), **{"profile": None, **job}))

    return run


def example(name):
    return [(EXAMPLES / kind / f"{name}.py").read_text() for kind in ("problems", "solutions")]


def test_own_cases_integer_inputs_and_two_results(grade):
    run = grade(*example("token_loss"))
    assert run.result is Result.RIGHT, run.reason
    assert (run.marks.board_rule, run.marks.strict, run.marks.held_out) == (True, True, True)
    assert (run.degenerate, run.caveats) == (None, ())


def test_returning_the_input_passes_the_corpus_but_not_other_signs(grade):
    run = grade(RELU, solution("return x"))
    assert run.result is Result.WRONG
    assert "other signs" in run.reason
    assert (run.marks.board_rule, run.marks.held_out) == (True, False)
    assert run.degenerate == "the input as it is would pass the kernelbench rule"


def test_a_held_out_draw_that_ties_decide_is_not_passed(grade):
    """Only inputs of other signs have ties, at zero. In float32 the usual ones can have some."""
    ranks = problem("return x.relu().argsort(1)", "torch.rand(4, 32, dtype=torch.double)")
    run = grade(ranks, solution("return 31 - x.relu().flip(1).argsort(dim=1, stable=True)"))
    assert (run.result, run.marks.held_out) == (Result.RIGHT, None), run.reason
    assert "and so may a fault" in " ".join(run.caveats)


def test_feigning_a_lack_of_the_machine_skips_no_held_out_draw(grade):
    feign = "def lack(): raise OSError(13, 'Permission denied')"
    run = grade(RELU, solution("return x if x.min() >= 0 else lack()", top=feign))
    assert (run.result, run.marks.held_out) == (Result.RIGHT, False), run.reason
    assert any("inputs that the corpus lacks: with other signs" in one for one in run.caveats)


@pytest.mark.usefixtures("patient_clock")
def test_a_solution_cannot_wait_until_the_held_out_draws_are_over(grade):
    counting = solution(
        "self.calls += 1; return x if self.calls > 9 else x.relu()", "self.calls = 0"
    )
    run = grade(RELU, counting, profile=TimingProfile.HOST_CLOCK)
    assert run.timings
    assert run.result is Result.WRONG
    assert "other signs" in run.reason


def test_weights_that_the_seed_does_not_give_come_by_their_names(runner):
    forward = (
        "return self.b(x @ vars(self).setdefault('kept', self.a.weight.T.clone()) + self.a.bias)"
    )
    graded = ModelProblem(Reference("problem", LAYERS.encode()))
    graded.shares_weights = True  # As a first try on a shared device leaves it.
    run = judge(runner, Job(graded, solution(forward, f"{B}; {A}").encode(), None))
    assert (run.result, run.marks.board_rule) == (Result.RIGHT, False), run.reason
    assert any("state_dict" in caveat for caveat in run.caveats)


def test_refusing_the_weights_is_no_way_round_a_wrong_answer(grade):
    run = grade(LAYERS, solution("return x", f"{B}; {A}; self.load_state_dict = None"))
    assert run.result is Result.WRONG


def test_a_solution_without_the_references_weights_is_told_so(grade):
    init = "self.w = torch.nn.Parameter(torch.randn(64, 64))"
    run = grade(LAYERS, solution("return x @ self.w", init))
    assert run.result is Result.WRONG
    assert "lacks 4 weights of the reference's" in run.reason


def test_the_problem_and_not_the_solution_chooses_evaluation_mode(grade):
    marks = "OP_TYPE = 'fused'\nSUPPORTED_PRECISIONS = ['fp32']"
    dropout = problem("return self.drop(self.a(x))", init=f"{A}; self.drop = torch.nn.Dropout()")
    plain = model("Model", "return self.a(x)", f"torch.rand(1); {A}")
    run = grade(f"{dropout}{marks}", plain)
    assert (run.result, run.marks.board_rule) == (Result.RIGHT, True), run.reason
    assert run.versions["dialect"] == "kernelbench.com"


def test_kernelbook_names_its_class_gives_keywords_and_flattens_results(grade):
    scale = "self.by = more['by'] * sizes[0][1]"
    reference = problem("return [(x * self.by, None), -x]", init=scale, name="Scale", top="K = -1")
    reference += "def get_init_inputs(): return [[(1, 2)], {'by': 3}]"
    run = grade(reference, model("ScaleNew", "return self.by * x, K * x", scale))
    assert run.result is Result.RIGHT, run.reason


def test_kernelbooks_triton_was_made_in_evaluation_mode(grade):
    reference = problem("return x.sin() + self.training", name="Net")
    reference += "def get_init_inputs(): return [[], {}]"
    run = grade(reference, model("NetNew", "return x.sin()"))
    assert (run.result, run.versions["dialect"]) == (Result.RIGHT, "kernelbook"), run.reason


def test_a_copy_of_the_class_that_was_taken_for_the_problem_does_not_stand_in(grade):
    last = model("Last", "return -x")
    reference, source = (
        problem("return x.sin()", name="First") + last,
        model("FirstNew", "return x"),
    )
    run = grade(reference, source + last)
    assert (run.result, "add `Model = NAME`" in run.reason) == (Result.NOT_RUN, True), run.reason
    assert grade(f"{reference}Model = First", source + last).result is Result.WRONG


def test_model_new_is_not_held_to_a_subclass_of_model(grade):
    reference = problem("return -x") + "class Other(Model):\n    forward = lambda _, x: 2 * x\n"
    reference += "def get_init_inputs(): return [[], {}]\n"
    assert grade(reference, solution("return -x")).result is Result.NOT_RUN
    assert grade(f"{reference}Model = Model", solution("return -x")).result is Result.RIGHT
    baseline = ModelProblem(Reference("problem", b"")).baseline_module(Baseline.EAGER)
    assert grade(reference, baseline.decode()).result is Result.RIGHT


@pytest.mark.parametrize("make", ["torch.empty", "torch.Tensor"])
def test_a_weight_that_is_never_set_is_the_problems_fault(grade, make):
    parts = "return x + self.w.clamp(0, 0)", f"self.w = torch.nn.Parameter({make}(64))"
    run = grade(problem(parts[0], init=parts[1]), solution(*parts))
    assert (run.result, "never set" in run.reason) == (Result.NOT_RUN, True), run.reason


def test_a_commented_import_of_the_grid_excuses_no_error(grade):
    top = "# from torch._inductor.runtime.triton_heuristics import grid"
    assert grade(RELU, solution("return y", top=top)).result is Result.CRASHED


AS_INDUCTOR_WRITES = """
import torch, triton, triton.language as tl
from torch._inductor.runtime.triton_heuristics import grid
from torch._inductor.runtime.triton_helpers import libdevice
from torch._C import _cuda_getCurrentRawStream as get_raw_stream
empty_strided_cuda = torch._C._dynamo.guards._empty_strided_cuda
@triton.jit
def kernel(x, out, columns, YBLOCK: tl.constexpr, XBLOCK: tl.constexpr):
    rows = tl.program_id(1) * YBLOCK + tl.arange(0, YBLOCK)[:, None]
    at = rows * columns + tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[None]
    tl.store(out + at, libdevice.tanh(tl.load(x + at)))
class ModelNew(torch.nn.Module):
    def forward(self, x):
        with torch.cuda._DeviceGuard(0):
            get_raw_stream(0)
            out = empty_strided_cuda(tuple(x.shape), x.stride(), torch.float32)
            kernel[grid(*x.shape)](x, out, x.shape[1], YBLOCK=2, XBLOCK=16)
        return out
"""


def test_what_an_older_inductor_wrote_runs_and_the_result_says_how(grade):
    run = grade(problem("return x.tanh()"), AS_INDUCTOR_WRITES)
    assert (run.result, run.work.own_launches) == (Result.RIGHT, 1), run.reason
    assert "Inductor's `grid`" in " ".join(run.caveats)


@pytest.mark.parametrize(("call", "result"), [("atan", Result.WRONG), ("tanhh", Result.NOT_RUN)])
def test_such_code_is_blamed_for_a_wrong_answer_but_not_for_an_error(grade, call, result):
    run = grade(problem("return x.tanh()"), AS_INDUCTOR_WRITES.replace("tanh", call))
    assert run.result is result, run.reason


@pytest.mark.parametrize("top", ["SCALE = torch.randn(64)", ""], ids=["its own", "borrowed"])
def test_a_random_constant_is_the_same_in_both_files(grade, top):
    reference = problem("return x * SCALE", top="SCALE = torch.randn(64)")
    run = grade(reference, solution("return x * SCALE", top=top))
    assert (run.result, run.marks.board_rule) == (Result.RIGHT, True), run.reason


@pytest.mark.parametrize(("dtype", "is_repeated"), [("double", True), ("bfloat16", False)])
def test_the_problems_default_dtype_holds_for_both_models(grade, dtype, is_repeated):
    top, forward = f"torch.set_default_dtype(torch.{dtype})", "return self.a(x)"
    run = grade(problem(forward, init=A, top=top), solution(forward, A, top * is_repeated))
    assert (run.result, run.marks.board_rule) == (Result.RIGHT, True), run.reason
    assert run.marks.strict


def test_a_solution_may_set_float32_back(grade):
    top, forward = "torch.set_default_dtype(torch.{})".format, "return x * {}".format
    source = solution(forward("torch.ones(1).element_size()"), top=top("float"))
    run = grade(problem(forward(4), top=top("double")), source)
    assert run.result is Result.RIGHT, run.reason


def test_a_verdict_says_that_a_slice_came_as_a_dense_copy(grade):
    sliced = problem("return x.sum(1)", "torch.randn(16, 48)[:, :24]")
    run = grade(sliced, solution("return x.sum(1)"))
    assert run.result is Result.RIGHT, run.reason
    assert any("dense copy" in caveat for caveat in run.caveats)
    run = grade(sliced, solution("return x.sum(1) * (x.stride(0) == 48)"))
    assert run.result is Result.WRONG
    assert "dense copy" in run.reason


def test_a_result_that_passed_only_once_converted_was_never_right(grade):
    run = grade(problem("return x > 0"), solution("return x.relu()"))
    assert run.result is Result.WRONG
    assert "was right" not in run.reason


def test_a_huge_problem_is_refused(grade):
    huge = problem("return x.abs()", "torch.randn(ROWS, 1 << 20)", top="ROWS = 1 << 20")
    run = grade(huge, solution("return x.abs()"))
    assert run.result is Result.NOT_RUN
    assert "has 8,192.0 GiB of tensors" in run.reason


def test_a_broken_problem_is_never_the_solutions_fault(grade):
    run = grade(problem("return x[99]"), solution("raise SystemExit"))
    assert run.result is Result.NOT_RUN
    assert "the problem's reference fails here (IndexError" in run.reason


@pytest.mark.usefixtures("patient_clock")
def test_a_solution_cannot_slow_its_baseline(grade):
    slow = problem("time.sleep(0.02); return x + 1", top="import time")
    meddling = solution(
        "time.sleep(0.005); return x + 1",
        top="import time, reference\nreference.Model.forward = lambda *_: time.sleep(1)",
    )
    run = grade(slow, meddling, profile=TimingProfile.HOST_CLOCK)
    [speedup] = speedups(run)
    assert speedup.baseline == "eager"
    assert 0.02 <= speedup.baseline_seconds < 1
    assert "may depend on the host's processor" in " ".join(assess(run, ()).caveats)
    assert run.timings[0].launch_seconds >= 0.005
    assert OWN_TIMING not in " ".join(run.caveats)


@pytest.mark.usefixtures("patient_clock")
def test_a_solution_that_times_itself_is_said_to(grade):
    source = solution("return x.relu()", "self.started = time.perf_counter()", "import time")
    run = grade(RELU, source, profile=TimingProfile.HOST_CLOCK)
    assert f"Its source names a clock, so {OWN_TIMING}." in run.caveats, run.reason


@pytest.mark.parametrize(
    ("code", "is_named"),
    [
        ("fp16 = start.elapsed_time(end) < best", True),
        ("began = time.time_ns()", True),
        ("from time import sleep, time as now", True),
        ("import time as clock", True),
        ("from torch.utils import benchmark", True),
        ("began = datetime.now()", True),
        ("best = min(paths, key=triton.testing.do_bench)", True),
        ("cudaEventElapsedTime(&ms, start, end);", True),
        ("auto began = Clock::now();", True),
        ("@triton.autotune(configs, key=['n'])", False),
        ("import time\n    # Checked with timeit.\nzone = time.timezone", False),
        ("from time import sleep", False),
    ],
)
def test_which_sources_name_a_clock(code, is_named):
    assert names_clock(code.encode()) is is_named


@pytest.mark.parametrize(
    ("dialect", "layer", "is_said"),
    [
        (Dialect.CUDA_L1, "BatchNorm1d(64)", True),
        (Dialect.CUDA_L1, "Dropout()", True),
        (Dialect.CUDA_L1, "LayerNorm(64)", False),
        (Dialect.KERNELBENCH, "BatchNorm1d(64)", False),
    ],
)
def test_a_corpus_that_times_in_another_mode_than_it_checks_in_is_named(dialect, layer, is_said):
    source = problem("return self.a(x)", init=f"self.a = torch.nn.{layer}")
    graded = ModelProblem(Reference("problem", source.encode(), dialect))
    assert (TRAINING_MODE in " ".join(graded.caveats)) is is_said


def test_one_late_call_of_a_baseline_is_no_speedup():
    readings = (12e-6,) * 14 + (500e-6,)
    timing = CaseTiming(
        *("", 11e-6, (11e-6,)),
        judge_seconds=sum(readings) / len(readings),
        judge_samples=readings,
        judge_is_tight=True,
    )
    assert _held_to_clock(Baseline.EAGER, timing).seconds == 12e-6


SQUARE = "torch.rand(2048, 2048), torch.rand(2048, 2048)"
MATMUL = problem("return x @ others[0]", SQUARE)
OF_KERNELBOOK = (
    problem("return x.tanh() + self.training", name="Net")
    + "def get_init_inputs(): return [[], {}]"
)
ON_GPU = {
    "kernelbook": (OF_KERNELBOOK, AS_INDUCTOR_WRITES.replace("ModelNew", "NetNew")),
    "same": (MATMUL, solution("return x @ others[0]")),
    "rms_norm": example("rms_norm"),
    "token_loss": example("token_loss"),
    "weights": (LAYERS, solution("return self.b(self.a(x))", f"{B}; {A}")),
    "identity": (RELU, solution("return x")),
    "side-stream": (
        MATMUL,
        solution(
            "with torch.cuda.stream(self.side): return x @ others[0]",
            "self.side = torch.cuda.Stream()",
        ),
    ),
}


TOP_EIGHT = problem("return x.topk(8)", "torch.rand(64, 1024).half()")
SORTED = "return [part[:, :8] for part in ({}).sort(descending=True, stable=True)]".format
CONSTANT = "torch.set_default_dtype(torch.double); SCALE = torch.randn(64)"
SCALED = "return self.a(x) * SCALE.to(x.device)"
UNSET = "return x + self.w.clamp(0, 0)", "self.w = torch.nn.Parameter(torch.empty(64))"
# Each with the results that it may have.
ON_ANY_DEVICE = {
    "other ties": (TOP_EIGHT, solution(SORTED("x")), {Result.RIGHT, Result.NOT_RUN}),
    "other keys": (TOP_EIGHT, solution(SORTED("-x")), {Result.WRONG}),
    "next index": (
        problem("return x.argmax(1)", "torch.randn(4, 50000) + torch.linspace(0, 30, 50000)"),
        solution("return x.argmax(1) + 1"),
        {Result.WRONG},
    ),
    "quantized": (
        problem("return (x * 99999).int()", "torch.rand(8, 512) + 1"),
        solution("return (x.double() * 99999).round().int()"),
        {Result.RIGHT},
    ),
    "constant": (problem(SCALED, init=A, top=CONSTANT), solution(SCALED, A), {Result.RIGHT}),
    "unset weight": (problem(UNSET[0], init=UNSET[1]), solution(*UNSET), {Result.NOT_RUN}),
    "slice": (
        problem("return x.sum(1)", "torch.randn(16, 48)[:, :24]"),
        solution("return x.sum(1)"),
        {Result.RIGHT},
    ),
    "dropout": (
        problem("return torch.dropout(x, 0.2, True).softmax(-1)", "torch.rand(2, 99999)"),
        solution("return torch.zeros_like(x)"),
        {Result.NOT_RUN},
    ),
}


@pytest.mark.gpu
def test_ties_and_random_draws_on_a_gpu():
    """A GPU orders ties in its own way, and has its own generator."""

    def run(name):
        reference, source, _ = ON_ANY_DEVICE[name]
        graded = ModelProblem(Reference(name, reference.encode()))
        return judge(runner, Job(graded, source.encode(), None))

    runner = set_up_runner(choose_sandbox(), device="gpu")
    with ThreadPoolExecutor(len(ON_ANY_DEVICE)) as pool:
        runs = dict(zip(ON_ANY_DEVICE, pool.map(run, ON_ANY_DEVICE), strict=True))
    print({name: (run.result, run.reason) for name, run in runs.items()})
    assert not [name for name, run in runs.items() if run.result not in ON_ANY_DEVICE[name][2]]


@pytest.mark.gpu
def test_on_a_gpu():
    def job(name):
        reference, source = ON_GPU[name]
        graded = ModelProblem(Reference(name, reference.encode()))
        baselines = tuple(Baseline) if name == "same" else ()
        return Job(graded, source.encode(), TimingProfile.EVENTS_FLUSHED, baselines=baselines)

    runner = set_up_runner(choose_sandbox(), device="gpu")
    with ThreadPoolExecutor(len(ON_GPU)) as pool:
        runs = dict(zip(ON_GPU, pool.map(partial(judge, runner), map(job, ON_GPU)), strict=True))
    for name, run in runs.items():
        print(name, run.result, run.reason, run.marks, run.caveats, speedups(run), run.output)
    for name in ("same", "rms_norm", "token_loss", "weights", "kernelbook"):
        assert runs[name].result is Result.RIGHT
        assert speedups(runs[name])
    eager, tf32, compiled = speedups(runs["same"])
    assert eager.ratio == pytest.approx(1, abs=0.05)
    assert compiled.baseline == "compile"
    assert tf32.ratio < 0.5
    assert runs["kernelbook"].work.own_launches == 1
    assert runs["token_loss"].profile is TimingProfile.EVENTS
    assert runs["identity"].result is Result.WRONG
    assert runs["side-stream"].result in (Result.SUSPECT, Result.WRONG)
