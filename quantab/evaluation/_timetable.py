"""When each row of history happened and when its label arrived, checked as the rows come."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.evaluation import _clock

Timing = Literal["rows", "times", "label_times"]
Delay = float | timedelta | np.timedelta64

_MOST_SECONDS = 1e11  # the year 5138; epoch times in milliseconds are past it


@dataclass(frozen=True)
class Moments:
    """Some rows' times, and their labels'. `ticks` and `arrivals` compare exactly as those do."""

    times: _clock.Times
    label_times: _clock.Times | None
    ticks: NDArray[np.int64]
    arrivals: NDArray[np.int64]


class Timetable:
    """`timing` says when labels arrive: `delay` rows later, `delay` in time later, or at their own times."""

    def __init__(self, delay: Delay, timing: Timing) -> None:
        if timing not in ("rows", "times", "label_times"):
            raise ValueError(f"unknown timing {timing!r}")
        self._in_seconds = isinstance(delay, timedelta | np.timedelta64)
        if timing == "rows" and self._in_seconds:
            raise ValueError(f"a delay of {delay} is a duration, so it needs times")
        if timing == "label_times" and not (isinstance(delay, int) and delay == 1):
            raise ValueError(f"give delay or label_times, not both; got delay={delay!r}")
        self.timing = timing
        self.delay = _core.as_seconds(delay, "delay") if timing == "times" else _core.as_count(delay, "delay", 0, 2**61)
        if self.delay < 0:
            raise ValueError(f"delay must not be negative, got {delay!r}")
        self.latest: tuple[bool, int] | None = None  # whether the times are dates, and the last one's ticks

    def read(self, times: Any, label_times: Any, labelled: NDArray[np.bool_], first_row: int) -> Moments:
        """Changes nothing; `keep` follows once the rows have been taken."""

        def refuse(faults: NDArray[np.bool_], shown: _clock.Times, rule: str) -> None:
            if faults.any():
                row = int(faults.argmax())
                raise _core.in_row(ValueError(f"{rule}, got {shown.show(row)}"), first_row + row)

        clock = _clock.read_times(times, "times")
        due = _clock.read_times(label_times, "label_times") if self.timing == "label_times" else clock
        if due.values.dtype != clock.values.dtype:
            clock, due = clock.as_floats(), due.as_floats()
        ticks = clock.ticks()
        check_length("times", len(ticks), len(labelled))
        refuse(clock.missing(), clock, "times must all be given and finite")
        refuse(np.append(False, ticks[1:] < ticks[:-1]), clock, "times must not go backwards")
        if self.latest is not None and len(ticks):
            if self.latest[0] != clock.dated:
                raise ValueError("times must be all numbers or all datetimes")
            refuse(ticks[:1] < self.latest[1], clock, "times must not go backwards")
        if self._in_seconds and not clock.dated:
            rule = "a timedelta needs times that are datetimes or seconds; for finer units give delay as a number"
            refuse(np.abs(clock.values) > _MOST_SECONDS, clock, rule)
        if self.timing != "label_times":
            return Moments(clock, None, ticks, clock.ticks(self.delay))
        arrivals = due.ticks()
        check_length("label_times", len(arrivals), len(labelled))
        refuse(due.missing() & labelled, due, "label_times must be given for each row that has a label")
        if due.dated != clock.dated and labelled.any():
            raise TypeError("times and label_times must be both numbers or both datetimes")
        refuse((arrivals < ticks) & labelled, due, "label_times must not come before the row's own time")
        return Moments(clock, due, ticks, arrivals)

    def keep(self, moments: Moments | None) -> None:
        if moments is not None and len(moments.ticks):
            self.latest = moments.times.dated, int(moments.ticks[-1])

    def restore(self, latest: Any) -> None:
        if latest is not None:
            dated, ticks = latest
            self.latest = bool(dated), int(np.int64(ticks))


def check_length(name: str, found: int, rows: int) -> None:
    if found != rows:
        raise ValueError(f"y has {rows:,} rows, but {name} has {found:,}")
