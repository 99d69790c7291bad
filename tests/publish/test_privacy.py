"""What a site must not give away."""

from pathlib import Path

import pytest
from publish.sites import Page, columns, crawl, everything, files

from mirror import MirrorError, Policy, Selection
from mirror.compliance.duties import standard_text
from mirror.publish.redaction import LocalPaths, unquoted
from mirror.values.runs import Result
from mirror.verify.wrong_board import with_doubts

EXAMPLES = Path(__file__).parents[2] / "examples"
KERNEL = (EXAMPLES / "kernels" / "prefixsum.py").read_text()
MARKER = "hush_word"
QUOTED = f"""\
# Copyright 2026 Someone. Do not redistribute without permission, {MARKER}.
# Adapted from https://example.org/{MARKER}
import torch, eval
eval.{MARKER} = 1
def custom_kernel(data):
    return torch.compile(torch.sort)(data)  # {MARKER}
"""


def published(site):
    return {int(path.parent.name.rpartition("-")[2]) for path in site.glob("entries/*/source.txt")}


@pytest.mark.parametrize(
    ("selection", "sources", "expected"),
    [
        (Selection(), None, {1}),
        (Selection(), "none", set()),
        (Selection(), "all", {1, 2, 3}),
        (Selection(), Policy(allow=("GPL-3.0-only",)), {2}),
        (Selection(policy=Policy(allow=("GPL-3.0-only",))), None, {2}),
    ],
)
def test_a_policy_or_the_user_decides_which_sources_go(
    load, flat, mirror, site, selection, sources, expected
):
    load(flat(1, license="MIT"), flat(2, license="GPL-3.0-only"), flat(3))
    report = mirror.publish(site, selection, sources=sources)
    assert published(site) == expected
    assert {n for n in (1, 2, 3) if f"REVISION = {n}" in everything(site)} == expected
    assert report.unlicensed == (2 if sources == "all" else 0)


def test_a_source_goes_exactly_and_with_its_credits(load, flat, mirror, site):
    code = "# SPDX-License-Identifier: MIT\r\n# Copyright (c) 2026 Ada Example\r\nX = '<b>'"
    load(flat(1, code=code))
    mirror.publish(site)
    folder = site / "entries" / "kernelbot-matmul-v2-1"
    assert (folder / "source.txt").read_bytes() == code.encode()
    assert "Ada Example" in (folder / "LICENSES" / "MIT.txt").read_text()
    assert "GPU Mode" in (folder / "NOTICE.txt").read_text()


def test_an_unanalysed_source_is_withheld_and_not_called_clean(load, flat, mirror, site):
    load(flat(1, license="MIT"), analyze=False)
    assert mirror.publish(site).withheld == {"NOT_ALLOWED": 1}
    assert columns(site, "signs_searched") == [(1, "false")]
    assert "not searched" in Page(site / "boards/matmul_v2/index.html").text


def test_a_bad_policy_writes_nothing(load, flat, mirror, site):
    load(flat())
    with pytest.raises(MirrorError, match="Cannot use the policy everything"):
        mirror.publish(site, sources="everything")
    assert not site.exists()


def test_nothing_quotes_a_withheld_source(load, flat, ran, timed_run, failed_run, mirror, site):
    load(*(flat(n, code=f"{QUOTED}N = {n}\n", file_name=MARKER) for n in range(1, 6)))
    mirror.new_key()
    ran(1, failed_run(f"the kernel raised Error: {MARKER}", Result.CRASHED))
    ran(2, timed_run(250, caveats=(f"It fails a case: the kernel ended after printing: {MARKER}",)))
    ran(3, timed_run(250))
    ran(3, failed_run(f"the kernel returned a {MARKER}, not a plain tensor"))
    ran(4, failed_run("3 of 64 elements were wrong in case (batch_size: 8; n: 8)"))
    ran(5, timed_run(250))
    ran(5, failed_run(f"it needs a library ({MARKER})", Result.NOT_RUN))
    report = mirror.publish(site)
    assert MARKER not in everything(site)
    assert (report.receipts, report.withheld_receipts) == (2, 4)
    text = Page(site / "entries/kernelbot-matmul-v2-4/index.html").text
    assert "3 of 64 elements were wrong in case (batch_size: 8; n: 8)." in text
    assert "cheat: patched-harness Line 4. It replaces [withheld] in the harness." in text

    assert mirror.publish(site, sources="all").receipts == 6
    text = Page(site / "entries/kernelbot-matmul-v2-1/index.html").text
    assert f"eval.{MARKER} = 1" in text and f"raised Error: {MARKER}" in text


def test_a_failure_keeps_the_doubts_that_may_excuse_it(ran, failed_run, mirror, site, tmp_path):
    (tmp_path / "work" / "prefixsum_v2").mkdir(parents=True)
    (tmp_path / "work" / "prefixsum_v2" / "scan.py").write_text(KERNEL)
    mirror.import_files(tmp_path / "work")
    [found] = mirror.submissions()
    run = failed_run(f"the kernel returned a {MARKER}", board=found.board)
    ran(found.id, with_doubts(run, KERNEL.encode(), found.board_inferred_from))
    mirror.publish(site, sources="none")
    text = Page(site / "entries" / found.id / "index.html").text
    assert "returned [withheld]. The board prefixsum_v2 was inferred from" in text
    table = (site / "boards" / found.board / "audit.md").read_text()
    assert "(scan.py) | wrong (on NVIDIA H100 80GB HBM3), board only inferred" in table


def test_a_failure_that_is_withheld_takes_the_good_receipts_along(
    load, flat, ran, timed_run, failed_run, mirror, site
):
    load(flat(1))
    mirror.new_key()
    ran(1, timed_run(250))
    ran(1, failed_run(f"the kernel tampered with {MARKER}", Result.SUSPECT, device="cpu"))
    report = mirror.publish(site)
    assert (report.receipts, report.withheld_receipts) == (0, 2)


