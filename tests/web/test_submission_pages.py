"""A submission's page and its diff, in headless Chromium."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from web.browsing import assert_fits_a_phone, copied, link
from web.rows import HOSTILE_TEXT, UPSTREAM_FILE, add_upstream, import_rows, kernel, row

from mirror import Mirror
from mirror.output.text import safe
from mirror.web import links

pytestmark = pytest.mark.slow

TUNED = kernel("matmul.py")
UNTUNED = TUNED.replace(", num_warps=8, num_stages=3", "")
CHEAT = """import sys

def custom_kernel(data):
    a, b, out = data
    if 'test' in sys.argv: return a @ b
    return out
"""
ROWS = [
    row(1, TUNED, 0.0003),
    row(2, UNTUNED, 0.0004),
    row(3, TUNED.replace("num_warps=8, num_stages=3", "**json.loads(os.environ['OPTIONS'])")),
    row(4, "# Fast.\n# SPDX-License-Identifier: GPL-3.0-only\nGPL = 1\n", author="gpl"),
    row(5, CHEAT, author="cheat"),
    row(6, "TOO_FAST = 1\n", 1e-7, author="fast"),
    row(7, "HACKED = 1\n", author="hacked", status="hacked"),
    row(8, "# A copy.\n" * 3 + UPSTREAM_FILE, board="histogram_v2", author="copier"),
    row(9, kernel("trimul.py"), 0.005, board="trimul", author="first"),
    row(10, "# Mine.\n\n" + kernel("trimul.py"), 0.005, board="trimul", author="second"),
    row(11, "# Commercial use of line 9 is prohibited.\nA = 1\n", board="unheard-of", author="odd"),
    row(12, "GONE = 1\n", author="gone"),
]


@pytest.fixture(scope="module")
def site(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("submissions")
    with Mirror(folder / "store") as mirror:
        import_rows(mirror, folder, ROWS)
        add_upstream(mirror, folder)
        mirror.take_down(12)
    with serving(folder / "store") as (address, _):
        yield address


@pytest.mark.parametrize(
    ("number", "headline", "reason"),
    [
        (5, "Signs of cheating", "phase-switch on line 5"),
        (6, "An impossible time", "under the physical floor"),
        (7, "Disqualified by its board", "'hacked'"),
    ],
)
def test_bad_news_stands_where_the_time_would(page, number, headline, reason):
    page.goto(f"/implementations/{number}")
    expect(page.locator("#is-it-true.bad .figure")).to_have_text(headline)
    expect(page.locator("#is-it-true")).to_contain_text(reason)
    page.goto(f"/implementations/{number}/diff?against=1")
    expect(page.locator(".cards > .bad")).to_contain_text(re.compile(f"After.*{reason}", re.S))


def test_the_licence_card_gives_the_decision_and_its_reason(page):
    card = page.locator("#may-i-use-it")
    page.goto("/implementations/4")
    expect(card.locator(".figure")).to_have_text("No")
    expect(card).to_contain_text("GPL-3.0-only, which the policy denies")
    expect(card.locator(".badge")).to_have_text(["denied", "denied"])
    page.goto("/implementations/4/diff?against=1")
    expect(page.locator(".cards > div")).to_contain_text(["allowed to ship", "denied to ship"])
    page.goto("/implementations/1")
    expect(card).to_contain_text(re.compile("Yes, with duties.*allowed to ship.*review to t", re.S))
    page.goto("/implementations/12")
    expect(card).to_contain_text("No Its source was taken down.")


def test_a_page_says_what_was_timed_and_when_it_was_imported(page):
    page.goto("/implementations/1")
    for said in ("fp16 matrix product", "k: 4096; m: 4096; n: 5120", "256 MiB fill"):
        expect(page.locator("#timed")).to_contain_text(said)
    imported = re.search(r"imported (\S+)", page.locator(".byline").inner_text())[1]
    assert (datetime.now(UTC) - datetime.fromisoformat(f"{imported}T00:00Z")).days in (0, 1)
    page.goto("/implementations/9")
    expect(page.locator("#timed")).to_contain_text("geometric mean of 7 cases")
    expect(page.locator("#timed")).to_contain_text("cache is left warm")
    page.goto("/implementations/11")
    expect(page.locator("#timed dd")).to_contain_text(["unheard-of", "Unknown", "Unknown"])


def test_not_set_is_said_only_of_what_is_surely_left_to_triton(page):
    unset = page.locator("#techniques tr", has_text="not set").locator("th")
    page.goto("/implementations/2")
    expect(unset).to_have_text(["num-warps", "stages"])
    expect(page.locator(".technique-changes")).to_contain_text(re.compile(r"warps\s*8\s*not set"))
    for number in (1, 3, 4):
        page.goto(f"/implementations/{number}")
        expect(page.locator("main")).not_to_contain_text(re.compile("Triton uses its default"))


def test_copied_lines_keep_their_blank_ones(page):
    page.goto("/implementations/1")
    assert copied(page, page.locator(".listing .line")) == TUNED.splitlines()
    page.goto("/implementations/10/diff?against=9")
    lines = ["# Mine.", "", *kernel("trimul.py").splitlines()[:2]]
    assert copied(page, page.locator(".diff .line:nth-child(-n+4)")) == lines
    page.goto("/implementations/8")
    excerpt = page.locator(".pair figure").last.locator(".line")
    first = int(excerpt.first.locator(".n").inner_text())
    shown = UPSTREAM_FILE.splitlines()[first - 1 :][: excerpt.count()]
    assert "" in shown and copied(page, excerpt) == shown


def test_a_verdicts_line_numbers_are_links_but_a_quotations_are_not(page):
    page.goto("/implementations/4")
    page.locator("#licence > p").get_by_role("link", name="2", exact=True).click()
    expect(page.locator(".line:target")).to_contain_text("GPL-3.0-only")
    page.goto("/implementations/11")
    expect(page.locator("#may-i-use-it")).to_contain_text("use of line 9")
    expect(page.locator("#may-i-use-it a[href^='#L']")).to_have_text(["1"])


@pytest.mark.parametrize(("number", "far"), [(8, "project:histogram.py"), (10, "trimul-9")])
def test_the_far_side_of_a_match_leads_to_its_line(page, number, far):
    page.goto(f"/implementations/{number}")
    line = page.locator(".pair figure").last.locator(".line").first
    text = line.locator("code").inner_text()
    line.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text(far)
    expect(page.locator(".line:target code")).to_have_text(text)


def test_a_digest_opens_only_a_file_that_the_submission_rests_on(page):
    page.goto("/implementations/8")
    address = link(page.locator("#provenance"), "project:histogram.py").get_attribute("href")
    assert page.request.get(f"{address}/raw").text() == UPSTREAM_FILE
    digest = address.rpartition("/")[2]
    for number, status in ((1, 404), (12, 410)):
        assert page.request.get(f"/implementations/{number}/files/{digest}").status == status


def test_an_authors_submissions_and_changes_lead_on_to_the_next(page):
    page.goto("/implementations/1")
    link(page.locator(".answers"), "next submission").click()
    expect(page.locator("h1")).to_have_text("kernelbot-matmul-v2-2")
    page.goto("/implementations/2/diff")
    link(page, "The next change").click()
    expect(page.locator(".cards .id")).to_have_text([re.compile("-2$"), re.compile("-3$")])
    expect(page.locator("[rel=next]")).to_have_count(0)


@pytest.mark.parametrize(
    ("typed", "status", "said"),
    [("99999", 404, "No submission matches"), ("12", 410, "taken down"), (HOSTILE_TEXT, 404, "No")],
    ids=["unknown", "gone", "hostile"],
)
def test_a_mistyped_id_can_be_mended_from_the_keyboard(page, typed, status, said):
    assert page.goto(links.diff("2", typed)).status == status
    expect(page.get_by_role("alert")).to_contain_text(said)
    expect(page.locator("script, main img")).to_have_count(0)
    expect(page.locator("#against:focus")).to_have_value(safe(typed))
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("1\n")
    expect(page.locator(".time-changes")).to_contain_text("33.3% more time")


def test_no_column_is_out_of_sight_on_a_phone(page):
    for rest in ("2", "2/diff", "5", "6", "7", "8", "9", "10/diff?against=9"):
        assert_fits_a_phone(page, f"/implementations/{rest}")
