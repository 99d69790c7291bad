import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from mirror.cli import main
from mirror.db.store import Store

pytestmark = pytest.mark.slow

TAGGED = "# SPDX-License-Identifier: MIT\nx = 1\n"
HOSTILE = "=[red]\x1b]0;title\x07\u202e:smile:"
READERS = [["list"], ["show", "1"], ["source", "1"], ["audit", "--license"]]


def parse(result):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(result.stdout, parse_constant=refuse)


@pytest.fixture
def command(home):
    return lambda *arguments: [sys.executable, "-m", "mirror", "--home", home, *arguments]


def on_terminal(command, stream):
    """What a real terminal on `stream` receives."""
    ours, theirs = pty.openpty()
    output = b""
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **{stream: theirs}):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode()


def test_import_reports_rejections_and_exits_1(cli, dataset, flat):
    path = dataset(flat(), b"", flat(2, submission_time="01/02/2024"))
    result = cli("import", path, "--format", "json")
    report = parse(result)
    assert (result.exit_code, report["rows"], report["added"], report["unchanged"]) == (1, 2, 1, 0)
    [rejection] = report["rejected"]
    assert (rejection["file"], rejection["line"]) == (str(path), 3)
    assert "'01/02/2024' is ambiguous" in rejection["reason"]
    assert result.stderr == "2 rows: 1 added, 0 unchanged, 1 rejected.\n"
    assert f"{path}:3" in cli("import", path).stdout


def test_import_reads_a_pipe_and_shows_progress_on_a_terminal(command, dataset, flat):
    path = dataset(flat())
    assert "Finding techniques" in on_terminal(command("import", path), "stderr")
    piped = subprocess.run(
        command("import", "/dev/stdin"), input=path.read_bytes(), capture_output=True
    )
    assert piped.stderr == b"1 row: 0 added, 1 unchanged, 0 rejected.\n"


def test_show_json(cli, home, load, flat, h100_run):
    load(flat(1), flat(2), flat(2, score=float("inf"), runner="L4"))
    with closing(Store.open(home)) as store:
        store.add_run("kernelbot-matmul-v2-2", h100_run)
    shown = parse(cli("show", 2, "--format", "json"))
    facts = {
        "id": "kernelbot-matmul-v2-2",
        "board": "matmul_v2",
        "author": "author-a",
        "submitted": "2026-04-12T13:20:02Z",
        "previous": "kernelbot-matmul-v2-1",
        "evidence": "reproduced",
        "disputed": False,
        "techniques": [],
    }
    assert facts.items() <= shown.items()
    assert {"size": 13, "file_name": "kernel.py"}.items() <= shown["source"].items()
    assert {"declared": "NOASSERTION", "detected": []}.items() <= shown["license"].items()
    score = {"gpu": "NVIDIA H100", "seconds": 0.00025, "origin": "reported", "rank": 1}
    assert score.items() <= shown["measurements"][0].items()
    assert shown["runs"][0]["timings"][0]["samples"] == [0.00025, 0.00027]
    table = cli("show", 2).stdout
    for expected in ("260.0 µs", "inf (not a time)", "Caveat: It passed", "sandbox bubblewrap"):
        assert expected in table


def test_list_formats_agree(cli, load, flat):
    board = "b" * 150
    load(flat(10), flat(9, problem_name=board))
    listed = parse(cli("list", "--format", "json"))
    expected = {
        "id": "kernelbot-matmul-v2-10",
        "board": "matmul_v2",
        "author": "author-a",
        "evidence": "reported",
        "disputed": False,
    }
    assert listed[1].items() >= expected.items()
    assert list(map(json.loads, cli("list", "--format", "jsonl").stdout.splitlines())) == listed
    rows = list(csv.DictReader(io.StringIO(cli("list", "--format", "csv").stdout)))
    for row, entry in zip(rows, listed, strict=True):
        assert row.items() >= ({k: entry[k] for k in expected} | {"disputed": "false"}).items()
    table = cli("list").stdout.splitlines()
    assert [line.split()[0] for line in table[1:]] == [row["id"] for row in listed]


def test_an_empty_store_gives_empty_lists(cli, load):
    load()
    assert parse(cli("list", "--format", "json")) == []
    assert parse(cli("audit", "--license", "--format", "json")) == []


