"""The two sandboxes behind one interface: each turns a command into a confined command."""

import json
import platform
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mirror.kernels.sandbox import landlock, seccomp
from mirror.kernels.sandbox.system import SYSTEM_PATHS
from mirror.values.errors import CannotRunError
from mirror.values.runs import NO_SANDBOX


@dataclass(frozen=True)
class View:
    """All that a confined command can reach of the file system."""

    scratch: Path
    readable: tuple[Path, ...] = ()
    devices: tuple[Path, ...] = ()


class Sandbox(ABC):
    name: str
    #: What a user can do when `obstacle` finds one.
    remedy: str

    @abstractmethod
    def confine(self, command: Sequence[str], view: View, filter_fd: int) -> list[str]:
        """A command that runs `command` within `view`, under the seccomp filter in `filter_fd`."""

    def system_call_filter(self) -> bytes:
        return seccomp.build_filter(allow_signals=True)

    def obstacle(self) -> str | None:
        """Why this sandbox does not work here. Only a trial tells: containers differ too much."""
        if sys.platform != "linux" or platform.machine() not in seccomp.ARCHITECTURES:
            return "it needs Linux on x86-64 or 64-bit Arm"
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile(buffering=0) as rules:
            rules.write(self.system_call_filter())
            rules.seek(0)
            command = self.confine(["true"], View(Path(scratch), SYSTEM_PATHS), rules.fileno())
            trial = subprocess.run(
                command,
                pass_fds=[rules.fileno()],
                env={"PATH": "/usr/bin:/bin"},
                capture_output=True,
                text=True,
            )
        if trial.returncode == 0:
            return None
        return trial.stderr.strip().rpartition("\n")[2] or f"it exited with {trial.returncode}"


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    remedy = "install bubblewrap (apt install bubblewrap) where user namespaces are allowed"

    def obstacle(self) -> str | None:
        return super().obstacle() if shutil.which("bwrap") else "bwrap is not installed"

    def confine(self, command: Sequence[str], view: View, filter_fd: int) -> list[str]:
        scratch = str(view.scratch)
        return [
            shutil.which("bwrap") or "bwrap",
            *("--unshare-all", "--unshare-user", "--uid", "65534", "--gid", "65534"),
            *("--cap-drop", "ALL", "--die-with-parent", "--seccomp", str(filter_fd)),
            *("--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
            *_read_only_mounts(view.readable),
            *(word for node in map(str, view.devices) for word in ("--dev-bind", node, node)),
            *("--bind", scratch, scratch, "--chdir", scratch),
            # Left writable, these two would be memory that no limit counts.
            *("--remount-ro", "/dev", "--remount-ro", "/"),
            *("--", *command),
        ]


class Landlock(Sandbox):
    name = "landlock"
    remedy = "use Linux 6.2 or later with Landlock enabled"

    def obstacle(self) -> str | None:
        if sys.platform == "linux" and (abi := landlock.abi_version()) < landlock.OLDEST_ABI:
            return f"this kernel's Landlock is too old (ABI {abi})" if abi else "it is not enabled"
        return super().obstacle()

    def system_call_filter(self) -> bytes:
        # Older kernels cannot keep a signal inside the sandbox, so there none may be sent.
        return seccomp.build_filter(allow_signals=landlock.abi_version() >= landlock.SCOPED_ABI)

    def confine(self, command: Sequence[str], view: View, filter_fd: int) -> list[str]:
        settings = {
            "scratch": str(view.scratch),
            "readable": [str(path) for path in view.readable],
            "devices": [str(path) for path in view.devices],
            "filter_fd": filter_fd,
        }
        return [sys.executable, "-I", "-S", landlock.__file__, json.dumps(settings), *command]


class Unconfined(Sandbox):
    """No protection at all. Only the limits on time, memory and the like still apply."""

    name = NO_SANDBOX
    remedy = "use Linux"

    def confine(self, command: Sequence[str], view: View, filter_fd: int) -> list[str]:
        return list(command)

    def system_call_filter(self) -> bytes:
        return b""


SANDBOXES: dict[str, Sandbox] = {sandbox.name: sandbox for sandbox in (Bubblewrap(), Landlock())}


def choose_sandbox(name: str | None = None) -> Sandbox:
    """The named sandbox, or else the first that works. It never falls back to none."""
    problems = []
    for sandbox in [SANDBOXES[name]] if name else SANDBOXES.values():
        obstacle = sandbox.obstacle()
        if obstacle is None:
            return sandbox
        problems.append(f"{sandbox.name}: {obstacle}; {sandbox.remedy}")
    raise CannotRunError("No sandbox to run kernels in. " + ". ".join(problems) + ".")


def _read_only_mounts(paths: Sequence[Path]) -> Iterator[str]:
    present = sorted({path for path in paths if path.exists()})
    for path in present:
        if any(parent in present for parent in path.parents):
            continue
        # Python finds its own library by following links, so a link to a file stays a link.
        if path.is_symlink() and path.is_file() and not path.is_relative_to("/etc"):
            yield from ("--symlink", str(path.readlink()), str(path))
        else:
            yield from ("--ro-bind", str(path), str(path))
