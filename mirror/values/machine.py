"""What this machine offers, asked in a way that works on Linux and on macOS."""

import os


def usable_cores() -> int:
    """Only Linux can say which cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
