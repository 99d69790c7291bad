"""Opens the store for a request, and reads the filters in its query string."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.requests import Request

from mirror.api import Mirror
from mirror.query.selection import Selection
from mirror.results import SubmissionReport
from mirror.values.errors import MirrorError, UnknownReferenceError
from mirror.web.browser import Browser
from mirror.web.parameters import OFF, ON, PARAMETERS


@contextmanager
def opened(request: Request) -> Iterator[tuple[Mirror, Browser]]:
    """For one request only: a connection belongs to one thread, and would block a takedown."""
    with Mirror(request.app.state.home) as mirror:
        yield mirror, Browser(mirror._store)


def find_report(mirror: Mirror, reference: str) -> SubmissionReport:
    """An unknown reference is the request's fault. Any other `MirrorError` is the store's."""
    try:
        return mirror.show(reference)
    except UnknownReferenceError as error:
        raise HTTPException(404, str(error)) from error


def selection_from(request: Request) -> Selection:
    """Empty fields, as a form sends them, filter nothing. A bad one answers 400."""
    query = request.query_params

    def several(name: str) -> list[str]:
        return [word for given in query.getlist(name) for word in given.split()]

    policy = query.get("policy") or None
    # Any other policy is a file, and a visitor must not choose what this machine opens.
    if policy not in (None, "permissive"):
        raise HTTPException(400, "The site supports only the policy `permissive`.")
    try:
        return Selection(
            words=several("q"),
            board=query.get("board") or None,
            gpu=query.get("gpu") or None,
            author=query.get("author") or None,
            language=query.get("language") or None,
            techniques=several("technique"),
            evidence=several("evidence"),
            outcome=several("outcome"),
            has_source=bool(_switch(request, "has_source")),
            no_cheats=bool(_switch(request, "no_cheats")),
            disputed=_switch(request, "disputed"),
            license_status=several("license"),
            policy=policy,
            sort=query.get("sort") or None,
            best_per_author=bool(_switch(request, "best")),
        )
    except MirrorError as error:
        raise HTTPException(400, str(error)) from error


def asked_in(request: Request, but: Collection[str] = ()) -> dict[str, list[str]]:
    """The parameters that another page of the same list keeps."""
    query = request.query_params
    kept = (name for name in query if name in PARAMETERS and name not in ("start", *but))
    given = {name: [*dict.fromkeys(filter(None, query.getlist(name)))] for name in kept}
    return {name: values for name, values in given.items() if values}


def require_order_of_time(selection: Selection) -> None:
    if selection.sort not in (None, "time"):
        raise HTTPException(400, "A ranking is in order of time, so `sort` can only be `time`.")


def _switch(request: Request, name: str) -> bool | None:
    given = request.query_params.get(name, "").lower()
    if given not in ("", *ON, *OFF):
        raise HTTPException(400, f"`{name}` must be 1 or 0.")
    return given in ON if given else None
