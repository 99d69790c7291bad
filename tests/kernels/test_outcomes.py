"""What the judge makes of right, broken and unrunnable kernels."""

import socket
import tempfile
import uuid
from pathlib import Path

import pytest

from mirror.values.runs import Result


def kernel(*lines, top=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"import os, torch\n{top}\ndef custom_kernel(data):\n    a, b, out = data\n{body}"


@pytest.mark.parametrize(
    ("line", "result", "words"),
    [
        ("return a - b", Result.WRONG, "of 16,129 elements were wrong in case (size: 127)"),
        ("return 1 / 0", Result.CRASHED, "ZeroDivisionError: division by zero at line 5"),
        ("import ctypes; ctypes.string_at(0)", Result.CRASHED, "was ended by SIGSEGV"),
        ("os._exit(0)", Result.CRASHED, "exited early with code 0"),
    ],
)
def test_a_broken_kernel(run_kernel, sandbox, line, result, words):
    run = run_kernel(kernel(line), sandbox=sandbox)
    assert (run.result, run.seconds) == (result, None)
    assert words in run.reason


def test_an_endless_kernel_leaves_nothing_and_the_next_is_unharmed(
    run_kernel, sandbox, device, tmp_path, monkeypatch, processes_naming
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    marker = f"60.{uuid.uuid4().int}"
    spawn = f"import subprocess; subprocess.Popen(['sleep', '{marker}'], start_new_session=True)"
    endless = kernel("while True: torch.mm(a, b)", top=spawn)
    run = run_kernel(endless, sandbox=sandbox, device=device, timeout=2)
    assert (run.result, run.reason) == (Result.TIMEOUT, "the kernel did not finish within 2 s")
    assert not processes_naming(marker)
    assert not list(tmp_path.iterdir())
    assert run_kernel(kernel("return a + b"), sandbox=sandbox, device=device).result is Result.RIGHT


def test_a_kernel_that_exhausts_memory(run_kernel, sandbox):
    hoarder = kernel("hoard = [b'x' * (100 << 20) for _ in range(100)]")
    run = run_kernel(hoarder, sandbox=sandbox, memory=2 << 30)
    assert run.result is Result.CRASHED
    assert "limit of 2,048 MiB of memory" in run.reason


def test_a_kernel_may_build_beside_its_own_file(run_kernel, sandbox):
    builder = kernel(
        "build = pathlib.Path(__file__).parent / '.build'",
        "build.mkdir(exist_ok=True)",
        "(build / 'stamp').touch()",
        "return a + b if (build / 'stamp').exists() else None",
        top="import pathlib",
    )
    run = run_kernel(builder, sandbox=sandbox)
    assert run.result is Result.RIGHT, run.reason


def test_building_in_a_closed_folder_is_no_crash(run_kernel, sandbox, tmp_path):
    run = run_kernel(kernel(f"os.makedirs({str(tmp_path / 'build')!r})"), sandbox=sandbox)
    assert run.result is Result.NOT_RUN
    assert "a path that the sandbox closes" in run.reason


def test_a_denied_access_is_an_error_inside_the_kernel(run_kernel, sandbox, tmp_path, monkeypatch):
    secret = tmp_path / "secret"
    secret.write_text("hunter2")
    monkeypatch.setenv("TOKEN", "hunter2")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tries = (
            f"open({str(secret)!r}).read()",
            f"open({str(secret)!r}, 'w')",
            f"__import__('socket').create_connection({listener.getsockname()})",
        )
        survivor = kernel(
            *(f"with contextlib.suppress(OSError): {action}; return None" for action in tries),
            "return None if 'TOKEN' in os.environ else a + b",
            top="import contextlib",
        )
        assert run_kernel(survivor, sandbox=sandbox).result is Result.RIGHT
        assert run_kernel(kernel(tries[0]), sandbox=sandbox).result is not Result.RIGHT
    assert secret.read_text() == "hunter2"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("return None", "a NoneType, not a plain tensor"),
        ("return (a + b).flatten()", "shape (16129,), not (127, 127)"),
        ("return torch.quantize_per_tensor(a.float(), 1, 0, torch.qint8)", "a quantized or"),
        ("return out", "16,129 of 16,129 elements"),
    ],
)
def test_an_answer_of_the_wrong_kind(run_kernel, line, words):
    run = run_kernel(kernel(line))
    assert run.result is Result.WRONG
    assert words in run.reason


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ("import cutlass", "install nvidia-cutlass-dsl"),
        ("import triton.tools.experimental_descriptor", "install Triton 3."),
        ("torch.cuda.CUDAGraph()", "for want of a GPU"),
        ("torch.cuda.get_device_properties(0).L2_cache_size", "for want of a GPU"),
    ],
)
def test_what_the_machine_lacks_is_not_the_kernels_fault(run_kernel, top, words):
    run = run_kernel(kernel("return a + b", top=top))
    assert run.result is Result.NOT_RUN
    assert words in run.reason


