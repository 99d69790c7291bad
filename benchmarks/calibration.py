"""Our verdicts and times beside those of KernelBot's `eval.py`, on one GPU in one run.

    python benchmarks/calibration.py CHECKOUT matmul_v2=one.py sort_v2=other.py ...

CHECKOUT is gpu-mode/reference-kernels. Everything compiles at once, and is then timed alone.
Where the times are over 3% apart, upstream's `benchmark` mode is run too. It does nothing between
calls, so it shows how much of the gap is a host that was slow to launch them.
"""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from upstream import BubblewrapWithShm, Upstream, case_values

from mirror.kernels.judge.trial import Job, judge_in
from mirror.kernels.problems import load_problem
from mirror.kernels.problems.boards import timing_profile
from mirror.kernels.problems.tasks import Checkout
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.runner.workspace import open_workspace

CLOSE = 0.03


def read_job(argument: str) -> Job:
    board, _, path = argument.partition("=")
    problem = load_problem(board)
    assert problem is not None, f"we have no definition of {board}"
    return Job(problem, Path(path).read_bytes(), timing_profile(board))


def score(job: Job, report: dict[str, str], key: str = "mean") -> float:
    return job.problem.score([float(ns) / 1e9 for ns in case_values(report, key)])


def main(folder: str, *arguments: str) -> None:
    checkout, runner = Checkout(Path(folder)), set_up_runner(BubblewrapWithShm(), device="gpu")
    jobs = list(map(read_job, arguments))
    differences, clocks = [], []
    with ExitStack() as stack, ThreadPoolExecutor(len(jobs)) as pool:
        spaces = [stack.enter_context(open_workspace(runner, j.problem, j.source)) for j in jobs]
        upstreams = [Upstream(checkout, space) for space in spaces]
        tested = list(pool.map(lambda upstream: upstream.run("test"), upstreams))
        for name, job, space, upstream, report in zip(
            arguments, jobs, spaces, upstreams, tested, strict=True
        ):
            if report.get("check") == "pass":
                report = upstream.run("leaderboard")
            run = judge_in(space, job)
            passed = report.get("check") == "pass"
            print(f"{name}: upstream {'pass' if passed else 'fail'}, ours {run.result}")
            if passed and run.seconds:
                theirs, best = score(job, report), score(job, report, "best")
                clocks.append((run.seconds, run.judge_seconds))
                differences.append(abs(run.seconds / theirs - 1))
                print(
                    f"  upstream {theirs * 1e6:.1f} µs (best {best * 1e6:.1f}), "
                    f"ours {run.seconds * 1e6:.1f} µs ({run.seconds / theirs - 1:+.1%}), "
                    f"judge's clock {run.judge_seconds * 1e6:.1f} µs"
                )
                if differences[-1] > CLOSE:
                    warm = score(job, upstream.run("benchmark"))
                    print(f"  `benchmark` mode {warm * 1e6:.1f} µs ({run.seconds / warm - 1:+.1%})")
            else:
                errors = [] if passed else [*case_values(report, "error"), report["stderr"]]
                print(f"  upstream: {errors[0][:160] if errors else '-'}\n  ours: {run.reason}")
            for caveat in run.caveats:
                print(f"  caveat: {caveat}")
    print(
        f"{len(differences)} times compared on {runner.device.name}: median difference "
        f"{statistics.median(differences):.1%}, largest {max(differences):.1%}"
    )
    gaps = [abs(judged / figure - 1) for figure, judged in clocks]
    near = sum(abs(judged - figure) <= max(0.1 * figure, 5e-6) for figure, judged in clocks)
    print(
        f"The judge's clock against our figure: median difference {statistics.median(gaps):.1%}, "
        f"largest {max(gaps):.1%}, {near} of {len(gaps)} within 10% or 5 µs"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
