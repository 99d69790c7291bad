"""Let a submission that names the `cuda` device run on the CPU, in Triton's interpreter."""

import contextlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from threading import Event
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from mirror.kernels.contestant.inductor import pretend_for_inductor
from mirror.kernels.contestant.nvfp4 import emulate_nvfp4
from mirror.kernels.contestant.own_code import module_name
from mirror.kernels.contestant.pretend_streams import pretend_streams
from mirror.values.conventions import SOLUTION_MODULE

#: Set once a kernel has a product that a GPU would compute in TF32.
USES_TF32 = Event()
_FOREVER = contextlib.ExitStack()


class _Properties:
    """Submissions size their grids by these. A small GPU keeps the interpreter quick."""

    name = "cpu"
    major, minor = 8, 0
    multi_processor_count, warp_size, total_memory = 8, 32, 1 << 32

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the CPU has no stand-in for the CUDA property {name}")


class _CudaMeans(TorchFunctionMode):
    def __init__(self, device: str) -> None:
        super().__init__()
        self._device = device

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.Tensor.cuda:
            return args[0].to(self._device)
        if func is torch.Tensor.to:
            args = tuple(map(self._replaced, args))
        if "device" in kwargs:
            kwargs["device"] = self._replaced(kwargs["device"])
        return func(*args, **kwargs)

    def _replaced(self, value: Any) -> Any:
        names_gpu = isinstance(value, str | torch.device) and str(value).startswith("cuda")
        return self._device if names_gpu else value


class _CpuGenerator(torch.Generator):
    def __new__(cls, device: Any = None) -> Any:
        return torch._C.Generator()


@contextlib.contextmanager
def cuda_means(device: str) -> Iterator[None]:
    """Tensors that ask for the GPU are made on `device`, and generators on the CPU."""
    original = torch.Generator
    vars(torch)["Generator"] = _CpuGenerator
    try:
        with _CudaMeans(device):
            yield
    finally:
        vars(torch)["Generator"] = original


def pretend_gpu() -> None:
    """For the rest of this process."""
    _FOREVER.enter_context(cuda_means("cpu"))
    stand_ins: dict[str, Callable[..., Any]] = {
        "synchronize": lambda *_, **__: None,
        "set_device": lambda *_, **__: None,
        "current_device": lambda: 0,
        "get_device_properties": lambda *_, **__: _Properties(),
        "get_device_capability": lambda *_, **__: (_Properties.major, _Properties.minor),
        "get_device_name": lambda *_, **__: _Properties.name,
        "is_available": lambda: _submission_asks(),
        "device_count": lambda: int(_submission_asks()),
    }
    vars(torch.cuda).update(stand_ins)
    pretend_streams()
    pretend_for_inductor()
    emulate_nvfp4()
    pretend_cuda_tensors()
    # The compiler would ask the stand-ins above about a GPU, and then write code for one.
    vars(torch)["compile"] = lambda model=None, **_: (
        (lambda inner: inner) if model is None else model
    )
    if importlib.util.find_spec("triton"):
        from triton.runtime.autotuner import Autotuner
        from triton.runtime.interpreter import InterpreterOptions, interpreter_builder

        from mirror.kernels.contestant.bfloat16 import patch_bfloat16
        from mirror.kernels.contestant.libdevice import patch_libdevice
        from mirror.kernels.contestant.triton_compiler import CompilerCheck
        from mirror.kernels.contestant.triton_operators import patch_operators

        patch_bfloat16()
        patch_libdevice()
        patch_operators()
        CompilerCheck(on_tf32=USES_TF32.set)
        # It spends over a third of its time on checks for overflow whose results it never reads.
        interpreter_builder.options = InterpreterOptions(sanitize_overflow=False)
        # Timing a config needs a GPU driver. With all of them tied, the first one wins.
        Autotuner._bench = lambda *_, **__: [0.0, 0.0, 0.0]


def pretend_cuda_tensors() -> None:
    """For the rest of this process, a submission finds each tensor on the GPU."""
    torch.Tensor.is_cuda = property(lambda _: True)  # type: ignore[assignment]
    torch.Tensor.device = property(_device)  # type: ignore[assignment]


def _submission_asks() -> bool:
    """Told of no GPU, it would take a path that the board never ran. torch is told the truth."""
    caller_of_stand_in = sys._getframe(2)
    return module_name(caller_of_stand_in) == SOLUTION_MODULE


def _device(tensor: torch.Tensor) -> Any:
    if _submission_asks():
        return torch.device("cuda", 0)
    return vars(torch._C.TensorBase)["device"].__get__(tensor)
