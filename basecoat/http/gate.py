"""What every request passes first: an id, the checks of Host, Origin, token and size, and one line in the log.

The log never holds a header, a query string, a body or an unknown path, so no token or session text can reach it.
"""

import base64
import logging
import os
import re
import time
import traceback
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from basecoat import templating
from basecoat.http.bearer import Role, Tokens
from basecoat.http.metrics import Metrics

MAX_BODY_BYTES = 10_000_000
REPORT = "/report"

_PUBLIC = ("/", "/healthz", "/openapi.json")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?")
_REQUEST_ID = re.compile(r"[A-Za-z0-9._:-]{1,64}")
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
]

log = logging.getLogger("basecoat.http")


def refusal(scope: Scope, error: HTTPException) -> Response:
    """Return an error as JSON, or as a page if a browser asked for the report."""
    body = {"error": error.detail, "request_id": scope["request_id"]}
    if scope["path"] == REPORT and "text/html" in Headers(scope=scope).get("accept", ""):
        page = templating.render("report/error.html.j2", status=error.status_code, **body)
        return HTMLResponse(page, error.status_code, error.headers)
    return JSONResponse(body, error.status_code, error.headers)


class Gate:
    """Middleware that checks each request, and puts its `request_id` and `role` in the scope."""

    def __init__(self, app: ASGIApp, tokens: Tokens, metrics: Metrics, routes: Collection[str]) -> None:
        self.app, self.tokens, self.metrics, self.routes = app, tokens, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()
        headers = Headers(scope=scope)
        status = 0
        id = scope["request_id"] = self._id(headers.get("x-request-id", ""))

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS, (b"x-request-id", id.encode())]
            await send(message)

        try:
            _check_site(headers)
            scope["role"] = None if scope["path"] in _PUBLIC else self._role(scope, headers)
            await self.app(scope, _limited(receive, headers), stamped)
        except HTTPException as error:
            await refusal(scope, error)(scope, receive, stamped)
        except Exception as error:
            # An exception's own message may quote the request.
            log.error("id=%s %s\n%s", id, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not status:
                await refusal(scope, HTTPException(500, "basecoat failed; see its log"))(scope, receive, stamped)
        route = scope["path"] if scope["path"] in self.routes else "other"
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self.metrics.requests.labels(route, status).inc()
        spent = 1000 * (time.perf_counter() - started)
        log.info("id=%s %s %s status=%d ms=%.1f role=%s", id, method, route, status, spent, scope.get("role") or "-")

    def _id(self, given: str) -> str:
        return given if _REQUEST_ID.fullmatch(given) and not self.tokens.appear_in(given) else os.urandom(8).hex()

    def _role(self, scope: Scope, headers: Headers) -> Role:
        """Return the role of the request's token, or raise a 401.

        A token given as a password opens only the report, since a browser sends passwords again by itself.
        A cookie would not do: browsers hand those to every other port on the same machine.
        """
        is_page = scope["path"] == REPORT
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        secret = offered.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        if is_page and scheme.lower() == "basic":
            secret = _password(offered)
        role = self.tokens.role(secret)
        if role:
            return role
        how = "give a token as the password" if is_page else "send `Authorization: Bearer TOKEN`"
        raise HTTPException(
            401,
            f"{how}; `basecoat serve` prints where the tokens are",
            {"WWW-Authenticate": f'{"Basic" if is_page else "Bearer"} realm="basecoat"'},
        )


def _password(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded).partition(b":")[2].strip()
    except ValueError:
        return b""


def _check_site(headers: Headers) -> None:
    """Refuse a foreign Host or Origin. A web page can point its own name at loopback, but cannot forge these."""
    host = headers.get("host", "").lower()
    if not _LOOPBACK.fullmatch(host):
        raise HTTPException(403, "the Host header must name 127.0.0.1 or localhost")
    if any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin")):
        raise HTTPException(403, "requests from other web origins are refused")


def _limited(receive: Receive, headers: Headers) -> Receive:
    """Wrap `receive` to refuse a long body: at once if its length is declared, else as soon as it is too long."""
    size = 0

    def check(size: int) -> None:
        if size > MAX_BODY_BYTES:
            raise HTTPException(413, f"the body is over {MAX_BODY_BYTES // 10**6} MB; send it in smaller batches")

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "the connection closed before the body ended")
        size += len(message.get("body", b""))
        check(size)
        return message

    check(int(headers.get("content-length", 0)))
    return counted
