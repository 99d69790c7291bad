"""Tell a solution's own kernels from those of libraries, by their names and its source."""

import re

from mirror.kernels.contestant.work.device_kernels import DeviceKernel, Owner

# An extension holds a copy of each such kernel that it uses, and did not write it.
_LIBRARY_NAMESPACE = re.compile(r"(at|at_cuda_detail|c10|cub|thrust|hipcub|rocprim)::")
# The kernels of Inductor, CuPy, cuBLAS, cuDNN and the like, as far as their names show it.
_LIBRARY_NAME = re.compile(
    r"triton_((poi|red|per|tem|for|spl|unk|mm|bmm)_\w*)?$|triton_b?mm$|cupy_|Cijk_|mem(cpy|set)"
    r"|(\w+::)*(cublas|cudnn|cusolver|cusparse|curand|nccl|cutlass|nvjet|magma|pytorch_flash|fmha_)"
    r"|(sm\d\d+|maxwell|volta|turing|ampere|hopper|blackwell)_"
    r"|.*(xmma|gemv[2xNk]|gemmk1|gemmSN|splitKreduce|convolve_|winograd|[nN]chw\w*Nhwc|nhwcTo)"
)
_CUTE_KERNEL = "kernel_cutlass_"
# What `torch.compile` and TileLang add to a function's name.
_SUFFIX = re.compile(r"(_kernel)?(_\d+)?\Z")

_TRITON = re.compile(r"\btriton\.jit\b|@(\w+\.)?jit\b(?!\.)|\basync_compile\.triton\b")
_BUILT_AHEAD = re.compile(r"\b(__global__|load_inline|cpp_extension|PYBIND11_MODULE|TVM_FFI_\w+)\b")
# The kernels of these leave no library behind, and may have names that the source never spells.
_BUILT_WHILE_RUNNING = re.compile(
    r"nvrtc|hiprtc|_compile_kernel|ModuleLoad|cuLibraryLoad|Raw(Kernel|Module)|jiterator"
    r"|(Elementwise|Reduction)Kernel|\bcute\.(jit|kernel)\b|(?<![.\w])exec\("
    r"|\b(import|from) (tilelang|numba|helion|pycuda|warp|taichi|tvm|cuda\.tile)\b|\bpallas\b"
)
# The host sees no launch in these.
_REPLAYS = re.compile(r"CUDAGraph|make_graphed_callables|\btorch\.compile\b")
# The CPU's stand-ins give no answer to these that a GPU would give.
_ASKS_WHICH_GPU = re.compile(
    r"\bget_device(_capability|_name|_properties)?\b|\.major\b|get_current_target|\.is_cpu\b"
    r"|\bversion\.(cuda|hip)\b|\btorch\.accelerator\b|\bis_(built|\w+_supported)\b|\.type\(\)"
    r"|\b(cudnn|cusparselt)\.(is_available|version)\b|\bJITFunction\b"
)


def searchable(source: bytes) -> str:
    """Code is often inside a string, where a line may end with a backslash and a letter."""
    return re.sub(r"\\[nrt]", " ", source.decode("latin-1"))


class SolutionText:
    """What a source says of its kernels. Nothing is parsed, since it may be in any language."""

    def __init__(self, source: bytes) -> None:
        text = searchable(source)
        self._words = set(re.findall(r"\w+", text))
        self._builds_while_running = bool(_BUILT_WHILE_RUNNING.search(text))
        #: Whether it may have kernels that are not Triton's.
        self.has_other_kernels = self._builds_while_running or bool(_BUILT_AHEAD.search(text))
        self.has_kernels = self.has_other_kernels or bool(_TRITON.search(text))
        self.replays = bool(_REPLAYS.search(text))
        self.asks_which_gpu = bool(_ASKS_WHICH_GPU.search(text))
        heads = re.findall(r"\b__global__\b([^;{]{0,400})", text)
        self._defined = {name for head in heads for name in re.findall(r"\b(\w+)\s*\(", head)}
        self._defined.update(re.findall(r"\bdef +(\w+)", text))

    def owner_of(self, kernel: DeviceKernel) -> Owner:
        """The kernel's process knows who launched it and what was built. The rest goes by name."""
        if _LIBRARY_NAMESPACE.match(kernel.name):
            return Owner.LIBRARY
        if kernel.owner is not Owner.UNKNOWN:
            return kernel.owner
        if not self.has_kernels:
            return Owner.LIBRARY
        *namespaces, name = kernel.name.split("::")
        names = {name, re.sub(r"_\d+\Z", "", name)}
        is_in_scope = self._words.issuperset(set(namespaces) - {"cudapy", "submission"})
        if is_in_scope and names & self._defined:
            return Owner.OWN
        if _LIBRARY_NAME.match(kernel.name) or not self._builds_while_running:
            return Owner.LIBRARY
        is_named = is_in_scope and {name, _SUFFIX.sub("", name, count=1)} & self._words
        return Owner.OWN if is_named or name.startswith(_CUTE_KERNEL) else Owner.UNKNOWN
