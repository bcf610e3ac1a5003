"""The routes, and the OpenAPI document that describes them."""

import asyncio
import codecs
import json
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from basecoat import __version__
from basecoat.errors import BasecoatError, UnsafeError, UsageError
from basecoat.http import schemas, tracing
from basecoat.http.bearer import Tokens
from basecoat.http.gate import REPORT, Gate, refusal
from basecoat.http.intake import MAX_EVENTS, Intake
from basecoat.http.metrics import Metrics
from basecoat.http.retrieval import Retrieval
from basecoat.model import one_line
from basecoat.workspace import Workspace

_PATIENCE_MS = 3000
# FastAPI's own spans and logs would hold URLs and the messages of exceptions.
_NO_TELEMETRY: Any = {"tracing": False, "metrics": False, "logs": False}
_REFUSALS = {
    401: "No token, or a wrong one.",
    403: "A foreign Host or Origin, or the read-only token where it may not be used.",
    413: "The body is too large.",
    422: "The request is malformed.",
    429: "Too many events are waiting; see Retry-After.",
    503: "The repository cannot be used now, as with a full disk or a broken settings file.",
}


def create(root: Path, tokens: Tokens, max_backlog: int) -> FastAPI:
    """Return the application for one working tree. Searches take turns on one thread, and reports on another."""
    metrics = Metrics()
    intake, retrieval = Intake(root, metrics, max_backlog), Retrieval(root)
    searching, reporting = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        intake.start()
        searching.submit(retrieval.warm_up)
        yield
        intake.stop()

    async def catch_up(asked: schemas.Question) -> None:
        """If only events that are not yet indexed may answer a query, wait for them, for half of `time_ms` at most."""
        indexed = intake.awaited(asked.query, asked.session)
        if indexed and not await _on(searching, lambda: retrieval.is_answered(asked)):
            patience_ms = asked.time_ms / 2 if asked.time_ms else _PATIENCE_MS
            await asyncio.to_thread(indexed.wait, patience_ms / 1000)

    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(
        title="basecoat",
        version=__version__,
        lifespan=lifespan,
        telemetry=_NO_TELEMETRY,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )

    @app.post("/api/v1/experience", **_described(schemas.Receipt, _experience_body(), 413, 429))
    async def experience(request: Request) -> Response:
        """Store one event or many. The answer comes once they are on disk; if one is malformed, none is stored."""
        with tracing.span("ingest", request):
            _require_owner(request, "store events")
            return _json(await run_in_threadpool(intake.store, await request.body()))

    @app.post("/api/v1/context", **_described(schemas.Answer, schemas.Question.model_json_schema(), 413))
    async def context(request: Request) -> Response:
        """Search every tier, as `basecoat lookup` does."""
        with tracing.span("retrieval", request):
            body = await request.body()
            asked = schemas.Question.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
            role, started = request.scope["role"], time.perf_counter()
            with metrics.retrieval.time():
                if role == "full" and asked.privacy != "block":
                    await catch_up(asked)
                answer = await _on(searching, lambda: retrieval.answer(asked, role, intake.backlog, started))
            tracing.note_retrieval(asked.session, answer["stats"])
            return _json(answer)

    @app.get(REPORT, response_class=HTMLResponse, **_described())
    async def report(request: Request, private: bool = False) -> Response:
        """The report as of now. `private` adds session text and personal memories."""
        if private:
            _require_owner(request, "see the private report")
        return HTMLResponse(await _on(reporting, lambda: Workspace(root).report_text(private=private)))

    @app.get("/metrics", response_class=PlainTextResponse, **_described())
    def prometheus() -> Response:
        """Metrics in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz", openapi_extra={"security": []})
    async def health() -> schemas.Health:
        """Whether the server is up. It needs no token."""
        return schemas.Health(status="ok", version=__version__)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse(REPORT)

    for kind in (HTTPException, RequestValidationError, ValidationError, BasecoatError, OSError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Gate, tokens, metrics, {getattr(route, "path", "") for route in app.routes})
    _complete(app.openapi())
    return app


def _complete(document: dict[str, Any]) -> None:
    """Add to the OpenAPI document what FastAPI cannot see: the tokens, and the form of an event."""
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["components"]["schemas"]["Event"] = schemas.Event.model_json_schema()
    document["security"] = [{"token": []}]


def _experience_body() -> dict[str, Any]:
    event = {"$ref": "#/components/schemas/Event"}
    return {"anyOf": [event, {"type": "array", "items": event, "minItems": 1, "maxItems": MAX_EVENTS}]}


def _described(answer: type | None = None, body: dict[str, Any] | None = None, *statuses: int) -> dict[str, Any]:
    """Return a route's OpenAPI arguments.

    Routes read their own bodies, so that any Content-Type will do and events have one validator everywhere.
    """
    codes = sorted((401, 403, 422, 503, *statuses))
    refusals = {code: {"description": _REFUSALS[code]} for code in codes}
    if not answer:
        return {"responses": refusals}
    return {
        "response_model": answer,
        "responses": {code: said | {"model": schemas.Refusal} for code, said in refusals.items()},
        "openapi_extra": {"requestBody": {"required": True, "content": {"application/json": {"schema": body}}}},
    }


async def _on(thread: ThreadPoolExecutor, work: Callable[[], Any]) -> Any:
    return await asyncio.wrap_future(thread.submit(work))


def _json(value: object) -> Response:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return Response(text.encode(errors="replace"), media_type="application/json")


def _require_owner(request: Request, action: str) -> None:
    if request.scope["role"] != "full":
        raise HTTPException(403, f"the read-only token cannot {action}")


async def _refuse(request: Request, error: Exception) -> Response:
    """Turn an error into a response. It never quotes an invalid value, which could be a secret."""
    if isinstance(error, ValidationError | RequestValidationError):
        faults = [f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors()[:5]]
        error = HTTPException(422, one_line("; ".join(faults), 600))
    elif not isinstance(error, HTTPException):
        status = 422 if isinstance(error, UsageError | UnsafeError) else 503
        error = HTTPException(status, one_line(str(error).encode(errors="replace").decode(), 600))
    return refusal(request.scope, error)
