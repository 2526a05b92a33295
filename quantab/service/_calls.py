"""Requests as calls on a Stream or Fleet. The same requests with the same times have the same effect at any date."""

import enum
from datetime import datetime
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
            if type(given) is list:
                return self._predict_many(given, now) if kind is Kind.EVENTS else self._label_many(given, now)
            return self._predict(given, now) if kind is Kind.EVENTS else self._label(given, now)
        except (TypeError, ValueError) as error:
            raise Refusal(422, str(error)) from None

    def _predict(self, event: Any, now: float) -> dict[str, Any]:
        key = (event.key,) if self._keyed else ()
        label, probabilities = self.live.predict(*key, event.id, event.x, now if event.time is None else event.time)
        self._notice_timing(event, now)
        return {"label": label, "probabilities": probabilities}

    def _predict_many(self, events: list[Any], now: float) -> list[dict[str, Any]]:
        keys = ([event.key for event in events],) if self._keyed else ()
        times = [now if event.time is None else event.time for event in events]
        answers = self.live.predict_many(*keys, [event.id for event in events], [event.x for event in events], times)
        for event in events:
            self._notice_timing(event, now)
        return [{"label": label, "probabilities": probabilities} for label, probabilities in answers]

    def _notice_timing(self, event: Event, now: float) -> None:
        if event.time is not None:
            self.on_wall = False
        elif not self.on_wall:  # unless the clock doubts it, as it does one stray event among old times
            clock, _ = _core.clock_of(self.live)
            self.on_wall = clock is None or clock >= now

    def _label(self, given: Label, now: float) -> dict[str, Any]:
        return {"outcome": self.live.label(given.id, given.label, time=self._time_of(given, now), weight=given.weight)}

    def _label_many(self, labels: list[Label], now: float) -> list[dict[str, Any]]:
        outcomes = self.live.label_many(
            [given.id for given in labels],
            [given.label for given in labels],
            times=[self._time_of(given, now) for given in labels],
            weights=[given.weight for given in labels],
        )
        return [{"outcome": outcome} for outcome in outcomes]

    def _time_of(self, given: Label, now: float) -> float | datetime | None:
        return now if given.time is None and self.on_wall else given.time
