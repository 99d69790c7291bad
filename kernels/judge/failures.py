"""Tell a kernel's own faults from the things that this machine lacks."""

import re
import sys
from collections.abc import Mapping
from typing import Any

from mirror.kernels.judge.known_names import Missing, exists_elsewhere, keyword_exists_elsewhere
from mirror.kernels.judge.stop import HarnessFailed, Stop, Unsupported
from mirror.kernels.runner.devices import Device
from mirror.values.conventions import SOLUTION_MODULE
from mirror.values.runs import Result, Run

_LONGEST_QUOTE = 300
_LONGEST_CHAIN = 3
# The boards' GPUs have 80 GB or more. On one of those, running out is the kernel's doing.
_AMPLE_GPU_MEMORY = 64 << 30

_FOREIGN = "it is written for another GPU architecture"
_UNSUPPORTED = (
    (
        "it needs a library that is not installed",
        r"cannot open shared object|^CalledProcessError.*\bpip\b|fatal error: \S+: No such file"
        r"|ld: cannot find -l",
    ),
    (
        "it uses block pointers, which Triton 3.9 removed; install Triton 3.8 or older",
        r"[Bb]lock pointers? .{0,40}removed",
    ),
    (
        "it needs a compiler that is not installed",
        r"CUDA_HOME .*not set|Ninja is required|Failed to find C compiler|InvalidCxxCompiler"
        r"|(nvcc|hipcc|c\+\+): not found|No such file or directory: '[^']*(nvcc|hipcc)'",
    ),
    (
        _FOREIGN,
        r"no kernel image is available|[Uu]nsupported gpu architecture|not supported on \.target"
        r"|requires \.target|not supported in this architecture|CUBLAS_STATUS_NOT_SUPPORTED"
        r"|type fp8e\w+ not supported|compiles it only for AMD"
        r"|(waves_per_eu|matrix_instr_nonkdim|kpack) was specified but unrecognised",
    ),
    (
        "it uses a path that the sandbox closes, and may write only beside its own file",
        r"^(OSError|PermissionError): \[Errno (13|30)\]",
    ),
    ("it needs more shared memory than this GPU has", r"^OutOfResources"),
    (
        "it may be for another of the problem's classes; add `Model = NAME` to the problem",
        r"^LookupError: .*, the class taken for the problem",
    ),
)
# Code that is there only to drive a GPU, or to stand in for one.
_GPU_MODULES = re.compile(
    r"(torch\.(cuda|accelerator|backends\.(cuda|cudnn))|triton\.(backends|runtime\.driver))(\.|$)"
    r"|mirror\.kernels\.contestant\.triton_"
)
# How a library says that the CPU will not do. The kernel's own words are never read for this.
_REFUSES_CPU = re.compile(
    r"(?i)cuda|nvidia|accelerator|interpreter mode|\b[cg]pu\b|dummy base class|no viable backend"
    r"|implemented for '(?!Float'|Double')"
)
_NO_CUDA_BUILD = "Torch not compiled with CUDA enabled"
# A call of torch's C++ code leaves no frame. Python itself raises none of these on such a line.
_RAISED_BY_TORCH = ("RuntimeError", "NotImplementedError", "AcceleratorError")
# A launch gives a compiled kernel on a GPU, and None in the interpreter.
_OF_COMPILED_KERNEL = re.compile(
    r"'NoneType' object has no attribute '(asm|n_regs|n_spills|\w*metadata|function|run|kernel"
    r"|_init_handles|module|name|hash|src|shared|num_warps)'"
    r"|'NoneType' object is not subscriptable.*\]\("
)
# Inductor asserts the strides that a GPU's library gives its result, and the CPU's may differ.
_OTHER_STRIDES = re.compile(r"AssertionError: expected size (\d{1,20})==\1, stride ")
_STAND_INS = "mirror.kernels.contestant.pretend_"
_BUILDS_CUDA = re.compile(r"(CUDA|ROCM)_HOME .*not set|fatal error: (cuda|hip)\S*: No such")
_FULL_DISK = re.compile("No space left on device|Disk quota exceeded")
_AMD_ONLY = re.compile(
    rb"\b(waves_per_eu|matrix_instr_nonkdim|__builtin_amdgcn_\w+|offload-arch|PYTORCH_ROCM_ARCH"
    rb"|hip/hip_\w+|aiter)\b"
)
_BLACKWELL_ONLY = re.compile(
    rb"(?i)tcgen05|e2m1|blackwell|(sm_?|compute_)10\d|__CUDA_ARCH__\W+10\d\d"
)
_OUT_OF_MEMORY = re.compile("OutOfMemoryError|out of memory|_ALLOC_FAILED")


def classify_error(error: Mapping[str, Any], device: Device) -> Stop:
    """The contestant's account can be forged, but neither result moves the evidence."""
    link: object = error
    # An error that was raised while another was handled would not have come without it.
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(link, Mapping):
            break
        if stop := _lack(link, device):
            return stop
        link = link.get("cause")
    reason = f"the kernel raised {_quote(_text(error))}{_where(error)}"
    if error.get("has_our_grid"):
        return Unsupported(f"it is written for an older torch's Inductor, and here {reason}")
    if (missing := Missing.read(error.get("missing"))) and not missing.owner:
        reason += "; we know of no such library"
    return Stop(Result.CRASHED, reason + (missing.suggestion() if missing else ""))


def harness_failure(error: Mapping[str, Any]) -> Stop:
    return HarnessFailed(f"mirror's own harness failed ({quote_error(error)})")


