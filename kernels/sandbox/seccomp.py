"""The system call filter that both sandboxes load.

Landlock governs the contents of files and little else, so this closes the other ways out of a
process that shares the user's id. It is assembled here because libseccomp does not come from pip.
"""

import errno
import platform
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

#: Each machine's audit code, in the order of the pairs below.
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# fmt: off
NUMBERS: dict[str, tuple[int, int | None]] = {
    "add_key": (248, 217), "bpf": (321, 280), "chmod": (90, None), "chown": (92, None),
    "clone": (56, 220), "clone3": (435, 435), "connect": (42, 203), "fanotify_init": (300, 262),
    "fchmod": (91, 52), "fchmodat": (268, 53), "fchown": (93, 55), "fchownat": (260, 54),
    "fcntl": (72, 25), "fremovexattr": (199, 16), "fsetxattr": (190, 7), "futimesat": (261, None),
    "inotify_add_watch": (254, 27), "io_uring_setup": (425, 425), "ioctl": (16, 29),
    "ioprio_set": (251, 30), "keyctl": (250, 219), "kill": (62, 129), "lchown": (94, None),
    "lremovexattr": (198, 15), "lsetxattr": (189, 6), "mq_open": (240, 180),
    "mq_unlink": (241, 181), "msgctl": (71, 187), "msgget": (68, 186), "msgrcv": (70, 188),
    "msgsnd": (69, 189), "perf_event_open": (298, 241), "pidfd_getfd": (438, 438),
    "pidfd_send_signal": (424, 424), "prctl": (157, 167), "prlimit64": (302, 261),
    "process_vm_readv": (310, 270), "process_vm_writev": (311, 271), "ptrace": (101, 117),
    "removexattr": (197, 14), "request_key": (249, 218), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "sched_setaffinity": (203, 122), "sched_setattr": (314, 274),
    "sched_setparam": (142, 118), "sched_setscheduler": (144, 119), "semctl": (66, 191),
    "semget": (64, 190), "semop": (65, 193), "semtimedop": (220, 192), "setns": (308, 268),
    "setpgid": (109, 154), "setpriority": (141, 140), "setsid": (112, 157), "setxattr": (188, 5),
    "shmat": (30, 196), "shmctl": (31, 195), "shmget": (29, 194), "socket": (41, 198),
    "socketpair": (53, 199), "syslog": (103, 116), "tgkill": (234, 131), "tkill": (200, 130),
    "unshare": (272, 97), "userfaultfd": (323, 282), "utime": (132, None),
    "utimensat": (280, 88), "utimes": (235, None),
}

_DENIED = (
    "connect", "io_uring_setup",
    # Other processes, and what they share outside the file system.
    "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "setpriority", "ioprio_set",
    "shmget", "shmat", "shmctl", "msgget", "msgsnd", "msgrcv", "msgctl", "semget", "semop",
    "semtimedop", "semctl", "mq_open", "mq_unlink", "add_key", "request_key", "keyctl",
    "inotify_add_watch", "fanotify_init", "syslog",
    "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr",
    # Parts of the kernel that exploits favour.
    "bpf", "perf_event_open", "userfaultfd", "unshare", "setns",
)
# These report success and do nothing, because build tools give up when they fail.
_IGNORED = (
    # Everything stays in one process group, so that one signal ends it all.
    "setsid", "setpgid",
    # Landlock would let these through for any file that the user owns.
    "chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat",
    "utime", "utimes", "futimesat", "utimensat",
)
_ON_ITSELF_ONLY = (
    "prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler",
)
_SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal")
# fmt: on

#: Later calls have not been reviewed, so they look unimplemented, as on an older kernel.
_LAST_REVIEWED = 450

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x00050000
_DENY, _IGNORE, _ABSENT = _ERRNO | errno.EPERM, _ERRNO, _ERRNO | errno.ENOSYS

_CLONE_NEWUSER, _PR_SET_DUMPABLE = 0x10000000, 4
_F_SETOWN, _F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 8, 15, 0x8901, 0x8902


class _Rule(NamedTuple):
    """Take `action` on a call, or only where its masked argument is (or is not) among `values`."""

    call: str
    action: int
    argument: int | None = None
    values: tuple[int, ...] = ()
    unless: bool = False
    mask: int = 0xFFFFFFFF


def build_filter(*, allow_signals: bool) -> bytes:
    """The filter for this machine, as classic BPF."""
    column = list(ARCHITECTURES).index(platform.machine())
    program = [
        _instruction(_LOAD, 4),
        _instruction(_IF_EQUAL, ARCHITECTURES[platform.machine()], skip_if_true=1),
        _instruction(_RETURN, _KILL),
        _instruction(_LOAD, 0),
        _instruction(_IF_ABOVE, _LAST_REVIEWED, skip_if_false=1),
        _instruction(_RETURN, _ABSENT),
    ]
    for rule in _rules(allow_signals):
        if (number := NUMBERS[rule.call][column]) is not None:
            body = _compile(rule)
            program.append(_instruction(_LOAD, 0))
            program.append(_instruction(_IF_EQUAL, number, skip_if_false=len(body)))
            program += body
    return b"".join([*program, _instruction(_RETURN, _ALLOW)])


def _rules(allow_signals: bool) -> Iterator[_Rule]:
    yield from (_Rule(call, _DENY) for call in _DENIED)
    yield from (_Rule(call, _IGNORE) for call in _IGNORED)
    yield from (_Rule(call, _DENY, 0, (0,), unless=True) for call in _ON_ITSELF_ONLY)
    # CUDA makes a local socket on start. Without `connect`, only a datagram could reach anyone.
    connected_types = (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
    for call in ("socket", "socketpair"):
        yield _Rule(call, _DENY, 0, (socket.AF_UNIX,), unless=True)
        yield _Rule(call, _DENY, 1, connected_types, unless=True, mask=0xF)
    # A filter cannot read clone3's flags. The C library falls back to clone.
    yield _Rule("clone3", _ABSENT)
    yield _Rule("clone", _DENY, 0, (_CLONE_NEWUSER,), mask=_CLONE_NEWUSER)
    # That would hide the process's open files from the supervisor.
    yield _Rule("prctl", _IGNORE, 0, (_PR_SET_DUMPABLE,))
    if not allow_signals:
        yield from (_Rule(call, _DENY) for call in _SIGNALS)
        yield _Rule("fcntl", _DENY, 1, (_F_SETOWN, _F_SETOWN_EX))
        yield _Rule("ioctl", _DENY, 1, (_FIOSETOWN, _SIOCSPGRP))


def _compile(rule: _Rule) -> list[bytes]:
    act = _instruction(_RETURN, rule.action)
    if rule.argument is None:
        return [act]
    body = [_instruction(_LOAD, 16 + 8 * rule.argument), _instruction(_AND, rule.mask)]
    for position, value in enumerate(rule.values, start=1):
        later = len(rule.values) - position
        if rule.unless:
            body.append(_instruction(_IF_EQUAL, value, skip_if_true=later + 1))
        else:
            body.append(_instruction(_IF_EQUAL, value, later, skip_if_false=0 if later else 1))
    return [*body, act]


def _instruction(code: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, operand)
