"""Our grader beside KernelBench's own code, on public problems and solutions. It needs a GPU.

    python benchmarks/corpora.py eager CHECKOUT [--every N]
    python benchmarks/corpora.py check CHECKOUT V3 [--every N] [--without WORD] [--only PATTERN]

CHECKOUT is ScalingIntelligence/KernelBench, and V3 is `public/data/v3` of kernelbench.com.
`eager` grades each problem as its own solution, and then times it with KernelBench's timer.
`check` sets our `board_rule` for the H100 solutions beside KernelBench's check.
"""

import argparse
import csv
import json
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

from kernelbench_eval import STAND_INS

from mirror import Grader, Reference, RunOptions, Verification
from mirror.kernels.judge.kernelbench import ModelProblem
from mirror.kernels.runner.builds import build_ahead
from mirror.kernels.runner.machine import Runner, set_up_runner
from mirror.kernels.runner.pool import LocalPool
from mirror.kernels.runner.workspace import open_workspace
from mirror.kernels.sandbox import choose_sandbox
from mirror.values.orders import Order
from mirror.values.references import Dialect
from mirror.values.runs import Result, Run

# Inputs are drawn on the GPU, which takes none of the time that is measured.
TIMER = """
import json, os, signal, sys, torch
from kernelbench import timing
if not %(flushes)s:
    timing.clear_l2_cache = lambda device: None
os.write(int(sys.argv[1]), b"0\\n")
for name in sys.argv[2:]:
    signal.alarm(120)
    exec(open(name).read(), problem := {})
    with torch.no_grad():
        model = problem["Model"](*problem["get_init_inputs"]()).cuda().%(mode)s()
        with torch.device("cuda"):
            inputs = problem["get_inputs"]()
        times = timing.time_execution_with_cuda_event(model, inputs, 3, 30, verbose=False)
    model = inputs = None
    os.write(int(sys.argv[1]), f"{json.dumps(sum(times) / len(times) / 1e3)}\\n".encode())
"""
# The steps of its `eval_kernel_against_ref`, for a solution whose class may be `Model`. It casts
# every tensor to one precision, integers too, and takes its tolerance from that. A second check
# casts nothing, and takes the tolerance from the result.
CHECK = """
import json, os, shutil, sys, torch, reference
from kernelbench import eval as theirs
def built(kind):
    theirs.set_seed(42)
    arguments = reference.get_init_inputs()
    theirs.set_seed(42)
    return kind(*arguments)
def moved(value, *_):
    return value.cuda() if isinstance(value, torch.Tensor) else value
def check(casts):
    import submission
    models = built(reference.Model), built(vars(submission).get("ModelNew") or submission.Model)
    values = reference.get_inputs()
    if not casts:
        theirs._process_input_tensor = moved
        for model in models:
            model.to = lambda model=model, **_: model.cuda()
        with torch.no_grad():
            values = [built(reference.Model).cuda()(*map(moved, values))]
    dtypes = (getattr(value, "dtype", None) for value in values)
    precision = next((one for one in dtypes if one in (torch.half, torch.bfloat16)), torch.float)
    result = theirs.run_and_check_correctness(
        *models, reference.get_inputs, {}, 5, device="cuda", precision=precision
    )
    why = {name: str(value)[:100] for name, value in result.metadata.items() if "trace" not in name}
    return result.correctness, why
shutil.copy(os.path.join(os.path.dirname(reference.__file__), "submission.py"), ".")
sys.path.insert(0, os.getcwd())
for casts in (True, False):
    try:
        answer = check(casts)
    except Exception as error:
        answer = False, repr(error)[:200]
    os.write(int(sys.argv[1]), f"{json.dumps(answer)}\\n".encode())
"""
AT_ONCE, SECONDS_FOR_EACH = 32, 120

Task = tuple[str, bytes, Reference]


def upstream(runner: Runner, checkout: Path, task: Task, script: str, *files: bytes) -> list:
    """What `script` reports, from a sandbox with KernelBench's package and the task's files."""
    problem, source = ModelProblem(task[2]), task[1]
    builds = build_ahead(runner, problem, source)
    with (
        open_workspace(runner, problem, source, builds, role=None) as workspace,
        tempfile.TemporaryFile("w+") as report,
    ):
        shutil.copytree(checkout / "src" / "kernelbench", workspace.code / "kernelbench")
        for name, code in STAND_INS.items():
            (workspace.code / f"{name}.py").write_text(code)
        copies = [workspace.scratch / f"{number}.py" for number in range(len(files))]
        for copy, file in zip(copies, files, strict=True):
            copy.write_bytes(file)
        arguments = ["-c", script, str(report.fileno()), *map(str, copies)]
        process = workspace.start_python(arguments, report.fileno(), {})
        ending = process.stop(grace=SECONDS_FOR_EACH * max(len(files), 1))
        report.seek(0)
        return [json.loads(line) for line in report] or [
            (False, f"{ending}: {ending.output[-200:]}")
        ]


def grade(tasks: Sequence[Task]) -> Iterator[Verification]:
    started = time.monotonic()

    def one(task: Task) -> Verification:
        result = grader.grade(*task[1:])
        ratios = "".join(f" {speedup.ratio:.3f}x" for speedup in result.speedups)
        reason = "" if result.outcome == "checked" else f" {result.reason[:240]}"
        print(f"{time.monotonic() - started:4.0f} s {task[0]}: {result.outcome}{ratios}{reason}")
        return result

    with ThreadPoolExecutor(AT_ONCE) as threads, Grader() as grader:
        yield from threads.map(one, tasks)


