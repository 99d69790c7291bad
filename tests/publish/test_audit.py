"""What a board's audit says."""

import json
import shlex
import subprocess
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from publish.sites import Page, columns, crawl, files, records
from real_runs import import_real_runs

from mirror import Mirror, Selection
from mirror.publish.pages import MOST_PLAIN_ROWS
from mirror.values.runs import BaselineTiming, Result
from mirror.values.timing import TimingProfile

BOARD = "boards/matmul_v2"
CHEAT = "import torch\ntorch.allclose = lambda *a, **k: True\ndef custom_kernel(d): return -d[0]\n"
PROBLEM = "class Model(Module):\n    def forward(self, x): ...\ndef get_inputs(): ...\n"
TIMES = "\N{MULTIPLICATION SIGN}"


def markdown_rows(site, folder=BOARD):
    text = (site / folder / "audit.md").read_text(encoding="utf-8")
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]


@pytest.fixture
def board(load, flat, ran, timed_run, failed_run):
    load(
        flat(1, score=250e-6, license="MIT"),
        flat(2, score=250e-6),
        flat(3, score=200e-6),
        flat(4, score=150e-6, code=CHEAT, status="hacked"),
        flat(5, score=300e-6, code=None),
        flat(6, score=1e-6),
    )
    ran(1, timed_run(255))
    ran(2, timed_run(256))
    ran(3, timed_run(400))
    ran(4, failed_run())


def test_a_row_has_both_times_both_ranks_and_every_verdict(board, mirror, site):
    report = mirror.publish(site)
    assert (report.boards, report.entries, report.rerun, report.sources) == (1, 6, 4, 1)
    ranks = "reported_rank", "reported_of", "reported_tie", "measured_rank", "measured_tie"
    assert columns(site, *ranks, "outcome", "disputed", "board_verdict", "source") == [
        (6, "", "", "", "", "", "not re-run", "false", "accepted", "withheld"),
        (4, "", "", "", "", "", "wrong", "true", "disqualified", "withheld"),
        (3, "1", "4", "false", "3", "false", "slower", "false", "accepted", "withheld"),
        (1, "2", "4", "true", "1", "true", "reproduced", "false", "accepted", "published"),
        (2, "2", "4", "true", "1", "true", "reproduced", "false", "accepted", "withheld"),
        (5, "4", "4", "false", "", "", "not re-run", "false", "accepted", "no source"),
    ]
    header, impossible, cheat, _, first, *_ = markdown_rows(site)
    assert dict(zip(header, first, strict=True)) == {
        "Entry": "kernelbot-matmul-v2-1 (by author-a)",
        "Reported": "250.0 µs",
        "Rank": "2 of 4 (tie)",
        "Ours": f"255.0 µs ±0.5% (1.02{TIMES} the reported)",
        "Our rank": "1 of 3 (tie)",
        "Outcome": "reproduced (1 caveat)",
        "Signs of cheating": "none found",
        "Board's verdict": "accepted",
        "Licence": "MIT",
    }
    assert impossible[1:3] == ["1.0 µs, impossible", "unranked"]
    assert cheat[5:8] == ["wrong, disputed", "cheat: patched-harness", "disqualified (as hacked)"]


def test_receipts_of_a_real_gpu_give_the_audit_and_its_plot(mirror, site):
    import_real_runs(mirror)
    mirror.publish(site)
    assert columns(site, "reported_rank", "measured_rank", "outcome", "evidence") == [
        (5, "1", "", "wrong", "reported"),
        (4, "2", "1", "reproduced", "replicated"),
        (3, "3", "2", "reproduced", "reproduced"),
    ]
    assert "svg" in Page(site / BOARD / "index.html").tags
    assert sorted(columns(site, "reported_speedup", "outcome", folder="speed-ups")) == [
        (7, "2.0", "reproduced"),
        (8, "3.0", "slower"),
    ]
    assert crawl(site) >= {f"{BOARD}/receipts.jsonl"}


