from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from basecoat.http import app

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.fixture
def traced(project, monkeypatch):
    """A client of the routes, in this process, and the exporter that gets their spans."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    tokens = SimpleNamespace(role=lambda secret: "full", appear_in=lambda text: False)
    return TestClient(app.create(project.root, tokens, 1000), base_url="http://127.0.0.1"), exporter


def test_spans_hold_ids_counts_and_the_privacy_decision_and_no_text(project, traced):
    client, exporter = traced
    project.ws.remember("Zqfact: prices are in cents.", subject="zq:cents")
    events = [
        {"session": "s1", "id": "1", "role": "user", "text": "Zqtext for zq@example.com", "files": ["zq.py"]},
        {"session": "zq@example.com", "id": "2", "role": "user", "text": "Zqtext", "privacy": "block"},
    ]
    headers = {"X-Request-Id": "r-1", "traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
    client.post("/api/v1/experience", json=events, headers=headers)
    client.post("/api/v1/context", json={"query": "zqfact prices", "session": "s1", "privacy": "block"})
    assert client.post("/api/v1/context", json={"zqkey": "zqvalue"}).status_code == 422

    ingest, retrieval, refused = spans = exporter.get_finished_spans()
    assert [span.name for span in spans] == ["basecoat.ingest", "basecoat.retrieval", "basecoat.retrieval"]
    assert (ingest.context.trace_id, ingest.attributes["basecoat.request.id"]) == (int(TRACE, 16), "r-1")
    assert (ingest.attributes["basecoat.events"], ingest.attributes["basecoat.events.redacted"]) == (2, 2)
    assert ingest.attributes["basecoat.privacy"] == ("block", "redact")
    assert "s1" in ingest.attributes["basecoat.session.ids"]
    found = [retrieval.attributes[f"basecoat.{name}"] for name in ("session.ids", "hits", "privacy")]
    assert found == [("s1",), 1, ("block",)]
    assert not refused.status.is_ok
    assert "zq" not in "".join(span.to_json() for span in spans).lower()


def test_refs_filter_the_context(project, traced):
    project.ws.remember("Totals are rounded since PR #12.", subject="a:new")
    project.ws.remember("Totals are shown in bold.", subject="a:old")
    for asked in ({"refs": ["pr:12"]}, {"refs": ["#12"], "query": "totals"}):
        assert [hit["id"] for hit in traced[0].post("/api/v1/context", json=asked).json()["hits"]] == ["a:new"]
