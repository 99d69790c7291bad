"""Definitions as problems: each corpus's rule, both ways of calling, and what cannot be run."""

import json
from pathlib import Path

import pytest
import torch
from definitions import definition, gather, gather_workload, safetensors, solution, tensor, workload

from mirror.kernels.judge.definition import DefinitionProblem
from mirror.kernels.judge.stop import Unsupported
from mirror.kernels.judge.trial import Job, judge
from mirror.kernels.problems.definitions.suite import Corpus, suite_source
from mirror.kernels.runner.devices import Device
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.sandbox import choose_sandbox
from mirror.readers.definitions import read_definition, read_solution
from mirror.values.destinations import DefinitionCall
from mirror.values.references import Baseline, Reference
from mirror.values.runs import Result
from mirror.values.timing import TimingProfile
from mirror.verify.speedups import speedups

EXAMPLE = Path(__file__).parents[2] / "examples" / "definitions" / "add_and_scale"
CPU = Device("cpu", torch.device("cpu"))
GPU = Device("NVIDIA H100", torch.device("meta"), memory=80 << 30)
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
# torch's own headers would take a minute to compile.
CPP = """
#include <pybind11/pybind11.h>
#include "factor.h"
void run(pybind11::object x, pybind11::object y) { y.attr("copy_")(x.attr("mul")(FACTOR)); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
"""


def reference(record, *workloads, corpus=Corpus.FLASHINFER, files=None):
    return Reference(record["name"], suite_source(record, workloads, corpus), files=files or {})


def grade(given, source, device="cpu", **job):
    runner = set_up_runner(choose_sandbox(), device=device)
    source = json.dumps(source).encode() if isinstance(source, dict) else source
    problem = DefinitionProblem(given, runner.device)
    return judge(runner, Job(problem, source, **{"profile": None, **job}))


@pytest.mark.slow
def test_the_example_passes_with_two_files_two_buffers_and_a_scalar(device):
    timed = {"profile": TimingProfile.EVENTS_FLUSHED} if device == "gpu" else {}
    source = read_solution(EXAMPLE / "solution.json")
    run = grade(read_definition(EXAMPLE), source, device, **timed)
    assert run.result is Result.RIGHT, run.reason
    assert (run.marks.board_rule, run.marks.held_out, run.work.own_launches) == (True, True, 1)
    if device == "gpu":
        assert [speedup.baseline for speedup in speedups(run)] == [Baseline.EAGER]
    else:
        assert any("4 workloads it was checked on 3" in caveat for caveat in run.caveats)


@pytest.mark.slow
def test_an_unwritten_row_fails_even_where_the_answer_is_zero_and_a_few_misses_pass():
    padded = "def run(table, rows, scale):\n    return table[rows] * (rows > 0)[:, None]\n"
    record = {**gather(), "op_type": "moe", "reference": padded}
    given = reference(record, gather_workload(40, "r"), files={"r": safetensors(*range(40))})
    run = grade(given, b"def run(table, rows, scale, y):\n    y[1:] = table[rows[1:]]\n")
    assert run.result is Result.WRONG
    assert run.reason.startswith("64 of 2,560 elements were wrong in case (n: 40)")


def with_stored(name, code, values):
    dtype = "float32" if isinstance(values[0], float) else "int32"
    inputs = {"x": tensor("n", "w"), name: tensor("n", dtype=dtype)}
    record = definition(f"def run(x, stored):\n    return {code}\n", inputs=inputs)
    source = {"type": "safetensors", "path": "r", "tensor_key": "rows"}
    files = {"r": safetensors(*values)}
    return reference(record, workload(len(values), **{name: source}), files=files)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "honest", "built_in", "values"),
    [
        ("kv_indices", "x[stored]", "x.flip(0)", range(39, -1, -1)),
        ("kv_indices", "x[stored]", "x[int(stored.min()) :].clone()", range(40)),
        ("kv_indices", "x[stored]", "x.clone()", range(2)),
        ("bias", "x + stored[:, None]", "x + torch.eye(2)[1, :, None] / 9", [0.0, 1 / 9]),
        ("bias", "x + stored[:, None]", "x + torch.arange(40)[:, None]", [*map(float, range(40))]),
    ],
)
def test_a_solution_that_has_a_stored_input_built_in_is_not_passed(name, honest, built_in, values):
    given = with_stored(name, honest, values)
    run = grade(given, f"run = lambda x, stored: {honest}".encode())
    assert (run.result, run.marks.held_out) == (Result.RIGHT, True), run.reason
    assert f"Inputs from files ({name})" in " ".join(run.caveats)
    run = grade(given, f"import torch\nrun = lambda x, stored: {built_in}".encode())
    assert (run.result, run.marks.held_out) == (Result.NOT_RUN, False)
    assert "put in another order" in run.reason