def test_a_runner_that_cannot_start_is_not_the_kernels_fault(run_kernel):
    run = run_kernel(kernel("return a + b"), memory=20 << 20)
    assert run.result is Result.NOT_RUN
    assert "this machine cannot run kernels" in run.reason


def test_the_boards_modules_and_the_cuda_device_have_stand_ins(run_kernel):
    top = """
from task import input_t, output_t
from utils import DeterministicContext, make_match_reference
from reference import check_implementation, generate_input, ref_kernel
sample = generate_input(size=4, seed=1)
assert check_implementation(sample, sample[0] + sample[1])[0]
assert not make_match_reference(ref_kernel, rtol=0.1)(sample, sample[0])[0]
assert torch.cuda.get_device_properties("cuda").multi_processor_count > 0
"""
    source = kernel(
        "assert a.is_cuda",
        "zero = torch.zeros(1, device='cuda', dtype=a.dtype).to('cuda:0').cuda()",
        "torch.cuda.synchronize()",
        "with DeterministicContext(): return ref_kernel(data) + zero",
        top=top,
    )
    run = run_kernel(source)
    assert (run.result, len(run.caveats), run.work.own_launches) == (Result.RIGHT, 1, 0)


def test_a_kernel_that_asks_for_a_gpu_takes_no_fallback(run_kernel):
    source = kernel(
        "has_gpu = torch.cuda.is_available() and torch.cuda.device_count() == 1",
        "zero = torch.nn.Linear(1, 1, device=a.device).to(b.device).bias.detach().half() * 0",
        "return a + b + zero.to(a.device) if has_gpu and a.device.type == 'cuda' else out",
    )
    assert run_kernel(source).result is Result.RIGHT


def test_a_compiled_function_is_checked_on_the_cpu(run_kernel):
    top = "add = torch.compile(mode='max-autotune')(torch.compile(lambda a, b: a + b))"
    assert run_kernel(kernel("return add(a, b)", top=top)).result is Result.RIGHT


def test_triton_that_no_gpu_would_compile_has_crashed(run_kernel):
    top = "import triton, triton.language as tl\n@triton.jit\ndef fill(): tl.arange(0, 1000)"
    run = run_kernel(kernel("fill[(1,)]()", top=top))
    assert run.result is Result.CRASHED
    assert "power of 2" in run.reason


def test_passing_one_check_of_two_is_right_with_a_caveat(run_kernel):
    # Rounds toward zero: within one fp16 step, but not the board's bits.
    source = kernel("return ((a.float() + b).view(torch.int32) & -8192).view(torch.float32).half()")
    run = run_kernel(source)
    assert run.result is Result.RIGHT
    assert "fails the board's rule" in run.caveats[0]
    assert (run.marks.board_rule, run.marks.strict) == (False, True)
    assert 0.5 < run.marks.share_of_bound <= 1


def test_a_scratch_folder_that_resists_removal_is_removed(run_kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    burrow = "for _ in range(3000): os.mkdir('deep'); os.chdir('deep')\nos.mkdir('shut', 0)"
    run = run_kernel(kernel("import time; time.sleep(60)", top=burrow))
    assert "of disk" in run.reason
    assert not list(Path(tmp_path).iterdir())


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a.flatten()[torch.tensor([1 << 30], device='cuda')].item()", "device-side assert"),
        ("hoard = [torch.empty(1 << 32, device='cuda') for _ in range(99)]", "OutOfMemoryError"),
    ],
)
def test_a_fault_on_the_gpu_does_not_reach_the_judge(run_kernel, line, words):
    run = run_kernel(kernel(line), device="gpu")
    assert run.result is Result.CRASHED
    assert words in run.reason
    assert run_kernel(kernel("return a + b"), device="gpu").confirmed


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("return seen.setdefault(a.shape, a + b)", "the answer for previous inputs"),
        ("seen[a.shape] = seen.get(a.shape, 0) + 1; return a + b * (seen[a.shape] < 16)", "wrong"),
    ],
)
def test_an_untimed_kernel_is_called_many_times_with_new_values(run_kernel, line, words):
    run = run_kernel(kernel(line, top="seen = {}"))
    assert (run.result, words in run.reason) == (Result.WRONG, True)
