"""Run a command as one process group, hold it to its limits, and leave nothing of it behind.

It runs outside the sandbox as `supervisor.py SETTINGS COMMAND...`, and so uses the standard
library alone. It ends the group when its own standard input closes, which also happens if the
judge is killed. A byte sent there pauses or resumes the group. Its one line of output says how
the command ended.

The limits are polled because rlimits cannot express them: CUDA reserves terabytes of address
space, root is exempt from the process count, and containers seldom delegate a cgroup.
"""

import contextlib
import ctypes
import json
import os
import resource
import select
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

_POLL_SECONDS = 0.05
_POLLS_PER_DISK_SCAN = 10
_MOST_FILES = 50_000
_PR_SET_CHILD_SUBREAPER = 36
_AUTOGROUP_TRIES = 50

PAUSE, RESUME = b"p", b"r"


class Member(NamedTuple):
    pid: int
    folder: Path
    threads: int
    resident_bytes: int


def members(group: int) -> Iterator[Member]:
    for name in os.listdir("/proc"):  # noqa: PTH208 (this runs twenty times a second)
        with contextlib.suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == group:
                folder = Path("/proc", name)
                # A process whose first thread has left reports its memory only through the others.
                thread = max((folder / "task").iterdir(), default=folder)
                fields = (thread / "stat").read_bytes().rpartition(b")")[2].split()
                resident = int(fields[21]) * resource.getpagesize()
                yield Member(int(name), thread, int(fields[17]), resident)


def processor_times(group: list[Member]) -> dict[int, int] | None:
    """In nanoseconds, from each process's clock as clock_getcpuclockid(3) numbers it."""
    try:
        return {member.pid: time.clock_gettime_ns(~member.pid << 3 | 2) for member in group}
    except OSError:
        return None


def unlinked_bytes(group: list[Member]) -> int:
    """Files that are open but have no name, such as memfds, are in no other count."""
    sizes = {}
    for member in group:
        with contextlib.suppress(OSError):
            for descriptor in (member.folder / "fd").iterdir():
                with contextlib.suppress(OSError):
                    file = descriptor.stat()
                    if stat.S_ISREG(file.st_mode) and file.st_nlink == 0:
                        sizes[file.st_dev, file.st_ino] = file.st_blocks * 512
    return sum(sizes.values())


def exceeds_disk(scratch: str, limit: int) -> bool:
    folders, files, used = [scratch], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    with contextlib.suppress(FileNotFoundError):
                        used += entry.stat(follow_symlinks=False).st_blocks * 512
                    if used > limit or files > _MOST_FILES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True  # A folder too deep or too private to measure could hold anything.
    return False


def broken_limit(group: list[Member], settings: dict[str, Any], *, scan_disk: bool) -> str | None:
    limits = settings["limits"]
    if (
        len(group) > limits["processes"]
        or sum(process.threads for process in group) > limits["threads"]
    ):
        return "processes"
    if sum(process.resident_bytes for process in group) + unlinked_bytes(group) > limits["memory"]:
        return "memory"
    if Path(settings["log"]).stat().st_size > limits["output"]:
        return "output"
    if scan_disk and exceeds_disk(settings["scratch"], limits["disk"]):
        return "disk"
    return None


def set_backstops(limits: dict[str, int]) -> None:
    """Hard limits for what can happen between two polls."""
    running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    for kind, value in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_FSIZE, limits["disk"]),
        (resource.RLIMIT_NOFILE, 4096),
        (resource.RLIMIT_NPROC, running + 2 * limits["threads"]),
    ):
        with contextlib.suppress(ValueError):  # The host's own limit is lower already.
            resource.setrlimit(kind, (value, value))
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def give_way() -> None:
    """Run only on cores that nothing else wants, with no way back."""
    with contextlib.suppress(OSError, ValueError):  # A sandboxed host may not offer this limit.
        resource.setrlimit(resource.RLIMIT_NICE, (0, 0))
    with contextlib.suppress(OSError):
        os.nice(19)
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    # Linux may share the cores between sessions first, and takes ten such changes a second.
    for _ in range(_AUTOGROUP_TRIES):
        try:
            Path("/proc/self/autogroup").write_text("19")
        except BlockingIOError:
            time.sleep(0.1)
        except OSError:
            return
        else:
            return


def prepare(settings: dict[str, Any]) -> None:
    set_backstops(settings["limits"])
    if settings["gives_way"]:
        give_way()


def watch(leader: int, settings: dict[str, Any]) -> str | None:
    """Wait for the command to end, to be dismissed, or to break the limit that is returned."""
    order, times = RESUME, None
    group: list[Member] = []
    for poll in count():
        has_news = select.select([sys.stdin], [], [], _POLL_SECONDS)[0]
        order = os.read(sys.stdin.fileno(), 1) if has_news else order
        # Left unreaped, the leader keeps the group's number from being reused.
        if not order or os.waitid(os.P_PID, leader, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            break
        # A pause is repeated, since a timer can wake a stopped process.
        if has_news or order == PAUSE:
            os.killpg(leader, signal.SIGSTOP if order == PAUSE else signal.SIGCONT)
        # A group that has not run has not grown. A batch has dozens that only wait, and measuring
        # them all takes whole cores. Some hosts' clocks are coarse, so no group is left for long.
        is_due = poll % _POLLS_PER_DISK_SCAN == 0
        before, times = times, processor_times(group)
        if is_due or not times or times != before:
            group = list(members(leader))
            if limit := broken_limit(group, settings, scan_disk=is_due):
                return limit
    return None


def main() -> None:
    settings = json.loads(sys.argv[1])
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with Path(settings["log"]).open("ab") as log:
        leader = subprocess.Popen(
            sys.argv[2:],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=settings["scratch"],
            pass_fds=settings["fds"],
            start_new_session=True,
            preexec_fn=lambda: prepare(settings),
        )
    try:
        for descriptor in settings["fds"]:
            os.close(descriptor)
        limit = watch(leader.pid, settings)
    finally:
        os.killpg(leader.pid, signal.SIGKILL)
        status = leader.wait()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-leader.pid, 0)
    print(json.dumps([status, limit]))


if __name__ == "__main__":
    main()
