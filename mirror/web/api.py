"""The site's JSON."""

from collections.abc import Callable, Sequence
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mirror.output.serialization import to_json
from mirror.web import kernelindex, links
from mirror.web.access import find_report, opened, refuse_unknown_names, selection_from, start_from

_NO_RANKING = "There is no such ranking."


def implementation(request: Request) -> object:
    if (include := request.query_params.get("include")) not in (None, "source"):
        raise HTTPException(HTTPStatus.BAD_REQUEST, "`include` can only be `source`.")
    with opened(request) as (mirror, browser):
        report = find_report(mirror, request.path_params["reference"])
        if report.tombstone:
            raise HTTPException(HTTPStatus.GONE, f"The source of {report.id} was taken down.")
        return kernelindex.reply(mirror, browser, report, with_source=bool(include))


def implementations(request: Request) -> object:
    return _page(request, None)


def boards(request: Request) -> object:
    with opened(request) as (_, browser):
        return _whole_list(browser.boards(), browser.notes())


def rankings(request: Request) -> object:
    with opened(request) as (_, browser):
        board = request.query_params.get("board") or None
        found = browser.rankings(board)
        # As text, since JavaScript would round a number of this size.
        items = [vars(ranking) | {"cohort": str(ranking.cohort)} for ranking in found]
        return _whole_list(items, browser.notes(board))


def ranking(request: Request) -> object:
    given = request.path_params["cohort"]
    if not (given.isdecimal() and len(given) < 19):
        raise HTTPException(HTTPStatus.NOT_FOUND, _NO_RANKING)
    return _page(request, int(given))


def audit(request: Request) -> object:
    if request.query_params:
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The audit takes no parameters.")
    with opened(request) as (_, browser):
        overview = browser.overview()
        return vars(overview) | {"notes": [*browser.notes(), *overview.notes]}


def _page(request: Request, cohort: int | None) -> object:
    refuse_unknown_names(request)
    selection, start = selection_from(request), start_from(request)
    with opened(request) as (_, browser):
        if cohort is not None and not browser.ranking(cohort):
            raise HTTPException(HTTPStatus.NOT_FOUND, _NO_RANKING)
        page = browser.page(selection, start, cohort)
    asked = {name: request.query_params.getlist(name) for name in request.query_params}
    following = links.with_query(request.url.path, **asked | {"start": page.next_start})
    next_page = following if page.next_start else None
    return {"items": page.rows, "total": page.total, "next": next_page, "notes": page.notes}


def _whole_list(items: Sequence[object], notes: Sequence[str]) -> object:
    return {"items": items, "total": len(items), "next": None, "notes": notes}


def _route(path: str, answer: Callable[[Request], object]) -> Route:
    def endpoint(request: Request) -> Response:
        return Response(to_json(answer(request)), media_type="application/json")

    return Route(f"/api/v1{path}", endpoint, name=f"api_{answer.__name__}")


routes = [
    _route("/implementations", implementations),
    _route("/implementations/{reference}", implementation),
    _route("/audit", audit),
    _route("/boards", boards),
    _route("/rankings", rankings),
    _route("/rankings/{cohort}", ranking),
]
