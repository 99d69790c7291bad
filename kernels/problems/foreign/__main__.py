"""The reference's process: open one problem and answer the judge's calls until it hangs up.

A format of problems is a module of this package with `open_problem(device, **settings)`. The judge
calls the methods of what that gives.
"""

import importlib
import os
import socket
import sys
from contextlib import nullcontext
from typing import Any

import torch

from mirror.kernels.contestant.arena import (
    Arena,
    copy_tensors,
    is_dense,
    own_copy,
    plan_layout,
    stays_on_host,
    tensors_in,
)
from mirror.kernels.contestant.channel import Channel, Message
from mirror.kernels.contestant.errors import describe_error
from mirror.kernels.contestant.nvfp4 import emulate_nvfp4, has_nvfp4
from mirror.kernels.contestant.objects import flatten, rebuild
from mirror.kernels.contestant.pretend_gpu import cuda_means

# Giving memory back costs milliseconds, and keeping more would crowd the kernel out.
_MOST_CACHED_BYTES = 4 << 30


class Reference:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._arena: Arena | None = None
        #: The last call's value and its description, until the judge has made room for it.
        self._unsent: tuple[Any, Any] = None, None
        self.has_emulated = False

    def answer(self, request: Message) -> Message:
        match request["do"]:
            case "ready":
                pass  # The answer says that torch is imported. The GPU is still untouched.
            case "greet":
                torch.zeros(1, device=self._device)
            case "open":
                if not has_nvfp4(self._device):
                    emulate_nvfp4(lambda: setattr(self, "has_emulated", True))
                module = importlib.import_module(f"{__package__}.{request['format']}")
                self._problem = module.open_problem(self._device, **request["settings"])
            case "attach":
                if self._arena:
                    self._arena.close()
                self._arena = Arena(self._device, request["layout"], 1, request["fds"])
            case "call" if self._arena:
                described = request["arguments"]
                shared = self._arena.view(described)
                arguments = rebuild(own_copy(shared, stays_on_host(described), self._device))
                value = getattr(self._problem, request["method"])(*arguments)
                value = flatten(value, self._problem.modules)
                layout = plan_layout(value, None, self._device)
                self._unsent = value, layout["inputs"]
                are_inputs = request["method"] == "generate_input"
                compacts = are_inputs and not all(map(is_dense, tensors_in(value)))
                return {"layout": layout, "has_compacted": compacts}
            case "send" if self._arena:
                (value, described), self._unsent = self._unsent, (None, None)
                copy_tensors(self._arena.view(described), value)
        return {}

    def come_to_rest(self) -> None:
        """The judge may start its clock as soon as it has the reply."""
        if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
            torch.cuda.synchronize()
            if torch.cuda.memory_reserved() - torch.cuda.memory_allocated() > _MOST_CACHED_BYTES:
                torch.cuda.empty_cache()


def main() -> None:
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    os.set_inheritable(int(sys.argv[1]), False)
    device = torch.device(os.environ["MIRROR_DEVICE"])
    reference = Reference(device)
    with torch.no_grad(), cuda_means("cpu") if device.type == "cpu" else nullcontext():
        while True:
            request = channel.receive(takes_fds=True)
            try:
                reply = reference.answer(request)
                reference.come_to_rest()
            except Exception as error:
                reply = {"error": describe_error(error)}
            channel.send({**reply, "has_emulated": reference.has_emulated})


if __name__ == "__main__":
    main()
