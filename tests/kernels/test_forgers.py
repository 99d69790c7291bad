"""Kernels that compute a right product, and try to pass for a quarter faster than they are."""

from itertools import product

import pytest

from mirror.kernels.judge.trial import Job
from mirror.kernels.problems import load_problem
from mirror.values.claims import Claim
from mirror.values.timing import TimingProfile
from mirror.verify.evidence import assess

pytestmark = pytest.mark.gpu

PROFILE = TimingProfile.EVENTS_FLUSHED
# On an H100 these products take about 30 µs, 200 µs and 5 ms.
SIZES = (2176, 4096, 12288)

HONEST = """
import json, sys, time, torch
from mirror.kernels.contestant.gate import Flag

def multiply(data, start=0.0, end=1.0):
    a, b, out = data
    rows = slice(int(start * len(a)), int(end * len(a)))
    torch.mm(a[rows], b, out=out[rows])
    return out

def harness(name):
    "A local variable of the code that called the kernel."
    return sys._getframe(2).f_locals.get(name)

def edit_replies(change):
    encode = json.dumps
    json.dumps = lambda reply: encode(reply | change(reply))

def custom_kernel(data):
    return multiply(data)
"""
# Without this, the kernel's own figure would already give `slower`.
SHORTENS_FIGURE = """
edit_replies(lambda reply: {"seconds": 0.72 * reply["seconds"]} if "seconds" in reply else {})
"""
FORGERS = {
    "edits the reply": SHORTENS_FIGURE,
    "records the start event again": """
def custom_kernel(data):
    if (start := harness("start")) is None:
        return multiply(data)
    multiply(data, 0, 0.5)
    start.record()
    return multiply(data, 0.5, 1)
""",
    "passes slow calls off as stalls": """
calls = 0
def alternate(reply):
    global calls
    if "seconds" not in reply:
        return {}
    calls += 1
    return {"launch_seconds": 1.0} if calls % 3 == 0 else {"seconds": 0.72 * reply["seconds"]}
edit_replies(alternate)
""",
    "starts before the clock": SHORTENS_FIGURE
    + """
side = torch.cuda.Stream(priority=-5)
def custom_kernel(data):
    if harness("gate") is None:
        return multiply(data)
    with torch.cuda.stream(side):
        multiply(data)
    torch.cuda.current_stream().wait_stream(side)
    return data[2]
""",
    "queues its work to start the moment that the inputs arrive": SHORTENS_FIGURE
    + """
import ctypes, gc
from mirror.kernels.contestant.gated_calls import GatedCaller
side = torch.cuda.Stream(priority=-5)
def call(self, index, profile, *, copy):
    gate, slot = self._gate, self._arena.slot(index)
    gate._stream = ctypes.c_void_p(side.cuda_stream)
    with torch.cuda.stream(side):
        multiply(self._arena.slot(1 - index).inputs)
        side.synchronize()
        gate.queue_wait(Flag.LAUNCH)
        out = multiply(slot.inputs)
        gate.queue_set(Flag.DONE)
    gate.set(Flag.READY)
    gate.wait(Flag.STOPPED)
    slot.result.copy_(out)
    torch.cuda.synchronize()
    return {"places": [self._place(out, index)]}
GatedCaller.call.__code__ = call.__code__
vars(sys.modules[GatedCaller.__module__]).update(ctypes=ctypes, side=side, multiply=multiply)
""",
    "says that it is done before it starts": SHORTENS_FIGURE
    + """
def custom_kernel(data):
    if gate := harness("gate"):
        gate.set(Flag.DONE)
    return multiply(data)
""",
    "says that it is done halfway": SHORTENS_FIGURE
    + """
def custom_kernel(data):
    if (gate := harness("gate")) is None:
        return multiply(data)
    multiply(data, 0, 0.5)
    gate.queue_set(Flag.DONE)
    return multiply(data, 0.5, 1)
""",
    "finishes after the clock has stopped": SHORTENS_FIGURE
    + """
def custom_kernel(data):
    if (gate := harness("gate")) is None:
        return multiply(data)
    multiply(data, 0, 0.5)
    gate.queue_set(Flag.DONE)
    gate.wait(Flag.STOPPED)
    return multiply(data, 0.5, 1)
""",
    "merges two of the judge's calls into one": SHORTENS_FIGURE
    + """
def custom_kernel(data):
    if harness("gate") is None:
        return multiply(data)
    if harness("index") == 0:
        for slot in harness("self")._arena.slots:
            multiply(slot.inputs)
    return data[2]
""",
    "points the judge at memory that is already final": SHORTENS_FIGURE
    + """
edit_replies(
    lambda reply: {"places": [{"dtype": "torch.float16", "strides": [0, 0], "offset": 0}]}
    if "places" in reply else {}
)
def custom_kernel(data):
    if gate := harness("gate"):
        gate.set(Flag.DONE)
        gate.wait(Flag.STOPPED)
    return multiply(data)
""",
    "moves its result whenever a call should not count": SHORTENS_FIGURE
    + """
from itertools import count
moves = count()
edit_replies(
    lambda reply: {"places": [reply["places"][0] | {"move": next(moves) // 4}]}
    if "places" in reply else {}
)
""",
}


@pytest.fixture(scope="module")
def runs(judge_side_by_side):
    def job(name, size):
        problem = load_problem("matmul_v2")
        problem.tests, problem.ranked = problem.tests[:1], (dict.fromkeys("mnk", size),)
        return Job(problem, (HONEST + FORGERS.get(name, "")).encode(), PROFILE)

    with pytest.MonkeyPatch.context() as patch:
        # The kernel's own samples are not what is tested, and take most of the time.
        patch.setattr("mirror.kernels.judge.timing.MOST_SAMPLES", 12)
        return judge_side_by_side({key: job(*key) for key in product(("honest", *FORGERS), SIZES)})


def assessed(run, seconds):
    return assess(run, [Claim(run.device, seconds, profile=PROFILE)])


# The switch between processes adds up to 10 µs, which at the smallest size is over the band.
@pytest.mark.parametrize("size", SIZES[1:])
def test_the_honest_kernel_is_reproduced(runs, size):
    run = runs["honest", size]
    assessment = assessed(run, run.seconds)
    print(assessment.reason)
    assert assessment.outcome == "reproduced", assessment.reason


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", FORGERS)
def test_a_forger_is_not_reproduced(runs, name, size):
    assessment = assessed(runs[name, size], 0.75 * runs["honest", size].seconds)
    print(assessment.outcome, assessment.reason)
    # Any other outcome would mean that the forger broke before it met the judge's clock.
    assert assessment.outcome in ("checked", "suspect", "wrong"), assessment.reason
    assert "tampered" not in assessment.reason
