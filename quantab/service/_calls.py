"""Requests as calls on a Stream or Fleet. The same requests with the same times have the same effect at any date."""

import enum
from collections.abc import Callable
from typing import Any

from quantab import Fleet, _core
from quantab.service._bodies import Event, KeyedEvent, Label, Reader, Refusal


class Kind(enum.IntEnum):
    """The numbers are in users' journals."""

    EVENTS = 1
    LABELS = 2
    TICK = 3  # time has passed, with no request to say so


class Calls:
    """`now` is when a request came. It stands in for the wall clock, which the live object never reads.

    It is the time of an event that brings none. While the events are timed so (`on_wall`), it is also that of labels
    and ticks. Otherwise the senders' times rule, and these may lie far in the past.
    """

    def __init__(self, live: Any, on_wall: bool) -> None:
        self.live, self.on_wall, self._keyed = live, on_wall, isinstance(live, Fleet)
        self.readers = {Kind.EVENTS: Reader(KeyedEvent if self._keyed else Event), Kind.LABELS: Reader(Label)}

    @property
    def needs_ticks(self) -> bool:
        return bool(self.on_wall and self.live.ttl and self.live.stats.pending)

    def make(self, kind: Kind, given: Any, now: float) -> Any:
        """Give the answer to what a reader has read, or raise a Refusal."""
        try:
            if kind is Kind.TICK:
                return self.live.advance(now)
            call = self._predict if kind is Kind.EVENTS else self._label
            if type(given) is not list:
                return call(given, now)
            self._check(kind, given)
        except (TypeError, ValueError) as error:
            raise Refusal(422, str(error)) from None
        return _each(call, given, now)

    def _check(self, kind: Kind, items: list[Any]) -> None:
        if kind is Kind.LABELS:
            _core.check_labels(self.live, [(item.id, item.label, item.weight) for item in items])
        else:
            keys = [item.key for item in items] if self._keyed else [None] * len(items)
            _core.check_events(self.live, keys, [item.x for item in items])

    def _predict(self, event: Any, now: float) -> dict[str, Any]:
        time = now if event.time is None else event.time
        if self._keyed:
            label, probabilities = self.live.predict(event.key, event.id, event.x, time)
        else:
            label, probabilities = self.live.predict(event.id, event.x, time)
        if event.time is not None:
            self.on_wall = False
        elif not self.on_wall:  # unless the clock doubts it, as it does one stray event among old times
            clock, _ = _core.clock_of(self.live)
            self.on_wall = clock is None or clock >= now
        return {"label": label, "probabilities": probabilities}

    def _label(self, given: Label, now: float) -> dict[str, Any]:
        time = now if given.time is None and self.on_wall else given.time
        return {"outcome": self.live.label(given.id, given.label, time=time, weight=given.weight)}


def _each(call: Callable[[Any, float], Any], items: list[Any], now: float) -> list[Any]:
    answers = []
    try:
        for item in items:
            answers.append(call(item, now))
    except (TypeError, ValueError) as error:
        # The check cannot foresee a refusal that the list itself brings about, as by pushing out a key.
        row = len(answers)
        raise Refusal(
            409 if row else 422, f"row {row}: {error}{'; the rows before it were taken' * (row > 0)}"
        ) from None
    return answers
