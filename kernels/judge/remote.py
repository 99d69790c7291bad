"""The judge's handle on one contestant. Whatever comes back through it is hostile."""

import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mirror.kernels.contestant.arena import Arena, Layout
from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.failures import classify_error, harness_failure
from mirror.kernels.judge.samples import Sample
from mirror.kernels.judge.stop import Stop
from mirror.kernels.runner.workspace import Role, Workspace
from mirror.values.runs import Result

_START_SECONDS = 300
_EXIT_SECONDS = 2


class RemoteContestant:
    def __init__(self, workspace: Workspace) -> None:
        self.device = workspace.runner.device
        self._lock = workspace.runner.lock
        self._workspace = workspace
        self._loaded = False
        #: The end of what it printed, once it is closed.
        self.output = ""
        #: Whether it died or ran out of time in the middle of a request.
        self.owes_reply = False
        self.allow(_START_SECONDS)
        self._server = workspace.serve(Role.CONTESTANT)

    def close(self) -> None:
        with self._lock.waiting():
            printed = self._server.stop().output
        self._server.close()
        for folder in (self._workspace.code, self._workspace.scratch):
            printed = printed.replace(f"{folder}/", "")
        self.output = printed

    def await_start(self) -> None:
        self.ask("ready")
        self.allow(_START_SECONDS)  # It may have been paused for longer than that.

    def allow(self, seconds: float) -> None:
        """The time for all later requests together. The judge's own work is not counted."""
        self._allowed = self._remaining = seconds

    def load(self, seconds: float) -> None:
        """Import the submission. It has `seconds` for that and for all later requests."""
        problem = self._workspace.problem
        details = {"entry_point": problem.convention.entry_point, **problem.kernel_settings}
        setup, weights = problem.setup(), problem.shares_weights and problem.weights()
        self._loaded = True
        self.allow(seconds)
        if setup:
            self.send_file("load", setup, **details)
        else:
            self.ask("load", **details)
        if weights:
            self.send_file("load-weights", weights)

    def send_file(self, do: str, data: bytes, **details: Any) -> Message:
        """A request with more bytes than a message holds."""
        with os.fdopen(os.memfd_create(do), "w+b") as file:
            file.write(data)
            file.seek(0)
            return self.ask(do, fds=[file.fileno()], **details)

    @contextmanager
    def share(self, layout: Layout, count: int = 1) -> Iterator[Arena]:
        self.device.release_memory()
        arena = Arena(self.device.torch, layout, count)
        try:
            self.ask("attach", fds=arena.fds, layout=layout, count=count)
            yield arena
            self.ask("detach")
        finally:
            arena.close()

    def ask(
        self, do: str, *, fds: Sequence[int] = (), takes_fds: bool = False, **details: Any
    ) -> Message:
        """With `takes_fds`, the caller owns the descriptors under the reply's `fds`."""
        request = {"do": do, "nonce": secrets.token_hex(8), **details}
        try:
            return self._exchange(request, fds, takes_fds)
        except Stop as stop:
            if self._loaded:
                raise
            # Only our own code has run so far.
            cause = stop.reason.replace("the kernel", "it", 1)
            raise Stop(Result.NOT_RUN, f"this machine cannot run kernels: {cause}") from stop

    def _exchange(self, request: Message, fds: Sequence[int], takes_fds: bool) -> Message:
        asked, self.owes_reply = time.monotonic(), True
        try:
            self._server.send(request, fds)
            with self._lock.waiting():
                reply = self._server.receive(self._remaining, takes_fds=takes_fds)
                self._remaining -= time.monotonic() - asked
        except TimeoutError:
            reason = f"the kernel did not finish within {self._allowed:g} s"
            raise Stop(Result.TIMEOUT, reason) from None
        except (EOFError, ConnectionError):
            raise Stop(Result.CRASHED, self._how_it_ended()) from None
        except ValueError:
            reply = {}
        self.owes_reply = False
        if stop := self._fault_in(reply, request["nonce"]):
            for fd in reply.get("fds", ()) if takes_fds else ():
                os.close(fd)
            raise stop
        return reply

    def _fault_in(self, reply: Message, nonce: str) -> Stop | None:
        if reply.get("nonce") != nonce:
            return Stop(Result.SUSPECT, "the kernel wrote to the judge's channel")
        if replaced := reply.get("replaced"):
            return Stop(Result.SUSPECT, f"the kernel tampered with {str(replaced)[:100]}")
        if reply.get("leaves_threads") and self._workspace.problem.forbids_threads:
            reason = "each call leaves a new thread running, which the problem's corpus forbids"
            return Stop(Result.SUSPECT, reason)
        if isinstance(error := reply.get("error"), dict):
            return classify_error(error, self.device)
        if isinstance(error := reply.get("own_error"), dict):
            # Before the submission is loaded, a missing library is worth naming.
            return harness_failure(error) if self._loaded else classify_error(error, self.device)
        if bad_output := reply.get("bad_output"):
            return Stop(Result.WRONG, f"the kernel returned {str(bad_output)[:200]}")
        return None

    def _how_it_ended(self) -> str:
        with self._lock.waiting():
            ending = self._server.stop(grace=_EXIT_SECONDS)
        last_line = ending.output.strip().rpartition("\n")[2][:200]
        quote = f" after printing: {last_line}" if last_line and not ending.limit else ""
        return f"the kernel {ending}{quote}"


def sample_from(reply: Message) -> Sample:
    times = [reply.get(name) for name in Sample._fields]
    plausible = [time for time in times if type(time) is float and 0 < time < 1e6]
    if plausible != times:
        raise Stop(Result.SUSPECT, "the kernel's process gave a time that no timer gives")
    return Sample(*plausible)
