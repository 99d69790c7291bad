"""The list of boards, and a board's rankings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from itertools import pairwise

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from mirror.output.text import short
from mirror.query.selection import Selection
from mirror.values.evidence import Level
from mirror.values.gpus import short_name
from mirror.values.rankings import BoardTotals, Ranking
from mirror.web import links
from mirror.web.access import asked_in, opened, require_order_of_time, selection_from
from mirror.web.browser import Browser
from mirror.web.paging import Address, page_of_items, page_of_submissions
from mirror.web.parameters import OF_SUBMISSIONS, takes
from mirror.web.plots import months_plot
from mirror.web.rendering import render


@takes("q", "start")
def boards_page(request: Request) -> Response:
    words = " ".join(request.query_params.getlist("q")).strip()
    with opened(request) as (_, browser):
        rankings = defaultdict(list)
        for ranking in sorted(browser.rankings(), key=lambda ranking: (ranking.gpu, -ranking.size)):
            rankings[ranking.board].append(ranking)
        boards = sorted(
            browser.boards(), key=lambda totals: (totals.board not in rankings, -totals.submissions)
        )
        if words:
            called = browser.boards_called(words)
            boards = [totals for totals in boards if totals.board in called]
        shown, pager = page_of_items(request, boards, partial(links.with_query, request.url.path))
        return render(
            "boards.html",
            words=words,
            boards=boards,
            shown=shown,
            pager=pager,
            rankings=rankings,
            leaders=browser.leaders_with_runs([one for at in shown for one in rankings[at.board]]),
            titles=browser.titles(),
            notes=browser.notes(),
        )


@takes(*OF_SUBMISSIONS, "ranking")
def board_page(request: Request) -> Response:
    selection = selection_from(request)
    name = request.path_params["board"] or selection.board
    if not name:
        return RedirectResponse(links.with_query("/boards", **request.query_params))
    if selection.board not in (None, name):
        said = f"`board` names another board than this page's, {short(name)!r}."
        raise HTTPException(HTTPStatus.BAD_REQUEST, said)
    with opened(request) as (_, browser):
        totals = next((board for board in browser.boards() if board.board == name), None)
        if totals is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, " ".join(browser.notes(name)))
        rankings = sorted(browser.rankings(name), key=_tab_order)
        selection, cohort = replace(selection, board=name), request.query_params.get("ranking")
        if rankings or cohort:
            ranking = _chosen(browser, rankings, cohort, selection)
            return _ranking_page(request, browser, totals, rankings, ranking, selection)
        page, pager = page_of_submissions(request, browser, selection, _address(name))
        return render(
            "board_unranked.html",
            **_heading(browser, totals),
            asked=asked_in(request, but=("board",)),
            selection=selection,
            page=page,
            pager=pager,
            notes=[*dict.fromkeys((*browser.notes(), *page.notes))],
        )


def _ranking_page(
    request: Request,
    browser: Browser,
    totals: BoardTotals,
    rankings: Sequence[Ranking],
    ranking: Ranking,
    selection: Selection,
) -> Response:
    require_order_of_time(selection)
    address = _address(totals.board)
    page, pager = page_of_submissions(request, browser, selection, address, ranking.cohort)
    # The last row is compared with one on the next page.
    rows = (*page.rows, *filter(None, [page.following]))
    first = partial(browser.first, ranking)
    return render(
        "board.html",
        **_heading(browser, totals),
        ranking=ranking,
        tabs=_tabs(rankings),
        cases=[other for other in rankings if _tab_of(other) == _tab_of(ranking)],
        asked=asked_in(request, but=("board", "gpu", "ranking", "sort", "count")),
        selection=selection,
        page=page,
        pager=pager,
        slower=dict(pairwise(row.id for row in rows if row.has_source)),
        fastest=first(Selection()),
        with_source=first(Selection(has_source=True)) if totals.with_source else None,
        reproduced=first(Selection(evidence=Level.REPRODUCED)),
        months=months_plot(ranking.months) if ranking.months else None,
        shares=browser.technique_shares(ranking, selection.best_per_author),
        notes=[*dict.fromkeys((*browser.notes(), *page.notes))],
    )


def _address(board: str) -> Address:
    def address(**query: object) -> str:
        query.pop("board", None)
        return links.board(board, **query)

    return address


def _heading(browser: Browser, totals: BoardTotals) -> dict[str, object]:
    title, problem = browser.titles().get(totals.board), browser.problems.get(totals.board)
    return {"totals": totals, "title": title, "problem": problem}


def _tab_order(ranking: Ranking) -> tuple[bool, int, str]:
    """Scores before cases, and the larger first."""
    return ranking.case is not None, -ranking.size, ranking.gpu


def _chosen(
    browser: Browser, rankings: Sequence[Ranking], cohort: str | None, selection: Selection
) -> Ranking:
    named = [ranking for ranking in rankings if not cohort or str(ranking.cohort) == cohort]
    if not named:
        raise HTTPException(HTTPStatus.NOT_FOUND, "This board has no such ranking.")
    on_gpu = {ranking.cohort for ranking in browser.rankings(selection.board, selection.gpu)}
    for ranking in named:
        if ranking.cohort in on_gpu:
            return ranking
    others = ", ".join(sorted({short_name(ranking.gpu) for ranking in named}))
    said = f"`gpu` is {short(selection.gpu or '')!r}, but the times here are ranked on {others}."
    raise HTTPException(HTTPStatus.BAD_REQUEST, said)


def _tab_of(ranking: Ranking) -> tuple[str, str, str | None]:
    return ranking.gpu, (ranking.fleet or "").casefold(), ranking.profile


def _tabs(rankings: Sequence[Ranking]) -> list[Ranking]:
    """For each runner and timing profile, the ranking by score, or else that of its first case."""
    first: dict[object, Ranking] = {}
    for ranking in rankings:
        first.setdefault(_tab_of(ranking), ranking)
    return list(first.values())


routes = [
    Route("/", boards_page),
    Route("/boards", boards_page),
    Route("/boards/{board:path}", board_page),
]