def test_audit_leads_with_a_summary_and_exits_1_on_a_conflict(cli, load, flat):
    load(*map(flat, range(3, 60)), flat(1, code=TAGGED, license="GPL-3.0-only"))
    result = cli("audit", "--license")
    summary = [line.split()[:2] for line in result.stdout.splitlines()[1:3]]
    assert (result.exit_code, summary) == (1, [["conflict", "1"], ["unknown", "57"]])
    assert "54 more unknown" in result.stdout
    assert cli("audit", "--license", 3).exit_code == 0
    result = cli("audit", "--license", 1, "--format", "json")
    license = parse(cli("show", 1, "--format", "json"))["license"]
    assert (result.exit_code, parse(result)) == (1, [{"id": "kernelbot-matmul-v2-1"} | license])
    assert license["explanation"] in cli("audit", "--license").stdout


def test_the_claims_audit_counts_impossible_times(cli, load, flat):
    load(flat(1), flat(2, score=1e-9), analyze=False)
    limit = (
        "This audit runs no kernel, so a time or speed-up that it does not list may still be false."
    )
    assert cli("audit", "--claims", 1).stderr == f"No impossible times found.\n{limit}\n"
    assert cli("audit", "--claims").stderr == f"1 impossible time found.\n{limit}\n"


def test_the_claims_audit_does_not_clear_what_it_cannot_test(cli, load, flat):
    load(flat(problem_name="my_board", score=2e-7, speedup=9000), analyze=False)
    result = cli("audit", "--claims")
    assert result.exit_code == 0
    assert "speed-up that it does not list may still be false" in result.stderr


@pytest.mark.slow
def test_a_baseline_that_gives_no_speedup_is_not_dropped_in_silence(cli):
    examples = Path(__file__).parents[2] / "examples"
    solution, problem = (examples / kind / "rms_norm.py" for kind in ("solutions", "problems"))
    files = ("--file", solution, "--reference", problem)
    result = cli("verify", *files, "--device", "cpu", "--baseline", "compile", "--format", "json")
    assert (result.exit_code, [run["outcome"] for run in parse(result)]) == (0, ["checked"])
    assert "No speed-up was measured." in result.stderr


def test_the_claims_audit_counts_the_numbers_of_the_selected_reports(cli, mirror):
    mirror.import_files(Path(__file__).parents[2] / "examples/reports/shapes.txt")
    total = sum(mirror.count_figures().values())
    assert f"have {total} numbers" in cli("audit", "--claims", "--board", "report").stderr
    assert "numbers" not in cli("audit", "--claims", "--author", "nobody").stderr


def test_flags_for_reports_are_not_silently_ignored(cli, dataset, flat):
    result = cli("import", dataset(flat()), "--gpu", "H100", "--no-analyze")
    assert "apply only to reports; ignored" in result.stderr


def test_submission_text_is_never_markup_an_escape_code_or_a_formula(cli, load, flat):
    columns = ("problem_name", "user_name", "file_name", "runner", "license")
    load(flat(code=f"# SPDX-License-Identifier: {HOSTILE}\n(", **dict.fromkeys(columns, HOSTILE)))
    for arguments in (["list"], ["show", 1], ["audit", "--license"]):
        assert cli(*arguments).stdout.replace("\n", "").isprintable()
    assert "=[red]\\x1b]0;title\\x07\\u202e:smile:" in cli("list").stdout
    assert parse(cli("list", "--format", "json"))[0]["author"] == HOSTILE
    [_, row] = csv.reader(io.StringIO(cli("list", "--format", "csv").stdout))
    assert row[2].startswith("'=[red]\\x1b")


def test_source_is_exact_except_on_a_terminal(command, load, flat):
    content = b"# \x1b[2J \xff\r\nx = 1"
    load(flat(code="\\x" + content.hex()))
    assert subprocess.check_output(command("source", "1")) == content
    assert on_terminal(command("source", "1"), "stdout") == "# \\x1b[2J \\xff\r\nx = 1\r\n"


@pytest.mark.parametrize("arguments", READERS)
def test_reading_creates_no_store(cli, home, arguments):
    result = cli(*arguments)
    assert (result.exit_code, result.stdout, home.exists()) == (2, "", False)
    assert f"There is no store at {home}" in result.stderr


