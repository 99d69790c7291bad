"""How a contestant's or a reference's process starts: `start.py PACKAGE FD [LIBRARY...]`.

It does all that needs neither the GPU nor a stranger's code, so it can be started before anyone
knows what it is for. The judge's first message tells it, and then the package's `main` takes over.
"""

import gc
import importlib
import os
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress

from mirror.kernels.contestant.channel import Channel

TRITON, DYNAMO = "triton", "torch._dynamo"


def import_ahead(libraries: Iterable[str]) -> None:
    """One that fails here fails again in the code that needs it, where that is reported."""
    for name in libraries:
        with suppress(Exception):
            importlib.import_module(name)
            if name == TRITON and os.environ["MIRROR_DEVICE"] != "cpu":
                # The first launch would hash Triton's 500 MB library while it holds the GPU.
                importlib.import_module("triton.runtime.cache").triton_key()
            elif name == TRITON:
                importlib.import_module("triton.compiler.code_generator")


def main() -> None:
    package, fd, *libraries = sys.argv[1:]
    # Imports make no garbage, and looking for it takes a sixth of their time.
    gc.disable()
    module = importlib.import_module(f"{package}.__main__")
    import_ahead(libraries)

    with socket.socket(fileno=os.dup(int(fd))) as line:
        task = Channel(line).receive()
    os.environ.update(task["environment"])
    import_ahead(task["libraries"])
    importlib.invalidate_caches()  # The folder of code has new files.
    gc.freeze()
    gc.enable()
    sys.argv[1:], sys.modules["__main__"] = [fd], module
    module.main()


if __name__ == "__main__":
    main()
