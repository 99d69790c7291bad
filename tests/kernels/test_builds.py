"""Extensions are compiled once, with a real ninja and compiler, and before the kernel's run."""

import os
import subprocess
import sys
from copy import copy
from dataclasses import replace

import pytest
from model_sources import problem as model_problem

from mirror.kernels.builder import ninja
from mirror.kernels.builder.__main__ import lazy_builds
from mirror.kernels.judge.kernelbench import ModelProblem
from mirror.kernels.judge.neighbours import builders_may_explain, sharing_may_explain
from mirror.kernels.judge.trial import Job, judge
from mirror.kernels.problems import load_problem
from mirror.kernels.problems.boards import timing_profile
from mirror.kernels.runner.build_cache import BuildCache, users_cache
from mirror.kernels.runner.builds import _collect, build_ahead
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.runner.workspace import open_workspace
from mirror.kernels.sandbox import Unconfined, choose_sandbox
from mirror.values.references import Reference
from mirror.values.runs import CaseTiming, Result, Run

COMMANDS = """
rule cc
  command = touch .ran; {compiler} -I{scratch}/headers {flags} $in -o $out
build answer: cc {scratch}/build/main.c
"""
PROGRAM = '#include "answer.h"\nint main(void) { return ANSWER; }'


@pytest.fixture
def build(tmp_path):
    """Builds in a new scratch folder. Gives ninja's result, and whether the real ninja ran."""
    (records := tmp_path / "records").mkdir()

    def run(mode, compiler="cc", flags="", program=PROGRAM, header="#define ANSWER 7", **variables):
        scratch = tmp_path / f"scratch{len(os.listdir(tmp_path))}"  # noqa: PTH208
        for name, text in {
            "build/build.ninja": COMMANDS.format(compiler=compiler, flags=flags, scratch=scratch),
            "build/main.c": program,
            "headers/answer.h" if header else "headers/other.h": header,
            ".cache/differs": str(scratch),
        }.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_text(text)
        done = subprocess.run(
            [sys.executable, "-I", "-S", ninja.__file__, mode, records, "-v", "-j", "2"],
            cwd=scratch / "build",
            env={"PATH": os.environ["PATH"], "MIRROR_SCRATCH": str(scratch), **variables},
            capture_output=True,
            text=True,
        )
        answer = done.returncode == 0 and subprocess.run(scratch / "build/answer").returncode
        return answer or done.stdout, (scratch / "build/.ran").exists()

    return run


def test_a_build_is_replayed_only_for_the_same_commands_and_files(build):
    assert build("record") == (7, True)
    assert build("replay") == (7, False)
    assert build("replay", header="#define ANSWER 8") == (8, True)
    assert build("replay", program="int main(void) { return 9; }") == (9, True)
    assert build("replay", flags="-O2") == (7, True)
    assert build("replay", NVCC_APPEND_FLAGS="-G") == (7, True)


def test_a_compilers_error_is_replayed_unless_a_file_has_appeared(build):
    build("record", header="")
    output, compiled = build("replay", header="")
    assert ("answer.h: No such file" in output, compiled) == (True, False)
    assert "<scratch>" not in output
    assert build("replay") == (7, True)


@pytest.mark.parametrize(
    "command",
    [
        {"compiler": "true -arch=native; cc"},
        {"compiler": "echo 'fatal error: Killed signal terminated program'; false"},
    ],
)
def test_what_would_go_otherwise_in_the_run_is_not_recorded(build, command):
    build("record", **command)
    assert build("replay", **command)[1]


def test_the_functions_that_compile_on_the_first_call_are_found():
    names = {"__name__": "submission"}
    source = """
import functools
from torch.utils.cpp_extension import load_inline as make
def _compile(name): return make(name, "")
@functools.cache
def cached(verbose=False): return _compile("a")
def imports_late():
    from torch.utils.cpp_extension import load
    return load("b", [])
def unused(): return _compile("c")
def no_build(): return 1
class Launcher:
    def launch(self): return [imports_late() for _ in "a"]
def custom_kernel(data): return cached(), Launcher().launch(), no_build()
"""
    exec(source, names)
    found = lazy_builds(names, "custom_kernel")
    assert [function.__name__ for function in found] == ["cached", "imports_late", "Launcher"]


