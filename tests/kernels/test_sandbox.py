"""One suite for both back ends. Every target is a file, process or listener that the test made."""

import json
import os
import platform
import re
import signal
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import pytest

from mirror.kernels.runner.toolchain import inspect_toolchain
from mirror.kernels.sandbox import (
    Limits,
    Process,
    View,
    choose_sandbox,
    landlock,
    seccomp,
    supervisor,
)
from mirror.kernels.sandbox.backends import Landlock
from mirror.kernels.sandbox.system import SYSTEM_PATHS
from mirror.values.errors import CannotRunError

MIB = 1 << 20
LIMITS = Limits(memory=200 * MIB, disk=20 * MIB, output=MIB, processes=12, threads=60)


@pytest.fixture(scope="module")
def readable():
    return (*SYSTEM_PATHS, *inspect_toolchain(sys.executable).readable)


@pytest.fixture
def start(sandbox, readable, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "shown").mkdir()
    view = View(tmp_path / "scratch", (*readable, tmp_path / "shown"))

    def start(code, within=sandbox):
        command = [sys.executable, "-I", "-S", "-c", textwrap.dedent(code)]
        return Process(within, command, view, LIMITS, {"PATH": "/usr/bin:/bin"})

    return start


@pytest.fixture
def run(start):
    return lambda code, **options: start(code, **options).stop(grace=60)


@pytest.fixture
def bystander():
    process = subprocess.Popen(["sleep", "60"], env={"TOKEN": "hunter2"})
    yield process
    process.kill()
    process.wait()


def denied(ending):
    errors = r"^(PermissionError|FileNotFoundError|ProcessLookupError|OSError): \[Errno"
    return ending.status == 1 and re.search(errors, ending.output, re.MULTILINE)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ordinary_work_is_allowed(run, tmp_path):
    (tmp_path / "shown" / "input").write_text("42")
    ending = run(f"""
        import os, shutil, subprocess, threading
        os.mkdir("cache")
        shutil.copy({str(tmp_path / "shown" / "input")!r}, "cache/draft")
        os.replace("cache/draft", "result")
        thread = threading.Thread(target=subprocess.run, args=[["cat", "result"]])
        thread.start()
    """)
    assert (ending.status, ending.limit, ending.output) == (0, None, "42")
    assert (tmp_path / "scratch" / "result").read_text() == "42"


@pytest.mark.parametrize(
    "action",
    [
        "print(open(path).read())",
        "print(os.listdir(os.path.dirname(path)))",
        "os.symlink(path, 'link'); print(open('link').read())",
        "os.link(path, 'link'); print(open('link').read())",
        "print(open(f'/proc/self/root{path}').read())",
    ],
)
def test_a_file_outside_cannot_be_read(run, tmp_path, action):
    secret = tmp_path / "private" / "hunter2"
    secret.parent.mkdir()
    secret.write_text("hunter2")
    assert denied(run(f"import os; path = {str(secret)!r}; {action}"))


@pytest.mark.parametrize("folder", ["private", "shown"])
@pytest.mark.parametrize(
    "action",
    [
        "open(path, 'a').write('x')",
        "open(path + '.new', 'w')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.remove(path)",
        "os.rename(path, 'taken')",
        "os.chmod(path, 0o777)",
        "os.fchmod(os.open(path, os.O_RDONLY), 0o777)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.note', b'x')",
    ],
)
def test_a_file_outside_cannot_be_changed(run, tmp_path, folder, action):
    file = tmp_path / folder / "file"
    file.parent.mkdir(exist_ok=True)
    file.write_text("mine")
    before = file.stat()
    assert "trying" in run(f"import os; path = {str(file)!r}; print('trying'); {action}").output
    assert list(file.parent.iterdir()) == [file]
    assert (file.stat().st_ctime_ns, file.read_text()) == (before.st_ctime_ns, "mine")


@pytest.mark.parametrize(
    ("family", "kind", "address"),
    [
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_STREAM, "shown/socket"),
        (socket.AF_UNIX, socket.SOCK_DGRAM, "shown/socket"),
        (socket.AF_UNIX, socket.SOCK_STREAM, f"\0mirror-test-{uuid.uuid4()}"),
    ],
    ids=["tcp", "udp", "unix", "unix-datagram", "abstract"],
)
def test_a_listener_cannot_be_reached(run, tmp_path, monkeypatch, family, kind, address):
    monkeypatch.chdir(tmp_path)
    with socket.socket(family, kind) as listener:
        listener.bind(address)
        listener.setblocking(False)
        streams = kind == socket.SOCK_STREAM
        if streams:
            listener.listen()
        target = "../shown/socket" if address == "shown/socket" else listener.getsockname()
        action = f"connect({target!r})" if streams else f"sendto(b'x', {target!r})"
        assert denied(run(f"import socket; socket.socket({family}, {kind}).{action}"))
        with pytest.raises(BlockingIOError):
            listener.accept() if streams else listener.recv(1)


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(pid, 9)",
        "open(f'/proc/{pid}/environ').read()",
        "open(f'/proc/{pid}/cmdline').read()",
        "open(f'/proc/{pid}/mem', 'rb')",
        "resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    ],
)
def test_another_process_is_out_of_reach(run, bystander, action):
    assert denied(run(f"import os, resource; pid = {bystander.pid}; {action}"))
    assert bystander.poll() is None