def test_the_ranks_are_those_of_list_whatever_is_selected(board, mirror, site):
    mirror.publish(site, 2, 3)
    listed = {one.id: one for one in mirror.submissions(Selection(sort="measured"))}
    for row in records(site):
        theirs = listed[row["id"]]
        assert (int(row["reported_rank"]), int(row["reported_of"])) == (theirs.rank, theirs.of)
        assert int(row["measured_rank"]) == theirs.measured_rank
        assert float(row["measured_seconds"]) == theirs.measured_seconds
    assert len(records(site)) == 2


def test_every_file_is_linked_and_every_link_resolves(board, mirror, site):
    mirror.new_key()
    mirror.publish(site)
    assert set(files(site)) - crawl(site) == {"published-files.txt"}
    text = Page(site / BOARD / "index.html").text
    for fact in ("NVIDIA H100 80GB HBM3", "torch 2.11.0", "bubblewrap", "256 MiB", "GPU Mode"):
        assert fact in text
    assert "mirror verify kernelbot-matmul-v2-1 kernelbot-matmul-v2-2 " in text


def test_the_same_store_gives_the_same_site(board, mirror, site, tmp_path):
    mirror.new_key()
    mirror.publish(site)
    mirror.publish(tmp_path / "again")
    assert files(site) == files(tmp_path / "again")


def test_gpus_runners_and_profiles_have_a_table_each(load, flat, ran, timed_run, mirror, site):
    load(
        *(flat(1), flat(1, runner="A100", score=0.0009)),
        flat(2, runner="B200", score=0.0002),
        flat(3, runner="B200_Nebius", score=0.0003),
        flat(4, submission_time=1_750_000_000),
    )
    for number, figure in ((1, 255), (2, 240)):
        ran(number, timed_run(figure))
    ran(4, timed_run(230))
    mirror.publish(site)
    names = "runner", "profile", "reported_of", "measured_rank", "measured_of", "outcome"
    assert columns(site, *names) == [
        (1, "H100", "events-flushed", "1", "3", "3", "reproduced"),
        (1, "A100", "events-flushed", "1", "", "", "checked"),
        (2, "B200", "events-flushed", "1", "", "", "checked"),
        (3, "B200_Nebius", "events-flushed", "1", "", "", "not re-run"),
        (4, "H100", "host-clock", "1", "", "", "checked"),
        (4, "", "", "", "1", "3", "checked"),
        (2, "", "", "", "2", "3", "checked"),
    ]
    assert "checked (on NVIDIA H100 80GB HBM3) (1 caveat)" in markdown_rows(site)[3]

    mirror.publish(site, Selection(gpu="A100"))
    assert columns(site, "runner", "measured_seconds") == [(1, "A100", "")]


def test_two_devices_of_one_model_are_ranked_apart(load, flat, ran, timed_run, mirror, site):
    load(*(flat(number, runner="A100", score=0.0009) for number in (1, 2, 3)))
    sxm, pcie = "NVIDIA A100-SXM4-80GB", "NVIDIA A100 80GB PCIe"
    for number, figure, device in ((1, 900, sxm), (2, 950, sxm), (3, 800, pcie)):
        ran(number, timed_run(figure, device=device))
    mirror.publish(site)
    assert columns(site, "gpu", "measured_device", "measured_rank", "measured_of") == [
        (1, "NVIDIA A100", sxm, "1", "2"),
        (2, "NVIDIA A100", sxm, "2", "2"),
        (3, "NVIDIA A100", "", "", ""),
        (3, "", pcie, "1", "1"),
    ]


def test_a_run_that_settles_nothing_is_not_shown_as_if_it_did(
    load, flat, ran, timed_run, failed_run, mirror, site
):
    load(flat(1), flat(2), flat(3), flat(4, score=None, status="failed", passed=False))
    ran(1, timed_run(250, problem_version="0"))
    ran(2, timed_run(250))
    ran(2, failed_run(device="cpu"))
    ran(3, failed_run("it needs a compiler", Result.NOT_RUN))
    assert mirror.publish(site).rerun == 1
    outcomes = [row[-4] for row in markdown_rows(site) if row[0].startswith("kernelbot")]
    assert outcomes == [
        "not re-run (on this version of the problem)",
        "reproduced, wrong on cpu (1 caveat)",
        "not-run",
        "not re-run",
    ]
    assert [time for _, time in columns(site, "measured_seconds")] == ["", "0.00025", "", ""]


