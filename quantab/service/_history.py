"""The past that the status page draws, in memory that does not grow with it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from quantab._health import Health
from quantab.stream import Stats

OLDEST = 30 * 86_400
LEAST_GAP = 1.0
DETAIL = 100  # readings lie up to a hundredth of their age apart, so that a chart of any span has as many
THIN_EVERY = 64
ENDED_ALARMS = 10


@dataclass(frozen=True, slots=True)
class Reading:
    time: float
    events: int
    scored: int
    accuracy: float | None
    expected_accuracy: float | None
    log_loss: float | None
    auc: float | None
    usual_delay: float | None
    long_delay: float | None
    in_alarm: bool  # at any time since the reading before


@dataclass(frozen=True, slots=True)
class EndedAlarm:
    kind: str
    field: Hashable
    start: float
    end: float


class History:
    """`add` replaces what it changes, so another thread may draw it meanwhile."""

    def __init__(self) -> None:
        self.readings: tuple[Reading, ...] = ()
        self.raised: dict[tuple[str, Hashable], float] = {}  # since when, by kind and field
        self.ended: tuple[EndedAlarm, ...] = ()
        self._added = 0

    def add(self, time: float, stats: Stats, health: Health | None) -> None:
        """`time` is in seconds since 1970."""
        alarms = [(alarm.kind, alarm.field) for alarm in health.alarms] if health else []
        raised = {alarm: min(time, self.raised.get(alarm, time)) for alarm in alarms}
        ended = (EndedAlarm(*alarm, start, time) for alarm, start in self.raised.items() if alarm not in raised)
        self.raised, self.ended = raised, (*self.ended, *ended)[-ENDED_ALARMS:]

        readings = self.readings
        if readings and time < readings[-1].time:  # the clock was set back
            readings = tuple(reading for reading in readings if reading.time < time)
        readings += (_reading(time, stats, health),)
        self._added += 1
        self.readings = readings if self._added % THIN_EVERY else _thinned(readings)


def _reading(time: float, stats: Stats, health: Health | None) -> Reading:
    counts = time, stats.events, stats.correct + stats.wrong, stats.recent_accuracy
    if health is None:
        return Reading(*counts, None, None, None, None, None, False)
    delays = health.label_delay.get(0.5), health.label_delay.get(0.99)
    return Reading(*counts, health.expected_accuracy, health.log_loss, health.auc, *delays, bool(health.alarms))


def _thinned(readings: tuple[Reading, ...]) -> tuple[Reading, ...]:
    """A reading goes if its neighbours are close enough without it. The later one inherits its alarm."""
    now = readings[-1].time
    kept: list[Reading] = []
    for reading in readings:
        age = now - reading.time
        if len(kept) > 1 and reading.time - kept[-2].time <= max(LEAST_GAP, age / DETAIL):
            kept[-1] = replace(reading, in_alarm=True) if kept[-1].in_alarm else reading
        elif age <= OLDEST:
            kept.append(reading)
    return tuple(kept)
