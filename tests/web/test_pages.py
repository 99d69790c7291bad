"""The site in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect
from web.browsing import link
from web.rows import (
    FASTEST,
    GONE,
    HOSTILE_BOARD,
    HOSTILE_TEXT,
    ODD_BOARDS,
    REPRODUCED,
    SLOW,
)

from mirror import Mirror
from mirror.output.text import safe
from mirror.web import links

pytestmark = pytest.mark.slow


def ranked(page):
    cells = page.locator("#ranking tbody .clip a")
    return cells.evaluate_all("links => links.map(link => link.title)")


def test_three_clicks_answer_the_engineers_question(page):
    page.goto("/")
    link(page.locator("tr", has_text="matmul_v2"), "H100").click()
    link(page.locator("#reproduced"), REPRODUCED).click()

    answers = page.locator(".answers")
    for said in ("250.0 µs", "rank 2 of 4", "reproduced", "tile-k", "Apache-2.0"):
        expect(answers).to_contain_text(said)
    expect(page.locator(".grounds")).to_contain_text("260.0 µs against a reported 250.0 µs")
    expect(page.locator(".run circle")).to_have_count(3)
    expect(page.locator(".run .key.claim")).to_have_text("reported 250.0 µs")
    expect(page.locator("#source .attribution")).to_contain_text("KernelBot dataset")

    link(answers, "From the next slower").click()
    expect(page.locator(".cards")).to_contain_text(re.compile(f"Before.*{SLOW}.*After", re.S))
    expect(page.locator(".technique-changes")).to_contain_text("tile-m")
    expect(page.locator(".time-changes")).to_contain_text("2.52 times as fast")
    expect(page.locator(".diff ins").first).to_be_visible()
    expect(page.locator(".attribution")).to_contain_text("KernelBot dataset")


def test_the_reason_is_that_of_the_run_that_decides(page):
    page.goto(links.submission(SLOW))
    expect(page.locator(".grounds")).to_contain_text(
        "reported disputed wrong on NVIDIA H100 80GB HBM3 An answer was wrong."
    )
    expect(page.locator("#licence")).to_contain_text("MIT, by <u>reviewer</u>")
    expect(page.locator("#licence")).to_contain_text("Copyright Ada <ada@example.org>")
    page.goto(links.submission(FASTEST))
    expect(page.locator(".grounds")).to_contain_text("another version of the problem")
    expect(page.locator(".run .reproduced")).to_have_count(0)


def test_the_curl_line_works_as_shown(page):
    page.goto(links.submission(REPRODUCED))
    address = page.locator(".command", has_text="curl").inner_text().split('"')[1]
    assert "tl.dot" in page.request.get(address).text()


def test_a_boards_switches_tabs_and_diff_links(page):
    page.goto("/boards/matmul_v2")
    assert ranked(page)[:3] == [FASTEST, REPRODUCED, SLOW]
    expect(page.locator(".plot circle")).to_have_count(3)
    link(page, "Each author").click()
    assert SLOW not in ranked(page)
    link(page, "Reproduced only").click()
    assert ranked(page) == [REPRODUCED]
    link(page.locator(".tabs"), "A100").click()
    assert ranked(page) == []
    expect(page.locator("#reproduced")).to_contain_text("None yet")

    page.goto("/boards/matmul_v2")
    link(page, "diff").click()
    expect(page.locator(".cards")).to_contain_text(re.compile(f"{REPRODUCED}.*{FASTEST}", re.S))


def test_pages_hold_each_row_once(page):
    page.goto("/boards/crowded")
    first = ranked(page)
    last_diff = page.get_by_role("link", name="diff").last.get_attribute("href")
    link(page, "Next page").click()
    assert first + ranked(page) == [f"kernelbot-crowded-{100 + n}" for n in range(60)]
    assert last_diff == links.diff(first[-1], ranked(page)[0])


def test_what_the_fastest_tenth_use_leads_to_its_users(page):
    page.goto("/boards/crowded")
    row = page.locator("#shares tbody tr")
    expect(row).to_have_text(re.compile(r"torch-compile\s+100%\s+0%"))
    link(row, "torch-compile").click()
    assert len(ranked(page)) == 6


def test_search_by_words_filters_and_number(page):
    page.goto("/")
    page.get_by_role("searchbox").fill("matmul")
    page.keyboard.press("Enter")
    expect(link(page.locator("#boards"), "matmul_v2")).to_be_visible()

    page.get_by_role("searchbox").fill("tl.dot")
    page.get_by_label("Order").select_option("time")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#results .id")).to_have_text([REPRODUCED, SLOW])

    page.get_by_label("Technique").fill("tile-q")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean")
    expect(page.get_by_role("searchbox")).to_have_value("tl.dot")

    page.goto("/search?q=3")
    expect(page.locator("h1")).to_have_text(FASTEST)


def test_a_technique_leads_to_its_highlighted_line(page):
    page.goto(links.submission(REPRODUCED))
    link(page.locator("#techniques tbody tr", has_text="mma"), "Line").click()
    line = page.locator(".line:target")
    expect(line).to_contain_text("tl.dot")
    expect(line).to_be_in_viewport()
    expect(line).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_lines_are_numbered_as_the_analyzers_number_them(page, site_home):
    with Mirror(site_home) as mirror:
        report = mirror.show(12)
    assert report.techniques
    page.goto(links.submission(report.id))
    for technique in report.techniques:
        expect(page.locator(f"#L{technique.line} code")).to_have_text(technique.text)
    link(page.locator("#licence table"), "Line").click()
    expect(page.locator(".line:target code")).to_have_text("# SPDX-License-Identifier: MIT")


def test_matched_lines_stand_side_by_side(page):
    page.goto("/implementations/13")
    here, there = page.locator(".pair").first.locator("figure").all()
    assert here.locator("code").all_inner_texts() == there.locator("code").all_inner_texts() != []
    numbers = [int(side.locator(".n").first.inner_text()) for side in (here, there)]
    assert numbers[0] == numbers[1] + 3


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/implementations/11",
        "/implementations/11/diff",
        "/implementations/11/raw",
        links.board(HOSTILE_BOARD),
        links.search(author=HOSTILE_TEXT, board=HOSTILE_BOARD),
        links.search(technique=HOSTILE_TEXT),
        links.submission(HOSTILE_TEXT.replace("/", "")),
    ],
    ids=["boards", "submission", "diff", "raw", "board", "search", "refusal", "missing"],
)
def test_hostile_text_stays_text(page, path):
    page.goto(path)
    expect(page.locator("script, main img, a[href^='javascript']")).to_have_count(0)
    expect(page.locator("body")).to_contain_text("<script>document.title=")
    if not path.endswith("/raw"):
        expect(page.locator("body")).to_contain_text("\\x1b[31m\\u202e")
        assert not {"\x1b", "\u202e"} & set(page.content())


def test_a_hostile_name_is_spelled_out_in_each_place(page):
    page.goto("/implementations/11")
    for place in (".crumbs", ".byline span:first-child", ".file", "#L1"):
        expect(page.locator(place)).to_contain_text(safe(HOSTILE_TEXT))


def test_any_board_name_leads_to_its_board(page):
    for name in ODD_BOARDS:
        page.goto("/")
        page.get_by_role("link", name=safe(name), exact=True).click()
        expect(page.locator("h1")).to_have_text(safe(name))


def test_a_taken_down_source_leaves_only_its_claims(page):
    assert page.goto(links.submission(GONE)).status == 410
    expect(page.locator(".note.bad")).to_contain_text("<i>asked</i>")
    expect(page.locator("#evidence")).to_contain_text("2,000.0 µs")
    expect(page.locator(".code")).to_have_count(0)


def test_no_page_scrolls_sideways_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    boards = ("/", "/boards/matmul_v2", links.board(HOSTILE_BOARD))
    sources = (f"/implementations/{rest}" for rest in ("2", "2/diff", "11", "13"))
    for path in (*boards, *sources, "/search?q=matmul", "/audit", "/evidence"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_search_by_time_heads_each_ranking(page):
    page.goto("/search?board=matmul_v2&sort=time")
    titles = page.locator("#results .group").all_inner_texts()
    assert any("matmul_v2 on NVIDIA H100, runner H100" in title for title in titles)
    assert len(titles) == len(set(titles)) > 1
    page.goto("/search?board=matmul_v2")
    assert page.locator("#results .group").count() == 0
