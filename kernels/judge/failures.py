"""Tell a kernel's own faults from the things that this machine lacks."""

import re
from collections.abc import Mapping
from typing import Any

from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.runner.devices import Device
from mirror.values.runs import Result

_LONGEST_QUOTE = 300
# The boards' GPUs have 80 GB or more. On one of those, running out is the kernel's doing.
_AMPLE_GPU_MEMORY = 64 << 30

_FOREIGN = "it is written for another GPU architecture"
_UNSUPPORTED = (
    (
        "it needs a library that is not installed",
        r"^ModuleNotFoundError|cannot open shared object|^CalledProcessError.*\bpip\b"
        r"|fatal error: \S+: No such file",
    ),
    (
        "it uses a part of the board's own modules that our stand-ins lack",
        r"^(Import|Attribute)Error: .*(from|module) '(reference|task|utils)'",
    ),
    (
        "it uses something that this version of Triton lacks",
        r"(module|from) '(triton|triton\.[\w.]+)'|[Bb]lock pointers? .{0,40}removed",
    ),
    (
        "it uses something that this version of a library lacks",
        r"^ImportError: cannot import name|^AttributeError: module 'torch[\w.]*' has no",
    ),
    (
        "it needs a compiler that is not installed",
        r"CUDA_HOME .*not set|Ninja is required|Failed to find C compiler|InvalidCxxCompiler"
        r"|(nvcc|hipcc|c\+\+): not found|No such file or directory: '[^']*(nvcc|hipcc)'",
    ),
    (
        _FOREIGN,
        r"no kernel image is available|[Uu]nsupported gpu architecture|not supported on \.target"
        r"|requires \.target|not supported in this architecture"
        r"|type fp8e\w+ not supported"
        r"|(waves_per_eu|matrix_instr_nonkdim|kpack) was specified but unrecognised",
    ),
    ("it needs more shared memory than this GPU has", r"^OutOfResources"),
)
# The interpreter is no GPU, so a kernel that trips over the difference is not to blame.
_NEEDS_GPU = re.compile(
    r"(?i)cuda|nvidia|active drivers|interpreter mode|^InterpreterError|for 'Half'|\bcpu\b"
)
# Triton's compiler refuses these on a GPU as well.
_WRONG_ANYWHERE = re.compile(r"^InterpreterError.*(power of 2|make_shape_compatible|NameError)")
_BUILDS_CUDA = re.compile(r"(CUDA|ROCM)_HOME .*not set|fatal error: (cuda|hip)\S*: No such")
_FULL_DISK = re.compile("No space left on device|Disk quota exceeded")
_AMD_ONLY = re.compile(
    rb"\b(waves_per_eu|matrix_instr_nonkdim|__builtin_amdgcn_\w+|offload-arch|PYTORCH_ROCM_ARCH"
    rb"|hip/hip_\w+|aiter)\b"
)


def classify_error(error: Mapping[str, Any], device: Device) -> Stop:
    """The contestant's account can be forged, but neither result moves the evidence."""
    text, code = f"{error.get('type')}: {error.get('text')}", str(error.get("code"))
    where = f" at line {line}" if type(line := error.get("line")) is int else ""
    if not device.is_gpu and _BUILDS_CUDA.search(text):
        return Unsupported("it is inline CUDA or HIP, which cannot run on the CPU")
    for lack, pattern in _UNSUPPORTED:
        if found := re.search(pattern, text):
            return Unsupported(f"{lack} ({_quote(text, found.start())})")
    if _FULL_DISK.search(text):
        # Its own limit would have ended it another way. Another kernel may hold the space.
        return Stop(Result.NOT_RUN, "this machine's disk was full")
    if device.is_gpu:
        if text.startswith("OutOfMemoryError") and device.memory < _AMPLE_GPU_MEMORY:
            return Stop(Result.NOT_RUN, f"{device.name} has too little memory for it")
    elif _may_need_gpu(text, code):
        reason = f"it failed on the CPU, perhaps for want of a GPU ({_quote(text)}{where})"
        return Unsupported(reason)
    return Stop(Result.CRASHED, f"the kernel raised {_quote(text)}{where}")


def amd_only_feature(source: bytes) -> str | None:
    """A name in the source that only AMD's toolchain knows."""
    found = _AMD_ONLY.search(source)
    return found[0][:60].decode() if found else None


def _may_need_gpu(error: str, code: str) -> bool:
    evidence = f"{error}\n{code}" if error.startswith("Assertion") else error
    return bool(_NEEDS_GPU.search(evidence)) and not _WRONG_ANYWHERE.search(error)


def _quote(text: str, position: int = 0) -> str:
    """The line at `position`. A compiler's cause comes last, so a first line brings the last."""
    lines = text[text.rfind("\n", 0, position) + 1 :].strip().splitlines()
    chosen = lines[0].strip()
    if position == 0 and len(lines) > 1:
        cause = next((line for line in lines[1:] if "error" in line.lower()), lines[-1])
        chosen = f"{chosen[: _LONGEST_QUOTE // 2]} … {cause.strip()}"
    return chosen[:_LONGEST_QUOTE].rstrip(": ")
