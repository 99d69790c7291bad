"""The contestant: load one submission and answer the judge's requests until it hangs up."""

import importlib
import os
import platform
import socket
import sys
from importlib import metadata
from typing import Any

import torch

from mirror.kernels.contestant.arena import Arena, map_tensors
from mirror.kernels.contestant.calls import BadOutputError, Caller
from mirror.kernels.contestant.channel import Channel, Message
from mirror.kernels.contestant.errors import describe_error
from mirror.kernels.contestant.pretend_gpu import pretend_gpu
from mirror.kernels.contestant.tripwire import Tripwire
from mirror.kernels.problems import load_problem
from mirror.values.conventions import CONVENTIONS, SOLUTION_MODULE


class Contestant:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._arena: Arena | None = None
        self._caller = Caller(_not_loaded, device)

    def answer(self, request: Message, fd: int | None) -> Message:
        slots = self._arena.slots if self._arena else []
        match request["do"]:
            case "ready":
                pass  # The answer says that torch is imported. The GPU is still untouched.
            case "greet":
                torch.zeros(1, device=self._device)
                return {"versions": _versions()}
            case "attach":
                self._arena = Arena(self._device, request["layout"], request["count"], fd)
            case "detach" if self._arena:
                self._arena.close()
                self._arena = None
                self._caller.release()
            case "idle":
                # A kernel that does no work: what the judge then times is the hand-over alone.
                blank = map_tensors(torch.zeros_like, slots[0].result)
                self._caller = Caller(lambda _: blank, self._device)
            case "load-baseline" if problem := load_problem(os.environ["MIRROR_BOARD"]):
                self._caller = Caller(problem.baseline, self._device, problem.baseline_inputs)
            case "load":
                solution = importlib.import_module(SOLUTION_MODULE)
                kernel = CONVENTIONS[request["entry_point"]].load(solution)
                self._caller = Caller(kernel, self._device)
            case "call":
                return self._caller.call(slots[0], request["profile"])
            case "call-with-late-inputs":
                return self._caller.call_with_late_inputs(slots[0])
            case "call-each":
                return self._caller.call_each(slots)
        return {}


def _not_loaded(data: Any) -> None:
    raise RuntimeError("no submission is loaded")


def _versions() -> dict[str, str]:
    versions = {
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "cuda": torch.version.cuda,
        "rocm": torch.version.hip,
    }
    for package in ("triton", "numpy"):
        versions[package] = next((d.version for d in metadata.distributions(name=package)), None)
    return {name: version for name, version in versions.items() if version}


def main() -> None:
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    os.set_inheritable(int(sys.argv[1]), False)
    device = torch.device(os.environ["MIRROR_DEVICE"])
    if device.type == "cpu":
        pretend_gpu()
    contestant, tripwire = Contestant(device), Tripwire()
    while True:
        request, fd = channel.receive_with_fd()
        try:
            reply = contestant.answer(request, fd)
        except BadOutputError as error:
            reply = {"bad_output": str(error)[:200]}
        except Exception as error:
            reply = {"error": describe_error(error)}
        # A look at the wires would count against the kernel while the judge's clock runs.
        if request["do"] != "call-each":
            reply["replaced"] = tripwire.replaced()
        channel.send({**reply, "nonce": request["nonce"]})


if __name__ == "__main__":
    main()