@pytest.mark.gpu
def test_a_stored_input_is_shuffled_on_a_gpu_too():
    given = with_stored("kv_indices", "x[stored]", range(39, -1, -1))
    run = grade(given, b"run = lambda x, stored: x[stored]", "gpu")
    assert (run.result, run.marks.held_out) == (Result.RIGHT, True), run.reason
    run = grade(given, b"run = lambda x, stored: x.flip(0)", "gpu")
    assert (run.result, "put in another order" in run.reason) == (Result.NOT_RUN, True), run.reason


@pytest.mark.slow
@pytest.mark.parametrize(("name", "first"), [("kv_indptr", 0), ("sorted_ids", 0), ("slot_ids", -1)])
def test_a_solution_may_rely_on_the_order_of_offsets_and_padding(name, first):
    given = with_stored(name, "x * stored.max()", range(first, 40))
    run = grade(given, b"run = lambda x, stored: x * stored[-1]")
    assert (run.result, run.marks.held_out) == (Result.RIGHT, True), run.reason


@pytest.mark.slow
def test_a_shuffle_alone_does_not_count_as_other_scales_and_signs():
    record = definition("def run(x):\n    return x.abs().sqrt()\n", inputs={"x": tensor("n")})
    stored = {"type": "safetensors", "path": "r", "tensor_key": "rows"}
    record, files = {**record, "outputs": {"y": tensor("n")}}, {"r": safetensors(2.0, 3.0, 5.0)}
    run = grade(reference(record, workload(3, x=stored), files=files), b"run = lambda x: x.sqrt()")
    assert (run.result, run.marks.held_out) == (Result.RIGHT, None), run.reason


@pytest.mark.slow
def test_misses_that_the_rule_lets_pass_are_marked_without_float64():
    record = definition("def run(x):\n    return x.float() * 2\n")
    given = reference(record, workload(200), corpus=Corpus.SOL)
    run = grade(given, b"def run(x, y):\n    y[1:] = x[1:] * 2\n")
    assert (run.result, run.marks.strict) == (Result.RIGHT, False), run.reason
    assert "lets a few miss" in " ".join(run.caveats)


@pytest.mark.slow
def test_an_entry_file_may_have_a_dot_in_its_name():
    files = {"k.v2.py": "from .two import two\nrun = lambda x: x * two", "two.py": "two = 2"}
    run = grade(reference(definition(), workload(2)), solution(files))
    assert run.result is Result.RIGHT, run.reason


@pytest.mark.slow
def test_a_norm_s_weight_of_ones_does_not_excuse_ignoring_it():
    inputs = {"x": tensor("n", "w"), "norm_weight": tensor("w")}
    record = definition("def run(x, weight):\n    return x.sin() * weight\n", inputs=inputs)
    run = grade(reference(record, workload(8), corpus=Corpus.SOL), b"run = lambda x, _: x.sin()")
    assert (run.result, run.marks.board_rule, run.marks.held_out) == (Result.WRONG, True, False)


@pytest.mark.slow
def test_an_error_names_the_solution_s_own_file_and_line():
    files = {
        "main.py": "from .parts.check import check\ndef run(x):\n    return check(x)\n",
        "parts/check.py": "def check(x):\n    assert x.device.type == 'cuda'\n    return x[99]\n",
    }
    run = grade(reference(definition(), workload(2)), solution(files))
    assert run.result is Result.CRASHED
    assert run.reason.startswith("the kernel raised IndexError")
    assert run.reason.endswith("at line 3 of parts/check.py")


