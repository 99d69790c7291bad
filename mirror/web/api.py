"""The site's JSON. Each docstring and result type goes into the OpenAPI description."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, wraps
from http import HTTPStatus
from typing import Any, Generic, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mirror.output.serialization import to_json
from mirror.query.selection import Selection
from mirror.results import Summary
from mirror.values.rankings import BoardTotals, Ranking
from mirror.web import kernelindex, links, openapi
from mirror.web.access import find_report, opened, require_order_of_time, selection_from
from mirror.web.overview import Overview
from mirror.web.paging import page_of_submissions, start_from
from mirror.web.parameters import OF_SUBMISSIONS, taken_by, takes

_Item = TypeVar("_Item")

_ROOT = "/api/v1"
_NO_RANKING = "There is no such ranking."


@dataclass(frozen=True)
class List(Generic[_Item]):
    """One page. `total` is exact, or null with a note that says why. `next` is an address."""

    items: Sequence[_Item]
    total: int | None
    next: str | None
    notes: Sequence[str]


@dataclass(frozen=True)
class ListedRanking(Ranking):
    """The reported times that may be compared with each other."""

    #: As text, since JavaScript would round a number of this size.
    cohort: str  # type: ignore[assignment]


@dataclass(frozen=True)
class Audit(Overview):
    """The counts of licences and impossible times leave out `pending` submissions."""

    notes: Sequence[str]


@dataclass(frozen=True)
class Address:
    path: str
    summary: str
    parameters: Sequence[str]


@dataclass(frozen=True)
class Index:
    openapi: str
    routes: Sequence[Address]


def index(_: Request) -> Index:
    """The addresses of this API."""
    listed = [Address(path, openapi.summary(one), taken_by(one)) for path, one in _ANSWERS.items()]
    return Index(f"{_ROOT}/openapi.json", listed)


def description(_: Request) -> dict[str, Any]:
    """This API in OpenAPI 3.1."""
    return openapi.describe(_ANSWERS)


@takes("include")
def implementation(request: Request) -> dict[str, Any]:
    """One submission by its id, number or digest, in the format of KernelIndex's API."""
    if (include := request.query_params.get("include")) not in (None, "source"):
        raise HTTPException(HTTPStatus.BAD_REQUEST, "`include` can only be `source`.")
    with opened(request) as (mirror, browser):
        report = find_report(mirror, request.path_params["reference"])
        if report.tombstone:
            raise HTTPException(HTTPStatus.GONE, f"The source of {report.id} was taken down.")
        return kernelindex.reply(mirror, browser, report, with_source=bool(include))


@takes(*OF_SUBMISSIONS)
def implementations(request: Request) -> List[Summary]:
    """The submissions that pass every filter."""
    return _page(request, selection_from(request), None)


@takes("start")
def boards(request: Request) -> List[BoardTotals]:
    """Every board, the largest first."""
    with opened(request) as (_, browser):
        return _whole_list(request, browser.boards(), browser.notes())


@takes("board", "gpu", "start")
def rankings(request: Request) -> List[ListedRanking]:
    """All rankings of one board, or else every board's rankings by score."""
    asked = selection_from(request)
    with opened(request) as (_, browser):
        found = browser.rankings(asked.board, asked.gpu)
        items = [replace(ListedRanking(**vars(one)), cohort=str(one.cohort)) for one in found]
        return _whole_list(request, items, browser.notes(asked.board, asked.gpu))


@takes(*OF_SUBMISSIONS)
def ranking(request: Request) -> List[Summary]:
    """The rows of one ranking that pass every filter, fastest first."""
    given, selection = request.path_params["cohort"], selection_from(request)
    if not (given.isdecimal() and len(given) < 19):
        raise HTTPException(HTTPStatus.NOT_FOUND, _NO_RANKING)
    require_order_of_time(selection)
    return _page(request, selection, int(given))


def audit(request: Request) -> Audit:
    """The store's submissions, counted by licence status, policy decision and evidence level."""
    with opened(request) as (_, browser):
        overview = browser.overview()
        return Audit(**vars(overview), notes=[*browser.notes(), *overview.caveats])


def _page(request: Request, selection: Selection, cohort: int | None) -> List[Summary]:
    with opened(request) as (_, browser):
        if cohort is not None and not browser.ranking(cohort):
            raise HTTPException(HTTPStatus.NOT_FOUND, _NO_RANKING)
        address = partial(links.with_query, request.url.path)
        page, pager = page_of_submissions(request, browser, selection, address, cohort)
    uncounted = ["The total is slow to count. Add `count=all` to get it."] if pager.counted else []
    return List(page.rows, page.total, pager.next, [*page.notes, *uncounted])


def _whole_list(request: Request, items: Sequence[_Item], notes: Sequence[str]) -> List[_Item]:
    return List(items[start_from(request) :], len(items), None, notes)


def _route(path: str, answer: Callable[[Request], object]) -> Route:
    @wraps(answer)
    def endpoint(request: Request) -> Response:
        return Response(to_json(answer(request)), media_type="application/json")

    return Route(path, endpoint, name=f"api_{answer.__name__}")


_ANSWERS: dict[str, Callable[[Request], object]] = {
    _ROOT: index,
    f"{_ROOT}/openapi.json": description,
    f"{_ROOT}/implementations": implementations,
    f"{_ROOT}/implementations/{{reference}}": implementation,
    f"{_ROOT}/audit": audit,
    f"{_ROOT}/boards": boards,
    f"{_ROOT}/rankings": rankings,
    f"{_ROOT}/rankings/{{cohort}}": ranking,
}
routes = [_route(path, answer) for path, answer in _ANSWERS.items()]
