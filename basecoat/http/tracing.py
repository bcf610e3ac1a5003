"""OpenTelemetry spans. They hold ids, counts and the privacy decision, and never any text.

Only the API is used, so they go nowhere unless the user sets up an SDK with an exporter.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from fastapi import Request
from opentelemetry import propagate, trace
from opentelemetry.trace import Span, SpanKind, StatusCode

from basecoat import __version__
from basecoat.sessions import privacy

_MAX_SESSIONS = 20


@contextmanager
def span(name: str, request: Request) -> Iterator[Span]:
    """Trace the work on a request, within the caller's trace if it names one."""
    with trace.get_tracer("basecoat", __version__).start_as_current_span(
        f"basecoat.{name}",
        context=propagate.extract(request.headers),
        kind=SpanKind.SERVER,
        attributes={"basecoat.request.id": request.scope["request_id"], "basecoat.role": request.scope["role"]},
        # An exception's message may quote the request.
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(StatusCode.ERROR)
            raise


def note_ingest(receipts: Sequence[Mapping[str, Any]], modes: set[str]) -> None:
    """Add to the current span what became of some events, and the privacy `modes` under which they were kept."""
    current = trace.get_current_span()
    if not current.is_recording():
        return
    sessions = sorted({privacy.name(receipt["session"]) for receipt in receipts})
    current.set_attributes(
        {
            "basecoat.session.ids": sessions[:_MAX_SESSIONS],
            "basecoat.events": len(receipts),
            "basecoat.events.stored": sum(receipt["stored"] for receipt in receipts),
            "basecoat.events.redacted": sum(receipt["redacted"] for receipt in receipts),
            "basecoat.privacy": sorted(modes),
        }
    )


def note_retrieval(session: str | None, stats: Mapping[str, Any]) -> None:
    """Add an answer's counts and privacy mode to the current span."""
    current = trace.get_current_span()
    if not current.is_recording():
        return
    current.set_attributes(
        {
            "basecoat.session.ids": [privacy.name(session)] if session else [],
            "basecoat.hits": stats["hits"],
            "basecoat.hits.omitted": stats["omitted"],
            "basecoat.tokens": stats["tokens"],
            "basecoat.privacy": [stats["privacy"]],
        }
    )
