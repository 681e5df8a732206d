"""Prometheus metrics. No label holds anything that a caller chose."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from ledger.webhooks.managing import Webhook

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
        of_webhooks: dict[str, Any] = {"labelnames": ["webhook"], "registry": own}
        self._behind = Gauge("ledger_webhook_behind", "Verdicts that a webhook has yet to pass.", **of_webhooks)
        self._lag = Gauge("ledger_webhook_behind_seconds", "The age of the oldest of those, or 0.", **of_webhooks)
        self._failures = Gauge("ledger_webhook_failures", "Failed tries since the last delivery.", **of_webhooks)

    def set_webhooks(self, webhooks: Sequence[Webhook]) -> None:
        now = datetime.now(UTC)
        for gauge in (self._behind, self._lag, self._failures):
            gauge.clear()
        for webhook in webhooks:
            self._behind.labels(webhook.name).set(webhook.behind)
            self._lag.labels(webhook.name).set((now - (webhook.waiting_since or now)).total_seconds())
            self._failures.labels(webhook.name).set(webhook.failures)
