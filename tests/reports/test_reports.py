"""Benchmark reports in the store: import, flags, attachments, and the commands around them."""

import gzip
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from samples import real

from mirror import Mirror, MirrorError, Selection
from mirror.db.store import Store
from mirror.verify.plan import plan

EXAMPLES = Path(__file__).parents[2] / "examples" / "reports"
RESULTS, SHAPES, PROFILES = (EXAMPLES / name for name in ("results.md", "shapes.txt", "profiles"))
SOFTMAX = "softmax_cuda_gpu_kern_sum.csv"


@pytest.fixture
def take(mirror):
    return lambda *paths, **flags: mirror.import_files(*paths, analyze=False, **flags)


@pytest.fixture
def problems(mirror):
    return lambda *ids: [audit.problem for audit in mirror.audit_claims(*ids)]


def test_each_section_is_a_submission_with_the_reports_bytes(mirror, take):
    report = take(SHAPES)
    assert (report.rows, report.added) == (6, 6)
    old, new = map(mirror.show, report.sections)
    assert new.id == f"local-report-{new.source.digest[7:19]}-2"
    assert mirror.source(new.id) == SHAPES.read_bytes()
    assert (old.benchmark.toolchain, new.benchmark.toolchain) == ("triton 3.5", "triton 3.6")
    assert (new.evidence, new.benchmark.ahead) == ("reported", 1)
    assert new.benchmark.rows[1].shape == {"m": 4096, "n": 1024, "k": 4096}
    assert [row.id for row in mirror.submissions()] == list(report.sections)
    assert take(SHAPES).unchanged == 6
    assert list(mirror.audit_integrity()) == []


def test_what_a_report_does_not_say_is_unknown_until_a_flag_says_it(mirror, take):
    name = take(SHAPES).sections[0]
    shown = mirror.show(name)
    assert (shown.benchmark.gpu, shown.submitted, shown.measurements) == (None, None, ())
    assert take(SHAPES, unit="ms").added == take(SHAPES, gpu="h100", date="2026-01-31").added == 6
    shown = mirror.show(name)
    assert shown.submitted.day == 31
    assert [(time.gpu, time.rank) for time in shown.measurements] == [("NVIDIA H100", None)] * 3
    assert shown.measurements[0].seconds == 31.2e-6
    assert take(SHAPES).unchanged == take(SHAPES, unit="msec").unchanged == 6


def test_a_newer_flag_replaces_the_older(mirror, take, tmp_path):
    name = take(SHAPES, gpu="A100", unit="s", date="2025-01-31").sections[0]
    mirror.export(old := tmp_path / "old.jsonl")
    assert take(SHAPES, gpu="H100", unit="ms", date="2026-01-31").replaced == (
        "the GPU 'NVIDIA A100' with 'NVIDIA H100'",
        "the unit 's' with 'ms'",
        "the date '2025-01-31' with '2026-01-31'",
    )
    assert "already has the GPU 'NVIDIA H100'" in take(old).rejected[0].reason
    shown = mirror.show(name)
    first = shown.measurements[0]
    assert (first.gpu, first.seconds, len(shown.measurements)) == ("NVIDIA H100", 31.2e-6, 3)
    assert (shown.submitted.year, [*mirror.submissions(Selection(gpu="A100"))]) == (2026, [])
    # A rate is no claim, so the times must go.
    assert take(SHAPES, unit="TFLOPS").replaced == ("the unit 'ms' with 'TFLOPS'",)
    assert (mirror.show(name).measurements, list(mirror.audit_integrity())) == ((), [])


@pytest.mark.parametrize(
    ("speedup", "fits", "clashes", "reads_as"),
    [("{:.2f}".format, "ms", "TFLOPS", "times"), (lambda n: f"{1 / n:.2f}", "GB/s", "ms", "rates")],
)
def test_a_unit_that_turns_the_reports_speedups_round_is_doubted(
    mirror, take, tmp_path, speedup, fits, clashes, reads_as
):
    rows = (f"| {n * 64} | 10.0 | {n * 10}.0 | {speedup(n)} |\n" for n in (2, 4, 5))
    path = tmp_path / "table.md"
    path.write_text(f"| N | ours | baseline | speedup |\n|---|---|---|---|\n{''.join(rows)}")

    def doubts(unit):
        notes = mirror.show(take(path, unit=unit).sections[0]).benchmark.notes
        return [note for note in notes if "--unit" in note]

    assert doubts(fits) == []
    [doubt] = doubts(clashes)
    assert f"--unit {clashes}: the table itself reads as {reads_as}" in doubt


def test_a_diff_repeats_the_doubt_about_a_unit(cli, take):
    assert "Check --unit" not in cli("diff", take(SHAPES, unit="ms").sections[1]).output
    assert cli("diff", take(SHAPES, unit="TFLOPS").sections[1]).output.count("Check --unit") == 1


