"""The site: its pages, its JSON and its files, behind one guard."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from anyio.to_thread import current_default_thread_limiter
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from mirror.values.errors import MirrorError
from mirror.web import (
    api,
    board_pages,
    errors,
    overview_pages,
    search_page,
    submission_pages,
)
from mirror.web.guards import LOOPBACK_NAMES, RequestGuard
from mirror.web.parameters import strict

_THREADS = 4


def create_app(home: Path, *, hosts: Collection[str] | None = LOOPBACK_NAMES) -> Starlette:
    """The site of the store in `home`. It answers under the names in `hosts`, or any for None."""
    modules = (board_pages, submission_pages, search_page, overview_pages, api)
    app = Starlette(
        routes=[
            *(strict(route) for module in modules for route in module.routes),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(RequestGuard, hosts=hosts)],
        exception_handlers={HTTPException: errors.refused, MirrorError: errors.store_failed},
        lifespan=_with_few_threads,
    )
    app.state.home = home
    return app


@asynccontextmanager
async def _with_few_threads(_: Starlette) -> AsyncIterator[None]:
    """Pages are made in Python, so more threads would only take the GIL from each other."""
    current_default_thread_limiter().total_tokens = _THREADS
    yield
