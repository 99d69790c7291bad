import os
import random
import textwrap
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from mirror.kernels.judge.trial import Job, judge
from mirror.kernels.problems import load_problem
from mirror.kernels.problems.boards import timing_profile
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.sandbox import SANDBOXES, choose_sandbox


@pytest.fixture(scope="session", params=SANDBOXES)
def sandbox(request):
    """Each back end in turn. CI must have both, so that neither goes untested in silence."""
    sandbox = SANDBOXES[request.param]
    if obstacle := sandbox.obstacle():
        (pytest.fail if os.environ.get("MIRROR_TEST_EVERY_SANDBOX") else pytest.skip)(obstacle)
    return sandbox


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def seeded_secrets(monkeypatch):
    """The judge draws the same inputs in every run, so no chance tie or zero fails a test."""
    monkeypatch.setattr("secrets.randbits", random.Random(0).getrandbits)


@pytest.fixture(scope="session")
def run_kernel():
    """Judge a source: on the CPU and untimed, or on the GPU under the board's profile."""

    def run(source, board="vectoradd_v2", *, sandbox=None, device="cpu", job=None, **settings):
        runner = set_up_runner(sandbox or choose_sandbox(), device=device, **settings)
        profile = timing_profile(board) if device == "gpu" else None
        parts = {"problem": load_problem(board), "profile": profile, **(job or {})}
        return judge(runner, Job(source=textwrap.dedent(source).encode(), **parts))

    return run


@pytest.fixture(scope="session")
def example():
    folder = Path(__file__).parents[2] / "examples" / "kernels"
    return lambda name: (folder / f"{name}.py").read_text()


@pytest.fixture
def processes_naming():
    def find(marker):
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                found += [path.parent.name] * (marker.encode() in path.read_bytes())
            except OSError:
                continue
        return found

    return find


@pytest.fixture(scope="session")
def judge_side_by_side():
    """Judge a dict of jobs on the GPU. Starting one takes longer than judging it."""

    def run(jobs):
        runner = set_up_runner(choose_sandbox(), device="gpu")
        with ThreadPoolExecutor(14) as pool:
            return dict(zip(jobs, pool.map(partial(judge, runner), jobs.values()), strict=True))

    return run


@pytest.fixture
def patient_clock(request, monkeypatch):
    """On a CPU the judge's clock waits for the scheduler, which a busy host delays for long."""
    if "device" not in request.fixturenames or request.getfixturevalue("device") == "cpu":
        monkeypatch.setattr("mirror.values.timing._CLOCK_MARGIN", 0.05)