def quote_error(error: Mapping[str, Any]) -> str:
    return _quote(_text(error))


def amd_only_feature(source: bytes) -> str | None:
    """A name in the source that only AMD's toolchain knows."""
    found = _AMD_ONLY.search(source)
    return found[0][:60].decode() if found else None


def unlike_board(run: Run, source: bytes, device: Device) -> str | None:
    """For a stranger's problem: why this GPU may fail a kernel that the board's own would pass."""
    if not device.is_gpu or run.result not in (Result.WRONG, Result.CRASHED):
        return None
    if run.result is Result.CRASHED and _OUT_OF_MEMORY.search(run.reason):
        return (
            "its author's GPU may have more memory, and here the judge and the reference take some"
        )
    if not device.is_blackwell and (found := _BLACKWELL_ONLY.search(source)):
        return f"it uses {found[0][:60].decode('ascii', 'replace')}, so it may need a Blackwell GPU"
    return None


def _lack(error: Mapping[str, Any], device: Device) -> Stop | None:
    """What this machine lacks, if that explains the error."""
    text = _text(error)
    quote = f"{_quote(text)}{_where(error)}"
    if not device.is_gpu and _BUILDS_CUDA.search(text):
        return Unsupported("it is inline CUDA or HIP, which cannot run on the CPU")
    for lack, pattern in _UNSUPPORTED:
        if found := re.search(pattern, text):
            return Unsupported(f"{lack} ({_quote(text, found.start())})")
    if _FULL_DISK.search(text):
        # Its own limit would have ended it another way. Another kernel may hold the space.
        return Stop(Result.NOT_RUN, "this machine's disk was full")
    if reason := keyword_exists_elsewhere(text):
        return Unsupported(reason)
    if error.get("annotates_global"):
        return Unsupported(
            f"its kernel reads a global that is annotated `tl.constexpr`{_where(error)}; "
            "write `NAME = tl.constexpr(…)`, or install Triton 3.2"
        )
    if device.is_gpu:
        if text.startswith("OutOfMemoryError") and device.memory < _AMPLE_GPU_MEMORY:
            return Stop(Result.NOT_RUN, f"{device.name} has too little memory for it")
    elif _may_need_gpu(error):
        return Unsupported(f"it failed on the CPU, perhaps for want of a GPU ({quote})")
    if missing := Missing.read(error.get("missing")):
        if reason := exists_elsewhere(missing, str(error.get("code"))[:_LONGEST_QUOTE]):
            return Unsupported(reason)
        if not missing.owner and (error.get("finds_libraries") or not _in_submission(error)):
            return Unsupported(f"it needs a library that is not installed ({quote})")
    elif text.startswith(("ImportError", "ModuleNotFoundError")) and not _in_submission(error):
        return Unsupported(f"a library that it needs could not be imported ({quote})")
    if error.get("needs_optional"):
        return Unsupported(f"it needs an import or a build whose failure it caught ({quote})")
    if text.startswith("KeyError") and error.get("raised_in") == "os":
        return Unsupported(f"it reads an environment variable that the sandbox lacks ({quote})")
    return None


def _may_need_gpu(error: Mapping[str, Any]) -> bool:
    """Where it was raised decides. A kernel that trips over the lack of a GPU is not to blame."""
    text, module = _text(error), str(error.get("raised_in"))
    if error.get("by_compiler"):
        return False
    if error.get("own_words"):
        return bool(error.get("checks_gpu"))
    if _GPU_MODULES.match(module) or error.get("unset_by_gpu") or _NO_CUDA_BUILD in text:
        return True
    with_code = f"{text} {str(error.get('code'))[:_LONGEST_QUOTE]}"
    if _OTHER_STRIDES.match(text) or _OF_COMPILED_KERNEL.search(with_code):
        return True
    missing = Missing.read(error.get("missing"))
    if missing and missing.in_module:
        return False
    if missing and missing.owner.startswith(_STAND_INS):
        return True
    if text.startswith("InterpreterError"):
        return True  # Triton's compiler took the kernel.
    if missing or (_in_submission(error) and not text.startswith(_RAISED_BY_TORCH)):
        return False
    # On the CPU, CUDA's autocast leaves the operands in the types they had.
    if error.get("autocasts") and re.search(r"\b(d|scalar )?type\b", text):
        return True
    in_standard_library = module.partition(".")[0] in sys.stdlib_module_names
    return bool(_REFUSES_CPU.search(text)) and not in_standard_library


def _in_submission(error: Mapping[str, Any]) -> bool:
    return error.get("raised_in") == SOLUTION_MODULE


def _text(error: Mapping[str, Any]) -> str:
    return f"{error.get('type')}: {error.get('text')}"


def _where(error: Mapping[str, Any]) -> str:
    file = f" of {str(error['file'])[:100]}" if error.get("file") else ""
    return f" at line {line}{file}" if type(line := error.get("line")) is int else ""


def _quote(text: str, position: int = 0) -> str:
    """The line at `position`. A compiler's cause comes last, so a first line brings the last."""
    lines = text[text.rfind("\n", 0, position) + 1 :].strip().splitlines()
    # Triton counts these from the start of a function, and we give the file's own line.
    chosen = re.sub(r": at \d+:\d+:$", "", lines[0].strip())
    if position == 0 and len(lines) > 1:
        cause = next((line for line in lines[1:] if "error" in line.lower()), lines[-1])
        chosen = f"{chosen[: _LONGEST_QUOTE // 2]} … {cause.strip()}"
    return chosen[:_LONGEST_QUOTE].rstrip(": ")