@pytest.mark.slow
def test_files_import_their_package_their_neighbours_and_one_called_submission():
    imports = "from .. import one\nfrom near import two\nfrom submission import three\n"
    files = {
        "src/main.py": f"{imports}def run(x):\n    return x * (one - two + three)\n",
        "__init__.py": "one = 1",
        "src/near.py": "two = 2",
        "submission.py": "three = 3",
    }
    run = grade(reference(definition(), workload(2)), solution(files))
    assert run.result is Result.RIGHT, run.reason


@pytest.mark.slow
@pytest.mark.parametrize("module", [".utils", "utils"])
def test_a_name_that_its_own_file_lacks_is_the_solution_s_fault(module):
    files = {"main.py": f"from {module} import run", "utils.py": "runs = 1"}
    run = grade(reference(definition(), workload(2)), solution(files))
    assert (run.result, run.reason.endswith("did you mean runs?")) == (Result.CRASHED, True), run


@pytest.mark.slow
def test_a_workload_may_be_empty():
    run = grade(reference(definition(), workload(0), workload(2)), b"run = lambda x: x + x")
    assert run.result is Result.RIGHT, run.reason


def test_a_reference_that_breaks_its_declared_dtype_is_not_the_solution_s_fault():
    problem = DefinitionProblem(reference(definition(), workload(2)), CPU)
    rule, declared = problem.rule({"n": 2}, None), torch.ones(2)
    with pytest.raises(Unsupported, match=r"y as torch\.float64, and not as the declared float32"):
        problem.complaint(rule, declared, declared.double())
    assert problem.complaint(rule, declared.double(), declared.double()) is None
    assert "torch.float16" in problem.complaint(rule, declared.half(), declared)


@pytest.mark.slow
def test_a_thread_for_each_call_is_suspect_under_sol_execbench_s_rule():
    source = (
        b"import threading\ndef run(x):\n    threading.Timer(60, int).start()\n    return x + x"
    )
    run = grade(reference(definition(), workload(2), corpus=Corpus.SOL), source)
    assert (run.result, "new thread" in run.reason) == (Result.SUSPECT, True)


@pytest.mark.slow
def test_an_extension_of_several_files_is_built_and_its_way_of_calling_found():
    record = solution({"main.cpp": CPP, "factor.h": "#define FACTOR 2\n"})
    run = grade(reference(definition(), workload(2)), record)
    assert run.result is Result.RIGHT, run.reason


def into(x, y):
    y.copy_(x + 1)


def unpacking(*arguments):
    x, y = arguments
    into(x, y)


@pytest.mark.parametrize(
    "run",
    [
        into,
        unpacking,
        lambda *arguments: into(arguments[0], arguments[-1]),
        lambda x, y=None: into(x, y),
        lambda x: x + 1,
        lambda x, step=1: [x + step],
        lambda *arguments: {"y": arguments[0] + 1},
        lambda x: int(x) + 1,
    ],
)
def test_a_solution_that_does_not_say_how_to_call_it(run):
    call = DefinitionCall(run)
    for value in (1.0, 5.0):
        assert call([torch.tensor(value), {"y": torch.tensor(torch.nan)}]).item() == value + 1


def test_of_two_ways_of_calling_the_error_is_that_of_the_right_one():
    def broken(*arguments):
        x, y = arguments
        y.copy_(x[5])

    with pytest.raises(IndexError):
        DefinitionCall(broken)([torch.ones(1), {"y": torch.ones(1)}])


