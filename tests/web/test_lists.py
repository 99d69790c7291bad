"""Counts, lists and their filters, in headless Chromium."""

import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from web.browsing import link
from web.conftest import QUIET_CHROMIUM, RUN, find_chromium
from web.rows import ROWS

from mirror import Mirror
from mirror.db.store import Store
from mirror.values.runs import Result

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 640}
ODD_AUTHOR = "Team A | Lab B"
SORT = "import torch\n\ndef custom_kernel(data):\n    return {}(data)  # {}\n"
PROBLEM = "class Model(Module):\n    def forward(self, x): ...\ndef get_inputs(): ...\n"
SOLUTION = {"code": "class ModelNew(Module): ...\n", "problem_name": "ReLU", "reference": PROBLEM}


def _row(number, **changes):
    facts = {"submission_id": number, "score": 0.001 + number * 1e-6, "code": None}
    return ROWS[0] | facts | {"user_id": number, "user_name": f"author-{number}"} | changes


def _rows():
    """Of 700, the last 70 are under MIT. Only places 230 to 236 have a source."""
    for number in range(1, 701):
        call = "torch.compile(torch.sort)" if number < 233 else "torch.sort"
        yield _row(number, code=SORT.format(call, number) if 230 <= number <= 236 else None)
    for number in range(701, 771):
        yield _row(number, problem_name="sort_v2", license="MIT", code=f"N = {number}\n")
    yield _row(800, runner="A100", code=SORT.format("torch.compile(torch.sort)", 800))
    yield _row(801, runner="NVIDIA GB200", score=None, user_name=ODD_AUTHOR)


@pytest.fixture(scope="module")
def site(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in _rows()))
    (folder / "solution.jsonl").write_text(json.dumps(SOLUTION | {"gpu": "H100", "speedup": 2.5}))
    with Mirror(folder / "store") as mirror:
        assert not mirror.import_files(folder / "rows.jsonl", folder / "solution.jsonl").rejected
    with Store.writing(folder / "store") as store:
        wrong = replace(RUN, result=Result.WRONG, seconds=None, timings=())
        store.add_run("kernelbot-matmul-v2-1", wrong)
    with serving(folder / "store") as (address, _):
        yield address


def search(page, words):
    page.goto("/")
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")


def test_a_count_of_the_audit_leads_to_full_pages_and_back(page):
    page.goto("/audit")
    link(page.locator("#licences tr", has_text="concluded").last, "70").click()
    rows, total = page.locator("#results .id"), page.locator("#total")
    expect(rows).to_have_count(50)
    expect(total).to_have_text(re.compile("1.50 of 70 results"))
    link(page, "Next page").click()
    expect(rows).to_have_count(20)
    link(page, "Previous page").click()
    expect(total).to_have_text(re.compile("1.50 of 70 results"))
    link(page, "Back to the audit").click()
    expect(page.locator("h1")).to_have_text("Audit")
    expect(page.locator("#claims")).to_contain_text("may still be false")


def test_past_the_end_the_way_back_leads_to_the_last_rows(page):
    page.goto("/search?board=sort_v2&start=500")
    link(page, "Previous page").click()
    expect(page.locator("#total")).to_have_text(re.compile("21.70 of 70 results"))


def test_the_fastest_with_a_source_is_at_the_top_and_has_its_filter(page):
    page.goto("/boards/matmul_v2")
    card = page.locator("#with-source")
    expect(card).to_contain_text(re.compile("kernelbot-matmul-v2-230.*Rank 230 of 700", re.S))
    link(card, "All with a source").click()
    expect(page.locator("#ranking tbody tr")).to_have_count(7)
    link(page, "Each author").click()
    expect(page.locator("#total")).to_have_text("7 submissions")


def test_techniques_are_in_each_row_and_the_panel_draws_on_the_sources(page):
    said = ["torch-compile"] * 3 + ["no technique found"] * 4
    for path in ("/boards/matmul_v2?has_source=1", "/search?gpu=H100&q=torch&sort=id"):
        page.goto(path)
        expect(page.locator("tbody .techniques")).to_have_text(said)
    page.goto("/boards/matmul_v2")
    panel = page.locator("#shares")
    expect(panel.locator("tbody tr")).to_have_text(re.compile(r"torch-compile\s+100%\s+0%"))
    expect(panel).to_contain_text("7 rows with a source. The table compares 3 of the fastest 3")
    link(page.locator(".tabs"), "A100").click()
    expect(panel.locator("tbody tr")).to_have_text(re.compile(r"torch-compile\s+1 of 1"))