LAZY = """
import ctypes, functools, os, pathlib
from torch.utils.cpp_extension import load_inline

home = pathlib.Path.home()
print("left by the builder:", (home / ".note").exists())
(home / ".note").write_text("")

@functools.cache
def library():
    try:
        has_gpu = bool(open({node!r}))
    except OSError:
        has_gpu = False
    assert has_gpu == ("CUDA_VISIBLE_DEVICES" not in os.environ)
    code = 'extern "C" int one() {{ return 1; }}'
    path = load_inline("one", code, is_python_module=False, no_implicit_headers=True)
    print("compiled in its run:", any(home.rglob(".ninja_log")))
    return ctypes.CDLL(path)

def custom_kernel(data):
    return data[0] + data[1] * library().one()
"""


@pytest.mark.slow
def test_a_kernel_gets_its_build_and_nothing_else_of_the_builders(tmp_path):
    (node := tmp_path / "gpu").touch()
    runner = set_up_runner(choose_sandbox(), device="cpu")
    runner = replace(runner, device=replace(runner.device, nodes=(node,)))
    problem, source = load_problem("vectoradd_v2"), LAZY.format(node=str(node)).encode()
    run = judge(runner, Job(problem, source, None, tests=({"size": 4},)))
    assert run.result == "right", run
    assert "left by the builder: False" in run.output
    assert "compiled in its run: False" in run.output

    # With no time for a builder, only the cache can answer.
    hurried = replace(runner, timeout=0.01)
    assert len(build_ahead(hurried, problem, source)) == 1
    assert not build_ahead(hurried, problem, source + b"\n")
    newer = replace(runner.toolchain, site_packages=(tmp_path,))
    assert not build_ahead(replace(hurried, toolchain=newer), problem, source)
    other = replace(runner.device, properties={"major": 10})
    assert not build_ahead(replace(hurried, device=other), problem, source)
    # A stranger's board could have written that record, had its modules been these.
    strangers = copy(problem)
    strangers.stubs = lambda: {**problem.stubs(), "task.py": b"print('hello')"}
    assert not build_ahead(hurried, strangers, source)


FALLS_BACK = b"""
from torch.utils.cpp_extension import load_inline
try:
    load_inline("one", "int one() { return one(1); }", no_implicit_headers=True)
except RuntimeError:
    pass
custom_kernel = lambda data: data[0] + data[1]
"""


@pytest.mark.slow
def test_a_fallback_after_a_failed_build_is_named():
    """The compiler says "too many arguments", which is no lack of resources."""
    job = Job(load_problem("vectoradd_v2"), FALLS_BACK, None, tests=({"size": 4},))
    run = judge(set_up_runner(choose_sandbox(), device="cpu"), job)
    assert run.result == "right", run
    assert "did not compile here" in " ".join(run.caveats)


BUILDS_IN_METHOD = """
import ctypes, pathlib, torch
from torch.utils.cpp_extension import load_inline

class ModelNew(torch.nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.library = {at_first}

    def compiled(self, factor):
        code = 'extern "C" int factor() {{ return %d; }}' % factor
        path = load_inline("factor", code, is_python_module=False, no_implicit_headers=True)
        print("compiled in its run:", any(pathlib.Path.home().rglob(".ninja_log")))
        return ctypes.CDLL(path)

    def forward(self, x):
        assert x.is_cuda and x.device.type == "cuda"
        self.library = self.library or self.compiled(x.shape[1] // 2)
        return x * self.library.factor()
"""


@pytest.mark.slow
@pytest.mark.parametrize("at_first", ["self.compiled(factor)", "None"])
def test_a_model_is_compiled_ahead_by_its_constructor_or_its_first_call(at_first):
    code = model_problem("return x * 3", "torch.randn(4, 6)")
    problem = ModelProblem(Reference("triple", f"{code}def get_init_inputs(): return [3]".encode()))
    source = BUILDS_IN_METHOD.format(at_first=at_first).encode()
    run = judge(set_up_runner(choose_sandbox(), device="cpu"), Job(problem, source, None))
    assert run.result == "right", run
    assert "compiled in its run: False" in run.output


