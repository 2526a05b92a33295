"""The `stats` and `health` of streams and fleets as Prometheus metrics."""

from collections.abc import Iterator, Mapping
from typing import Any

from quantab import _core
from quantab._health import Health
from quantab.fleet import Fleet
from quantab.integrations._common import missing_extra
from quantab.integrations._spelling import spellings

try:
    from prometheus_client import registry
    from prometheus_client.core import Metric
except ModuleNotFoundError as error:
    raise missing_extra(error, "prometheus") from error

__all__ = ["Collector"]

_COUNTERS = {
    "events": "Events classified.",
    "scored": "Events scored against a label, or against the default label.",
    "defaulted": "Events that reached the ttl with no label, and took the default.",
    "dropped": "Events forgotten before their label came.",
    "duplicate_labels": "Labels that repeated an earlier one.",
    "conflicting_labels": "Labels that contradicted an earlier one.",
    "unknown_labels": "Labels for no remembered event.",
    "late_labels": "Labels that came after their event had been settled.",
    "wild_times": "Times far ahead of the others, which the clock ignored.",
}
_GAUGES = {
    # Prometheus would take a counter that relabel lowers for one that had started over.
    "correct": "Scored events whose guess was right.",
    "wrong": "Scored events whose guess was wrong.",
    "pending": "Events that await their label.",
    "early_labels": "Labels that await their event.",
    "capacity": "The most events that are remembered.",
    "keys": "Keys of the fleet.",
    "accuracy": "Accuracy over all scored events.",
    "recent_accuracy": "Accuracy over about the last hundred labels.",
    "expected_accuracy": "The accuracy that the recent probabilities promise.",
    "log_loss": "Log loss over recent labelled events.",
    "auc": "AUC over recent labelled events.",
    "precision": "A class's precision over recent labelled events.",
    "recall": "A class's recall over recent labelled events.",
    "label_delay_seconds": "Recent percentiles of how late labels come, in seconds.",
    "label_delay_events": "Recent percentiles of how late labels come, in events.",
    "field_recent": "Recent percentiles of a field's values.",
    "field_long_run": "Long-run percentiles of a field's values.",
    "field_missing_ratio": "The share of recent events that lack a field.",
    "field_repeated_ratio": "The share of a field's recent values that repeat the one before.",
    "field_unseen_ratio": "The share of a field's recent values that had not been seen.",
    "alarms": "Alarms that are raised now.",
    "alarm": "1 for each alarm that is raised now.",
}

_Reading = tuple[str, dict[str, str], float | None]  # a metric's name, its labels and its value


class Collector(registry.Collector):
    """Reads a `Stream` or `Fleet` at each scrape. Several go in one dict, whose names become the label `stream`."""

    def __init__(self, stream: Any) -> None:
        if isinstance(stream, Mapping):
            names = spellings(stream)
            self._streams = [({"stream": names[name]}, live) for name, live in stream.items()]
        else:
            self._streams = [({}, stream)]
        for _, live in self._streams:
            if not hasattr(live, "stats"):
                raise TypeError(f"stream must be a Stream, a Fleet or a dict of them, got {_core.brief(live)}")

    def describe(self) -> Iterator[Metric]:
        """Every name, so that a registry refuses a second collector, whose metrics would spoil the scrape."""
        return iter(_families().values())

    def collect(self) -> Iterator[Metric]:
        families = _families()
        for own_labels, live in self._streams:
            for name, labels, value in _readings(live):
                if value is not None:
                    sample = families[name].name + "_total" * (name in _COUNTERS)
                    families[name].add_sample(sample, own_labels | labels, value)
        return (family for family in families.values() if family.samples)


def _families() -> dict[str, Metric]:
    return {
        name: Metric(f"quantab_{name}", meaning, kind)
        for kind, meanings in (("counter", _COUNTERS), ("gauge", _GAUGES))
        for name, meaning in meanings.items()
    }


def _readings(live: Any) -> Iterator[_Reading]:
    stats = live.stats
    for name in ("events", "defaulted", "dropped", "wild_times", "correct", "wrong", "pending"):
        yield name, {}, getattr(stats, name)
    yield "scored", {}, stats.correct + stats.wrong
    yield "duplicate_labels", {}, stats.duplicates
    yield "conflicting_labels", {}, stats.conflicts
    yield "unknown_labels", {}, stats.unknown
    yield "late_labels", {}, stats.late
    yield "early_labels", {}, stats.early
    yield "accuracy", {}, stats.accuracy
    yield "recent_accuracy", {}, stats.recent_accuracy
    yield "capacity", {}, live.capacity
    if isinstance(live, Fleet):
        yield "keys", {}, len(live)
    if (health := getattr(live, "health", None)) is not None:
        yield from _scores(health)
        yield from _fields_and_alarms(health)


def _scores(health: Health) -> Iterator[_Reading]:
    for name in ("expected_accuracy", "log_loss", "auc"):
        yield name, {}, getattr(health, name)
    classes = spellings([*health.precision, *health.recall])
    for name, by_class in (("precision", health.precision), ("recall", health.recall)):
        yield from ((name, {"class": classes[label]}, score) for label, score in by_class.items())
    yield from _percentiles(f"label_delay_{health.label_delay_unit}", {}, health.label_delay)


def _fields_and_alarms(health: Health) -> Iterator[_Reading]:
    names = spellings([*health.fields, *(alarm.field for alarm in health.alarms if alarm.field is not None)])
    for name, field in health.fields.items():
        labels = {"field": names[name]}
        yield from _percentiles("field_recent", labels, field.recent)
        yield from _percentiles("field_long_run", labels, field.long_run)
        for share in ("missing", "repeated", "unseen"):
            yield f"field_{share}_ratio", labels, getattr(field, share)
    yield "alarms", {}, len(health.alarms)
    for alarm in health.alarms:
        yield "alarm", {"kind": alarm.kind} | ({} if alarm.field is None else {"field": names[alarm.field]}), 1


def _percentiles(name: str, labels: dict[str, str], quantiles: Mapping[float, float]) -> Iterator[_Reading]:
    """Prometheus keeps the label `quantile` for summaries, which need a sum and a count."""
    return ((name, labels | {"percentile": f"{100 * p:g}"}, value) for p, value in quantiles.items())
