"""`Grader`, with real solutions in real sandboxes on the CPU."""

import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from mirror import Grader, MirrorError, RunOptions

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
BOARD = "vectoradd_v2"
# It is right only in a process and a folder that are new.
RIGHT = """
import os, torch
assert os.listdir() == ["submission.py"] and not hasattr(torch, "mark")
torch.mark = open("mark", "w")
print(os.getcwd())
def custom_kernel(data):
    return data[0] + data[1]
"""
ENDLESS = "import os, time\nos.fork()\nopen('started', 'w')\ntime.sleep(600)\n"
PROBLEM = """
import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x * %d
def get_inputs():
    return [torch.randn(64)]
"""
DOUBLES = (PROBLEM % 2).replace("Model", "ModelNew")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("grader")


@pytest.fixture(scope="module")
def grader(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(folder))
        with Grader(RunOptions(device="cpu", jobs=2, memory_gib=1)) as opened:
            yield opened
    assert (processes_in(folder), list(folder.iterdir())) == ([], [])
    with pytest.raises(MirrorError, match="has been closed"):
        opened.grade(RIGHT, board=BOARD)


def until(condition):
    deadline = time.monotonic() + 120  # It only ends a test that would hang.
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def processes_in(folder, program=b""):
    """Those whose command names the folder, or a folder in it."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            command = path.read_bytes()
            found += [int(path.parent.name)] * (bytes(folder) in command and program in command)
    return found


def sandboxed(folder):
    """The processes that have a scratch folder there, without their supervisors."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [int(path.parent.name)] * (b"SCRATCH=" + bytes(folder) in path.read_bytes())
    return set(found) - set(processes_in(folder, b"supervisor.py"))


def holding(folder, name):
    """The workspaces that have such a file. They come and go as we look."""
    return {Path(place).parent for place, _, files in os.walk(folder) if name in files}


def test_every_solution_gets_a_verdict_and_harms_no_other(grader):
    expected = {
        "": ("crashed", "custom_kernel"),
        "x = '\udc80'": ("crashed", "SyntaxError"),
        RIGHT: ("checked", "were right"),
        "import os\nos._exit(0)": ("crashed", "exited early"),
        "while True: print('x' * 9999)": ("crashed", "MiB of output"),
        "kept = []\nwhile True: kept.append(b'x' * 2**24)": ("crashed", "MiB of memory"),
        b"#" * (9 << 20): ("not-run", "over the limit of 8 MiB"),
        RIGHT.encode(): ("checked", "were right"),
    }
    with ThreadPoolExecutor(len(expected)) as threads:
        results = list(threads.map(lambda source: grader.grade(source, board=BOARD), expected))
    for result, (outcome, words) in zip(results, expected.values(), strict=True):
        assert result.outcome == outcome and words in result.reason, result.reason


def test_a_solution_runs_in_a_spare_and_a_reference_serves_only_its_own_problem(grader, folder):
    # A spare is handed out only once it has been started whole.
    spares = until(lambda: holding(folder, "start.py"))
    while time.sleep(2) or set(spares) != set(now := holding(folder, "start.py")):
        spares = now
    scratch = Path(grader.grade(RIGHT, board=BOARD).output.strip())
    assert any(spare.is_relative_to(scratch.parent) for spare in spares)
    assert not scratch.exists()

    assert grader.grade(DOUBLES, reference=PROBLEM % 2).outcome == "checked"
    (kept,) = holding(folder, "submission.py")
    assert grader.grade(DOUBLES, reference=PROBLEM % 3).outcome == "wrong"
    assert grader.grade(DOUBLES, reference=PROBLEM % 2).outcome == "checked"
    references = holding(folder, "submission.py")
    assert kept in references and len(references) == 2

    # As the OOM killer would: the kept references and the spares, but not their judge.
    while waiting := sandboxed(folder):
        for process in waiting:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        time.sleep(0.5)
    assert grader.grade(DOUBLES, reference=PROBLEM % 2).outcome == "checked"


def test_a_judge_that_dies_is_replaced_and_only_what_ends_it_alone_is_not_run(grader, folder):
    # It waits only under the first judge.
    bystander = (
        f"import os, time\nopen('waiting', 'w')\nwhile %r in os.getcwd(): time.sleep(0.1)\n"
        f"os.remove('waiting')\n{RIGHT}"
    )
    (first,) = folder.iterdir()
    with ThreadPoolExecutor() as threads:
        culprit = threads.submit(grader.grade, ENDLESS, board=BOARD)
        innocent = threads.submit(grader.grade, bystander % first.name, board=BOARD)
        until(lambda: holding(folder, "started") and holding(folder, "waiting"))
        for _ in range(2):
            (workspace,) = until(lambda: holding(folder, "started"))
            (judge,) = processes_in(folder, b"device_worker")
            os.kill(judge, signal.SIGKILL)
            until(lambda gone=workspace: not gone.exists())
    assert culprit.result().outcome == "not-run"
    assert "judge was lost twice" in culprit.result().reason
    assert innocent.result().outcome == "checked"


@pytest.mark.parametrize(
    ("source", "arguments", "words"),
    [
        (f"#!POPCORN leaderboard {BOARD}\n", {}, "either `reference` or `board`"),
        (RIGHT, {"board": BOARD, "reference": PROBLEM}, "not both"),
        (RIGHT, {"reference": "missing.py"}, "Cannot read missing.py"),
        (RIGHT, {"reference": " \n"}, "reference is empty"),
        (RIGHT, {"reference": 19}, "not int"),
        (RIGHT, {"reference": PROBLEM, "baselines": "fast"}, "must be eager or"),
        (RIGHT, {"board": BOARD, "cases": "size"}, "NAME=VALUE"),
        (None, {"board": BOARD}, "not NoneType"),
        (Path("missing.py"), {"board": BOARD}, "Cannot read missing.py"),
        ("", {"reference": "a line of prose " * 99}, "Cannot read"),
        ("", {"board": 3}, "named by a str"),
        ("", {"board": BOARD, "cases": [{"size": 8}]}, "list of strings"),
    ],
)
def test_a_mistake_of_the_callers_is_an_error(grader, source, arguments, words):
    with pytest.raises(MirrorError, match=words):
        grader.grade(source, **arguments)


def test_it_cannot_be_sent_to_another_process(grader):
    with pytest.raises(MirrorError, match="Use threads"):
        pickle.dumps(grader)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_callers_end_leaves_nothing_and_a_forked_childs_end_does_no_harm(tmp_path, number):
    script = f"""
import os, signal, sys, mirror
signal.signal(signal.SIGINT, signal.default_int_handler)
grader = mirror.Grader(mirror.RunOptions(device="cpu", jobs=1))
if not os.fork():
    sys.exit()
os.wait()
grader.grade({ENDLESS!r}, board={BOARD!r})
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, cwd=ROOT) as caller:
        (first,) = until(lambda: list(tmp_path.glob("mirror-device-*")))
        until(lambda: holding(tmp_path, "started") or caller.poll() is not None)
        assert holding(first, "started")
        caller.send_signal(number)
    if number == signal.SIGKILL:
        until(lambda: not (processes_in(tmp_path) or any(tmp_path.iterdir())))
    assert (processes_in(tmp_path), list(tmp_path.iterdir())) == ([], [])


def test_the_example_runs(monkeypatch, capsys):
    page = (ROOT / "docs" / "grader.md").read_text(encoding="utf-8")
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [(outcome, float(reward) >= 1) for outcome, reward in lines] == [
        ("checked", True),
        ("wrong", False),
        ("crashed", False),
    ]
