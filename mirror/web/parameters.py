"""The parameters that addresses take. One table checks each request and describes the API."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from http import HTTPStatus
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mirror.output.text import short
from mirror.query.selection import SORTS
from mirror.values.evidence import Level, Outcome
from mirror.values.licenses import LicenseStatus
from mirror.values.techniques import LANGUAGES

_Endpoint = TypeVar("_Endpoint", bound=Callable[..., object])

ON, OFF = ("1", "on", "true"), ("0", "false")
# What other sites add to a link, and scripts to get past a cache. None is meant as a filter.
_PASSED_OVER = ("_", "utm_", "fbclid", "gclid")


@dataclass(frozen=True)
class Parameter:
    meaning: str
    #: Empty if it is free text.
    choices: Sequence[str] = ()
    is_repeated: bool = False


def _switch(meaning: str) -> Parameter:
    return Parameter(meaning, (*ON, *OFF))


FILTERS = {
    "q": Parameter("Words that the source holds. A last `*` matches any ending.", is_repeated=True),
    "board": Parameter("A board's name."),
    "gpu": Parameter("A GPU model, or one of its runners."),
    "author": Parameter("An author's exact name."),
    "language": Parameter("A language that the source uses.", tuple(LANGUAGES)),
    "technique": Parameter("All of these, each a name or `name=value`.", is_repeated=True),
    "evidence": Parameter("Any of these. `reproduced` includes `replicated`.", tuple(Level), True),
    "outcome": Parameter("Any of these outcomes of the deciding run.", tuple(Outcome), True),
    "license": Parameter("Any of these licence statuses.", tuple(LicenseStatus), True),
    "policy": Parameter("Only what this policy allows.", ("permissive",)),
    "has_source": _switch("Only those whose source is mirrored."),
    "no_cheats": _switch("Only those with no sign of cheating, and not disqualified."),
    "disputed": _switch("Only those that are disputed, or only those that are not."),
    "best": _switch("In each ranking, only each author's fastest match."),
}
PARAMETERS = FILTERS | {
    "sort": Parameter("The order. A ranking's is always `time`.", SORTS),
    "start": Parameter("How many items to skip."),
    "count": Parameter("Count the total even if that is slow.", ("all",)),
    "ranking": Parameter("A ranking's `cohort`."),
    "include": Parameter("Add the text, and the diff from the previous one.", ("source",)),
    "against": Parameter("The submission to compare with."),
}
OF_SUBMISSIONS = (*FILTERS, "sort", "start", "count")


def takes(*names: str) -> Callable[[_Endpoint], _Endpoint]:
    """Declares an endpoint's parameters. One that declares none takes none."""

    def declare(endpoint: _Endpoint) -> _Endpoint:
        vars(endpoint)["takes"] = names
        return endpoint

    return declare


def taken_by(endpoint: Callable[..., object]) -> Sequence[str]:
    return getattr(endpoint, "takes", ())


def strict(route: Route) -> Route:
    """If a misspelt filter were ignored, its user would take unfiltered rows for the answer."""

    @wraps(route.endpoint)
    def endpoint(request: Request) -> Response:
        _check(request, taken_by(route.endpoint))
        response: Response = route.endpoint(request)
        return response

    return Route(route.path, endpoint, name=route.name)


def _check(request: Request, known: Collection[str]) -> None:
    query = request.query_params
    for name in query:
        if name in known:
            if len(set(query.getlist(name))) > 1 and not PARAMETERS[name].is_repeated:
                raise HTTPException(HTTPStatus.BAD_REQUEST, f"`{name}` takes one value.")
        elif not name.startswith(_PASSED_OVER):
            near = get_close_matches(name, known, n=1)
            advice = f"Did you mean `{near[0]}`? " if near else ""
            advice += f"This address takes {', '.join(known) or 'none'}."
            said = f"There is no parameter {short(name)!r} here. {advice}"
            raise HTTPException(HTTPStatus.BAD_REQUEST, said)
