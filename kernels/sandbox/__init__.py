"""The only place where a submission is executed. docs/sandbox.md says what it defends against."""

from mirror.kernels.sandbox.backends import SANDBOXES, Sandbox, Unconfined, View, choose_sandbox
from mirror.kernels.sandbox.process import Ending, Limits, Process

__all__ = [
    "SANDBOXES",
    "Ending",
    "Limits",
    "Process",
    "Sandbox",
    "Unconfined",
    "View",
    "choose_sandbox",
]