def test_a_report_does_not_pass_for_code(mirror, take, tmp_path):
    [name] = take(RESULTS).sections
    with pytest.raises(MirrorError, match="is a benchmark report"):
        mirror.vendor(name, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    [file] = json.loads(mirror.spdx(name))["files"]
    assert (file["fileName"], file["fileTypes"]) == (f"./{name}/report.txt", ["TEXT"])


def test_a_flag_yields_to_what_the_report_says(mirror, take):
    shown = mirror.show(take(RESULTS, gpu="A100", unit="s", date="2020-01-01").sections[0])
    assert (shown.benchmark.gpu, shown.submitted.year) == ("NVIDIA H100", 2026)
    assert shown.benchmark.rows[0].seconds == 61.5e-6
    assert "--gpu NVIDIA A100 does not count" in shown.benchmark.notes[0]


@pytest.mark.parametrize(
    "flag", [{"unit": "MB"}, {"date": "01/02/2024"}, {"gpu": "\x1b"}, {"attach": "nowhere"}]
)
def test_a_wrong_flag_fails_before_any_write(home, take, flag):
    with pytest.raises(MirrorError):
        take(SHAPES, **flag)
    assert not home.exists()


def test_files_may_come_later_or_first(mirror, take, problems, tmp_path):
    [name] = take(RESULTS).sections
    assert ["which is missing" in problem for problem in problems()] == [True, True]
    assert take(RESULTS, attach=PROFILES / SOFTMAX).added == 2
    assert len(problems()) == 1
    assert take(RESULTS, attach=[PROFILES]).added == take(RESULTS, attach=PROFILES).unchanged == 2
    assert problems() == []
    with Mirror(tmp_path / "other") as other:
        other.import_files(*PROFILES.iterdir(), analyze=False)
        other.import_files(RESULTS, analyze=False)
        assert other.count_figures(name) == mirror.count_figures(name)
        assert list(other.audit_claims()) == []


def test_the_newest_file_of_a_name_counts(take, problems, tmp_path):
    wrong = shutil.copytree(PROFILES, tmp_path / "profiles") / SOFTMAX
    wrong.write_text(wrong.read_text().replace("61532.2", "51532.2"))
    for folder in (wrong.parent, PROFILES) * 2:
        take(RESULTS, attach=folder)
        assert bool(problems()) == (folder != PROFILES)


def test_a_citation_never_opens_a_file(mirror, take, problems, tmp_path):
    folder = tmp_path / "raw"
    folder.mkdir()
    (folder / SOFTMAX).symlink_to(PROFILES / SOFTMAX)
    (folder / "private.csv").write_text("not cited")
    report = tmp_path / "report.md"
    report.write_text(RESULTS.read_text().replace("(profiles/", f"({PROFILES}/"))
    assert mirror.show(take(report, attach=folder).sections[0]).benchmark.attachments == ()
    assert len(problems()) == 2


def test_only_a_named_file_is_a_report(take, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "project")
    (folder / "kernel.py").write_text("def custom_kernel(data): ...\n")
    report = take(folder)
    assert (report.added, report.sections) == (1, ())


def test_a_report_is_neither_analysed_as_code_nor_run_nor_ranked(mirror, home, tmp_path):
    report = tmp_path / "report.md"
    report.write_text(RESULTS.read_text() + "\n    import triton\n    tl.dot(a, b)\n")
    imported = mirror.import_files(report, board="matmul_v2")
    shown = mirror.show(imported.sections[0])
    assert (shown.board, shown.techniques, shown.origins) == ("report", (), ())
    assert (shown.analysis_problem, imported.not_analyzed, mirror.analyze().analyzed) == (
        None,
        0,
        0,
    )
    assert mirror.gaps(Selection(techniques="mma")) == []
    assert [row.rank for row in mirror.submissions(Selection(words="invented"))] == [None]
    with closing(Store.open(home)) as store:
        assert plan(store, store.submissions, ["cpu"], resume=False).needs == {}
        assert "benchmark report" in store.submissions.get(shown.id).why_no_source


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_an_export_gives_the_same_sections(mirror, take, tmp_path, suffix):
    names = take(RESULTS, SHAPES, attach=PROFILES, unit="ms").sections
    path = tmp_path / f"all.{suffix}"
    assert mirror.export(path, drop_duplicates=True).rows == 3
    assert take(path).unchanged == 3
    with Mirror(tmp_path / "other") as other:
        other.import_files(path, analyze=False)
        assert list(map(other.show, names)) == list(map(mirror.show, names))


def test_a_takedown_removes_the_text_and_the_files(mirror, home, take):
    [name] = mirror.import_files(RESULTS, attach=PROFILES).sections
    mirror.take_down(name)
    assert take(RESULTS, attach=PROFILES).taken_down == 2
    assert mirror.show(name).benchmark is None
    with pytest.raises(MirrorError, match="was taken down"):
        mirror.diff(name)
    assert list(mirror.audit_integrity()) == list(mirror.audit_claims()) == []
    mirror.close()
    assert b"softmax" not in b"".join(path.read_bytes() for path in home.glob("mirror.db*"))


def test_a_damaged_attachment_is_found(mirror, home, take):
    [name] = take(RESULTS, attach=PROFILES / SOFTMAX).sections
    with closing(sqlite3.connect(home / "mirror.db")) as connection, connection:
        connection.execute("UPDATE attachments SET content = x'00'")
    assert [audit.id for audit in (*mirror.audit_integrity(), *mirror.audit_integrity(name))] == [
        name
    ] * 2
    with pytest.raises(MirrorError, match="damaged"):
        mirror.show(name)


def test_the_commands(cli):
    assert cli("import", RESULTS, "--no-analyze").exit_code == 0
    audited = cli("audit", "--claims", "--format", "json")
    assert (audited.exit_code, list(json.loads(audited.stdout)[0])) == (1, ["id", "problem"])
    cli("import", RESULTS, "--no-analyze", "--attach", PROFILES)
    audited = cli("audit", "--claims", "--format", "json")
    assert (audited.exit_code, audited.stdout) == (0, "[]\n")
    assert "7 traced, 8 confirmed, 2 not traced" in audited.stderr
    shown = cli("show", json.loads(cli("list", "--format", "json").stdout)[0]["id"]).stdout
    assert re.search(r"2,182 +not traced .* under the stated peak of 3.35 TB/s", shown)


def test_hostile_text_stays_text(cli, tmp_path):
    path = tmp_path / "=evil.md"
    rows = "".join(f"| \x1b[2J[red]{n} | 2 | 1 | 9x | \x1b]0;.csv a.csv |\n" for n in range(30))
    path.write_text(
        f"# \x1b[2J\n| k | base (ms) \x1b[2J | new (ms) | speedup | f |\n|-|-|-|-|-|\n{rows}"
    )
    name = json.loads(cli("import", path, "--no-analyze", "--format", "json").stdout)["sections"][0]
    assert "\x1b" not in cli("show", name).output + cli("audit", "--claims").output
    assert f"{name},\"'=evil.md" in cli("audit", "--claims", "--format", "csv").stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no table"),
        (b"# Notes\n\n| a | b |\n|-|-|\n| c | d |\n", "no table"),
        (b"# Notes\n\xd7\n", "line 2, the text is not UTF-8"),
        (b"| k | Time (ms) |\n|-|-|\n| a | 1,234 |\n", "line 3, '1,234' is ambiguous"),
        (b"a\n" * 30_000, "20,000 lines"),
        (b"a [" * 60_000, "square brackets"),
        (b"a" * 5_000_000, "4 MiB"),
        (b"| k | Time (ms) |\n|-|-|\n| a | 1 |\n\n" * 201, "over 200 tables"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(cli, tmp_path, content, cause):
    (path := tmp_path / "bad.md").write_bytes(content)
    refused = cli("import", path)
    assert refused.exit_code == 2
    assert "bad.md" in refused.stderr and cause in refused.stderr


@pytest.mark.parametrize(("name", "column"), [("a.tsv.gz", "board"), ("a.gz", "problem_name")])
def test_a_dataset_that_lacks_its_code_is_no_report(take, tmp_path, name, column):
    text = f"id\t{column}\tsource\ttime_ms\n1\ta\tx\t1.5\n2\ta\ty\t2.5\n"
    (path := tmp_path / name).write_bytes(gzip.compress(text.encode()))
    with pytest.raises(MirrorError, match="has no code column"):
        take(path)


def test_a_column_of_code_does_not_make_markdown_a_dataset(take, tmp_path):
    (path := tmp_path / "a.md").write_text("| Op | Code | ms |\n|-|-|-|\n| add | add.cu | 1.5 |\n")
    assert len(take(path).sections) == 1


def test_a_bad_row_is_rejected_and_the_others_land(take, tmp_path):
    (path := tmp_path / "shapes.txt").write_text(SHAPES.read_text().replace(" 0.1298", ""))
    report = take(path)
    assert (report.added, [row.line for row in report.rejected]) == (5, [7])


def test_a_real_table_of_shapes(mirror, take, problems):
    old, new = (mirror.show(section).benchmark for section in take(real("seeds/003*")).sections)
    assert (round(old.mean_ratio, 3), round(new.mean_ratio, 3), new.ahead) == (0.601, 0.914, 17)
    assert (old.gpu, old.rows[0].unit, old.lower_is_better) == (None, None, True)
    assert (mirror.count_figures()["confirmed"], problems()) == (180, [])


@pytest.mark.parametrize("is_clean", [False, True])
def test_a_real_page_of_results(mirror, take, problems, tmp_path, is_clean):
    text = real("seeds/004*").read_text()
    text = re.sub(r"(?m)^\| ?| ?\|$", "", text) if is_clean else text
    path, files = tmp_path / "page.txt", real("data/rocprof")

    def taken(content):
        path.write_text(content)
        return take(path, attach=files).sections[0]

    benchmark = mirror.show(taken(text)).benchmark
    statuses = [figure.status for row in benchmark.rows for figure in row.figures]
    assert statuses == ["traced"] * 4 + ["not traced", "traced"]
    assert (benchmark.gpu, problems()) == ("AMD Instinct MI300X", [])
    for old, new in (("0.042 |", "0.043 |"), ("2.91x", "2.92x"), ("424,248", "424,249")):
        assert len(problems(taken(text.replace(old, new)))) == 1
