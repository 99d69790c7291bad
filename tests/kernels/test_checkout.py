"""Boards from a checkout in upstream's layout, through the public API."""

import pytest

from mirror import Mirror, MirrorError, RunOptions
from mirror.kernels.problems.tasks import Checkout

pytestmark = pytest.mark.slow

TASK = """
files:
  - {name: submission.py, source: "@SUBMISSION@"}
  - {name: reference.py, source: reference.py}
  - {name: utils.py, source: ../utils.py}
lang: py
tests:
  - {size: 5, flag: false, seed: 1}
benchmarks:
  - {size: 50, flag: false, seed: 2}
"""
REFERENCE = """
import torch
from utils import FACTOR

def generate_input(size, flag, seed):
    assert flag == "False"
    print("not for standard output")
    return torch.randn(size, device="cuda", generator=torch.Generator("cuda").manual_seed(seed))

def ref_kernel(data):
    return data.mul_(FACTOR).sort()

def check_implementation(data, output):
    return all(map(torch.equal, output, ref_kernel(data))), "it differs"
"""
RIGHT = "from utils import FACTOR\ncustom_kernel = lambda data: (data * FACTOR).sort()"


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout" / "problems" / "set" / "triple"
    folder.mkdir(parents=True)
    (folder.parent / "utils.py").write_text("FACTOR = 3")
    (folder / "reference.py").write_text(REFERENCE)
    (folder / "task.yml").write_text(TASK, encoding="utf-8-sig", newline="\r\n")
    (folder.parents[1] / "set.yaml").write_text("problems: [{name: triple, directory: set/triple}]")
    return tmp_path / "checkout"


@pytest.fixture
def verify(checkout, tmp_path):
    def run(source):
        (tmp_path / "kernel.py").write_text(f"#!POPCORN leaderboard triple\n{source}")
        options = RunOptions(device="cpu", problems=checkout)
        return Mirror(tmp_path / "no-store").verify_file(tmp_path / "kernel.py", options=options)

    return run


def test_the_boards_own_check_decides(verify, capsys):
    right = verify(RIGHT)
    assert (right.outcome, right.marks.board_rule, right.marks.strict) == ("checked", True, None)
    assert "no stricter check" in right.caveats[0]
    wrong = verify(RIGHT.replace("* FACTOR", "* 2"))
    assert wrong.outcome == "wrong"
    assert "it differs" in wrong.reason
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("name", "addition", "words"),
    [
        ("reference.py", "import no_such_library", "own generate_input fails here"),
        ("reference.py", "ref_kernel = lambda data: object()", "cannot be sent"),
        ("task.yml", "multi_gpu: true", "several GPUs"),
        ("task.yml", "files: [{name: eval.py, source: reference.py}]", "other functions"),
    ],
)
def test_a_board_that_cannot_run_is_not_the_kernels_fault(verify, checkout, name, addition, words):
    with (checkout / "problems/set/triple" / name).open("a") as file:
        file.write(addition)
    result = verify(RIGHT)
    assert result.outcome == "not-run"
    assert words in result.reason


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("lang: py\ntests: [", r"task.yml:2: not valid YAML"),
        ("- py", "expected a YAML mapping"),
        (TASK + "ranking_by: median", "`ranking_by` is 'median'"),
        (TASK + "lang: PY", "`lang` is 'PY'"),
        (TASK + "test_timeout: soon", "not a number of seconds"),
        (TASK + "tests: []", "has no case"),
        (TASK.replace("name: utils", "name: ../utils"), "not a plain file name"),
        (TASK.replace("../utils", "missing"), "Cannot read .*missing.py"),
    ],
)
def test_a_bad_task_is_explained(checkout, task, words):
    (checkout / "problems/set/triple/task.yml").write_text(task)
    with pytest.raises(MirrorError, match=words):
        Checkout(checkout).task("triple")


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(MirrorError, match="no checkout"):
        Checkout(tmp_path)
