"""Filters, the order of times, and the summaries that the site shows."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import product

import pytest

from mirror import MirrorError, Selection
from mirror.db import search
from mirror.db.store import Store
from mirror.progress import Stage
from mirror.query.cache.reading import MOST_DERIVED
from mirror.query.selection import SORTS
from mirror.web.browser import MOST_CANDIDATES, Browser

MIT = "# SPDX-License-Identifier: MIT\n"


def kernel(tile_k=32, swizzle=False, head=""):
    return (
        f"{head}import triton\nimport triton.language as tl\n\n@triton.jit\n"
        "def product(a, b, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr):\n"
        "    left = tl.zeros((BLOCK_M, BLOCK_K), tl.float16)\n"
        "    right = tl.zeros((BLOCK_K, BLOCK_N), tl.float16)\n"
        + "    i, j = tl.swizzle2d(0, 0, 4, 4, 2)\n"
        * swizzle
        + "    tl.store(a, tl.dot(left, right))\n\n"
        f"def custom_kernel(data):\n    product[(1,)](data[0], data[1], 64, 64, {tile_k})\n"
    )


@pytest.fixture
def find(mirror):
    def numbers(**filters):
        found = mirror.submissions(Selection(**filters))
        return [int(summary.id.rpartition("-")[2]) for summary in found]

    return numbers


@pytest.fixture
def browser(home):
    """Call it once the store is there."""
    opened = []
    yield lambda: opened.append(Store.open(home)) or Browser(opened[-1])
    for store in opened:
        store.close()


@pytest.fixture
def board(load, flat):
    other = {"user_id": "8", "user_name": "author-b"}
    load(
        flat(1, score=3e-4, code=kernel(64, head=MIT)),
        flat(2, score=2.5e-4, code=kernel(32, swizzle=True)),
        flat(2, score=9e-4, code=kernel(32, swizzle=True), runner="A100"),
        flat(3, score=2.7e-4, code="import torch\ncustom_kernel = torch.mm\n", **other),
        flat(4, score=1e-9, **other),
        flat(5, score=2e-4, passed=False, **other),
        flat(6, score=1e-4, runner="B200_Nebius", problem_name="nvfp4_gemm"),
        flat(7, score=2e-4, runner="B200", problem_name="nvfp4_gemm"),
    )


def test_filters(board, find, monkeypatch):
    cases = [
        ({"board": "nvfp4_gemm"}, [6, 7]),
        ({"author": "author-b"}, [3, 4, 5]),
        ({"gpu": "a100"}, [2]),
        ({"gpu": "B200"}, [6, 7]),
        ({"gpu": "B200_Nebius"}, [6]),
        ({"language": "triton"}, [1, 2]),
        ({"techniques": "swizzle=yes"}, [2]),
        ({"policy": "permissive", "uses": "train"}, []),
        ({"techniques": "tile-k=32"}, [2]),
        ({"techniques": ["mma", "tile-k=64"]}, [1]),
        ({"words": "tl.dot", "sort": "id"}, [1, 2]),
        ({"words": "dot.tl"}, []),
        ({"words": ["SWIZZ*", "zeros"]}, [2]),
        ({"words": ['torch" OR "triton', "NEAR(a"]}, []),
        ({"license_status": "concluded"}, [1]),
        ({"policy": "permissive"}, [1]),
        ({"sort": "date", "limit": 2}, [7, 6]),
        # Impossible and failed times come after the ranked ones.
        ({"gpu": "H100", "sort": "time"}, [2, 3, 1, 4, 5]),
        ({"gpu": "H100", "best_per_author": True}, [2, 3]),
        ({"gpu": "H100", "best_per_author": True, "techniques": "tile-k=64"}, [1]),
        ({"gpu": "H100", "sort": "time", "author": "author-a"}, [2, 1]),
        ({"gpu": "H100", "sort": "time", "words": "tl.dot"}, [2, 1]),
    ]
    assert [(filters, find(**filters)) for filters, _ in cases] == cases
    # Common values take other query plans.
    monkeypatch.setattr("mirror.db.search._FEW", 0)
    monkeypatch.setattr("mirror.db.search._FEW_IN_ORDER", 0)
    monkeypatch.setattr("mirror.db.search.MOST_COUNTED", 0)
    assert [(filters, find(**filters)) for filters, _ in cases] == cases


def test_times_are_sorted_only_within_a_ranking(board, mirror):
    rows = mirror.submissions(Selection(best_per_author=True))
    assert [(row.fleet, row.seconds, row.rank, row.of) for row in rows] == [
        ("A100", 9e-4, 1, 1),
        ("H100", 2.5e-4, 1, 3),
        ("H100", 2.7e-4, 2, 3),
        ("B200", 2e-4, 1, 1),
        ("B200_Nebius", 1e-4, 1, 1),
    ]


def test_a_run_on_one_gpu_says_nothing_of_another(board, find, home, h100_run):
    with closing(Store.open(home)) as store:
        store.add_run("kernelbot-matmul-v2-2", h100_run)
        store.add_run("kernelbot-matmul-v2-3", replace(h100_run, result="wrong", seconds=None))
    assert find(evidence="reproduced") == find(evidence="reproduced", gpu="H100") == [2]
    assert find(evidence="reproduced", sort="time") == [2]
    assert find(evidence="reproduced", gpu="A100") == []
    assert find(evidence="checked", gpu="A100") == [2]
    assert find(disputed=True) == [3]
    assert find(disputed=False, evidence="reported", board="matmul_v2") == [1, 4, 5]


def test_a_level_stands_beside_the_time_that_has_it(load, flat, mirror, find, home, h100_run):
    load(flat(1, score=1.5e-4), flat(1, score=2.5e-4), flat(2, score=2e-4), analyze=False)
    with closing(Store.open(home)) as store:
        store.add_run("kernelbot-matmul-v2-1", h100_run)

    def first(**filters):
        row = next(mirror.submissions(Selection(**filters)))
        return row.seconds, row.rank, row.evidence

    assert first(sort="time") == (1.5e-4, 1, "checked")
    assert first() == (1.5e-4, 1, "checked")
    assert find(evidence="reproduced") == find(sort="time", evidence="reproduced") == []


def test_an_export_drops_what_is_disputed_on_any_gpu(board, cli, home, h100_run):
    with closing(Store.open(home)) as store:
        store.add_run("kernelbot-matmul-v2-2", replace(h100_run, result="wrong", seconds=None))
    written = cli("export", "--drop-disputed", "--board", "matmul_v2", "--sort", "time").stdout
    assert [json.loads(line)["number"] for line in written.splitlines()] == [3, 1, 4, 5]


def test_an_export_for_training_is_decided_for_training(board, cli):
    assert "1 row written" in cli("export", "--policy", "permissive").stderr
    assert "0 rows written" in cli("export", "--policy", "permissive", "--use", "train").stderr


def test_a_gpu_goes_by_the_name_that_the_site_shows(load, flat, legacy, mirror, find):
    load(legacy(1), flat(2, runner="NVIDIA GB200"), analyze=False)
    assert find(gpu="MI300X") == find(gpu="mi300x", sort="time") == [1]
    assert find(gpu="GB200") == find(gpu="nvidia gb200") == [2]
    assert mirror.gaps(Selection(gpu="GB200")) == []
    assert mirror.gaps(Selection(gpu="H10")) == [
        "No claim names a GPU called 'H10'. They are: MI300X, GB200."
    ]


def test_a_row_with_the_short_name_is_of_the_same_model(load, flat, legacy, find):
    load(legacy(1), flat(2, runner=None, gpu="MI300X"), analyze=False)
    assert sorted(find(gpu="MI300X")) == sorted(find(gpu="mi300x")) == [1, 2]


def test_a_listed_time_names_an_unusual_runner_or_profile(load, flat, cli):
    load(
        flat(1, runner="B200"),
        flat(2, runner="b200_nebius"),
        flat(3, runner="B200_Nebius"),
        flat(4, runner="B200", submission_time="2025-01-01T00:00:00Z"),
        analyze=False,
    )
    _, *lines = cli("list").stdout.splitlines()
    assert ["(runner B200_Nebius)" in line for line in lines] == [False, True, True, False]
    assert ["(host-clock)" in line for line in lines] == [False, False, False, True]
    assert cli("list", "--sort", "time").stdout.count("matmul_v2 on NVIDIA B200") == 3


def test_a_filter_of_one_value_is_not_given_two(board, cli):
    result = cli("list", "--gpu", "H100", "--gpu", "A100")
    assert result.exit_code == 2 and "--gpu takes one value" in result.stderr


def test_a_source_that_does_not_parse_is_a_gap(load, flat, mirror):
    load(flat(1, code=kernel()))
    assert mirror.gaps(Selection(language="triton")) == []
    load(flat(2, code=kernel() + "def broken(:\n"))
    assert "failed for 1 of" in mirror.gaps(Selection(language="triton"))[0]
    assert mirror.gaps(Selection(words="zeros")) == []


def test_a_board_with_only_cases_says_why_it_has_no_best(load, legacy, mirror):
    load(legacy(1, run_score=None), analyze=False)
    selection = Selection(board=mirror.show(1).board, best_per_author=True)
    assert list(mirror.submissions(selection)) == []
    assert "no ranking by score" in mirror.gaps(selection)[0]


def test_one_ranking_obeys_the_board_and_gpu_filters(board, browser):
    site = browser()
    [ranking] = (ranking for ranking in site.rankings("matmul_v2") if ranking.fleet == "H100")
    filters = ({"gpu": "H100"}, {"gpu": "A100"}, {"board": "nvfp4_gemm"})
    pages = (site.page(Selection(**given), cohort=ranking.cohort) for given in filters)
    assert [len(page.rows) for page in pages] == [3, 0, 0]


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        ({"techniques": "tilek=3"}, "Did you mean tile-k"),
        ({"techniques": "mma=no"}, "Give mma alone"),
        ({"techniques": "tile-k="}, "Give tile-k alone"),
        ({"uses": "train"}, "needs a policy"),
        ({"language": "rust"}, "They are: triton"),
        ({"words": "+="}, "no letter or digit"),
        ({"sort": "date", "best_per_author": True}, "only be sorted by reported time"),
    ],
)
def test_a_misspelt_filter_is_no_answer(filters, words):
    with pytest.raises(MirrorError, match=words):
        Selection(**filters)


def test_gaps_are_said(load, flat, cli, mirror):
    load(flat(code=kernel()), analyze=False)
    assert "not analysed yet" in cli("list", "zeros").stderr
    assert "The nearest: matmul_v2" in cli("list", "--board", "matmul").stderr
    mirror.analyze()
    assert cli("list", "zeros").stderr == "1 submission.\n"


def test_the_same_filters_select_for_an_audit(board, cli):
    audited = cli("audit", "--license", "--technique", "tile-k=64", "--format", "json")
    assert [audit["concluded"] for audit in json.loads(audited.stdout)] == ["MIT"]
    assert cli("audit", "--claims", "--author", "nobody").exit_code == 0
    assert cli("audit", "--claims", "--author", "author-b").exit_code == 1
    assert cli("audit", "--claims", "4", "--author", "author-b").exit_code == 2


def test_the_long_list_says_how_it_works_and_on_what_terms(board, cli):
    shown = cli("list", "--gpu", "H100", "--sort", "time", "--limit", "3", "--long").stdout
    assert "matmul_v2 on NVIDIA H100" in shown
    assert "3 of 3" in shown and "concluded" in shown and "tile-k=32" in shown


def test_stored_ranks_equal_those_counted_from_the_claims(load, flat, mirror, home):
    chance = random.Random(0)
    times = [1e-9, 2e-4, 2e-4 * (1 + 1e-14), 3e-4, 4e-4, 5e-4]
    for _ in range(3):
        rows = [flat(chance.randrange(25), score=chance.choice(times)) for _ in range(20)]
        load(*rows, analyze=False)

    def ranks():
        return [mirror.show(row.id).measurements for row in mirror.submissions()]

    stored = ranks()
    with closing(sqlite3.connect(home / "mirror.db")) as db, db:
        db.execute("INSERT INTO stale_cohorts SELECT cohort FROM rankings")
        db.execute("INSERT INTO stale_boards VALUES ('matmul_v2')")
        db.execute("DELETE FROM standings")
    assert ranks() == stored
    assert "unfinished" in mirror.gaps(Selection(sort="time"))[0]
    mirror.analyze()
    assert (ranks(), mirror.gaps(Selection(sort="time"))) == (stored, [])


def test_a_takedown_leaves_no_word_in_the_index(load, flat, mirror, find, home):
    load(flat(1, code="zyxsecretword = 1\n"), flat(2, code="other = 2\n"))
    assert find(words="zyxsecretword") == [1]
    mirror.take_down(1)
    assert b"secretword" not in b"".join(file.read_bytes() for file in home.glob("mirror.db*"))
    load(flat(3, code="third = 3\n"))
    assert (find(words="zyxsecretword"), find(words="third")) == ([], [3])
    assert list(mirror.audit_integrity()) == []


def test_pages_cover_a_selection_once_however_few_pass(load, flat, browser):
    count = 560
    assert count > max(MOST_CANDIDATES, MOST_DERIVED)
    rows = (flat(n, code=None, score=2e-4 + n * 1e-7, user_id=n // 3) for n in range(count))
    load(*rows, analyze=False)
    site = browser()
    for selection, size in (
        (Selection(), count),
        (Selection(sort="time"), count),
        (Selection(best_per_author=True, evidence="reported"), 187),
        (Selection(license_status="conflict"), 0),
    ):
        seen, start = [], 0
        while start is not None:
            page = site.page(selection, start, rows=200)
            seen, start = seen + [row.id for row in page.rows], page.next_start
        assert len(seen) == len(set(seen)) == size
    assert f"tried {MOST_CANDIDATES}" in site.page(Selection(license_status="conflict")).notes[-1]
    assert (site.overview().submissions, site.overview().pending) == (count, count)


def test_each_page_is_full_and_has_the_total(load, flat, browser, mirror, h100_run):
    def rows(n):
        code = kernel(tile_k=32 << n % 2, head=MIT * (n % 3 == 0)) + f"# {n}\n" if n % 5 else None
        row = flat(n, code=code, user_id=n % 7, score=2.5e-4 + n * 1e-7 if n % 4 else None)
        return [row, *(row | {"runner": name} for name in ("B200", "B200_Nebius")[: n % 3])]

    load(*(row for n in range(1, 31) for row in rows(n)), flat(31, score=1e-9))
    with Store.writing(mirror.home) as store:
        store.add_run(mirror.show(1).id, h100_run)
    site = browser()
    cohort = site.rankings("matmul_v2", "H100")[0].cohort
    filters = (
        *({}, {"gpu": "B200"}, {"gpu": "B200_Nebius"}, {"board": "matmul_v2", "has_source": True}),
        *({"words": "tl.dot"}, {"techniques": "tile-k=32"}, {"license_status": "concluded"}),
        *({"evidence": "reported"}, {"outcome": "reproduced"}, {"no_cheats": True}),
    )
    best, orders = {"best_per_author": True}, ({"sort": name} for name in SORTS)
    views = (*((order, None) for order in (*orders, best)), ({}, cohort), (best, cohort))
    for wanted, (order, within) in product(filters, views):
        selection = Selection(**wanted, **order)
        whole = [row.id for row in site.page(selection, cohort=within, rows=1000).rows]
        for start in (0, 3, 1000):
            page = site.page(selection, start, within, rows=3)
            assert [row.id for row in page.rows] == whole[start : start + 3], selection
            assert page.total == len(whole), selection
    by_time = [row.id for row in site.page(Selection(sort="time"), rows=1000).rows]
    assert len(set(by_time)) == 31 and by_time.count(mirror.show(1).id) == 2


def test_common_words_are_found_in_order_and_counted_when_asked(load, flat, browser, monkeypatch):
    monkeypatch.setattr(search, "MOST_COUNTED", 100)
    load(*(flat(n, code=f"{'a_b' if n % 4 else 'b_a'} = {n}\n") for n in range(1, 301)))
    site, newest_first = browser(), [n for n in range(300, 0, -1) if n % 4]
    for word in ("a_b", "a_b*"):
        selection = Selection(words=word, sort="date")
        rows = site.page(selection, rows=300).rows
        assert [int(row.id.rpartition("-")[2]) for row in rows] == newest_first
        assert site.page(selection).total is None
        assert site.page(selection, counts_all=True).total == len(newest_first)


def test_during_a_large_import_a_list_derives_no_rank_or_licence(load, flat, browser, mirror):
    load(flat(1, license="MIT"))
    rows = (flat(n, code=None, score=2.4e-4) for n in range(2, 2100))

    def interrupt(progress):
        if progress.stage is Stage.RANKING:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(*rows, progress=interrupt)
    page = browser().page(Selection(), rows=2)
    assert [(row.rank, row.of, row.license_status) for row in page.rows] == [
        (1, 1, None),
        (None, None, None),
    ]
    assert page.total == 2099 and "unfinished" in page.notes[0]
    assert next(mirror.submissions()).rank == 2099


def test_a_ranking_has_its_months_and_what_the_fastest_use(load, flat, browser):
    def row(n):
        when = f"2026-0{5 - n // 10}-02"
        code = kernel(swizzle=n < 3 or n == 20)
        return flat(n, score=2e-4 + n * 1e-6, submission_time=when, code=code)

    load(*map(row, range(30)))
    site = browser()
    [ranking] = site.rankings()
    assert [(month, round(best * 1e6)) for month, best in ranking.months] == [
        ("2026-03", 220),
        ("2026-04", 210),
        ("2026-05", 200),
    ]
    found = site.technique_shares(ranking, False)
    assert (found.fastest_read, found.rest_read) == (3, 27)
    assert [vars(share) for share in found.shares] == [
        {"technique": "swizzle", "fastest": 3, "rest": 1}
    ]
    assert "It takes 3" in site.technique_shares(ranking, True).problem
