"""Pages of submissions that were run on a real GPU, from their signed receipts."""

import pytest
from playwright.sync_api import expect
from real_runs import DEGENERATE, REPLICATED, REPRODUCED, SLOWER, SOLUTION, WRONG, import_real_runs
from web.browsing import assert_fits_a_phone

from mirror import Mirror
from mirror.values.timing import format_seconds

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    with Mirror(tmp_path_factory.mktemp("real") / "store") as mirror:
        return mirror.home, import_real_runs(mirror)


@pytest.fixture(scope="module")
def site(serving, imported):
    with serving(imported[0]) as (address, _):
        yield address


@pytest.fixture
def card(page):
    return page.locator("#is-it-true")


@pytest.mark.parametrize("number", REPRODUCED)
def test_a_reproduced_time_is_plotted_against_its_claim(page, card, imported, number):
    [run] = imported[1][number].runs
    assert_fits_a_phone(page, f"/implementations/{number}")
    expect(card.locator(".badge")).to_have_text(["reproduced"])
    expect(card).to_contain_text(f"in {format_seconds(run.seconds)} against a reported")
    expect(page.locator(".run circle")).to_have_count(len(run.timings[0].samples))
    expect(page.locator(".run .key.claim")).to_contain_text(format_seconds(run.reported_seconds))


def test_a_replicated_time_names_both_signers(page, card):
    page.goto(f"/implementations/{REPLICATED}")
    expect(card.locator(".badge")).to_have_text(["replicated"])
    expect(page.locator(".run > summary")).to_contain_text(["second", "first"])
    expect(page.locator(".run .plot")).to_have_count(2)


def test_a_wrong_kernel_is_disputed_before_its_time_is_given(page, card):
    assert_fits_a_phone(page, f"/implementations/{WRONG}")
    expect(card.locator(".figure")).to_have_text("Wrong answers")
    expect(card.locator(".badge")).to_have_text(["wrong", "reported", "disputed"])
    expect(page.locator(".run .plot")).to_have_count(0)


def test_a_slower_kernels_calls_all_lie_above_its_claim(page, card):
    page.goto(f"/implementations/{SLOWER}")
    expect(card.locator(".figure")).to_have_text("Slower than reported")
    claim = page.locator(".run .rule.claim").bounding_box()["y"]
    assert max(dot.bounding_box()["y"] for dot in page.locator(".run circle").all()) < claim


def test_a_measured_speedup_stands_beside_the_claimed_one(page, imported):
    [run] = imported[1][SOLUTION].runs
    assert_fits_a_phone(page, f"/implementations/{SOLUTION}")
    baseline = format_seconds(run.speedups[0].baseline_seconds)
    expect(page.locator(".run dl")).to_contain_text(f"which took {baseline}. Reported: 2.00")
    expect(page.locator(".answers")).to_contain_text("One call made 1 launch of its own")


def test_a_degenerate_problem_and_borrowed_work_are_told_at_the_top(page, card):
    page.goto(f"/implementations/{DEGENERATE}")
    expect(card).to_contain_text("the input as it is would pass")
    expect(card).to_contain_text("0 launches of its own kernels")
