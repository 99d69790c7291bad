"""Run folders of KernelBench, inside a checkout and outside one."""

import json
import subprocess
from contextlib import closing

import pytest

from mirror.db.store import Store
from mirror.values.errors import MirrorError

PROBLEM = "class Model(Module):\n    def forward(self, x): ...\ndef get_inputs(): ...\n"
SXM, PCIE = "NVIDIA H100 80GB HBM3", "NVIDIA H100 PCIe"
RUN, RESULTS = "runs/first", "runs/first/eval_results.json"


def solution(level, problem, sample=0):
    name = f"{RUN}/level_{level}_problem_{problem}_sample_{sample}_kernel.py"
    return {name: f"class ModelNew(Module):\n    which = {level, problem, sample}\n"}


def result(sample, runtime, hardware=SXM):
    statistics = {"mean": runtime, "std": 0.5, "num_trials": 100, "hardware": hardware}
    return {
        **{"sample_id": sample, "correctness": runtime > 0, "runtime": runtime},
        **{"metadata": {"hardware": hardware}, "runtime_stats": statistics if runtime > 0 else {}},
    }


def baseline(machine, mean, hardware):
    times = {"level1": {"19_ReLU.py": {"mean": mean, "hardware": hardware}}}
    return {f"results/timing/{machine}/baseline_time_torch.json": times}


CHECKOUT = {
    "KernelBench/level1/19_ReLU.py": PROBLEM,
    "KernelBench/level1/190_Other.py": PROBLEM + "# another\n",
    "KernelBench/level2/19_Conv.py": PROBLEM + "# level 2\n",
    "src/kernelbench/eval.py": "def get_tolerance_for_precision(): ...\n",
    "src/kernelbench/timing.py": "def clear_l2_cache(): ...\n",
    **baseline("one", 6, SXM),
}
ONE = solution(1, 19) | {RESULTS: {"19": [result(0, 2.0)]}}


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (path := tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else "\ufeff" + json.dumps(content)
            path.write_text(text)
        return tmp_path / "checkout"

    return write


def stored(home):
    with closing(Store.open(home)) as store:
        found = sorted(store.submissions, key=lambda one: one.file_name)
        return [(store.reference(one), store.submissions.claims(one.id)) for one in found]


@pytest.mark.parametrize("named", [".", RUN, RESULTS])
def test_a_run_has_its_problems_times_and_matching_baselines(mirror, home, folder, named):
    results = {"19": [result(0, 2.0), result(1, -1.0), result(2, 2.0, PCIE), result(3, 2.0)]}
    root = folder(CHECKOUT | ONE | solution(1, 19, 1) | solution(1, 19, 2) | {RESULTS: results})
    report = mirror.import_files(root / named, analyze=False)
    (problem, [time]), (_, [failed]), (_, [elsewhere]) = stored(home)
    assert (problem.name, problem.source.decode(), problem.dialect) == (
        "19_ReLU",
        PROBLEM,
        "kernelbench",
    )
    assert (time.gpu, time.seconds, time.std) == ("NVIDIA H100", 0.002, 0.0005)
    assert (time.speedup, time.baseline, time.profile) == (3, "eager", "events-flushed")
    assert (failed.passed, failed.seconds, failed.invalid_time) == (False, None, None)
    assert (elsewhere.gpu, elsewhere.seconds, elsewhere.speedup) == (PCIE, 0.002, None)
    assert "1 result with no solution's file" in report.notes[0]
    assert PCIE in report.notes[1]


def test_a_committed_run_is_imported_once_and_other_models_as_files(mirror, home, folder):
    root = folder(CHECKOUT | ONE | {"mine.py": "class ModelNew(Module): ...\n"})
    git = ["git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Run"]):
        subprocess.run([*git, *arguments], check=True)
    mirror.import_files(root, analyze=False)
    assert [problem and problem.name for problem, _ in stored(home)] == ["19_ReLU", None]


def test_an_old_checkout_has_its_own_rule_timer_and_results(mirror, home, folder):
    old = {"KernelBench/level1/19_ReLU.py": PROBLEM, "src/eval.py": "def evaluate(): ...\n"}
    root = folder(old | ONE | {RESULTS: {"19": result(0, 2.0)}})
    mirror.import_files(root / RUN, analyze=False)
    [(problem, [claim])] = stored(home)
    assert (problem.dialect, claim.profile, claim.seconds) == ("kernelbench-v0", "events", 0.002)


@pytest.mark.parametrize(
    ("files", "counts", "note"),
    [
        (solution(2, 19), [0, 0], "may be of several levels"),
        (baseline("two", 9, SXM), [1], "exactly one baseline"),
        ({f"{RUN}/generation_config.yaml": "level: 1\nprecision: bf16\n"}, [1], "made for bf16"),
    ],
)
def test_what_is_not_known_is_left_out(mirror, home, folder, files, counts, note):
    [said] = mirror.import_files(folder(CHECKOUT | ONE | files) / RUN, analyze=False).notes
    assert note in said
    assert [len(claims) for _, claims in stored(home)] == counts
    assert not any(claim.speedup for _, claims in stored(home) for claim in claims)
    assert (stored(home)[0][0] is None) == ("bf16" in note)


def test_an_empty_solution_keeps_its_failed_result(mirror, home, folder):
    empty = dict.fromkeys(solution(1, 19) | solution(1, 19, 1), "")
    results = {RESULTS: {"19": [result(0, -1), result(1, -1)]}}
    assert not mirror.import_files(folder(CHECKOUT | empty | results)).rejected
    assert [[claim.passed for claim in claims] for _, claims in stored(home)] == [[False]] * 2


def test_a_missing_problem_is_named(mirror, folder):
    root = folder(CHECKOUT | ONE | solution(1, 20))
    [rejected] = mirror.import_files(root / RUN, analyze=False).rejected
    assert rejected.reason == f"its problem, {root}/KernelBench/level1/20_*.py, is missing"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (ONE, "its problems are missing: no folder above it has KernelBench/level"),
        (CHECKOUT | ONE | {RESULTS: '{\n"19": ['}, "is not valid JSON: .* line 2"),
        (CHECKOUT | ONE | {RESULTS: {"19": [{"runtime": "fast"}]}}, "bad result for '19': runtime"),
    ],
)
def test_a_run_that_cannot_be_read_says_why(mirror, folder, files, said):
    with pytest.raises(MirrorError, match=said):
        mirror.import_files(folder(files) / RUN)
