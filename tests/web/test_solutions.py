"""A solution that came with its problem, on the site and in the terminal."""

import json

import pytest
from playwright.sync_api import expect
from web.browsing import link

from mirror.web import links

PROBLEM = "class Model(Module):\n    def forward(self, x): ...\ndef get_inputs(): ...\n"
ROW = {"code": "class ModelNew(Module): ...\n", "problem_name": "<b>ReLU", "reference": PROBLEM}
CLAIMS = [
    {"gpu": "H100", "speedup": 4, "baseline": "<i>graph"},
    {"gpu": "H100", "speedup": 2.5},
    {"gpu": "A100", "speedup": 368.2},
]


@pytest.fixture
def solution(mirror, tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps(ROW | claim) + "\n" for claim in CLAIMS))
    assert mirror.import_files(path).rejected == ()
    return next(mirror.submissions())


def test_the_terminal_shows_the_problem_and_each_speedup(mirror, solution, cli):
    [board] = mirror.boards()
    assert (board.title, board.runnable, solution.problem) == ("<b>ReLU", True, "<b>ReLU")
    assert solution.speedup is None
    assert "2.50\N{MULTIPLICATION SIGN} eager" in cli("list", "--gpu", "H100").stdout
    assert "368\N{MULTIPLICATION SIGN} eager" in cli("show", solution.id).stdout
    assert cli("source", solution.id, "--problem").stdout == PROBLEM


@pytest.fixture
def site(solution, home, serving):
    with serving(home) as (address, _):
        yield address


@pytest.mark.slow
def test_the_site_shows_them_as_text(page, solution):
    for path in ("/", links.board(solution.board), links.submission(solution.id)):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<b>ReLU")
    expect(page.locator("#is-it-true .figure")).to_have_text("2.50\N{MULTIPLICATION SIGN} eager")
    expect(page.locator("#evidence")).to_contain_text("4.00\N{MULTIPLICATION SIGN} <i>graph")
    expect(page.locator("#evidence")).to_contain_text(f"mirror verify {solution.id}")


@pytest.mark.slow
def test_the_problem_can_be_read_until_a_takedown(page, mirror, solution):
    page.goto(links.submission(solution.id))
    link(page.locator("#timed"), "Read its source").click()
    expect(page.locator("h1")).to_have_text("<b>ReLU")
    expect(page.locator(".listing code")).to_have_text(PROBLEM.splitlines())
    mirror.take_down(solution.id)
    assert page.reload().status == 410
