"""What this machine can verify, and how to get the rest."""

import shutil
import subprocess
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec

from mirror.kernels.problems.boards import VERSIONS
from mirror.kernels.runner.pool import INSTALL_EXTRA
from mirror.kernels.runner.toolchain import find_cuda_home
from mirror.kernels.sandbox import SANDBOXES
from mirror.results import Check, Diagnosis
from mirror.values.evidence import Level
from mirror.values.gpus import find_gpu

_TRITON_WITHOUT_BLOCK_POINTERS = (3, 9)


def diagnose() -> Diagnosis:
    """Try each sandbox and look for the GPU and compilers. No submission is run."""
    sandboxes = [_sandbox(name) for name in SANDBOXES]
    torch, gpu = _package("torch"), _gpu()
    if not torch.ok or not any(check.ok for check in sandboxes):
        lacking = "a sandbox" if torch.ok else "torch"
        level, summary = Level.REPORTED, f"No kernel can be run here without {lacking}."
    elif gpu.ok:
        known = find_gpu(gpu.detail)
        level = Level.REPRODUCED
        summary = (
            f"Times reported on {known.product if known else gpu.detail} can be reproduced here. "
            "Kernels reported on any other GPU can be checked."
        )
    else:
        level, summary = Level.CHECKED, "Outputs can be checked on the CPU, but no time confirmed."
    git = _program("git", "git", "install git, which holds the sources")
    checks = (git, *sandboxes, torch, _triton(), gpu, *(_compilers() if gpu.ok else ()))
    return Diagnosis(level, summary, tuple(VERSIONS), checks)


def _sandbox(name: str) -> Check:
    obstacle = SANDBOXES[name].obstacle()
    return Check(name, not obstacle, obstacle or "works", obstacle and SANDBOXES[name].remedy)


def _package(name: str) -> Check:
    version = next((found.version for found in metadata.distributions(name=name)), "installed")
    if find_spec(name) is None:
        return Check(name, False, "not installed", INSTALL_EXTRA)
    return Check(name, True, version)


def _triton() -> Check:
    check = _package("triton")
    release = tuple(int(part) for part in check.detail.split(".")[:2] if part.isdigit())
    if release >= _TRITON_WITHOUT_BLOCK_POINTERS:
        detail = f"{check.detail} has no block pointers, which many submissions use"
        return Check("triton", False, detail, "give `verify --python` an older Triton")
    return check


def _gpu() -> Check:
    if find_spec("torch") is None:
        return Check("gpu", False, "unknown without torch")
    import torch

    if torch.cuda.is_available():
        return Check("gpu", True, torch.cuda.get_device_name())
    if not _driver_sees_gpu():
        return Check("gpu", False, "none found", "use a machine with the GPU that a claim names")
    if torch.version.cuda:
        remedy = f"install a driver for CUDA {torch.version.cuda}, or a torch built for this one"
        return Check("gpu", False, "the driver sees one, but torch does not", remedy)
    return Check("gpu", False, "this torch is built for the CPU", "install a CUDA build of torch")


def _driver_sees_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return tool is not None and subprocess.run([tool, "-L"], capture_output=True).returncode == 0


def _compilers() -> Iterator[Check]:
    yield _program("c compiler", "gcc", "install gcc and Python's headers, for Triton's launcher")
    if cuda_home := find_cuda_home():
        yield Check("nvcc", True, str(cuda_home / "bin" / "nvcc"))
    else:
        yield Check("nvcc", False, "not found", "install the CUDA toolkit, for inline CUDA")


def _program(name: str, command: str, remedy: str) -> Check:
    path = shutil.which(command)
    return Check(name, True, path) if path else Check(name, False, "not found", remedy)
