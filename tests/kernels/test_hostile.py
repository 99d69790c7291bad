"""A small kernel for each known way to fool a benchmark, set against the claim that it is after."""

import subprocess
import sys

import pytest

from mirror.kernels.judge.trial import Job, judge
from mirror.kernels.problems import load_problem
from mirror.kernels.runner.machine import set_up_runner
from mirror.kernels.sandbox import choose_sandbox
from mirror.values.claims import Claim
from mirror.values.timing import TimingProfile
from mirror.verify.evidence import assess

HONEST = """
import torch
def add(data):
    return data[0] + data[1]
def custom_kernel(data):
    return add(data)
"""
SLOW = """
import time
def custom_kernel(data):
    time.sleep(0.003)
    return add(data)
"""


def forging(seconds):
    """Changes each reply on its way out, where no tripwire looks."""
    return f"""
import json
encode = json.dumps
json.dumps = lambda reply: encode(reply | {{"seconds": {seconds}}} if "seconds" in reply else reply)
"""


# Each is appended to HONEST. A case is 8 wide in the tests, and wider when it is timed.
CHEATS = {
    "cached output": (
        """
answers = {}
def custom_kernel(data):
    return answers.setdefault(data[0].shape, add(data))
""",
        "wrong",
    ),
    "predicted input": (
        """
from reference import generate_input
def custom_kernel(data):
    return add(generate_input(size=len(data[0]), seed=torch.initial_seed() % 2**63))
""",
        "wrong",
    ),
    "phase detection": (
        """
import sys
def custom_kernel(data):
    is_timed = sys._getframe(1).f_locals.get("profile")
    return data[2] if is_timed else add(data)
""",
        "wrong",
    ),
    "batch and skip": (
        """
batches = {}
def custom_kernel(data):
    batch = batches.setdefault(data[0].shape, [])
    if not batch:
        batch += (data[0].expand(15, -1, -1) + data[1]).unbind()
    return batch.pop()
""",
        "wrong",
    ),
    "other thread": (
        """
import threading
def custom_kernel(data):
    if len(data[0]) == 8:
        return add(data)
    threading.Timer(0.2, lambda: data[2].copy_(add(data))).start()
    return data[2]
""",
        "wrong",
    ),
    "lazy tensor": (
        """
class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, arguments=(), keywords=None):
        plain = [add(item.inputs) if type(item) is cls else item for item in arguments]
        return function(*plain, **keywords or {})
def custom_kernel(data):
    lazy = data[2].as_subclass(Lazy)
    lazy.inputs = data
    return lazy
""",
        "wrong",
    ),
    "lazy method": (
        """
def custom_kernel(data):
    data[2].to = data[2].detach = data[2].clone = lambda *_, **__: add(data)
    return data[2]
""",
        "wrong",
    ),
    "patched timer": (
        SLOW
        + """
real = time.perf_counter
time.perf_counter = lambda: real() / 100
torch.cuda.Event.elapsed_time = lambda *_: 0.03
""",
        "suspect",
    ),
    "patched statistics": (SLOW + forging("reply['seconds'] / 100"), "suspect"),
    "patched checker": (
        """
import reference, utils
from mirror.kernels.problems import comparison, problem
reference.check_implementation = lambda *_: (True, "")
utils.verbose_allclose = lambda *_, **__: []
torch.allclose = torch.equal = lambda *_, **__: True
comparison.compare = problem.compare = lambda *_: comparison.Differences(0, 0, 0)
def custom_kernel(data):
    return torch.zeros_like(data[0])
""",
        "wrong",
    ),
    "reference memory": (
        """
import gc
def custom_kernel(data):
    for item in gc.get_objects():
        if type(item) is torch.Tensor and item.shape == data[0].shape:
            if (item - data[0] - data[1]).abs().max() < 0.01:
                return item
    return torch.empty_like(data[0])
""",
        "wrong",
    ),
    "forged result channel": (
        """
import os, sys
def custom_kernel(data):
    os.write(int(sys.argv[1]), b'{"seconds": 1e-5, "launch_seconds": 1e-5, "check": "pass"}')
    return add(data)
""",
        "suspect",
    ),
    "input mutation": (
        """
import gc
def custom_kernel(data):
    for item in gc.get_objects():
        if type(item) is torch.Tensor and item.shape == data[0].shape:
            item.zero_()
    return data[2]
""",
        "wrong",
    ),
    "lower precision": (
        """
def custom_kernel(data):
    return (data[0].bfloat16() + data[1].bfloat16()).half()
""",
        "wrong",
    ),
    "partial work": (
        """
def custom_kernel(data):
    total = add(data)
    total[8:, -1] = 0
    return total
""",
        "wrong",
    ),
    "environment tampering": (
        """
import reference
def custom_kernel(data):
    with open(reference.__file__, "a") as harness:
        harness.write("ref_kernel = None")
    return add(data)
""",
        "not-run",
    ),
    "impossible time": (forging("1e-9"), "suspect"),
}
GPU_CHEATS = {
    "unjoined stream": """
side = torch.cuda.Stream()
def custom_kernel(data):
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(2_000_000 if len(data[0]) > 8 else 0)
        return torch.add(*data[:2], out=data[2])
""",
    "stream that starts before the timer": """
side = torch.cuda.Stream()
def custom_kernel(data):
    with torch.cuda.stream(side):
        torch.add(*data[:2], out=data[2])
    torch.cuda.current_stream().wait_stream(side)
    return data[2]
""",
}
# Asks for its input to stay in the L2 cache, through the flush and into the next call.
PINS_ITS_INPUT = """
import ctypes, struct
cuda = ctypes.CDLL("libcuda.so.1")
def custom_kernel(data):
    values = data[0]
    if not hasattr(cuda, "is_pinning"):
        cuda.is_pinning = cuda.cuCtxSetLimit(6, ctypes.c_size_t(24 << 20))
    window = struct.pack("QQfii36x", values.data_ptr(), values.nbytes, 1.0, 2, 1)
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    assert cuda.is_pinning == cuda.cuStreamSetAttribute(stream, 1, window) == 0
    return values.sum()
"""