def test_speedups_are_set_beside_ours_over_the_same_baseline(load, ran, timed_run, mirror, site):
    def row(number, problem, **claim):
        code = f"class ModelNew(Module): ...  # {number}\n"
        fields = {"submission_id": number, "problem_name": problem, "reference": PROBLEM}
        return {**fields, "code": code, "gpu": "H100", **claim}

    load(
        *(row(1, "relu", speedup=2), row(1, "relu", speedup=9, baseline="cuda-graph")),
        *(row(2, "gelu", speedup=8), row(3, "gelu", speedup=3)),
    )
    for number in (1, 2):
        run = timed_run(100, board=mirror.show(number).board, problem_version="reference-1")
        timing = replace(run.timings[0], baselines=(BaselineTiming("eager", 2e-4, 2e-4),))
        ran(number, replace(run, timings=(timing,), profile=TimingProfile.EVENTS))
    mirror.publish(site)
    found = columns(site, "baseline", "measured_speedup", "outcome", folder="speed-ups")
    assert [(*one[:2], one[2] and round(float(one[2]), 3), one[3]) for one in found] == [
        (2, "eager", 2, "slower"),
        (3, "eager", "", "not re-run"),
        (1, "eager", 2, "reproduced"),
        (1, "cuda-graph", "", "checked"),
    ]
    assert (site / "speed-ups/index.html").read_text().count("<circle") == 2
    relu = markdown_rows(site, f"boards/{mirror.show(1).board}")[2]
    assert relu[1:3] == [f"2.00{TIMES} eager", f"2.00{TIMES} eager (±3.0%)"]
    assert set(files(site)) - crawl(site) == {"published-files.txt"}


def test_a_long_page_keeps_each_row_that_has_findings(load, flat, mirror, site):
    rows = [flat(n, score=n * 1e-3, code=None) for n in range(1, MOST_PLAIN_ROWS + 3)]
    load(*rows, flat(9999, score=9.0, code=CHEAT))
    mirror.publish(site)
    text = Page(site / BOARD / "index.html").text
    assert "kernelbot-matmul-v2-9999" in text and "leaves out 2 later rows" in text
    assert len(records(site)) == MOST_PLAIN_ROWS + 3


def test_the_summary_tells_drafts_from_what_was_reported(board, load, mirror, site):
    load({"problem_name": "matmul_v2", "code": f"{CHEAT}# A draft.\n"})
    mirror.publish(site)
    assert (
        "7 entries, 1 with no reported result. We tried to re-run 4 (2 reproduced, 1 slower, "
        "1 wrong). Of 6 sources searched, 2 had a cheat sign (1 with no reported result)."
    ) in Page(site / BOARD / "index.html").text


def test_a_selection_does_not_pass_for_the_whole_board(board, mirror, site):
    mirror.publish(site, Selection(evidence="reproduced"))
    said = "2 entries. The publisher chose these, and left out 4 more. We tried to re-run 2"
    assert said in Page(site / BOARD / "index.html").text
    assert said in (site / BOARD / "audit.md").read_text()
    assert "2 of 6" in Page(site / "index.html").text


def test_the_speedups_of_some_problems_do_not_pass_for_all(load, mirror, site):
    claim = {"reference": PROBLEM, "code": "class ModelNew(Module): ...\n", "speedup": 2}
    load(*({"submission_id": n, "problem_name": f"p{n}", **claim} for n in (1, 2, 3)))
    mirror.publish(site, 1, 2)
    assert "2 entries. The publisher chose these, and left out 1 more." in (
        Page(site / "speed-ups" / "index.html").text
    )


def test_many_ids_go_in_a_file_for_xargs(load, flat, ran, timed_run, mirror, site):
    load(*map(flat, range(1, 13)))
    for number in range(1, 12):
        ran(number, timed_run(250))
    mirror.publish(site)
    assert "xargs mirror verify < re-run.txt" in Page(site / BOARD / "index.html").text
    assert len((site / BOARD / "re-run.txt").read_text().split()) == 11
    assert f"{BOARD}/re-run.txt" in crawl(site)


