"""Error replies: a page, or under `/api` the problem details of RFC 9457."""

import logging
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mirror.output.serialization import to_json
from mirror.output.text import safe
from mirror.web.rendering import render


def refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    status = HTTPStatus(error.status_code)
    detail = "There is no page at this address." if error.detail == status.phrase else error.detail
    return _failure(request, status, detail)


def store_failed(request: Request, error: Exception) -> Response:
    # The message may name folders, which only the operator should see.
    logging.getLogger("uvicorn.error").error(safe(str(error)))
    detail = "The store could not be read. The output of `mirror serve` says why."
    return _failure(request, HTTPStatus.INTERNAL_SERVER_ERROR, detail)


def _failure(request: Request, status: HTTPStatus, detail: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        problem = {"status": status, "title": status.phrase, "detail": detail}
        return Response(to_json(problem), status, media_type="application/problem+json")
    return render("error.html", status, status=status, detail=detail)
