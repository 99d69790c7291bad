"""Which part of a list a request asks for, and the addresses of the other parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from mirror.query.selection import Selection
from mirror.web.access import asked_in
from mirror.web.browser import PAGE_ROWS, Browser, Page

_Item = TypeVar("_Item")
#: Makes a list's address from its parameters.
Address = Callable[..., str]

_LAST_START = 10_000_000


@dataclass(frozen=True)
class Pager:
    #: The rows on this page, counted from 1. None if it is not known how many came before.
    rows: range | None
    total: int | None
    #: Each is an address, or None if there is no such page.
    first: str | None
    previous: str | None
    next: str | None
    #: This page with its total, where that was too slow to count unasked.
    counted: str | None = None


def start_from(request: Request) -> int:
    given = request.query_params.get("start") or "0"
    if not (given.isdecimal() and len(given) < 10 and int(given) <= _LAST_START):
        said = f"`start` must be a whole number up to {_LAST_START:,}."
        raise HTTPException(HTTPStatus.BAD_REQUEST, said)
    return int(given)


def page_of_items(
    request: Request, items: Sequence[_Item], address: Address
) -> tuple[Sequence[_Item], Pager]:
    start = start_from(request)
    shown, end = items[start : start + PAGE_ROWS], start + PAGE_ROWS
    rows = range(start + 1, start + len(shown) + 1)
    return shown, _pager(request, address, rows, len(items), end if end < len(items) else None)


def page_of_submissions(
    request: Request,
    browser: Browser,
    selection: Selection,
    address: Address,
    cohort: int | None = None,
) -> tuple[Page, Pager]:
    start, count = start_from(request), request.query_params.get("count")
    if count and count != "all":
        raise HTTPException(HTTPStatus.BAD_REQUEST, "`count` can only be `all`.")
    page = browser.page(selection, start, cohort, counts_all=bool(count))
    rows = None if page.is_partial else range(start + 1, start + len(page.rows) + 1)
    return page, _pager(request, address, rows, page.total, page.next_start)


def _pager(
    request: Request,
    address: Address,
    rows: range | None,
    total: int | None,
    next_start: int | None,
) -> Pager:
    start, asked = start_from(request), asked_in(request)

    def at(start: int, **more: str) -> str:
        return address(**{**asked, "start": start, **more})

    # From past the end, the way back leads to the last rows.
    before = max(min(start, start if total is None else total) - PAGE_ROWS, 0)
    return Pager(
        rows,
        total,
        first=at(0) if start and (before or rows is None) else None,
        previous=at(before) if start and rows is not None else None,
        next=at(next_start) if next_start else None,
        counted=at(start, count="all") if total is None and rows is not None else None,
    )