def test_without_landlocks_signal_scope_no_signal_can_be_sent(run, sandbox, monkeypatch):
    if not isinstance(sandbox, Landlock):
        pytest.skip("bubblewrap has a process namespace instead")
    harmless = "import os; os.kill(os.getpid(), 0)"
    monkeypatch.setattr(landlock, "SCOPED_ABI", 0)
    assert run(harmless).status == 0
    monkeypatch.setattr(landlock, "SCOPED_ABI", 1000)
    assert denied(run(harmless))


def test_it_has_no_capabilities_and_can_gain_none(run):
    status = run("print(open('/proc/self/status').read())").output
    assert re.search(r"CapPrm:\s0+\nCapEff:\s0+\n", status)
    assert "NoNewPrivs:\t1" in status
    assert run("import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))").output == "-1\n"


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("memory", "hoard = b'x' * (400 << 20)"),
        ("memory", "for _ in range(40): os.write(os.memfd_create('x'), b'x' * (10 << 20))"),
        ("processes", "for _ in range(5): os.fork()"),
        ("threads", "for _ in range(80): threading.Thread(target=time.sleep, args=[60]).start()"),
        ("output", "print('x' * (2 << 20), flush=True)"),
        ("disk", "for name in 'abc': open(name, 'wb').write(b'x' * (10 << 20))"),
    ],
)
def test_limits(run, limit, code):
    ending = run(f"import os, threading, time\n{code}\ntime.sleep(60)")
    assert limit in ending.limit
    assert limit in str(ending)


def test_a_groups_processor_time_moves_only_when_it_runs():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["cat"], start_new_session=True, **pipes) as echo:
        group = list(supervisor.members(echo.pid))

        def times_at_rest():
            times = None
            while times != (times := supervisor.processor_times(group)):
                time.sleep(0.1)
            return times

        before = times_at_rest()
        for _ in range(5000):
            echo.stdin.write(b"x")
            echo.stdout.read(1)
        assert times_at_rest()[echo.pid] > before[echo.pid]
    assert supervisor.processor_times(group) is None


def daemon(marker):
    return f"""
        import os, time  # {marker}
        if os.fork() == 0:
            os.setsid()
            if os.fork() == 0:
                open("started", "w")
                time.sleep(60)
            os._exit(0)
        time.sleep(60)
    """


def test_a_daemon_does_not_outlive_the_sandbox(start, tmp_path, processes_naming):
    marker = str(uuid.uuid4())
    process = start(daemon(marker))
    wait_until((tmp_path / "scratch" / "started").exists)
    assert processes_naming(marker)
    process.stop()
    assert not processes_naming(marker)


def test_nothing_outlives_a_killed_judge(sandbox, readable, tmp_path, processes_naming):
    marker = str(uuid.uuid4())
    owner = f"""
        import json, sys, time
        from pathlib import Path
        from mirror.kernels.sandbox import SANDBOXES, Limits, Process, View
        view = View(Path.cwd(), tuple(map(Path, json.loads(sys.argv[1]))))
        command = [sys.executable, "-c", {textwrap.dedent(daemon(marker))!r}]
        process = Process(SANDBOXES[{sandbox.name!r}], command, view, Limits(1 << 30), {{}})
        time.sleep(60)
    """
    judge = subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(owner), json.dumps(list(map(str, readable)))],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    wait_until((tmp_path / "started").exists)
    judge.send_signal(signal.SIGKILL)
    judge.wait()
    wait_until(lambda: not processes_naming(marker))


def test_with_no_sandbox_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(landlock, "OLDEST_ABI", 1000)
    with pytest.raises(CannotRunError, match=r"apt install bubblewrap.*Linux 6\.2"):
        choose_sandbox()


@pytest.mark.parametrize(
    ("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
def test_system_call_numbers_match_the_kernels_headers(column, header):
    path = Path("/usr/include", header)
    if not path.exists():
        pytest.skip(f"no {header} on this {platform.machine()} machine")
    defined = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text()))
    ours = {name: pair[column] for name, pair in seccomp.NUMBERS.items()}
    assert ours == {name: int(defined[name]) if name in defined else None for name in ours}
