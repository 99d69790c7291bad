"""The judge's handle on a problem's own code, in its sandbox. What comes back is a stranger's too.

Only tensors and plain values cross, through memory that no kernel's process maps.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch

from mirror.kernels.contestant.arena import (
    Arena,
    Layout,
    copy_tensors,
    own_copy,
    plan_layout,
    stays_on_host,
    tensors_in,
)
from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.failures import quote_error
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.problems.problem import Data, Problem
from mirror.kernels.runner.kept_references import ReferenceProcess
from mirror.kernels.runner.machine import Runner
from mirror.values.runs import Result

_START_SECONDS, _EXIT_SECONDS = 300, 2
# For each call. An honest one takes a second or two at most.
_GPU_SECONDS, _CPU_SECONDS = 180, 60
_LEAST_ROOM = 1 << 20
# A process that is kept holds on to its last arena.
_LARGEST_KEPT_ROOM = 256 << 20
# The reference, the judge and the kernel each hold a value, and share it twice.
_COPIES_OF_VALUE = 5
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


class RemoteReference:
    """Its files are the problem's `stubs`. Each failure is a `Stop` that blames no kernel."""

    def __init__(self, runner: Runner, problem: Problem) -> None:
        self._runner, self._device = runner, runner.device
        self._name_of = problem.name_of
        self._arena: Arena | None = None
        #: Whether it has used our stand-in for an operation that this device lacks.
        self.has_emulated = False
        #: Whether an input has lost its strides on the way here.
        self.has_compacted = False
        self._kept = runner.kept_references if problem.reference_sees_no_output else None
        self._held = (self._kept and self._kept.take(problem)) or ReferenceProcess(runner, problem)
        self._server = self._held.server
        self._is_closed = self._owes_reply = False

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed, arena, self._arena = True, self._arena, None
        is_small = not arena or _room_in(arena) <= _LARGEST_KEPT_ROOM
        with self._runner.lock.waiting():
            if self._kept and is_small and not self._owes_reply:
                self._kept.keep(self._held)
            else:
                self._held.close()
        if arena:
            arena.close()

    def await_start(self) -> None:
        self._ask("process", {"do": "ready"}, seconds=_START_SECONDS)

    @contextmanager
    def greeting(self) -> Iterator[None]:
        """It opens the GPU meanwhile, as its contestant does. That takes each a good while."""
        with suppress(ConnectionError):  # Its reply will be missed.
            self._server.send({"do": "greet"})
        try:
            yield
            self._ask("process", None, seconds=_START_SECONDS)
        except BaseException:
            self._owes_reply = True
            self.close()
            raise

    def open(self, format_name: str, settings: Mapping[str, Any]) -> None:
        """Import the problem, as a module of `problems.foreign` does it."""
        self._ask("code", {"do": "open", "format": format_name, "settings": settings})

    def call(self, method: str, *arguments: Data) -> Data:
        """The value is in the judge's own memory, and the reference is idle again."""
        layout = plan_layout(arguments, None, self._device.torch)
        copy_tensors(self._room_for(method, layout).view(layout["inputs"]), arguments)
        self._device.synchronize()
        reply = self._ask(method, {"do": "call", "method": method, "arguments": layout["inputs"]})
        try:
            arena = self._room_for(method, reply["layout"])
            shared = arena.view(described := reply["layout"]["inputs"])
            if sum(tensor.nbytes for tensor in tensors_in(shared)) > _room_in(arena):
                raise ValueError("its tensors overlap")
        except torch.OutOfMemoryError:
            raise
        except _MALFORMED as error:
            raise Unsupported(f"{self._name_of(method)} gave a malformed reply") from error
        if tensors_in(shared):
            self._ask(method, {"do": "send"})
        value = own_copy(shared, stays_on_host(described), self._device.torch)
        self._device.synchronize()
        return value

    def _room_for(self, method: str, layout: Layout) -> Arena:
        """The arena only grows, since sharing a new one takes longer than most calls."""
        sizes = int(layout["slot_size"]), int(layout["host_size"])
        old = self._arena
        have = (old.layout["slot_size"], old.layout["host_size"]) if old else (_LEAST_ROOM, 0)
        size, host_size = map(max, sizes, have)
        if old and (size, host_size) == have:
            return old
        host_memory = self._runner.limits.memory
        memory = self._device.memory or host_memory
        if _COPIES_OF_VALUE * size > memory or _COPIES_OF_VALUE * host_size > host_memory:
            raise Unsupported(
                f"{self._name_of(method)} has {(size + host_size) / 2**30:,.1f} GiB of tensors, "
                f"too much for a run on {self._device.name} with {memory / 2**30:,.1f} GiB"
            )
        room = plan_layout(None, None, self._device.torch)
        room["slot_size"], room["host_size"] = size, host_size
        self._device.release_memory()
        self._arena = arena = Arena(self._device.torch, room, 1)
        if old:
            old.close()
        self._ask(method, {"do": "attach", "layout": room}, arena.fds)
        return arena

    def _ask(
        self,
        part: str,
        request: Message | None,
        fds: Sequence[int] = (),
        seconds: float | None = None,
    ) -> Message:
        """With no `request`, it awaits the reply to one that was sent."""
        runner, name = self._runner, self._name_of(part)
        seconds = seconds or runner.timeout
        seconds = seconds or (_GPU_SECONDS if self._device.is_gpu else _CPU_SECONDS)
        owed, self._owes_reply = self._owes_reply, True
        try:
            if request:
                self._server.send(request, fds)
            with runner.lock.waiting():
                reply = self._server.receive(seconds)
        except TimeoutError:
            raise Stop(Result.NOT_RUN, f"{name} did not finish within {seconds:g} s") from None
        except (EOFError, ConnectionError):
            with runner.lock.waiting():
                ending = self._server.stop(grace=_EXIT_SECONDS)
            raise Stop(Result.NOT_RUN, f"{name} {ending}") from None
        except ValueError:
            raise Unsupported(f"{name} gave a malformed reply") from None
        self._owes_reply = owed
        if isinstance(error := reply.get("error"), dict):
            reason = f"{name} fails here ({quote_error(error)})"
            # Only a lack of memory can be another kernel's doing, and worth a second try.
            is_crowded = "memory" in reason.lower() or "ALLOC" in reason
            raise Stop(Result.NOT_RUN, reason) if is_crowded else Unsupported(reason)
        self.has_emulated |= bool(reply.get("has_emulated"))
        self.has_compacted |= bool(reply.get("has_compacted"))
        return reply


def _room_in(arena: Arena) -> int:
    return arena.layout["slot_size"] + arena.layout["host_size"]
