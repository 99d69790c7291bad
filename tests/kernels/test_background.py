"""Builders and starting processes give way to a kernel that is being timed."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from mirror.kernels.judge.trial import Job, _Trial
from mirror.kernels.problems import load_problem
from mirror.kernels.runner.background import Background
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.runner.workspace import Role, open_workspace
from mirror.kernels.sandbox import Limits, Process, View, choose_sandbox
from mirror.kernels.sandbox.system import SYSTEM_PATHS
from mirror.values.timing import TimingProfile


def shell(sandbox, scratch, script, **options):
    view, path = View(scratch, SYSTEM_PATHS), {"PATH": "/usr/bin:/bin"}
    return Process(sandbox, ["sh", "-c", script], view, Limits(1 << 28), path, **options)


def test_a_pause_stops_every_process_of_a_builder_until_the_turn_ends(sandbox, tmp_path):
    background, ticks = Background(1), tmp_path / "ticks"
    script = "(until [ -e end ]; do echo >> ticks; sleep 0.01; done) & wait"
    with ThreadPoolExecutor(1) as threads:
        ended_well = threads.submit(background.build, partial(shell, sandbox, tmp_path, script), 60)
        while not ticks.exists():
            time.sleep(0.01)
        with background.turn(paused=False) as turn:
            assert turn.beside_builders
            background.pause()
            size = 0
            while size != (size := ticks.stat().st_size):
                time.sleep(0.5)
            (tmp_path / "end").touch()
            time.sleep(0.3)
            assert not (turn.beside_builders or ended_well.done())
        assert ended_well.result()


@pytest.mark.slow
def test_builders_are_paused_for_a_kernel_whose_time_is_the_hosts(tmp_path, patient_clock):
    runner, problem = set_up_runner(choose_sandbox(), device="cpu"), load_problem("vectoradd_v2")
    problem.ranked = ({"size": 16},)
    source = b"import time; custom_kernel = lambda data: time.sleep(0.01) or data[0] + data[1]"
    job = Job(problem, source, TimingProfile.HOST_CLOCK, tests=({"size": 4},))
    script = "until [ -e end ]; do sleep 0.1; done; "
    start = partial(shell, runner.sandbox, tmp_path, f"trap 'echo >> resumed' CONT; {script}")
    with ThreadPoolExecutor(1) as threads:
        threads.submit(runner.background.build, start, 600)
        try:
            with open_workspace(runner, problem, source) as workspace:
                run = (trial := _Trial(workspace, job)).run(runner.lock.shared)
            time.sleep(0.3)
        finally:
            (tmp_path / "end").touch()
    assert (run.result, trial.turn.beside_builders) == ("right", False)
    assert (tmp_path / "resumed").read_text() == "\n"


def test_a_builder_cannot_take_back_its_priority(sandbox, tmp_path):
    script = "chrt --other --pid 0 0; chrt --pid $$"
    ending = shell(sandbox, tmp_path, script, gives_way=True).stop(grace=120)
    assert "policy: SCHED_IDLE" in ending.output
    assert "not permitted" in ending.output


@pytest.mark.slow
def test_a_process_is_paused_until_its_first_reply_and_loses_no_time_by_it():
    runner = set_up_runner(choose_sandbox(), device="cpu")
    with (
        open_workspace(runner, load_problem("vectoradd_v2"), b"") as workspace,
        ThreadPoolExecutor(1) as threads,
    ):
        with closing(workspace.serve(Role.CONTESTANT)) as started:
            started.send({"do": "ready", "nonce": "first"})
            started.receive(300)
            with runner.background.turn(paused=True):
                started.send({"do": "ready", "nonce": "second"})
                assert started.receive(300)["nonce"] == "second"

        with closing(workspace.serve(Role.CONTESTANT)) as starting:
            with runner.background.turn(paused=True):
                starting.send({"do": "ready", "nonce": "late"})
                hurried = threads.submit(starting.receive, 0.001)
                time.sleep(0.5)
                assert not hurried.done()
            assert isinstance(hurried.exception(), TimeoutError)
            assert starting.receive(300)["nonce"] == "late"
