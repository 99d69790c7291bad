"""Boards from a checkout in upstream's layout, through the public API."""

import shutil
import subprocess

import pytest

from mirror import Mirror, MirrorError, RunOptions
from mirror.kernels.judge.checkout import CheckoutProblem
from mirror.kernels.problems.boards import BOARDS, SCORE_DIGESTS
from mirror.kernels.problems.location import remembered_checkout
from mirror.kernels.problems.tasks import Checkout
from mirror.kernels.runner.device_worker import DeviceWorker
from mirror.values.orders import Order
from mirror.values.timing import TimingProfile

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


def test_a_reference_that_cannot_run_is_not_the_kernels_fault(verify, checkout):
    (checkout / "problems/set/triple/reference.py").write_text("import no_such_library")
    result = verify(RIGHT)
    assert result.outcome == "not-run"
    assert "own code fails here (ModuleNotFoundError" in result.reason


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("multi_gpu: true", "several GPUs"),
        ("files: [{name: eval.py, source: reference.py}]", "other functions"),
    ],
)
def test_a_task_that_we_cannot_run_says_why(checkout, addition, words):
    (checkout / "problems/set/triple/task.yml").write_text(TASK + addition)
    assert words in Checkout(checkout).task("triple").obstacle


def test_the_checkout_is_remembered_and_its_commit_recorded(checkout, tmp_path, cli):
    commit = commit_all(checkout)
    (tmp_path / "kernel.py").write_text(RIGHT)
    verify = ("verify", "--file", tmp_path / "kernel.py", "--device", "cpu", "--board")
    assert "git clone https://github.com/gpu-mode/ref" in cli(*verify, "triple").output
    assert "no checkout" in cli(*verify, "triple", "--problems", tmp_path).output
    assert remembered_checkout() is None
    assert "several GPUs" in cli(*verify, "amd-all2all", "--problems", checkout).output
    later = Mirror(tmp_path / "another-store").verify_file(
        tmp_path / "kernel.py", board="triple", options=RunOptions(device="cpu")
    )
    assert (later.outcome, later.versions["reference-kernels"]) == ("checked", commit)
    checkout.rename(tmp_path / "moved")
    assert remembered_checkout() is None


def test_a_commit_is_named_only_for_the_bytes_that_it_holds(checkout):
    assert Checkout(checkout).task("triple").commit is None
    commit = commit_all(checkout)
    (checkout / "problems/set/utils.py").write_text("FACTOR = 4")
    assert Checkout(checkout).task("triple").commit == f"{commit}-modified"
    copy = shutil.copytree(checkout / "problems", checkout / "untracked")
    assert Checkout(copy).task("triple").commit is None


def commit_all(folder):
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a board"]):
        subprocess.run([*git, *arguments], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def test_a_known_board_is_not_scored_over_other_cases(checkout):
    for listing in (checkout / "problems").glob("*.yaml"):
        listing.write_text(listing.read_text().replace("name: triple", "name: eigh"))
    worker = DeviceWorker(RunOptions(device="cpu", problems=checkout), [])
    run = worker.run(Order("cpu", "eigh", RIGHT.encode(), TimingProfile.BATCH_SIZED))
    assert (run.result, run.seconds, run.profile) == ("right", None, None)
    assert "ranks other cases" in run.caveats[-1]


def test_each_board_of_a_checkout_has_its_ranked_cases_on_record():
    runnable = {name for name, board in BOARDS.items() if not (board.module or board.obstacle)}
    assert SCORE_DIGESTS.keys() == runnable


def test_a_cpu_takes_the_cases_with_the_shortest_sides(checkout):
    cases = "[{batch: 1, n: 4096}, {batch: 40, n: 176}, {batch: 2, n: [8, 900]}, {batch: 9, n: 32}]"
    (checkout / "problems/set/triple/task.yml").write_text(f"{TASK}tests: {cases}")
    problem = CheckoutProblem(Checkout(checkout).task("triple"), on_gpu=False)
    assert [case["n"] for case in problem.cpu_tests] == [32, 176]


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
        (TASK.replace("../utils", "../../../../notes"), "notes.py' lies outside"),
    ],
)
def test_a_bad_task_is_explained(checkout, task, words):
    (checkout / "problems/set/triple/task.yml").write_text(task)
    with pytest.raises(MirrorError, match=words):
        Checkout(checkout).task("triple")


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(MirrorError, match="no checkout"):
        Checkout(tmp_path)