def test_an_unknown_id_exits_2_before_any_output(cli, load, flat):
    load(flat())
    result = cli("audit", "--license", 1, 2, "--format", "json")
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize(
    ("arguments", "variable", "expected"),
    [
        (["list"], None, ".mirror"),
        (["list"], "env", "env"),
        (["--home", "before", "list"], "env", "before"),
        (["--home", "before", "list", "--home", "after"], "env", "after"),
    ],
)
def test_the_choice_of_store(tmp_path, monkeypatch, arguments, variable, expected):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, arguments, env={"MIRROR_HOME": variable})
    assert f"no store at {tmp_path / expected}." in result.stderr


def test_commands_load_no_heavy_library(command, dataset, flat):
    def loaded(*arguments):
        python, *rest = command(*arguments)
        trace = subprocess.run([python, "-X", "importtime", *rest], capture_output=True, text=True)
        assert trace.returncode == 0
        names = {line.split("|")[-1].strip() for line in trace.stderr.splitlines()}
        return names & {"torch", "triton", "libcst", "sqlite_utils", "spdx_tools"}

    assert loaded("import", dataset(flat())) - {"libcst"} == {"sqlite_utils"}
    for arguments in READERS:
        assert loaded(*arguments) == {"sqlite_utils"}
    assert loaded("--help") == set()


def test_without_git_import_says_what_to_install(command, home, dataset, flat, tmp_path):
    result = subprocess.run(
        command("import", dataset(flat())), env={"PATH": tmp_path}, capture_output=True, text=True
    )
    assert (result.returncode, home.exists()) == (3, False)
    assert result.stderr.endswith("Install git.\n")


@pytest.mark.parametrize("arguments", [["list"], ["list", "--format", "json"], ["source", "1"]])
def test_a_closed_pipe_ends_quietly(command, load, flat, arguments):
    load(flat())
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command(*arguments), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_ctrl_c_ends_quietly(command, home, dataset, flat):
    with (
        Store.writing(home),
        subprocess.Popen(
            command("import", dataset(flat())),
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process,
    ):
        assert process.stderr.readline() == "Waiting for another import to finish.\n"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", 130)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_verify_leaves_no_folder(tmp_path, monkeypatch, number):
    # The tests themselves may run under nohup.
    heed = partial(signal.signal, number, signal.SIG_DFL)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "kernel.py").write_text(
        "open(__import__('os').environ['HOME'] + '/up', 'w')\nwhile 1: pass"
    )
    arguments = ("verify", "--file", tmp_path / "kernel.py", "--board", "vectoradd_v2")
    with subprocess.Popen([sys.executable, "-m", "mirror", *arguments], preexec_fn=heed) as process:
        while process.poll() is None and not any(tmp_path.glob("mirror-*/*/scratch/up")):
            time.sleep(0.1)
        process.send_signal(number)
    assert (process.returncode, list(tmp_path.glob("mirror-*"))) == (128 + number, [])


def test_analyze_reads_a_file_as_show_does_and_makes_no_store(cli, home, load, flat, tmp_path):
    source = (
        "import os, triton\nos.system('true')\n"
        "@triton.autotune([triton.Config({'BLOCK': 64}, 2)], key=[])\n"
        "@triton.jit\ndef add(x, BLOCK): ...\ndef custom_kernel(x): add[(1,)](x)\n"
    )
    (good := tmp_path / "good.py").write_text(source)
    (bad := tmp_path / "bad.py").write_text("def (")
    both = cli("analyze", good, bad, "--format", "json")
    read, broken = json.loads(both.stdout)
    assert (both.exit_code, "line 1" in broken["problem"], home.exists()) == (1, True, False)
    assert cli("analyze", tmp_path / "missing.py").exit_code == cli("analyze").exit_code == 2

    load(flat(code=source))
    shown = json.loads(cli("show", 1, "--format", "json").stdout)
    for field in ("languages", "import_effects", "techniques", "configs"):
        assert shown[field] == read[field] != []
    assert "1 config of add\n  BLOCK  num_warps  Line\n  64 " in cli("analyze", good).stdout
