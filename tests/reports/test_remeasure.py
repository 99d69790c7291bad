"""Two reports side by side, a kernel over a report's shapes, and a kernel under two Pythons."""

import json
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from mirror import MirrorError, RunOptions, compare_toolchains
from mirror.db.store import Store
from mirror.kernels.problems.boards import VERSIONS
from mirror.values.runs import CaseTiming, Result

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SEEDS = ROOT.parent / "shared" / "seeds"
INT8 = ROOT / "examples" / "kernels" / "linear_int8.py"
CPU = RunOptions(device="cpu")
PLAIN_INT8 = "def custom_kernel(data):\n    return data[0] @ data[1].bfloat16().T\n"
HEADER = "M N K ours cublas ratio (higher is good)\n"
OLD = "(64, 128, 256) 4.0 2.0 0.5\n(128, 128, 256) 8.0 8.0 1.0\n(256, 128, 256) 9.0 9.0 1.0\n"
NEW = "(128, 128, 256) 1.0 8.0 8.0\n(64, 128, 256) 8.0 2.0 0.25\n(512, 128, 256) 9.0 9.0 1.0\n"


@pytest.fixture
def report(mirror, tmp_path):
    """Imports a report, and gives the id of its last section."""

    def add(text, **flags):
        (path := tmp_path / "report.txt").write_text(text)
        return mirror.import_files(path, **flags).sections[-1]

    return add


@pytest.fixture
def kernel(tmp_path):
    (path := tmp_path / "kernel.py").write_text(PLAIN_INT8)
    return path


def speedups(comparison):
    return {shape.label: shape.speedup for shape in comparison.benchmark.shapes}


def test_sections_of_one_report_are_compared_by_shape_and_not_by_place(mirror, cli, report):
    second = report(f"{HEADER}{OLD}\nnewer compiler\n\n{NEW}")
    found = mirror.diff(second)
    assert speedups(found) == {"(128, 128, 256)": 8, "(64, 128, 256)": 0.5}
    change = found.benchmark
    assert (change.basis, round(change.speedup, 9), change.faster) == ("times", 2, 1)
    assert any("names no GPU" in note for note in found.notes)
    assert any(note.endswith("other side: 2.") for note in found.notes)
    assert "2.00 times as fast" in cli("diff", second).stdout
    assert cli("diff", found.old).exit_code == 2


@pytest.mark.parametrize(
    ("old", "new", "basis", "speedup"),
    [
        ({"gpu": "H100", "unit": "ms"}, {"gpu": "H100", "unit": "us"}, "times", 2000),
        ({"gpu": "H100", "unit": "ms"}, {"gpu": "A100", "unit": "us"}, "ratios", 2),
        ({"unit": "ms"}, {"unit": "us"}, "ratios", 2),
        ({"gpu": "H100"}, {"gpu": "H100"}, "ratios", 2),
    ],
)
def test_times_of_two_reports_need_one_gpu_and_known_units(
    mirror, report, old, new, basis, speedup
):
    change = mirror.diff(report(HEADER + OLD, **old), report(HEADER + NEW, **new)).benchmark
    assert (change.basis, change.speedup) == (basis, pytest.approx(speedup))


def test_a_higher_rate_is_faster_and_other_operations_do_not_match(mirror, report):
    table = "| Kernel | TFLOP/s |\n|---|---|\n| gemm | {} |\n| {} | 5 |\n"
    old, new = (report(table.format(*cells), gpu="H100") for cells in ((100, "add"), (300, "mul")))
    assert speedups(mirror.diff(old, new)) == {"gemm": 3}


def test_a_kernel_and_a_report_are_not_compared(mirror, load, flat, report):
    load(flat(1))
    found = mirror.diff(1, report(HEADER + OLD))
    assert (found.benchmark, found.hunks, "nothing to compare" in found.notes[0]) == (
        None,
        (),
        True,
    )


@pytest.mark.skipif(not SEEDS.exists(), reason="needs the shared seeds")
def test_the_newer_triton_of_the_published_table_is_half_as_fast_again(mirror):
    change = mirror.diff(*mirror.import_files(*SEEDS.glob("003*")).sections).benchmark
    assert (change.compared, round(change.speedup, 2)) == (90, 1.50)


def test_a_run_over_a_report_checks_the_kernel_and_leaves_the_report(mirror, cli, report, kernel):
    section = report(HEADER + OLD)
    words = ("--file", kernel, "--board", "linear_int8", "--device", "cpu", "--format", "json")
    [result] = json.loads(cli("verify", section, *words).stdout)
    assert (result["outcome"], result["report"], result["ratio"]) == ("checked", section, None)
    assert any("none of the report's shapes" in caveat for caveat in result["caveats"])
    shown = mirror.show(section)
    assert (shown.evidence, shown.runs) == ("reported", ())
    assert [run.id for run in shown.remeasurements] == [result["id"]]
    assert mirror.show(result["id"]).evidence == "checked"