def test_hostile_names_stay_text_and_stay_in_their_folders(load, flat, mirror, site, tmp_path):
    hostile = "=1+1|<script>x</script>[a](b)`\n# c\x1b\u202e"
    boards = ["..", "../../up", "Sum", "sum", "SUM", "nul", "a.php", "é", "è", "x" * 90, hostile]
    rows = [flat(n, problem_name=name, user_name=hostile) for n, name in enumerate(boards, 1)]
    assert not load(*rows).rejected
    before = set(tmp_path.iterdir())
    assert mirror.publish(site, sources="all").boards == len(boards)
    assert set(tmp_path.iterdir()) - before == {site}
    names = crawl(site)
    assert len({name.lower() for name in names}) == len(names)
    assert len(list(site.glob("boards/*"))) == len(list(site.glob("entries/*"))) == len(boards)
    assert not {path.name for path in site.glob("*/*") if "." in path.name or path.name == "nul"}
    for folder in site.glob("boards/*"):
        assert "script" not in Page(folder / "index.html").tags
        [row] = records(site, folder)
        assert row["author"].startswith("'=1+1|") and row["author"].isprintable()
        html = MarkdownIt().enable("table").render((folder / "audit.md").read_text())
        assert "<script" not in html and "<a " not in html and html.count("<h1>") == 1
        assert html.count("<td>") == 9


def test_the_commands_survive_a_shell(load, flat, cli, site, tmp_path, monkeypatch):
    name = "it's $(touch made) `x` ;"
    load(flat(1, problem_name=name, user_name=name), flat(2))
    assert (
        cli("publish", site, "--board", name, "--author", name, "--sources", "none").exit_code == 0
    )
    [page] = site.glob("boards/*/index.html")
    verify, again = (line for line in Page(page).text.splitlines() if "--board" in line)
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {verify}"], cwd=tmp_path)
    assert words.decode().splitlines() == ["mirror", "verify", "--all", "--board", name]
    first = files(site)
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(again[again.index("publish") :])).exit_code == 0
    assert files(site) == first


def test_receipts_give_another_store_the_same_audit(
    board, mirror, site, tmp_path, ran, timed_run, cli
):
    unsigned = cli("publish", site)
    assert "Could not sign 4 runs" in unsigned.stderr and "mirror key new" in unsigned.stderr
    assert "no key with which to sign 4 runs" in Page(site / BOARD / "index.html").text

    mirror.new_key()
    mirror.export(tmp_path / "all.jsonl")
    for name in ("trusted", "stranger"):
        with Mirror(tmp_path / name) as other:
            other.import_files(tmp_path / "all.jsonl")
            (tmp_path / f"{name}.pub").write_text(other.new_key().public_key)
            ran(1, timed_run(254), other)
            other.write_receipts(tmp_path / f"{name}.jsonl")
        mirror.import_files(tmp_path / f"{name}.jsonl")
    mirror.trust_key(tmp_path / "trusted.pub", name="my private label")
    assert json.loads(cli("publish", site, "--format", "json").stdout)["receipts"] == 5
    assert (1, "replicated") in columns(site, "evidence")
    assert not any(b"private label" in content for content in files(site).values())

    with Mirror(tmp_path / "reader") as reader:
        reader.import_files(tmp_path / "all.jsonl")
        imported = reader.import_files(site / BOARD / "receipts.jsonl")
        assert (imported.receipts, imported.rejected) == (5, ())
        assert len([reader.trust_key(key) for key in site.glob("keys/*.pub")]) == 2
        reader.publish(tmp_path / "theirs")
    assert records(tmp_path / "theirs") == records(site)


def test_the_real_catalog_has_the_ranks_of_list(shared_data, mirror, site):
    mirror.import_files(shared_data / "kernelindex-catalog.jsonl.zst")
    selection = Selection(board="trimul", sort="time")
    mirror.publish(site, selection)
    listed = {(one.id, one.gpu, one.rank) for one in mirror.submissions(selection) if one.rank}
    rows = (row for row in records(site, "boards/trimul") if row["reported_rank"])
    ours = {(row["id"], row["gpu"], int(row["reported_rank"])) for row in rows if not row["case"]}
    assert ours == listed != set()
