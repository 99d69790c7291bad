"""What the kernels of each board use, and whether a kernel would find it on this machine."""

from collections.abc import Iterator
from fnmatch import fnmatch
from importlib import metadata

from mirror.kernels.runner.headers import CUTLASS, MATHDX, HeaderLibrary
from mirror.kernels.runner.pool import INSTALL_EXTRA
from mirror.kernels.runner.toolchain import Toolchain
from mirror.results import Check

AMD_GPU, BLACKWELL_GPU = "an AMD GPU", "a Blackwell GPU"

# What a board's kernels use beside Triton and the compilers, by the names of the checks.
_USED_BY = {
    "*nvfp4_*": (BLACKWELL_GPU, "CuTe DSL", "cuda-python", "CUTLASS"),
    "qr qr_v2 eigh cholesky": ("CuTe DSL", "cuda-python", "MathDx", "cuTile", "nvmath"),
    "causal_conv1d fp8_quant gated_deltanet_*": ("Helion",),
    "amd-*": (AMD_GPU,),
    "amd-mxfp4-mm amd-moe-mxfp4 amd-mixed-mla": ("aiter",),
}
_NVIDIA_EXTRA = "install the `nvidia` extra: run `pip install '.[nvidia]'` in mirror's checkout"
# The names under which each is installed, and how to get it.
_PACKAGES = {
    "CuTe DSL": (("nvidia-cutlass-dsl",), _NVIDIA_EXTRA),
    "cuda-python": (("cuda-python", "cuda-bindings"), _NVIDIA_EXTRA),
    "cuTile": (("cuda-tile",), _NVIDIA_EXTRA),
    "nvmath": (("nvmath-python",), _NVIDIA_EXTRA),
    "Helion": (("helion",), _NVIDIA_EXTRA),
    "aiter": (("amd-aiter", "aiter"), "install it from github.com/ROCm/aiter, with an AMD GPU"),
}


def used_by(board: str) -> Iterator[str]:
    for patterns, names in _USED_BY.items():
        if any(fnmatch(board, pattern) for pattern in patterns.split()):
            yield from names


def compilers(toolchain: Toolchain, *, is_amd: bool) -> Iterator[Check]:
    """Looked for on the sandbox's own path, which is not the user's."""
    toolkit = ("hipcc", "ROCm, for inline HIP") if is_amd else ("nvcc", "the CUDA toolkit")
    for name, command, remedy in (
        ("c compiler", "gcc", "install gcc and Python's headers, for Triton's launcher"),
        ("c++ compiler", "c++", "install g++, which torch builds extensions with"),
        (toolkit[0], toolkit[0], f"install {toolkit[1]}"),
        ("ninja", "ninja", INSTALL_EXTRA),
    ):
        path = toolchain.which(command)
        yield Check(name, True, path) if path else Check(name, False, "not found", remedy)


def libraries(toolchain: Toolchain) -> Iterator[Check]:
    folders = list(map(str, toolchain.site_packages))
    for name, (packages, remedy) in _PACKAGES.items():
        found = (one for n in packages for one in metadata.distributions(name=n, path=folders))
        version = next((one.version for one in found), None)
        yield Check(name, True, version) if version else Check(name, False, "not installed", remedy)
    yield _headers(
        toolchain, CUTLASS, "a clone of github.com/NVIDIA/cutlass (KernelBot has v4.5.2)"
    )
    yield _headers(toolchain, MATHDX, "NVIDIA's MathDx archive (KernelBot has 26.06)")


def _headers(toolchain: Toolchain, library: HeaderLibrary, origin: str) -> Check:
    if home := toolchain.headers.get(library):
        return Check(library.name, True, str(home))
    remedy = f"set {library.variable} to {origin}, or take the `nvidia` extra's older one"
    return Check(library.name, False, "not found", remedy)
