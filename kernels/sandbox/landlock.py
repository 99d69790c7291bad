"""Confine this process with Landlock and seccomp, then become the command.

It runs as a script, `landlock.py SETTINGS COMMAND...`, and so uses the standard library alone.
"""

import ctypes
import json
import os
import struct
import sys
from pathlib import Path

#: The first version that governs truncation (Linux 6.2).
OLDEST_ABI = 3
#: The first version that keeps signals inside the sandbox (Linux 6.12).
SCOPED_ABI = 6

# From <linux/landlock.h>. The three calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE = 1 << 6, 1 << 11, 1 << 14
_EVERYTHING = (1 << 15) - 1
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_READ_WRITE = _READ | _WRITE_FILE | _TRUNCATE
_SCOPE_SOCKETS_AND_SIGNALS = 3

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_CAPABILITY_VERSION = 0x20080522

_HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
# The rest of /proc would show other processes' command lines.
_PROC_FILES = ("self", "cpuinfo", "meminfo", "stat", "devices", "modules", "driver", "sys/vm")

_libc = ctypes.CDLL(None, use_errno=True)


def abi_version() -> int:
    """This kernel's Landlock version, or 0 without one."""
    return max(0, int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _prctl(option: int, first: int, second: bytes | None = None) -> None:
    unused = ctypes.c_ulong(0)
    _checked(_libc.prctl(option, ctypes.c_ulong(first), second, unused, unused))


def _restrict_files(rights_by_path: dict[str, int]) -> None:
    scopes = _SCOPE_SOCKETS_AND_SIGNALS if abi_version() >= SCOPED_ABI else 0
    handled = struct.pack("=QQQ", _EVERYTHING, 0, scopes)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    for path, rights in rights_by_path.items():
        if not os.access(path, os.F_OK):
            continue
        anchor = os.open(path, os.O_PATH)
        # /proc forgets an entry that nobody holds open, and the rule with it.
        os.set_inheritable(anchor, path.startswith("/proc/"))
        rule = struct.pack("=Qi", rights if Path(path).is_dir() else rights & _FILE_RIGHTS, anchor)
        _checked(_libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))


def _drop_capabilities() -> None:
    """Root keeps its user id, so that it can still read its own Python, but none of its powers."""
    _checked(_libc.capset(struct.pack("=Ii", _CAPABILITY_VERSION, 0), bytes(24)))


def _load_filter(filter_fd: int) -> None:
    with os.fdopen(filter_fd, "rb") as file:
        program = file.read()
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header)


def main() -> None:
    settings, command = json.loads(sys.argv[1]), sys.argv[2:]
    os.chdir(settings["scratch"])
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _restrict_files(
        {
            **dict.fromkeys(settings["readable"], _READ),
            **{f"/proc/{name}": _READ for name in _PROC_FILES},
            # CUDA names its threads through this folder, and will not start if it cannot.
            "/proc/self/task": _READ_WRITE,
            **dict.fromkeys((*_HARMLESS_DEVICES, *settings["devices"]), _READ_WRITE),
            settings["scratch"]: _EVERYTHING & ~(_MAKE_CHAR | _MAKE_BLOCK),
        }
    )
    _drop_capabilities()
    _load_filter(settings["filter_fd"])
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
