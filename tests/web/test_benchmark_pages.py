"""A benchmark report's pages, in headless Chromium."""

from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from web.conftest import RUN

from mirror import Mirror
from mirror.db.store import Store
from mirror.values.runs import CaseTiming
from mirror.web import links

pytestmark = pytest.mark.slow

TITLE = "<script alert(1) \x1b[2J"
REPORT = f"""M N K ours cublas ratio (higher is good)
(64, 64, 64) 4.0 2.0 0.5
(128, 64, 64) 8.0 8.0 1.0

{TITLE}

(64, 64, 64) 1.0 2.0 2.0
(128, 64, 64) 8.0 8.0 7.0
"""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "report.txt").write_text(REPORT)
    (folder / "kernel.py").write_text("custom_kernel = None\n")
    with Mirror(folder / "store") as mirror:
        sections = mirror.import_files(folder / "report.txt", folder / "kernel.py").sections
        [kernel] = {summary.id for summary in mirror.submissions()} - {*sections}
    timing = CaseTiming("k: 64; m: 64; n: 64", 1e-5, (1e-5,), baseline_seconds=3e-5)
    with closing(Store.open(folder / "store")) as store:
        store.add_run(kernel, replace(RUN, seconds=None, timings=(timing,), report=sections[1]))
    return folder / "store", sections


@pytest.fixture(scope="module")
def site(serving, imported):
    with serving(imported[0]) as (address, _):
        yield address


def test_a_section_shows_its_ratios_its_faults_and_our_run(page, imported):
    page.goto(links.submission(imported[1][1]))
    expect(page.locator(".byline")).to_contain_text("<script alert(1) \\x1b[2J")
    expect(page.locator("main script")).to_have_count(0)
    expect(page.locator(".cards .traced")).to_have_count(0)
    expect(page.locator("#numbers tr:has(.contradicted)")).to_contain_text("7.0")
    expect(page.locator("#measured .run > summary")).to_contain_text("3.000 times")
    expect(page.locator("#measured circle.hollow title")).to_have_text("k: 64; m: 64; n: 64: 2.000")
    page.locator("#numbers tbody a").first.click()
    expect(page.locator(":target")).to_contain_text("(64, 64, 64) 1.0")


def test_two_sections_are_plotted_shape_by_shape(page, imported):
    page.goto(links.submission(imported[1][0]))
    expect(page.locator("#ratios circle")).to_have_count(2)
    page.goto(links.submission(imported[1][1]))
    page.get_by_role("link", name="With the section before it").click()
    expect(page.locator("#shapes")).to_contain_text("2.00 times as fast")
    expect(page.locator("#shapes")).to_contain_text(
        "contradicted number (see mirror audit --claims): 1"
    )
    # Two speed-ups, and the three ratios that stand.
    expect(page.locator("#shapes circle")).to_have_count(5)


def test_every_other_page_answers_with_a_report_in_the_store(page, imported):
    section = imported[1][0]
    for address in ("/", "/boards/report", "/search", "/audit", links.as_json(section)):
        assert page.request.get(address).status == 200
