"""What `/metrics` shows. No label holds anything that a client sent."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

_SECONDS = (0.001, 0.002, 0.004, 0.008, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """One server's counters, gauges and histograms, in a registry of their own."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, namespace="basecoat", registry=registry)

        def gauge(name: str, text: str) -> Gauge:
            return Gauge(name, text, namespace="basecoat", registry=registry)

        def seconds(name: str, text: str) -> Histogram:
            return Histogram(name, text, namespace="basecoat", unit="seconds", buckets=_SECONDS, registry=registry)

        self.requests = counter("http_requests", "Requests, by route and status.", "route", "status")
        self.ingested = counter("ingested_events", "Events written to the journal, repeats included.")
        self.redactions = counter("redactions", "Events whose text was redacted, withheld or clipped.")
        self.failures = counter("summary_failures", "Passes over the journal that failed.")
        self.ingest = seconds("ingest", "Time to make a request's events durable.")
        self.retrieval = seconds("retrieval", "Time to answer a request for context.")
        self.summary = seconds("summary", "Time to store, summarise and index the waiting events.")
        self.backlog = gauge("journal_backlog", "Events that are durable but not yet searchable.")
        self.units = gauge("units", "Experience units in the store.")
        self.quality = gauge("unit_quality", "Mean quality of the units, from 0 to 1.")