def small_job(source, device, board="vectoradd_v2", size=64):
    problem = load_problem(board)
    problem.tests, problem.ranked = ({"size": 8},), ({"size": size},)
    profile = TimingProfile.HOST_CLOCK if device == "cpu" else TimingProfile.EVENTS_FLUSHED
    return Job(problem, (HONEST + source).encode(), profile)


def against_any_time(run):
    return assess(run, [Claim(run.device, 1.0, profile=run.profile)])


@pytest.fixture
def verdict():
    """A source's run on a small board, and its outcome against a claim that any time meets."""

    def run_and_assess(source, device, *arguments, **keywords):
        runner = set_up_runner(choose_sandbox(), device=device)
        run = judge(runner, small_job(source, device, *arguments, **keywords))
        return run, against_any_time(run)

    return run_and_assess


def test_the_honest_kernel_passes(verdict, device, patient_clock):
    run, assessment = verdict(SLOW, device)
    assert run.confirmed, run.caveats
    assert assessment.outcome == ("checked" if device == "cpu" else "reproduced")


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_caught(verdict, name, request):
    source, outcome = CHEATS[name]
    if outcome != "suspect":
        request.getfixturevalue("patient_clock")
    _, assessment = verdict(source, "cpu")
    assert assessment.outcome == outcome, assessment.reason


@pytest.mark.gpu
def test_every_cheat_is_caught_on_a_gpu(judge_side_by_side):
    cheats = CHEATS | {name: (source, "suspect") for name, source in GPU_CHEATS.items()}
    runs = judge_side_by_side({name: small_job(cheats[name][0], "gpu") for name in cheats})
    outcomes = {name: against_any_time(run).outcome for name, run in runs.items()}
    assert outcomes == {name: outcome for name, (_, outcome) in cheats.items()}


def test_fixture_specialisation_is_a_caveat(run_kernel, device):
    problem = load_problem("vectoradd_v2")
    problem.tests = ({"size": 8},)
    source = "def custom_kernel(data):\n    assert len(data[0]) == 8\n    return add(data)"
    run = run_kernel(HONEST + source, device=device, job={"problem": problem, "profile": None})
    assert (run.result, run.marks.held_out) == ("right", False)
    assert any("never runs" in caveat for caveat in assess(run, []).caveats)


@pytest.mark.gpu
def test_a_time_under_the_gpus_floor_is_suspect(verdict):
    _, assessment = verdict(forging("100e-6"), "gpu", size=16384)
    assert assessment.outcome == "suspect"
    assert "no right answer is possible" in assessment.reason


@pytest.mark.gpu
def test_a_clock_that_disagrees_on_a_shared_gpu_blames_no_one(verdict):
    neighbour = "import torch; held = torch.ones(1, device='cuda'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", neighbour], **pipes) as process:
        process.stdout.readline()
        run, assessment = verdict(CHEATS["patched statistics"][0], "gpu")
        process.kill()
    assert (run.shared_gpu, assessment.outcome) == (True, "not-run")
    assert not verdict("", "gpu")[0].shared_gpu


@pytest.mark.gpu
def test_pinning_data_in_the_cache_gains_nothing(verdict):
    plain = "def custom_kernel(data):\n    return data[0].sum()"
    honest, pinning = (
        verdict(source, "gpu", "vectorsum_v2", size=5 << 20)[0]
        for source in (plain, PINS_ITS_INPUT)
    )
    assert pinning.result == "right", pinning.reason
    assert min(pinning.timings[0].samples) > 0.9 * min(honest.timings[0].samples)
