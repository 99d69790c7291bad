"""Search: a form with every filter, what else has the name that was typed, and one page of rows."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from mirror.web import links
from mirror.web.access import asked_in, opened, selection_from
from mirror.web.browser import Browser
from mirror.web.paging import page_of_submissions
from mirror.web.parameters import OF_SUBMISSIONS, PARAMETERS, takes
from mirror.web.rendering import render

_MOST_OFFERED = 8


@takes(*OF_SUBMISSIONS)
def search_page(request: Request) -> Response:
    asked = asked_in(request, but=("count",))
    words = " ".join(asked.get("q", ())).strip()
    with opened(request) as (_, browser):
        # Alone, an id or a number opens its submission. With a filter, it is a search word.
        is_alone = set(asked) == {"q"}
        if is_alone and (found := browser.resolve(words)):
            return RedirectResponse(links.submission(found), HTTPStatus.SEE_OTHER)
        authors = browser.authors_called(words) if is_alone else []
        selection, page, pager, problem = None, None, None, None
        try:
            selection = selection_from(request)
            page, pager = page_of_submissions(request, browser, selection, links.search)
        except HTTPException as error:
            # A name may hold what no search for words can, such as a lone `|`.
            if selection is None and words in authors:
                return RedirectResponse(links.search(author=words), HTTPStatus.SEE_OTHER)
            # The error is shown under the form, which keeps what was typed.
            problem = error.detail
        return render(
            "search.html",
            HTTPStatus.BAD_REQUEST if problem else HTTPStatus.OK,
            asked=asked,
            selection=selection,
            page=page,
            pager=pager,
            problem=problem,
            parameters=PARAMETERS,
            boards=[totals.board for totals in browser.boards()],
            gpus=browser.gpus(),
            **_offers(browser, words if is_alone else "", authors),
            notes=[*dict.fromkeys((*browser.notes(), *(page.notes if page else ())))],
        )


def _offers(browser: Browser, words: str, authors: list[str]) -> dict[str, object]:
    """The first few boards and authors that the words may name, and how many there are."""
    boards = browser.boards_called(words) if words else {}
    return {
        "offered_boards": [
            (board, title, [one for one in browser.rankings(board) if one.case is None])
            for board, title in [*boards.items()][:_MOST_OFFERED]
        ],
        "board_count": len(boards),
        "offered_authors": authors[:_MOST_OFFERED],
        "author_count": len(authors),
    }


routes = [Route("/search", search_page)]