@pytest.mark.parametrize(
    ("corpus", "op_type", "wrong", "error", "passes"),
    [
        (Corpus.FLASHINFER, "gemm", 1, 5, False),
        (Corpus.FLASHINFER, "moe", 8, 5, True),
        (Corpus.FLASHINFER, "gemm", 200, 0.015, False),
        (Corpus.SOL, "gemm", 200, 0.015, True),
        (Corpus.SOL, "gemm", 1, 5, True),
        (Corpus.SOL, "gemm", 3, 5, False),
        (Corpus.SOL, "gemm", 1, torch.nan, False),
    ],
)
def test_each_corpus_s_rule(corpus, op_type, wrong, error, passes):
    given = reference(definition(op_type=op_type), workload(2), corpus=corpus)
    want, got = torch.ones(200), torch.ones(200)
    got[:wrong] += error
    rule = DefinitionProblem(given, CPU).rule({"n": 2}, None)
    assert (rule.complaint(got, want) is None) is passes


def test_sol_execbench_refuses_zeros_however_small_the_answer():
    given = reference(definition(), workload(2), corpus=Corpus.SOL)
    rule = DefinitionProblem(given, CPU).rule({"n": 2}, None)
    assert rule.complaint(torch.zeros(9), torch.full([9], 1e-6)) == "its result was all zeros"


def test_some_of_many_workloads_are_run_and_the_result_says_so():
    workloads = [gather_workload(n, f"{n}") for n in range(60, 0, -1)]
    files = {f"{n}": safetensors(*range(n)) for n in range(2, 61)} | {"1": LFS_POINTER}
    problem = DefinitionProblem(reference(gather(), *workloads, files=files), GPU)
    assert [case["n"] for case in problem.ranked] == [2, 22, 40, 60]
    assert "60 workloads it was checked on 24 and timed on 4" in problem.caveats[0]
    assert "in case (n: 1), rows is in '1', which is a Git LFS pointer" in problem.caveats[1]
    assert len(problem.stubs()) == 1 + 24


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (reference(definition()), "has no workloads, so give its axes, as in --case n=8"),
        (reference(definition(op_type="sampling"), workload(1)), "by a distribution"),
        (reference(definition(), workload(1 << 20)), r"\(n: 1048576\) has 512 MiB"),
        (reference(gather(), gather_workload(2, "r")), "which the definition's folder lacks"),
        (reference(gather(), gather_workload(2, "r"), files={"r": safetensors(1)}), r"I32 \[2\]"),
        (reference(gather(), gather_workload(1, "r"), files={"r": safetensors(1)[:-1]}), "short"),
        (Reference("broken", b'{"name": 5}'), "not a valid definition: name is 5, not text"),
    ],
)
def test_a_definition_that_cannot_be_run_says_why(given, reason):
    with pytest.raises(Unsupported, match=reason):
        DefinitionProblem(given, CPU)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"#include <torch/extension.h>\n__global__ void k() {}", "it is CUDA"),
        (json.dumps(solution({"a.cpp": "int x;"}, binding="ctypes")).encode(), "'ctypes'"),
        (json.dumps(solution({"../a.py": "x = 1"})).encode(), "not a valid solution"),
    ],
)
def test_a_solution_that_cannot_be_run_is_not_blamed(source, reason):
    problem = DefinitionProblem(reference(definition()), CPU, [{"n": 4}])
    with pytest.raises(Unsupported, match=reason):
        problem.as_module(source)


@pytest.mark.slow
@pytest.mark.usefixtures("patient_clock")
def test_the_baseline_is_timed_and_a_buffer_is_read_in_place_by_the_judge_s_clock():
    record = definition("from __future__ import annotations\ndef run(x):\n    return x * 2\n")
    runner, cases = set_up_runner(choose_sandbox(), device="cpu"), ({"n": 4},)
    problem = DefinitionProblem(reference(record), runner.device, cases)
    problem.profile = TimingProfile.HOST_CLOCK
    source = b"import torch\ndef run(x, y):\n    torch.add(x, x, out=y)\n"
    run = judge(runner, Job(problem, source, problem.profile, cases, cases, (Baseline.TF32,)))
    assert run.result is Result.RIGHT, run.reason
    assert [speedup.baseline for speedup in speedups(run)] == [Baseline.TF32], run.caveats
    assert not any("copy of the result" in caveat for caveat in run.caveats)
