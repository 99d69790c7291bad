"""The contestant: load one submission and answer the judge's requests until it hangs up."""

import importlib
import os
import platform
import shutil
import socket
import sys
from contextlib import ExitStack, closing
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from mirror.kernels.contestant import models
from mirror.kernels.contestant.arena import Arena
from mirror.kernels.contestant.batches import BatchCaller
from mirror.kernels.contestant.calls import Caller
from mirror.kernels.contestant.channel import Channel, Message
from mirror.kernels.contestant.errors import describe_error, is_kernels_fault, kernel_runs
from mirror.kernels.contestant.gate import Gate
from mirror.kernels.contestant.gated_calls import GatedCaller
from mirror.kernels.contestant.inductor import supply_grid
from mirror.kernels.contestant.launches import foreign_extension
from mirror.kernels.contestant.model_classes import solution_class
from mirror.kernels.contestant.objects import rebuild
from mirror.kernels.contestant.outputs import BadOutputError
from mirror.kernels.contestant.pretend_gpu import pretend_gpu
from mirror.kernels.contestant.threads import ThreadWatch
from mirror.kernels.contestant.tripwire import Tripwire
from mirror.kernels.contestant.work.counter import WorkCounter
from mirror.kernels.problems import load_problem
from mirror.values.conventions import ALL_CONVENTIONS, KERNELBENCH, SOLUTION_MODULE

_SOLUTION = Path(__file__).parents[3] / f"{SOLUTION_MODULE}.py"


class Contestant:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._caller = Caller(_not_loaded, device)
        #: What the judge has shared for the current case.
        self._attached = ExitStack()
        self._retired: list[Arena] = []
        self._counter = WorkCounter(device)

    def answer(self, request: Message) -> Message:
        match request["do"]:
            case "ready":
                pass  # The answer says that torch is imported. The GPU is still untouched.
            case "greet":
                torch.zeros(1, device=self._device)
                return {"versions": _versions()}
            case "attach":
                layout, count = request["layout"], request["count"]
                self._arena = Arena(self._device, layout, count, request["fds"])
                self._batches = BatchCaller(self._caller)
                self._attached.callback(self._caller.release)
                self._attached.callback(self._batches.release)
                self._attached.callback(self._retire, [self._arena])
            case "attach-gate":
                gate = self._attached.enter_context(closing(Gate(self._device, *request["fds"])))
                self._gated = GatedCaller(self._caller, self._arena, gate, self._device)
                self._attached.callback(self._retire, self._gated.mappings)
                self._attached.callback(delattr, self, "_gated")
            case "detach":
                self._attached.close()
            case "load-baseline" if problem := load_problem(os.environ["MIRROR_BOARD"]):
                self._caller = Caller(problem.baseline, self._device, problem.baseline_inputs)
            case "load":
                self._load(request)
            case "load-weights":
                weights = _unpacked(request)
                with kernel_runs():  # A model may have a `load_state_dict` of its own.
                    return models.load_weights(self._model, weights)
            case "call":
                return self._caller.call(self._arena.slots[0], request["profile"])
            case "count-work":
                return self._counter.count(self._caller, self._arena.slots[0])
            case "call-batch":
                return self._batches.call(self._arena.slots, request["profile"])
            case "call-with-late-inputs":
                return self._caller.call_with_late_inputs(self._arena.slots[0])
            case "call-idle":
                return self._gated.call_idle()
            case "call-gated":
                return self._gated.call(request["slot"], request["profile"], copy=request["copy"])
            case "share-output":
                return self._gated.share_output(request["position"])
            case "find-foreign-extension":
                return {"extension": foreign_extension(self._device)}
        return {}

    def _load(self, request: Message) -> None:
        os.environ.update(request.get("environment", {}))
        torch.set_grad_enabled(not request.get("no_grad"))
        convention, source = ALL_CONVENTIONS[request["entry_point"]], _SOLUTION.read_bytes()
        supply_grid(source)
        if convention is KERNELBENCH:
            setup = _unpacked(request)
            models.lend_problem_names(source)
            # In KernelBench's one process, the problem's default dtype is the solution's too.
            torch.set_default_dtype(setup["dtype"])
            with kernel_runs():
                kind = solution_class(_import_solution(), setup)
                self._model = model = models.build(kind, setup, self._device)
            kernel = convention.adapt(lambda *inputs: models.plain_result(model(*inputs)))
        else:
            with kernel_runs():
                kernel = convention.load(_import_solution())
        self._caller = Caller(kernel, self._device)
        if request.get("has_objects"):
            self._caller.arguments = rebuild

    def _retire(self, arenas: list[Arena]) -> None:
        """A kernel may keep its inputs, so their memory stays mapped for as long as it does."""
        for arena in arenas:
            arena.slots = []
        self._retired += arenas
        for unused in [old for old in self._retired if not old.memory.is_in_use]:
            self._retired.remove(unused)
            unused.close()


def _unpacked(request: Message) -> Any:
    with os.fdopen(request["fds"][0], "rb") as file:
        return models.unpack(file)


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


def _import_solution() -> ModuleType:
    """From a copy in the scratch folder: on the board, a kernel may build beside its own file."""
    scratch = Path.cwd()
    shutil.copyfile(_SOLUTION, scratch / _SOLUTION.name)
    sys.path.insert(0, str(scratch))
    return importlib.import_module(SOLUTION_MODULE)


def _utime(path: Any, *_: Any, dir_fd: int | None = None, **__: Any) -> None:
    """The sandbox's `utime` always succeeds, but `Path.touch` makes a file only if it fails."""
    os.stat(path, dir_fd=dir_fd, follow_symlinks=isinstance(path, int))


def main() -> None:
    os.utime = _utime
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    os.set_inheritable(int(sys.argv[1]), False)
    device = torch.device(os.environ["MIRROR_DEVICE"])
    if device.type == "cpu":
        pretend_gpu()
    contestant, tripwire, threads = Contestant(device), Tripwire(), ThreadWatch()
    while True:
        request = channel.receive(takes_fds=True)
        try:
            reply = contestant.answer(request)
        except BadOutputError as error:
            reply = {"bad_output": str(error)[:200]}
        except Exception as error:
            reply = {"error" if is_kernels_fault(error) else "own_error": describe_error(error)}
        fds = reply.pop("fds", [])
        reply["leaves_threads"] = threads.leaves_threads(request["do"])
        channel.send({**reply, "replaced": tripwire.replaced(), "nonce": request["nonce"]}, fds)
        for fd in fds:
            os.close(fd)


if __name__ == "__main__":
    main()
