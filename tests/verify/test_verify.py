"""`verify` and `doctor`, with real kernels in a real sandbox on the CPU."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from mirror import CannotRunError, Mirror, MirrorError, RunOptions, diagnose
from mirror.kernels.problems.location import remember_checkout
from mirror.kernels.runner.toolchain import inspect_toolchain
from mirror.results import Check
from mirror.verify.doctor import Gpu, conclude
from mirror.verify.needs import compilers, libraries, used_by

pytestmark = pytest.mark.slow

CPU = RunOptions(device="cpu")
RIGHT = "def custom_kernel(data):\n    return data[0] + data[1]\n"


@pytest.fixture
def add(flat):
    return lambda number, code, **changes: flat(
        number, **{"problem_name": "vectoradd_v2", "code": code} | changes
    )


def test_a_right_kernel_is_checked_and_its_run_is_kept(mirror, load, add):
    load(add(1, RIGHT))
    (result,) = mirror.verify(1, "kernelbot-vectoradd-v2-1", options=CPU)
    assert (result.outcome, result.previous_evidence, result.evidence) == (
        "checked",
        "reported",
        "checked",
    )
    assert (result.seconds, result.reported_seconds) == (None, None)
    with Mirror(mirror.home) as reopened:
        shown = reopened.show(1)
    assert shown.evidence == "checked"
    assert [(run.reason, run.sandbox) for run in shown.runs] == [(result.reason, result.sandbox)]
    assert "torch" in shown.runs[0].versions


def test_a_failure_is_exit_code_1_and_its_words_stay_text(cli, load, add):
    load(add(1, "raise ValueError('\\x1b[2J[red]')"), add(2, RIGHT))
    result = cli("verify", 1, 2, "--device", "cpu")
    assert result.exit_code == 1
    assert "\\x1b[2J[red]" in result.stdout
    assert "1 crashed, 1 checked" in result.stderr


def test_kernels_that_cannot_run_say_why(cli, load, add):
    load(
        add(1, None),
        add(2, RIGHT, problem_name="no_such_board"),
        add(3, "launch(waves_per_eu=2)", runner="MI300"),
    )
    result = cli("verify", 1, 2, 3, "--device", "cpu", "--format", "json")
    assert result.exit_code == 3
    rows = json.loads(result.stdout)
    assert {(row["outcome"], row["evidence"]) for row in rows} == {("not-run", "reported")}
    for row, words in zip(rows, ("No source", "no definition", "needs an AMD GPU"), strict=True):
        assert words in row["reason"]


def test_portable_code_runs_though_it_was_reported_on_amd(mirror, load, add):
    load(add(1, RIGHT, runner="MI300"))
    assert mirror.verify(1, options=CPU)[0].outcome == "checked"


def test_a_run_with_no_sandbox_is_recorded_as_such(cli, mirror, load, add):
    load(add(1, RIGHT))
    assert "with no sandbox" in cli("verify", 1, "--device", "cpu", "--unsafe-no-sandbox").stderr
    assert mirror.show(1).runs[0].sandbox == "none"


def test_an_unknown_id_stops_it_before_any_run(mirror, load, add):
    load(add(1, RIGHT))
    with pytest.raises(MirrorError, match="99"):
        mirror.verify(1, 99)
    assert mirror.show(1).runs == ()


def test_a_python_that_cannot_start_is_named(mirror, load, add, tmp_path):
    load(add(1, RIGHT))
    with pytest.raises(CannotRunError, match="no-python cannot be started"):
        mirror.verify(1, options=RunOptions(python=tmp_path / "no-python"))


@pytest.mark.parametrize(
    "options",
    [
        {"device": "tpu"},
        {"sandbox": "docker"},
        {"sandbox": "landlock", "unsafe_no_sandbox": True},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"memory_gib": float("inf")},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(MirrorError):
        RunOptions(**options)


def test_no_other_command_imports_torch(home, load, add):
    load(add(1, RIGHT))
    script = (
        "import sys, mirror.cli\n"
        "for words in (['list'], ['show', '1'], ['audit', '--license']):\n"
        "    mirror.cli.main(['--home', sys.argv[1], *words], standalone_mode=False)\n"
        "sys.exit('torch' in sys.modules or 'triton' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, home]).returncode == 0


def test_doctor_gives_a_remedy_for_what_is_missing(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    checks = {check.name: check for check in diagnose().checks}
    assert checks["torch"].ok
    assert not checks["bubblewrap"].ok
    assert "apt install bubblewrap" in cli("doctor").stdout


def test_doctor_says_what_each_board_lacks(tmp_path):
    (tmp_path / "linalg.yaml").write_text("problems: [{name: eigh, directory: eigh}]")
    assert "eigh" not in diagnose().boards
    remember_checkout(tmp_path)
    boards = {board.board: board for board in diagnose().by_board}
    runnable = [boards[name].runnable for name in ("eigh", "qr", "trimul", "amd-all2all")]
    assert runnable == [True, False, True, False]
    assert boards["qr"].missing[0].remedy == "run `git pull` there"
    assert "an AMD GPU" in [check.name for check in boards["amd-mxfp4-mm"].blocking]
    assert boards["amd-fp8-mm"].blocking == ()
    assert "an AMD GPU" in [check.name for check in boards["amd-fp8-mm"].missing]
    assert {"CUTLASS", "CuTe DSL"} <= set(used_by("modal_nvfp4_dual_gemm"))


def test_doctor_looks_for_ninja_and_libraries_where_a_kernel_would(tmp_path):
    (tmp_path / "helion-1.0.dist-info").mkdir()
    (tmp_path / "helion-1.0.dist-info" / "METADATA").write_text("Name: helion\nVersion: 1.0")
    toolchain = replace(inspect_toolchain(sys.executable), programs=(), site_packages=(tmp_path,))
    checks = {one.name: one for one in (*compilers(toolchain, is_amd=False), *libraries(toolchain))}
    assert [checks[name].ok for name in ("ninja", "Helion", "CuTe DSL")] == [False, True, False]


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("NVIDIA H100 80GB HBM3", "reproduced"),
        ("AMD Instinct MI300X", "checked"),
        ("NVIDIA H100 80GB HBM3 MIG 3g.40gb", "checked"),
    ],
)
def test_doctor_promises_only_what_the_gpu_can_give(name, level):
    assert conclude(Gpu(Check("gpu", True, name), is_amd="AMD" in name), [])[0] == level
