"""Calling conventions: how a solution is recognised in a file, loaded and called."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

#: The name of a solution's module inside the sandbox.
SOLUTION_MODULE = "submission"


@dataclass(frozen=True)
class Convention:
    #: The name that a solution defines, and from which its live code is reached.
    entry_point: str
    #: The call, as it is shown to people.
    signature: str
    #: From what the solution defines under that name to a function of one case's inputs.
    adapt: Callable[[Any], Callable[[Any], Any]]

    def recognises(self, source: bytes) -> bool:
        """Whether the source defines, assigns or imports the entry point. Nothing is parsed."""
        name = self.entry_point.encode()
        defined = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:def +%b\b|%b *(?::[^=\n]+)?=(?!=))|\bas %b\b"
        return name in source and re.search(defined % (name, name, name), source) is not None

    def load(self, module: ModuleType) -> Callable[[Any], Any]:
        return self.adapt(getattr(module, self.entry_point))


KERNELBOT = Convention("custom_kernel", "custom_kernel(data)", adapt=lambda function: function)

#: By entry point.
CONVENTIONS = {convention.entry_point: convention for convention in (KERNELBOT,)}