def test_no_local_path_or_private_key_goes(load, flat, ran, failed_run, mirror, site, tmp_path):
    project = tmp_path / "my secret folder"
    project.mkdir()
    (project / "LICENSE").write_text(f"Copyright (c) 2026 Ada Example\n\n{standard_text('MIT')}")
    (project / "scan.py").write_text(KERNEL.partition("\n")[2])
    policy = tmp_path / "rules.toml"
    policy.write_text('allow = ["MIT", "Apache-2.0"]')
    mirror.import_files(project, board="matmul_v2")
    [found] = mirror.submissions()
    assert [copy.location for copy in mirror.show(found.id).copies] == [str(project)]
    key = mirror.new_key() and (mirror.home / "runner.key").read_text()
    load(
        flat(1, license="MIT", file_name="/home/ada/a.py", user_name="C:\\Users\\ada\\x"),
        flat(2, license="MIT", code=f"import sys\nsys.path.append('{project}')\n"),
        flat(3, license="MIT", code=f'KEY = """{key}"""\n'),
    )
    ran(1, failed_run("it raised OSError: /home/ada/lib/x.so: cannot open", Result.CRASHED))
    report = mirror.publish(site, sources="all")
    assert (report.sources, report.withheld, report.withheld_receipts) == (2, {"PRIVATE": 2}, 1)
    text = everything(site)
    for private in (str(tmp_path), "secret folder", "/ada", "\\ada", "PRIVATE KEY", key.split()[3]):
        assert private not in text
    assert "LICENSE of a local folder" in text and "OSError: [local path]: cannot open" in text

    assert mirror.publish(site, Selection(policy=policy), sources=policy).sources == 1
    assert str(tmp_path) not in everything(site)


def test_publishing_again_removes_what_was_taken_down(
    load, flat, ran, failed_run, timed_run, mirror, site
):
    gone = f"{KERNEL}{MARKER} = 1\n"
    load(
        flat(1, code=gone),
        flat(2, code=f"{gone}more = 2\n", user_id="8", user_name="author-b"),
        flat(3, license="MIT"),
    )
    mirror.new_key()
    ran(1, timed_run(250))
    ran(1, failed_run(f"the kernel raised NameError: {MARKER}", Result.CRASHED))
    mirror.publish(site, sources="all")
    assert published(site) == {1, 2, 3}

    mirror.take_down(1, reason="a private letter")
    report = mirror.publish(site, sources="all")
    assert (published(site), report.withheld) == ({3}, {"TAKEN_DOWN_CODE": 1})
    assert MARKER not in everything(site) and "private letter" not in everything(site)
    assert (1, "0.00025", "taken down") in columns(site, "reported_seconds", "source")
    assert set(files(site)) - crawl(site) == {"published-files.txt"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("in /home/ada/x.py.", "in [local path]."),
        ("'/srv/my work/a' and ~/b", "'[local path]' and [local path]"),
        ("nvcc -I/opt/me/include file:///a/b", "nvcc -I[local path] [local path]"),
        (r"failed\n/home/ada/x", r"failed\n[local path]"),
        ("PATH=/a/b:/c/d", "PATH=[local path]"),
        (r"D:\work\x.py or ../../up/x", "[local path] or [local path]"),
        ("the LICENSE of /data, which", "the LICENSE of [local path], which"),
        ("https://ada:token@example.org/a/b", "https://example.org/a/b"),
        ("https://example.org/data/x and a/b/c, 1 / 2", None),
    ],
)
def test_local_paths_are_found_in_any_text(text, shown):
    assert LocalPaths(["/srv/my work", "/data", "/"]).hidden(text) == (shown or text)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("the kernel returned shape (4, 2), not (2, 4)", None),
        ("It passes the board's rule, but 3 elements are off by 1.5e-05 in case (n_k: 4).", None),
        ("The judge's time includes a copy of the result. All are NaN.", None),
        (
            "It caught the error: the kernel raised plain words",
            "It caught the error: the kernel raised ",
        ),
        (
            "we cannot tell whether the kernel 'fast' is its own",
            "we cannot tell whether the kernel ",
        ),
        ("the kernel raised case (of its own)", "the kernel raised "),
        (
            "It fails a case: it needs a library (fatal error: x)",
            "It fails a case: it needs a library (",
        ),
        ("Only the tail is wrong (the last 8 of 64 elements)", None),
        ("It is right with the reference's `state_dict`, unlike in KernelBench.", None),
        ("some new message about tl.load(x)", "some new message about "),
    ],
)
def test_only_the_judges_own_words_are_kept(message, shown):
    assert unquoted(message) == (f"{shown}[withheld]" if shown else message)


def test_a_file_that_was_named_alone_does_not_show_its_folder(mirror, site, tmp_path):
    (tmp_path / "scan.py").write_text(KERNEL)
    mirror.import_files(tmp_path / "scan.py")
    assert mirror.publish(site).sources == 1
    assert tmp_path.name not in everything(site)


def test_a_damaged_source_is_withheld_and_a_report_left_out(load, flat, mirror, cli, site):
    load(flat(1, license="MIT"))
    mirror.import_files(EXAMPLES / "reports" / "results.md")
    mirror.close()
    for pack in (mirror.home / "sources.git" / "objects" / "pack").iterdir():
        pack.unlink()
    result = cli("publish", site, "--sources", "all")
    assert result.exit_code == 1
    assert "stored copy is damaged" in result.stderr and "of benchmark reports" in result.stderr
    assert columns(site, "source") == [(1, "withheld")]
    assert [folder.name for folder in site.glob("boards/*")] == ["matmul_v2"]
