"""A benchmark report's pages, in headless Chromium."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from web.browsing import assert_fits_a_phone, link
from web.conftest import RUN
from web.rows import HOSTILE_TEXT

from mirror import Mirror
from mirror.db.store import Store
from mirror.output.text import safe
from mirror.values.runs import CaseTiming
from mirror.web import links

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples" / "reports"
PROFILE = "softmax_cuda_gpu_kern_sum.csv"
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


@pytest.fixture
def add_report(imported, tmp_path):
    """Imports the example with these changes, and with hostile text in a profiler file."""

    def add(old, new):
        shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
        report, profile = tmp_path / "results.md", tmp_path / "profiles" / PROFILE
        report.write_text(report.read_text().replace(old, new))
        quoted = HOSTILE_TEXT.replace('"', '""')
        profile.write_text(profile.read_text().replace("const float *", quoted))
        with Mirror(imported[0]) as mirror:
            return mirror.import_files(report, attach=[profile.parent]).sections[0]

    return add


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


def test_sections_lead_to_each_other(page, imported):
    page.goto(links.submission(imported[1][0]))
    tabs = page.get_by_role("navigation", name="Sections of this report")
    link(tabs, f"2. {safe(TITLE)}").click()
    expect(page.locator(".byline")).to_contain_text(imported[1][1])
    expect(page.locator("#claim")).to_contain_text("leaves out 1 row with a contradicted number")
    link(tabs, "1. ").click()
    link(page, "With the section after it").click()
    expect(page.locator(".cards .id")).to_have_text(list(imported[1]))


def test_a_contradicted_speedup_is_not_taken_for_a_missing_baseline(page, add_report):
    page.goto(links.submission(add_report("**2.99x**", "9.99x")))
    expect(page.locator("#claim .figure")).to_have_text("No speed-up stands")
    expect(page.locator("#claim")).not_to_contain_text("no baseline")
    expect(page.locator("#is-it-consistent.bad p")).to_contain_text(
        ["No", "contradicted 1 number", "a profiler file that", "follows from other numbers"]
    )


def test_a_profiler_file_opens_as_text_until_its_report_is_taken_down(page, imported, add_report):
    section = add_report("2026-03-14", "2026-03-15")
    page.goto(links.submission(section))
    page.get_by_text("lines of its text and of the files").click()
    link(page.locator("#numbers tr", has_text="softmax_naive(").last, "Line 2").click()
    expect(page.locator(".line:target")).to_contain_text("\\x1b[31m\\u202e")
    expect(page.locator("script, main img")).to_have_count(0)
    address = page.url.partition("#")[0]
    link(page, "Raw").click()
    expect(page.locator("body")).to_contain_text("<script>")

    with Mirror(imported[0]) as mirror:
        mirror.take_down(section)
    for gone in (address, f"{address}/raw", links.submission(section)):
        assert page.goto(gone).status == 410
        assert "softmax" not in page.content()
    expect(page.locator("main")).to_contain_text("its times and its attached files are gone")
    expect(page.locator("main")).not_to_contain_text("remain")


def test_no_column_is_out_of_sight_on_a_phone(page, imported, add_report):
    with_files = add_report("2026-03-14", "2026-03-16")
    for address in (
        *map(links.submission, (imported[1][1], with_files)),
        links.diff(imported[1][1]),
    ):
        assert_fits_a_phone(page, address)