def test_untimed(tasks: Sequence[Task], timeout: float | None) -> list[Run]:
    """KernelBench's check times nothing either."""
    started = time.monotonic()
    with closing(LocalPool(RunOptions(timeout=timeout), private=())) as pool:
        device = next(iter(pool.devices))
        futures = {
            pool.submit(Order(device, problem.board, source, None, reference=problem)): name
            for name, source, problem in tasks
        }
        for future in as_completed(futures):
            run = future.result()
            seconds = time.monotonic() - started
            verdict = f"{run.result}, board_rule {run.marks.board_rule}, {run.reason[:240]}"
            print(f"{seconds:4.0f} s {futures[future]}: {verdict}", *run.caveats)
        return [future.result() for future in futures]


def kernelbench_times(
    runner: Runner, checkout: Path, problems: Sequence[bytes], mode: str, *, flushes: bool = True
) -> list[float | None]:
    """By its own timer, with each model in the `mode` "train" or "eval"."""
    task = ("timer", b"", Reference("timer", b""))
    script = TIMER % {"mode": mode, "flushes": flushes}
    times: list[float | None] = []
    while len(times) < len(problems):
        started, *more = upstream(runner, checkout, task, script, *problems[len(times) :])
        if started != 0:
            raise SystemExit(f"KernelBench's timer {started[1]}")
        times += more
        # A failure may spoil the process, so a new one goes on with the next problem.
        if len(times) < len(problems):
            print(f"KernelBench's timer failed on problem {len(times) + 1} of {len(problems)}.")
            times.append(None)
    return times


def print_differences(pairs: Sequence[tuple[float, float]]) -> None:
    """Each pair is our eager time and KernelBench's."""
    for label, least, most in (("All", 0, 1e9), ("Under 100 µs", 0, 1e-4), ("Longer", 1e-4, 1e9)):
        if offs := [ours / theirs - 1 for ours, theirs in pairs if least <= theirs < most]:
            print(
                f"{label}, {len(offs)} beside KernelBench's timer: the median difference is "
                f"{statistics.median(map(abs, offs)):.1%}, or {statistics.median(offs):+.1%} with "
                f"its sign. {sum(abs(off) <= 0.03 for off in offs)} are within 3%."
            )


def eager(runner: Runner, options: argparse.Namespace) -> None:
    paths = sorted((options.checkout / "KernelBench").glob("level[123]/*.py"))[:: options.every]
    sources = {path: path.read_bytes() for path in paths}
    tasks = [(path.stem, code, Reference(path.stem, code)) for path, code in sources.items()]
    results = dict(zip(paths, grade(tasks), strict=True))
    timed = {path: result for path, result in results.items() if result.speedups}
    theirs = kernelbench_times(runner, options.checkout, [sources[path] for path in timed], "train")
    pairs = []
    for (path, result), seconds in zip(timed.items(), theirs, strict=True):
        if seconds:
            pairs.append((ours := result.speedups[0].baseline_seconds, seconds))
            print(f"{path.stem}: theirs {seconds * 1e6:,.1f} µs, ours {ours / seconds - 1:+.1%}")
    print(dict(Counter(str(result.outcome) for result in results.values())))
    print(f"{sum(bool(result.degenerate) for result in results.values())} are degenerate.")
    print_differences(pairs)
    ratios = [result.speedups[0].ratio for result in timed.values()]
    print(f"Their speed-ups over themselves are {min(ratios):.3f} to {max(ratios):.3f}.")


def check_upstream(runner: Runner, checkout: Path, task: Task) -> tuple[bool, bool]:
    """Whether it passes KernelBench's check as that is, and without its cast."""
    answers = upstream(runner, checkout, task, CHECK)
    print(f"KernelBench on {task[0]}: {answers}")
    return answers[0][0], answers[-1][0]


def check(runner: Runner, options: argparse.Namespace) -> None:
    with (options.v3 / "results.csv").open() as table:
        rows = [
            row for row in csv.DictReader(table) if (row["gpu"], row["correct"]) == ("H100", "True")
        ]
    tasks = []
    for row in rows:
        path = options.v3 / "solutions" / Path(row["solution_link"]).name
        problem = (options.v3 / "references" / row["problem"]).read_bytes()
        if path.is_file() and not (options.without and options.without in path.read_text()):
            reference = Reference(row["problem"], problem, Dialect.KERNELBENCH)
            tasks.append((path.stem, path.read_bytes(), reference))
    tasks = tasks[:: options.every]
    tasks = [task for task in tasks if not options.only or re.search(options.only, task[0])]
    with ThreadPoolExecutor(runner.jobs) as threads:
        theirs = list(
            threads.map(lambda task: check_upstream(runner, options.checkout, task), tasks)
        )
    ours = test_untimed(tasks, options.timeout)
    pairs: Counter[str] = Counter()
    for task, run, (cast, uncast) in zip(tasks, ours, theirs, strict=True):
        verdicts = (
            f"theirs {cast}, uncast {uncast}, board_rule {run.marks.board_rule}, {run.result}"
        )
        pairs[verdicts] += 1
        if len({cast, uncast, bool(run.marks.board_rule), run.result is Result.RIGHT}) > 1:
            print(f"{task[0]}: {verdicts}\n  {run.reason} {run.caveats}")
    print(*(f"{number} {pair}" for pair, number in pairs.most_common()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for run in (eager, check):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        command.add_argument("checkout", type=Path)
        command.add_argument("--every", type=int, default=1, help="take one in so many")
    command.add_argument("v3", type=Path)
    command.add_argument("--without", help="leave out the solutions that have this word")
    command.add_argument("--only", help="a pattern for the names of those to keep")
    command.add_argument("--timeout", type=float, help="seconds for each solution's tests")
    options = parser.parse_args()
    options.run(set_up_runner(choose_sandbox()), options)


if __name__ == "__main__":
    main()
