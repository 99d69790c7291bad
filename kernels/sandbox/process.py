"""A command running in a sandbox, under a supervisor that enforces its limits."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from mirror.kernels.sandbox.backends import Sandbox, View
from mirror.kernels.sandbox.supervisor import PAUSE, RESUME

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_MIB = 1 << 20
_TAIL_BYTES = 6000


@dataclass(frozen=True)
class Limits:
    """For all of a command's processes together. Sizes are in bytes."""

    memory: int
    disk: int = 4096 * _MIB
    output: int = 16 * _MIB
    processes: int = 128
    threads: int = 2048

    def describe(self, name: str) -> str:
        if name == "processes":
            return f"{self.processes} processes and {self.threads:,} threads"
        return f"{getattr(self, name) // _MIB:,} MiB of {name}"


@dataclass(frozen=True)
class Ending:
    #: The exit code, or minus the signal's number.
    status: int
    #: The limit that the command was stopped for, in words.
    limit: str | None
    #: The end of what it printed.
    output: str

    def __str__(self) -> str:
        if self.limit:
            return f"went over the sandbox's limit of {self.limit}"
        # bubblewrap passes a signal on as a shell does.
        number = self.status - 128 if self.status > 128 else -self.status
        if number in list(signal.Signals):
            return f"was ended by {signal.Signals(number).name}"
        return f"exited early with code {self.status}"


class Process:
    def __init__(
        self,
        sandbox: Sandbox,
        command: Sequence[str],
        view: View,
        limits: Limits,
        environment: Mapping[str, str],
        pass_fds: Sequence[int] = (),
        *,
        gives_way: bool = False,
    ) -> None:
        """With `gives_way`, it gets only the processor time that nothing else wants."""
        self._limits = limits
        self._ending: Ending | None = None
        self._log = tempfile.NamedTemporaryFile(prefix="mirror-log-")  # noqa: SIM115 (see `stop`)
        with tempfile.TemporaryFile(buffering=0) as rules:
            rules.write(sandbox.system_call_filter())
            rules.seek(0)
            fds = [*pass_fds, rules.fileno()]
            settings = {
                "limits": asdict(limits),
                "scratch": str(view.scratch),
                "log": self._log.name,
                "fds": fds,
                "gives_way": gives_way,
            }
            confined = sandbox.confine(command, view, rules.fileno())
            self._supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", _SUPERVISOR, json.dumps(settings), *confined],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                pass_fds=fds,
                # Ctrl-C must not reach the supervisor before it has cleared up.
                start_new_session=True,
            )

    @property
    def has_ended(self) -> bool:
        return self._supervisor.poll() is not None

    def set_paused(self, paused: bool) -> None:
        """It does not stop what is queued on a GPU. Not to be called during or after `stop`."""
        assert self._supervisor.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self._supervisor.stdin.fileno(), PAUSE if paused else RESUME)

    def stop(self, grace: float = 0) -> Ending:
        """Give the command `grace` seconds to end by itself, then end all that is left of it."""
        if self._ending is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._supervisor.wait(grace)
            report, complaint = self._supervisor.communicate()
            status, limit = json.loads(report) if report else (1, None)
            with self._log as log:
                log.seek(max(0, Path(log.name).stat().st_size - _TAIL_BYTES))
                output = (log.read(_TAIL_BYTES) + complaint).decode(errors="replace")
            self._ending = Ending(status, limit and self._limits.describe(limit), output)
        return self._ending