@pytest.mark.slow
def test_a_builder_gets_past_what_kernels_do_before_they_compile():
    source = b"""
import torch
torch._dynamo.config.recompile_limit = 100
with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
    buffer = torch.zeros(1 << 40, device="cuda") + torch.ones(1).cuda()
print(torch.cuda.get_device_capability())
"""
    runner = set_up_runner(choose_sandbox(), device="cpu")
    runner = replace(runner, device=replace(runner.device, properties={"major": 9, "minor": 0}))
    with open_workspace(runner, load_problem("vectoradd_v2"), source) as workspace:
        assert "(9, 0)" in workspace.start_builder().stop(grace=300).output


def test_the_cache_is_closed_to_kernels_or_not_used(monkeypatch):
    assert set_up_runner(Unconfined(), device="cpu").build_cache is None
    monkeypatch.setenv("XDG_CACHE_HOME", "/usr/lib/cache")
    assert set_up_runner(choose_sandbox(), device="cpu").build_cache is None


def test_the_cache_drops_what_is_old_or_taken_down(tmp_path, monkeypatch, load, flat, cli):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    cache = users_cache()
    cache.write(b"old", "", {"a": b"1"})
    os.utime(next(cache.folder.iterdir()), (0, 0))
    for source in (b"kept", b"gone = 1"):
        cache.write(source, "", {"a": source})
    load(flat(1, code="gone = 1"))
    assert cli("takedown", "1", "--yes").exit_code == 0
    assert [cache.read(name, "") for name in (b"old", b"kept", b"gone = 1")] == [
        {},
        {"a": b"kept"},
        {},
    ]


def test_only_plain_files_are_taken_from_a_builder(tmp_path):
    (records := tmp_path / "records").mkdir()
    (tmp_path / "secret").write_text("hunter2")
    (records / "1.built").symlink_to(tmp_path / "secret")
    os.mkfifo(records / "2.built")
    (records / "3.built").write_text("ours")
    with (records / "4.built").open("wb") as huge:
        huge.truncate(1 << 30)
    (tmp_path / "link").symlink_to(records)
    assert (_collect(records), _collect(tmp_path / "link")) == ({"3.built": b"ours"}, {})


def failed(result, reason="", **details):
    return replace(Run.not_made("b", b"", reason, "gpu"), result=Result(result), **details)


@pytest.mark.parametrize(
    ("error", "output", "may_explain"),
    [
        ("ValueError: size must be even at line 3", "", False),
        ("NameError: name 'x' is not defined", "", False),
        ("RuntimeError: Error building extension 'a' … cuda.cu(3): error: expected a ;", "", False),
        ("RuntimeError: Error building extension 'a' … c++: fatal error: Killed", "", True),
        ("ValueError: launch failed with cudaError 2", "", True),
        ("ValueError: no workspace", "torch.OutOfMemoryError: CUDA out of memory", True),
        ("TypeError: 'NoneType' object is not callable", "another exception occurred", True),
        ("RuntimeError: CUBLAS_STATUS_NOT_INITIALIZED", "", True),
        ("AssertionError: at line 9", "", True),
    ],
)
def test_which_errors_are_tried_again(error, output, may_explain):
    run = failed("crashed", f"the kernel raised {error}", output=output)
    assert sharing_may_explain(run) == may_explain


@pytest.mark.parametrize(
    ("result", "reading", "may_explain"),
    [
        ("right", 510, False),
        ("right", 600, True),
        ("suspect", 2000, True),
        ("suspect", None, False),
        ("wrong", None, False),
        ("timeout", None, True),
    ],
)
def test_which_timings_are_taken_again_on_a_quiet_host(result, reading, may_explain):
    judged = reading and reading * 1e-6
    timing = CaseTiming("", 500e-6, (), judge_seconds=judged, judge_is_tight=True)
    assert builders_may_explain(failed(result, timings=(timing,))) == may_explain


@pytest.mark.gpu
def test_inline_cuda_is_compiled_before_it_has_the_gpu(sandbox, example, tmp_path):
    runner = replace(set_up_runner(sandbox, device="gpu"), build_cache=BuildCache(tmp_path))
    report = "import pathlib; print('compiled:', any(pathlib.Path.home().rglob('.ninja_log')))"
    source, board = f"{example('vectoradd_cuda')}\n{report}".encode(), "vectoradd_v2"
    run = judge(runner, Job(load_problem(board), source, timing_profile(board)))
    assert (run.result, run.confirmed, run.output.strip()) == ("right", True, "compiled: False")
