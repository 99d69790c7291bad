"""The top card after each kind of bad run. These runs are made up, and none comes from a GPU."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect
from web.browsing import assert_fits_a_phone
from web.conftest import RUN
from web.rows import HOSTILE_TEXT, import_rows, row

from mirror import Mirror
from mirror.db.store import Store
from mirror.output.text import safe
from mirror.values.runs import BaselineTiming, Marks, Result, Work

pytestmark = pytest.mark.slow

PROBLEM = "class Model(Module):\n    def forward(self, x): ...\ndef get_inputs(): ...\n"
FAILED = replace(RUN, seconds=None, timings=(), reason=HOSTILE_TEXT)
#: Each with its card's tone, its figure, and words that it must have.
CASES = {
    "on-a-cpu": (replace(FAILED, result=Result.WRONG, device="cpu"), "bad", "Wrong answers", "CPU"),
    "suspect": (replace(FAILED, result=Result.SUSPECT), "bad", "Suspect timing", "disputed"),
    "crashed": (replace(FAILED, result=Result.CRASHED), "warn", "200.0 µs", safe(HOSTILE_TEXT)),
    "held-out": (
        replace(RUN, device="cpu", seconds=None, marks=Marks(held_out=False)),
        *("warn", "200.0 µs", "inputs that its own tests do not draw"),
    ),
}
SOLUTION = 100


@pytest.fixture(scope="module")
def site(serving, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    rows = [row(n, f"N = {n}\n", 0.0002, author=name) for n, name in enumerate(CASES, 1)]
    solution = row(SOLUTION, "class ModelNew(Module): ...\n", None, "relu", leaderboard_id=None)
    rows.append(solution | {"reference": PROBLEM, "speedup": 2})
    with Mirror(folder / "store") as mirror:
        import_rows(mirror, folder, rows)
    with Store.writing(folder / "store") as store:
        for number, (run, *_) in enumerate(CASES.values(), 1):
            store.add_run(store.submissions.resolve(str(number)).id, run)
        solved = store.submissions.resolve(str(SOLUTION))
        timing = replace(RUN.timings[0], baselines=(BaselineTiming("eager", 0.00055, 0.00055),))
        graded = replace(RUN, board=solved.board, problem_version=store.reference(solved).version)
        hollow = replace(graded, degenerate="zeros would pass", work=Work(0, 1, 0))
        store.add_run(solved.id, replace(hollow, timings=(timing,)))
    with serving(folder / "store") as (address, _):
        yield address


@pytest.mark.parametrize(("number", "name"), list(enumerate(CASES, 1)), ids=list(CASES))
def test_the_card_leads_with_the_runs_outcome(page, number, name):
    _, tone, figure, words = CASES[name]
    assert_fits_a_phone(page, f"/implementations/{number}")
    card = page.locator(f"#is-it-true.{tone}")
    expect(card.locator(".figure")).to_have_text(figure)
    expect(card).to_contain_text(words)
    expect(card.locator(".concern")).to_be_in_viewport()
    expect(page.locator("script, main img")).to_have_count(0)


def test_a_speedup_that_holds_is_shown_with_what_takes_away_from_it(page):
    assert_fits_a_phone(page, f"/implementations/{SOLUTION}")
    card = page.locator("#is-it-true.warn")
    expect(card.locator(".badge")).to_have_text(["degenerate", "doubt", "reproduced"])
    expect(card).to_contain_text("2.12x over eager against a reported 2.00x")
    expect(page.locator("#timed")).to_contain_text("degenerate: zeros would pass")
    expect(page.locator(".run dl")).to_contain_text("took 550.0 µs. Reported: 2.00")
    expect(page.locator(".answers")).to_contain_text("One call made 0 launches of its own")
