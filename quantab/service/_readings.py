"""The routes that only read."""

import dataclasses
import threading
import time
from collections.abc import Iterator
from typing import Any

import prometheus_client
from prometheus_client.core import CounterMetricFamily

from quantab.integrations.prometheus import Collector
from quantab.service import _page
from quantab.service._http import Response, as_json
from quantab.service._store import Store

FAULTS = {
    "failed_saves": "Snapshots that the server could not write.",
    "unwritten_requests": "Requests that were refused because the journal could not be written.",
}
HEADERS = ((b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff"))


class Readings:
    def __init__(self, store: Store) -> None:
        self._store, self._live = store, store.calls.live
        self._history, self._history_lock = _page.History(), threading.Lock()
        self._collector = Collector(self._live)
        self.routes = {"/": self._status_page, "/stats": self._stats, "/metrics": self._metrics}

    def note_history(self) -> None:
        stats, health = self._live.stats, self._live.health
        with self._history_lock:
            self._history.add(time.time(), stats, health)

    def _status_page(self) -> Response:
        with self._history_lock:
            page = _page.render(self._live.stats, self._live.health, self._history)
        policy = (b"content-security-policy", _page.CONTENT_SECURITY_POLICY.encode())
        return Response(page.encode("utf-8", "replace"), b"text/html; charset=utf-8", headers=(*HEADERS, policy))

    def _stats(self) -> Response:
        faults = {name: getattr(self._store, name) for name in FAULTS}
        stats = {**dataclasses.asdict(self._live.stats), **faults, "health": _plain(self._live.health)}
        return Response(as_json(stats), headers=HEADERS)

    def _metrics(self) -> Response:
        text = prometheus_client.generate_latest(self)
        return Response(text, b"text/plain; version=0.0.4; charset=utf-8", headers=HEADERS)

    def collect(self) -> Iterator[prometheus_client.Metric]:
        yield from self._collector.collect()
        for name, meaning in FAULTS.items():
            yield CounterMetricFamily(f"quantab_{name}", meaning, getattr(self._store, name))


def _plain(value: Any) -> Any:
    """A state that was made in Python may have fields with names that JSON has no form for."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else repr(value)