def test_measured_ratios_stand_beside_those_of_their_own_shapes(
    mirror, home, cli, report, kernel, h100_run, tmp_path
):
    section = report(HEADER + OLD)
    mirror.import_files(kernel, board="linear_int8")
    [name] = (row.id for row in mirror.submissions() if row.id != section)
    timings = tuple(
        CaseTiming(f"k: 256; m: {m}; n: 128", 1e-5, (1e-5,), baseline_seconds=baseline)
        for m, baseline in ((128, 4e-5), (64, 1e-5))
    )
    run = replace(h100_run, board="linear_int8", problem_version=VERSIONS["linear_int8"])
    with closing(Store.open(home)) as store:
        store.add_run(name, replace(run, seconds=None, timings=timings, report=section))
    [result] = mirror.show(section).remeasurements
    assert [(case.ratio, case.reported_ratio) for case in result.cases] == [(4, 1), (1, 0.5)]
    assert (result.ratio, result.reported_ratio) == pytest.approx((2, 0.5**0.5))
    assert "2.000  0.707" in cli("show", section).stdout
    mirror.new_key()
    assert mirror.write_receipts(tmp_path / "receipts.jsonl") == 0


@pytest.mark.parametrize("result", [Result.RIGHT, Result.WRONG])
def test_a_run_over_a_report_undoes_no_level(mirror, home, load, flat, h100_run, result):
    load(flat(1))
    later = replace(h100_run, started=h100_run.started.replace(day=2), seconds=None, result=result)
    with closing(Store.open(home)) as store:
        for run in (h100_run, replace(later, report="a-report")):
            store.add_run("kernelbot-matmul-v2-1", run)
    assert (mirror.show(1).evidence, mirror.show(1).disputed) == ("reproduced", False)


@pytest.mark.parametrize(
    ("rows", "board", "words"),
    [
        (OLD, None, "needs --board.*linear_int8"),
        (OLD, "sort_v2", "No row gives a case of sort_v2"),
        (OLD.replace("(64", f"({2**31}"), "linear_int8", "Sizes go from 1"),
        ("".join(f"({m}, 8, 8) 1.0 1.0 1.0\n" for m in range(1, 300)), "linear_int8", "limit is"),
    ],
    ids=["no board", "another board", "a huge side", "too many"],
)
def test_a_misfit_is_refused_before_anything_is_stored(mirror, report, kernel, rows, board, words):
    section = report(HEADER + rows)
    with pytest.raises(MirrorError, match=words):
        mirror.verify_report(section, kernel, board, options=CPU)
    assert [row.id for row in mirror.submissions()] == [section]


def test_two_pythons_give_two_results_and_their_difference(cli, kernel):
    twice = ("--python", sys.executable) * 2
    result = cli("verify", "--file", kernel, "--board", "linear_int8", "--device", "cpu", *twice)
    assert result.stdout.count("were right") == 2
    assert "the same versions: checked -> checked." in result.stdout
    assert result.stderr.startswith("2 runs")


def test_a_bad_second_python_is_named_before_any_run(cli, kernel, tmp_path):
    pythons = ("--python", sys.executable, "--python", tmp_path / "absent")
    result = cli("verify", "--file", kernel, "--board", "linear_int8", "--device", "cpu", *pythons)
    assert (result.exit_code, result.stdout) == (3, "")
    assert "absent cannot be started" in result.stderr


def test_toolchains_are_compared_case_by_case(mirror, home, load, flat, h100_run, report):
    section = report(HEADER + OLD)
    load(flat(1))
    with closing(Store.open(home)) as store:
        for triton, times in (("3.6", (1.0, 4.0)), ("3.8", (0.25, 4.0))):
            timings = tuple(CaseTiming(str(n), time, (time,)) for n, time in enumerate(times))
            versions = {"torch": "2.11", "triton": triton}
            run = replace(h100_run, seconds=None, timings=timings, versions=versions)
            store.add_run("kernelbot-matmul-v2-1", replace(run, report=section))
    change = compare_toolchains(*mirror.show(section).remeasurements)
    assert (change.versions, change.ratio) == ({"triton": ("3.6", "3.8")}, pytest.approx(0.5))


@pytest.mark.gpu
def test_our_int8_kernel_is_timed_on_each_shape(mirror, report):
    result = mirror.verify_report(report(HEADER + OLD), INT8)
    assert (result.outcome, [case.reported_ratio for case in result.cases]) == (
        "checked",
        [0.5, 1, 1],
    )
    assert all(case.ratio for case in result.cases)
