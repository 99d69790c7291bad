"""What every request must pass, and the headers that every reply carries."""

from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")

_HEADERS = {
    # Should escaping ever fail, a submission's text still cannot run, load or send anything.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    # A source that is taken down must not live on in a cache. Nor may Back bring up a form as it
    # was last filled in, over the rows of the search before.
    "Cache-Control": "no-store",
}


class RequestGuard:
    """Keeps the site read-only, and answers only under the names in `hosts` (None for any)."""

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        # Another site can point its own name at 127.0.0.1, and its scripts could then read this.
        name = Headers(scope=scope).get("host", "").lower()
        without_port, _, port = name.rpartition(":")
        if (
            self._hosts is not None
            and (without_port if port.isdigit() else name) not in self._hosts
        ):
            names = ", ".join(self._hosts)
            return PlainTextResponse(f"This site answers only under the names {names}.\n", 400)
        if scope["method"] not in ("GET", "HEAD"):
            return PlainTextResponse("This site is read-only.\n", 405, {"Allow": "GET, HEAD"})
        return None
