"""The pages for what cannot be shown."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mirror.values.errors import UnknownReferenceError
from mirror.web.rendering import render
from mirror.wording import safe


@contextmanager
def looking_up() -> Iterator[None]:
    """An unknown reference is the request's fault. Any other `MirrorError` is the store's."""
    try:
        yield
    except UnknownReferenceError as error:
        raise HTTPException(HTTPStatus.NOT_FOUND, str(error)) from error


def refused(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    status = HTTPStatus(error.status_code)
    detail = "There is no page at this address." if error.detail == status.phrase else error.detail
    return render("error.html", status, status=status, detail=detail)


def store_failed(_: Request, error: Exception) -> Response:
    # The message may name folders, which are the operator's business.
    logging.getLogger("uvicorn.error").error(safe(str(error)))
    status = HTTPStatus.INTERNAL_SERVER_ERROR
    detail = "The store could not be read. The output of `mirror serve` says why."
    return render("error.html", status, status=status, detail=detail)
