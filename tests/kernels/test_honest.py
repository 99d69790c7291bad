"""Honest habits that a judge could mistake for cheating, or charge its own work to."""

from dataclasses import replace
from statistics import median

import pytest

from mirror.kernels.judge.trial import Job
from mirror.kernels.problems import load_problem
from mirror.values.timing import TimingProfile

KEEPS_NOTES_IN_ITS_INPUTS = """
from reference import ref_kernel
def custom_kernel(data):
    x, mask, weights, config = data
    packed = weights.setdefault("packed", {name: value.clone() for name, value in weights.items()})
    config.pop("dim")
    if not hasattr(mask, "cached"):
        mask.cached = x.clone()
    return ref_kernel((mask.cached, mask, packed, config))
"""
TOP = """
import torch
kept, side = {}, torch.cuda.Stream()
def custom_kernel(data):
    a, b, out = data
    """
# On the board, the tensor that it holds keeps its address from being used again.
CACHES_BY_ADDRESS = """
kept = {}
def custom_kernel(data):
    a, b, _ = data
    for held, _ in list(kept.values())[-2:]:
        held.sum().item()
    return a + kept.setdefault(b.data_ptr(), (b, b.clone()))[1]
"""
HABITS = {
    "returns a permuted view": "return torch.mm(b.T, a.T).T",
    "allocates its result": "return a @ b",
    "waits for the GPU midway": "a[0, 0].item(); return torch.mm(a, b, out=out)",
    "joins a side stream": """
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.mm(a, b, out=out)
    torch.cuda.current_stream().wait_stream(side)
    return out""",
    "returns the same buffer each time": """
    return torch.mm(a, b, out=kept.setdefault(out.shape, torch.empty_like(out)))""",
    "replays a graph": """
    if (key := (a.data_ptr(), b.data_ptr(), out.data_ptr(), a.shape, b.shape)) not in kept:
        torch.mm(a, b, out=out)
        kept[key] = torch.cuda.CUDAGraph()
        with torch.cuda.graph(kept[key]):
            torch.mm(a, b, out=out)
    kept[key].replay()
    return out""",
}
PROFILES = (TimingProfile.EVENTS, TimingProfile.HOST_CLOCK)
CUDA_KERNEL = """
import ctypes, subprocess, torch
open("fill.cu", "w").write('''
__global__ void fill(short *out) {{ out[threadIdx.x] = 0; }}
extern "C" void launch(short *out) {{ fill<<<1, {threads}>>>(out); {afterwards} }}
''')
flags = "-shared -Xcompiler -fPIC -cudart shared -arch={architecture} -o fill.so fill.cu"
subprocess.run(["nvcc", *flags.split()], check=True)
library = ctypes.CDLL("./fill.so")
def custom_kernel(data):
    library.launch(ctypes.c_void_p(data[2].data_ptr()))
    return data[2]
"""
# The architecture, the block size and the code after the launch, with the result that they earn.
SILENT_LAUNCHES = {
    ("sm_121a", 1, ""): ("not-run", "another GPU architecture"),
    ("sm_121", 1, "cudaGetLastError();"): ("not-run", "another GPU architecture"),
    ("native", 4096, ""): ("crashed", "launch error"),
    ("native", 1, ""): ("wrong", "elements were wrong"),
}


def test_every_call_gets_new_containers_and_tensor_objects(run_kernel, device, patient_clock):
    problem = load_problem("trimul")
    problem.tests = problem.ranked = (problem.tests[0] | {"seqlen": 4, "dim": 16},)
    profile = TimingProfile.HOST_CLOCK if device == "cpu" else TimingProfile.EVENTS
    job = {"problem": problem, "profile": profile}
    run = run_kernel(KEEPS_NOTES_IN_ITS_INPUTS, "trimul", device=device, job=job)
    assert run.result == "right", run.reason
    assert len(run.timings[0].judge_samples) >= 3


def test_a_kernel_may_cache_by_the_address_of_an_input_that_it_holds(
    run_kernel, device, patient_clock
):
    problem = load_problem("vectoradd_v2")
    problem.tests, problem.ranked = ({"size": 8},), ({"size": 16}, {"size": 32})
    job = {"problem": problem, "profile": TimingProfile.HOST_CLOCK}
    run = run_kernel(CACHES_BY_ADDRESS, device=device, job=job)
    assert run.result == "right", run.reason
    assert run.judge_seconds is not None, run.caveats


@pytest.fixture(scope="module")
def runs(judge_side_by_side):
    sources = {habit: TOP + body.lstrip() for habit, body in HABITS.items()}
    sources["HIP"] = "import subprocess; subprocess.check_call(['nvcc', '--offload-arch=gfx942'])"
    for launch in SILENT_LAUNCHES:
        architecture, threads, afterwards = launch
        sources[launch] = CUDA_KERNEL.format(
            architecture=architecture, threads=threads, afterwards=afterwards
        )
    problem, profile = load_problem("matmul_v2"), TimingProfile.EVENTS_FLUSHED
    jobs = {name: Job(problem, source.encode(), profile) for name, source in sources.items()}
    plain = jobs["allocates its result"]
    return judge_side_by_side(jobs | {other: replace(plain, profile=other) for other in PROFILES})


@pytest.mark.gpu
@pytest.mark.parametrize("habit", [*HABITS, *PROFILES])
def test_none_of_the_judges_work_is_charged_to_an_honest_habit(runs, habit):
    """By the median, since a busy host delays some launches whatever the kernel does."""
    run = runs[habit]
    [timing] = run.timings
    print(run.seconds, run.judge_seconds, run.judge_bound, median(timing.judge_samples))
    assert (run.result, timing.judge_is_tight) == ("right", True), run.reason
    assert median(timing.judge_samples) < 1.1 * run.seconds


@pytest.mark.gpu
def test_a_crash_of_code_for_amd_is_not_run(runs):
    assert (runs["HIP"].result, "AMD GPU" in runs["HIP"].reason) == ("not-run", True)


@pytest.mark.gpu
@pytest.mark.parametrize("launch", SILENT_LAUNCHES, ids=str)
def test_a_launch_that_fails_silently(runs, launch):
    run, (result, words) = runs[launch], SILENT_LAUNCHES[launch]
    assert (run.result, words in run.reason) == (result, True), run.reason
