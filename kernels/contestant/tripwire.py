"""Notice a submission that replaces the timers or the code around it.

This names the plain cases. One that covers its tracks is left to the judge's own clock.
"""

import inspect
import sys
import time
from collections.abc import Iterator

import torch

_TIMERS: tuple[tuple[str, object, tuple[str, ...]], ...] = (
    ("time", time, ("perf_counter", "perf_counter_ns")),
    ("torch.cuda", torch.cuda, ("Event", "synchronize", "current_stream", "set_stream")),
    ("torch.cuda.Event", torch.cuda.Event, ("record", "elapsed_time", "synchronize")),
    ("torch.Tensor", torch.Tensor, ("copy_",)),
)


class Tripwire:
    def __init__(self) -> None:
        self._originals = [
            (f"{label}.{name}", owner, name, inspect.getattr_static(owner, name))
            for label, owner, names in (*_TIMERS, *_own_code())
            for name in names
        ]

    def replaced(self) -> str | None:
        """The name of something that is no longer what it was."""
        for label, owner, name, original in self._originals:
            if inspect.getattr_static(owner, name, None) is not original:
                return label
        # A dispatch mode runs the submission's code inside our own copy of its result.
        return "torch's dispatcher" if torch._C._len_torch_dispatch_stack() else None


def _own_code() -> Iterator[tuple[str, object, tuple[str, ...]]]:
    for name, module in list(sys.modules.items()):
        if name == "__main__" or name.startswith(f"{__package__}."):
            own_classes = [
                value
                for value in vars(module).values()
                if inspect.isclass(value) and value.__module__ == name
            ]
            for owner in (module, *own_classes):
                members = vars(owner).items()
                code = [key for key, value in members if callable(value) or inspect.ismodule(value)]
                yield "the harness", owner, tuple(code)
