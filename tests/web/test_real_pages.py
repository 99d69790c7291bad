"""The pages of real submissions and reports, which only a checkout with `../shared` has."""

import pytest
from playwright.sync_api import expect
from web.browsing import assert_fits_a_phone, copied, link

from mirror import Mirror
from mirror.web import links

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def imported(shared_data, tmp_path_factory):
    home = tmp_path_factory.mktemp("real") / "store"
    reports = sorted(shared_data.with_name("seeds").glob("00[34]_*"))
    with Mirror(home) as mirror:
        mirror.import_files(shared_data / "kernelbot-sample.jsonl")
        sections = mirror.import_files(*reports, attach=[shared_data / "rocprof"]).sections
        return home, sections, mirror.source(777276).decode()


@pytest.fixture(scope="module")
def site(serving, imported):
    with serving(imported[0]) as (address, _):
        yield address


def test_777276_says_what_was_timed_and_copies_whole(page, imported):
    page.goto("/implementations/777276")
    expect(page.locator("#timed")).to_contain_text("k: 4096; m: 4096; n: 5120")
    expect(page.locator(".answers")).to_contain_text("num-warps not set")
    lines = page.locator(".listing .line:nth-child(-n+75)")
    assert copied(page, lines) == imported[2].splitlines()[:75]


def test_a_traced_number_leads_to_rocprofs_file(page, imported):
    page.goto(links.submission(imported[1][-1]))
    link(page.locator("#numbers tr", has_text="0.026"), "matmul_out.stats.csv").click()
    expect(page.locator("#L3")).to_contain_text("130618,26123")


def test_they_fit_a_phone(page, imported):
    for name in ("31736", "777276/diff", *imported[1], f"{imported[1][1]}/diff"):
        assert_fits_a_phone(page, f"/implementations/{name}")
