"""A write that fails or is killed leaves nothing in the way of the next."""

import resource
import signal
import subprocess
import sys

import pytest

from mirror import MirrorError
from mirror.output.files import open_output
from mirror.output.staging import create_files

FILES = {"NOTICE": b"notice", "LICENSES/MIT.txt": b"text", "kernel.py": b"x" * 5000}


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.parametrize("name", [".", "new/folder"])
@pytest.mark.parametrize("on_full", ["SIG_IGN", "SIG_DFL"], ids=["fails", "is killed"])
def test_a_folder_can_be_written_again(tmp_path, name, on_full):
    script = (
        f"import pathlib, signal; signal.signal(signal.SIGXFSZ, signal.{on_full})\n"
        "from mirror.output.staging import create_files\n"
        f"create_files({FILES}, pathlib.Path({str(tmp_path / name)!r}))"
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = subprocess.run([sys.executable, "-Bc", script], preexec_fn=limit, capture_output=True)
    assert done.returncode == (1 if on_full == "SIG_IGN" else -signal.SIGXFSZ)
    assert bool(listing(tmp_path)) == (on_full == "SIG_DFL")
    create_files(FILES, tmp_path / name)
    assert {file: (tmp_path / name / file).read_bytes() for file in FILES} == FILES
    assert not list(tmp_path.rglob(".mirror*"))


def test_files_that_were_moved_are_taken_back(tmp_path):
    (tmp_path / "LICENSES").write_text("mine")
    with pytest.raises(MirrorError, match="Cannot write"):
        create_files(FILES, tmp_path)
    assert listing(tmp_path) == ["LICENSES"]


def test_a_killed_export_is_cleared_but_a_running_one_is_not(tmp_path):
    script = (
        "import os, sys; from mirror.output.files import open_output\n"
        "with open_output(sys.argv[1]): os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.jsonl"])
    assert listing(tmp_path)
    with open_output(str(tmp_path / "a.jsonl")), open_output(str(tmp_path / "b.jsonl")):
        pass
    assert listing(tmp_path) == ["a.jsonl", "b.jsonl"]