def test_a_boards_page_applies_a_filter_or_names_it(page):
    page.goto("/boards/matmul_v2?gpu=A100")
    expect(page.locator(".tabs [aria-current]")).to_have_text("A100")
    page.goto("/boards/matmul_v2?author=author-9")
    expect(page.locator("#ranking tbody tr")).to_have_count(1)
    link(page.locator("#applied"), "author-9").click()
    expect(page.locator("#total")).to_contain_text("of 700")
    for path, named in (
        ("/boards/matmul_v2?gpu=L4", "gpu is 'L4', but the times here are ranked on A100, H100"),
        ("/boards/matmul_v2?board=sort_v2", "board names another board"),
        ("/boards/matmul_v2?sort=date", "sort can only be time"),
        ("/search?langauge=triton", "no parameter 'langauge' here. Did you mean language?"),
    ):
        assert page.goto(path).status == 400
        expect(page.locator("main")).to_contain_text(named)


def test_after_back_the_form_shows_the_filters_of_the_rows(chromium, site):
    # Playwright turns off the cache that keeps a page just as it was left.
    with chromium.browser_type.launch(
        executable_path=find_chromium(),
        args=QUIET_CHROMIUM,
        ignore_default_args=["--disable-back-forward-cache"],
    ) as browser:
        page, query = browser.new_page(), "license=concluded&license=review&disputed=0"
        page.goto(f"{site}/search?{query}")
        page.get_by_label("Licence status").first.select_option("unknown")
        page.get_by_label("Technique").fill("torch-compile")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#total")).to_have_text("4 results")
        page.go_back()
        expect(page.locator("#total")).to_contain_text("of 70 results")
        sent = page.evaluate("[...new FormData(document.forms[0])].filter(field => field[1])")
    assert sorted(map("=".join, sent)) == sorted(query.split("&"))


def test_the_headers_search_finds_an_author_a_board_and_an_operation(page):
    search(page, "lab b")
    link(page.locator("#authors"), ODD_AUTHOR).click()
    expect(page.locator("#results .id")).to_have_text(["kernelbot-matmul-v2-801"])
    search(page, ODD_AUTHOR)
    expect(page.locator("#results .id")).to_have_text(["kernelbot-matmul-v2-801"])
    for words, board in (("Sort-V2", "sort_v2"), ("matrix product", "matmul_v2"), ("relu", "ReLU")):
        search(page, words)
        expect(page.locator("#boards dt")).to_contain_text([board])
    page.goto("/boards?q=matrix")
    expect(page.locator("tbody th a")).to_have_text(["matmul_v2"])


def test_the_gpu_menu_has_a_gpu_with_no_ranking_by_score(page):
    page.goto("/search")
    page.get_by_label("GPU").select_option("NVIDIA GB200")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#total")).to_have_text("1 result")


@pytest.mark.parametrize("path", ["/", "/boards", "/boards/"])
def test_the_list_of_boards_marks_a_disputed_best_time(page, path):
    page.goto(path)
    expect(page.locator(".chips a", has_text="disputed")).to_have_text(
        [re.compile("H100 1,001.0 µs disputed wrong")]
    )


def test_a_solution_is_listed_with_its_problem_and_its_speedup(page):
    page.goto("/")
    link(page.locator("tr", has_text="ReLU"), "").click()
    expect(page.locator("#results tbody tr")).to_contain_text(
        re.compile("solves ReLU.*2.50\N{MULTIPLICATION SIGN} eager", re.S)
    )
    page.goto(f"{page.url}?gpu=A100")
    expect(page.locator("#total")).to_have_text("0 results")


def test_a_catalogs_kernels_have_their_own_names(chromium, serving, shared_data, mirror):
    mirror.import_files(shared_data / "kernelindex-catalog.jsonl.zst")
    with serving(mirror.home) as (site, _), chromium.new_page(base_url=site) as page:
        page.goto("/boards/gemm-nvfp4-n2048-k2048")
        names = page.locator("#ranking .clip a").all_inner_texts()
        reply = page.request.get(f"/api/v1/implementations/flashinfer-{names[0]}").json()
    assert len(set(names)) == 3 and "mm-fp4-nvfp4-cudnn-n2048-k2048" in names
    assert reply["implementation"]["name"] == names[0]


def test_on_a_phone_the_first_result_is_on_the_first_screen(page):
    page.set_viewport_size(PHONE)
    for query in ("q=sort", "license=concluded&sort=time"):
        page.goto(f"/search?{query}")
        expect(page.locator("#results .id").first).to_be_in_viewport(ratio=1)
    page.get_by_text("Filters and order").click()
    expect(page.get_by_label("Licence status")).to_have_value("concluded")


def test_on_a_phone_no_column_is_off_the_screen(page):
    page.set_viewport_size(PHONE)
    for path in ("/", "/boards/matmul_v2?has_source=1", "/boards/matmul_v2", "/search", "/audit"):
        page.goto(path)
        hidden = "tables => tables.map(table => table.scrollWidth - table.clientWidth)"
        assert max(page.locator(".scroll").evaluate_all(hidden)) <= 1, path


@pytest.mark.parametrize("path", ["/boards/matmul_v2", "/search?board=sort_v2"])
def test_the_next_page_is_a_few_keys_away(page, path):
    page.goto(path)
    for key in ("Tab", "Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Next page")
