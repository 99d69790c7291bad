"""Many kernels on one device."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from mirror.kernels.judge import Job, judge
from mirror.kernels.problems import load_problem
from mirror.kernels.runner import set_up_runner
from mirror.kernels.sandbox import choose_sandbox
from mirror.kernels.turns import Turns
from mirror.values.timing import timing_profile

HOG = """
import subprocess, sys, torch
spin = "import torch; torch.cuda._sleep(10**13); torch.cuda.synchronize()"
subprocess.Popen([sys.executable, "-c", spin])
custom_kernel = lambda data: data[0] + data[1]
"""


def test_a_timed_kernel_is_alone_and_one_judge_marks_at_a_time():
    turns, present, seen, lock = Turns(), Counter(), set(), threading.Lock()

    def stay(seconds, *kinds):
        with lock:
            present.update(kinds)
            seen.add(tuple(present[kind] for kind in ("timed", "tested", "marked")))
        time.sleep(seconds)
        with lock:
            present.subtract(kinds)

    def kernel(seed):
        chance = random.Random(seed)
        with turns.shared():
            stay(chance.random() / 1000, "tested", "marked")
            with turns.waiting():
                stay(chance.random() / 100, "tested")
        with turns.alone(), turns.waiting():
            stay(chance.random() / 500, "timed")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(kernel, range(100)))
    assert {each for each in seen if each[0]} == {(1, 0, 0)}
    assert max(tested for _, tested, _ in seen) > 1
    assert max(marked for _, _, marked in seen) == 1


def test_a_failure_in_company_is_tried_again_alone():
    runner = set_up_runner(choose_sandbox(), device="cpu")
    job = Job(load_problem("vectoradd_v2"), b"raise ValueError('always')", None)
    turns = runner.turns
    with ThreadPoolExecutor(1) as threads:
        with turns.shared(), turns.waiting():
            run = threads.submit(judge, runner, job)
            while not (turns._queued or run.done()):
                time.sleep(0.05)
            assert not run.done()
        assert (run.result().result, run.result().reason[:28]) == (
            "crashed",
            "the kernel raised ValueError",
        )


@pytest.mark.gpu
def test_no_process_of_a_neighbour_is_on_the_gpu_during_timing(sandbox, example):
    runner, board = set_up_runner(sandbox, device="gpu"), "vectoradd_v2"

    def run(source):
        return judge(runner, Job(load_problem(board), source.encode(), timing_profile(board)))

    with ThreadPoolExecutor(3) as threads:
        _, honest, _ = threads.map(run, (HOG, example("vectoradd"), HOG))
    assert (honest.result, honest.confirmed, honest.shared_gpu) == ("right", True, False)
