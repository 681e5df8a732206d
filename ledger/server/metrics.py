"""Prometheus metrics. No label holds anything that a caller chose."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Histogram(
            "ledger_request_seconds", "Time to answer.", ("method", "route", "status"), buckets=_SECONDS, registry=own
        )
        self.events = Counter("ledger_events", "Callers' events, by what became of them.", ("outcome",), registry=own)
        self.commits = Histogram(
            "ledger_commit_batches", "Batches that shared a commit.", buckets=(1, 2, 4, 8, 16, 32, 128), registry=own
        )
        self.waiting = Gauge("ledger_waiting", "Requests that wait or run, by queue.", ("queue",), registry=own)
        self.position = Gauge("ledger_position", "The end of the log.", registry=own)
        self.clock_fault = Gauge("ledger_clock_fault", "1 while the log is ahead of this clock.", registry=own)
        self.ticked = Gauge("ledger_tick_timestamp_seconds", "When today was last found sealed.", registry=own)
