"""A monitor's readings as users get them. docs/health.md has the rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from quantab import _core


@dataclass(frozen=True, kw_only=True)
class FieldHealth:
    """Quantiles are by level, and a category has none. The shares are of recent events or values."""

    recent: dict[float, float]
    long_run: dict[float, float]
    missing: float
    repeated: float
    unseen: float


@dataclass(frozen=True, kw_only=True)
class Alarm:
    kind: str
    field: Any  # None for an alarm of the whole stream
    message: str


@dataclass(frozen=True, kw_only=True)
class Health:
    """The present state of a monitored stream or fleet. A score is None until there is something to take it from."""

    log_loss: float | None
    auc: float | None
    precision: dict[Any, float]
    recall: dict[Any, float]
    expected_accuracy: float | None
    label_delay: dict[float, float]
    label_delay_unit: str
    fields: dict[Any, FieldHealth]
    alarms: list[Alarm]


def health_from(reading: dict[str, Any]) -> Health:
    fields = {name: FieldHealth(**field) for name, field in reading["fields"].items()}
    kinds = reading["field_alarms"]
    alarms = [_field_alarm(kinds[name], name, field) for name, field in fields.items() if name in kinds]
    alarms += [Alarm(kind=kind, field=None, message=message) for kind, message in _stream_alarms(reading)]
    values = {**reading, "fields": fields, "alarms": alarms}
    return Health(**{name: values[name] for name in Health.__annotations__})


def _field_alarm(kind: str, name: Any, field: FieldHealth) -> Alarm:
    if kind == "missing":
        symptom = f"is missing from {field.missing:.0%} of recent events; check that it is still sent, under this name"
    elif kind == "frozen":
        symptom = "has kept one value for far longer than usual; check its source for a stale cache or a default"
    elif kind == "unseen":
        symptom = f"has new values in {field.unseen:.0%} of recent events; check whether its codes or spelling changed"
    else:
        symptom = f"now lies mostly {_span(field.recent)}, and used to lie {_span(field.long_run)}; check its unit"
    return Alarm(kind=kind, field=name, message=f"the field {_core.brief(name)} {symptom}")


def _span(quantiles: dict[float, float]) -> str:
    return f"from {min(quantiles.values(), default=0):.6g} to {max(quantiles.values(), default=0):.6g}"


def _stream_alarms(reading: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if reading["worse"]:
        yield "worse", "recent answers have proved worse than usual; check the fields, and what the labels mean"
    if reading["silence"]:
        yield "no_labels", f"no label has come in the last {reading['silence']:,} events; check what sends them"
    if reading["crowded_out"]:
        share = reading["crowded_out"]
        yield "dropping", f"{share:.0%} of recent events pushed out one that still awaited its label; raise capacity"
    elif reading["lost"]:
        share = reading["lost"]
        yield "dropping", f"{share:.0%} of recent labels found no event; check their ids, or raise capacity or ttl"


class Spell(NamedTuple):
    kind: str
    field: Any
    first_row: int
    last_row: int | None  # None while it lasts


class AlarmLog:
    """The alarms that a history would have raised, from its chunks in order. Rows count from 0."""

    def __init__(self, model: _core.Classifier) -> None:
        self.spells: list[Spell] = []
        self._monitor, self._scored = _core.Monitor(model), 0
        self._open: dict[tuple[str, Any], int] = {}  # places in `spells`

    def watch(self, X: Any) -> None:
        for rows, kinds in self._monitor.watch_history(X):
            raised, known = [(kind, field) for field, kind in kinds.items()], list(self._open)
            for alarm in dict.fromkeys([*known, *raised]):
                if alarm[1] is not None and (alarm in known) != (alarm in raised):
                    self._toggle(alarm, rows - 1)

    def score(self, classes: list[Any], probabilities: Any, truths: Any) -> None:
        """`truths` are places in `classes`, or -1. A label counts at its own row, not when it came."""
        table, places = np.asarray(probabilities, np.float64), np.asarray(truths, np.int64)
        for row in self._monitor.score_history(list(classes), table, places):
            self._toggle(("worse", None), self._scored + row)
        self._scored += len(places)

    def _toggle(self, alarm: tuple[str, Any], row: int) -> None:
        if alarm in self._open:
            place = self._open.pop(alarm)
            self.spells[place] = self.spells[place]._replace(last_row=row - 1)
        else:
            self._open[alarm] = len(self.spells)
            self.spells.append(Spell(*alarm, row, None))
