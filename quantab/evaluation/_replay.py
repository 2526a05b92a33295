"""The engine under `evaluate` and `quantab run`: history comes in chunks, and labels still due wait in between."""

import sys
from collections import Counter
from datetime import timedelta
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs.arrays import Coded
from quantab.evaluation import _clock
from quantab.evaluation._report import Guesses, Report
from quantab.snapshot._kinds import kind

Timing = Literal["rows", "times", "label_times"]
Delay = float | timedelta | np.timedelta64

_MOST_SECONDS = 1e11  # the year 5138; epoch times in milliseconds are past it


@kind("Replay")
class Replay(_core.ReplayBase):
    """`timing` says when labels arrive: `delay` rows later, `delay` in time later, or at their own times."""

    def __init__(
        self, model: Any, *, delay: Delay = 1, timing: Timing = "rows", keyed: bool = False, self_train: bool = False
    ) -> None:
        if timing not in ("rows", "times", "label_times"):
            raise ValueError(f"unknown timing {timing!r}")
        if timing == "rows" and isinstance(delay, timedelta | np.timedelta64):
            raise ValueError(f"a delay of {delay} is a duration, so it needs times")
        if timing == "label_times" and not (isinstance(delay, int) and delay == 1):
            raise ValueError(f"give delay or label_times, not both; got delay={delay!r}")
        rows = delay if timing == "rows" else 1
        super().__init__(model, delay=rows, in_order=timing != "label_times", keyed=keyed, self_train=self_train)
        self.timing = timing
        self.delay = _core.as_seconds(delay, "delay") if timing == "times" else int(rows)  # type: ignore[arg-type]
        if self.delay < 0:
            raise ValueError(f"delay must not be negative, got {delay!r}")
        self._in_seconds = isinstance(delay, timedelta | np.timedelta64)
        self._latest: tuple[bool, int] | None = None  # whether the times are dates, and the last one's ticks
        self.reset_scores()

    def reset_scores(self) -> None:
        """Start the report afresh. A snapshot keeps no scores, so a loaded replay starts so too."""
        self._pairs: Counter[tuple[Any, Any]] = Counter()
        self._baselines: Counter[str] = Counter(majority=0, last_label=0)
        self._rows = 0

    def play(
        self, X: Any, y: Any, *, times: Any = None, label_times: Any = None, keys: Any = None, last: bool = False
    ) -> Guesses:
        """Classify a chunk. If it is the `last`, the labels still due are then learned."""
        truths = _encode(y, "y", _core.CLASS_LIMIT, optional=True)
        owners = _encode([] if keys is None else keys, "keys")
        clock = None if self.timing == "rows" else _clock.read_times(times, "times")
        ticks, arrivals = (None, None) if clock is None else self._schedule(clock, label_times, truths.codes >= 0)
        seconds = None if clock is None else clock.seconds
        codes, names, confusion, unscored, majority, last_label = self._run(
            X, truths.codes, truths.values, owners.codes, owners.values, ticks, arrivals, seconds, last
        )
        if clock is not None and ticks is not None and len(ticks):
            self._latest = clock.dated, int(ticks[-1])
        for truth, guess in zip(*np.nonzero(confusion), strict=True):
            self._pairs[truths.values[truth], names[guess]] += int(confusion[truth, guess])
        self._baselines.update(majority=majority, last_label=last_label)
        self._rows += len(codes)
        return Guesses(codes, names, truths.codes, truths.values, unscored)

    def finish(self) -> None:
        """Learn the labels that are still due."""
        self.play([], [], times=[], label_times=[], last=True)

    def report(self, guesses: Guesses | None = None) -> Report:
        """The scores so far. Without `guesses` it has no predictions or plot."""
        return Report(self._rows, dict(self._pairs), dict(self._baselines), guesses)

    def _schedule(
        self, clock: _clock.Times, label_times: Any, labelled: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        due = _clock.read_times(label_times, "label_times") if self.timing == "label_times" else clock
        if due.values.dtype != clock.values.dtype:
            clock, due = clock.as_floats(), due.as_floats()
        ticks = clock.ticks()
        _check_length("times", len(ticks), len(labelled))
        self._refuse(clock.missing(), clock, "times must all be given and finite")
        self._refuse(np.append(False, ticks[1:] < ticks[:-1]), clock, "times must not go backwards")
        if self._latest is not None and len(ticks):
            if self._latest[0] != clock.dated:
                raise ValueError("times must be all numbers or all datetimes")
            self._refuse(ticks[:1] < self._latest[1], clock, "times must not go backwards")
        if self._in_seconds and not clock.dated:
            rule = "a timedelta needs times that are datetimes or seconds; for finer units give delay as a number"
            self._refuse(np.abs(clock.values) > _MOST_SECONDS, clock, rule)
        if self.timing == "times":
            return ticks, clock.ticks(self.delay)
        arrivals = due.ticks()
        _check_length("label_times", len(arrivals), len(labelled))
        self._refuse(due.missing() & labelled, due, "label_times must be given for each row that has a label")
        if due.dated != clock.dated and labelled.any():
            raise TypeError("times and label_times must be both numbers or both datetimes")
        self._refuse((arrivals < ticks) & labelled, due, "label_times must not come before the row's own time")
        return ticks, arrivals

    def _refuse(self, faults: NDArray[np.bool_], times: _clock.Times, rule: str) -> None:
        if faults.any():
            row = int(faults.argmax())
            raise _core.in_row(ValueError(f"{rule}, got {times.show(row)}"), self._rows + row)

    def _parameters(self) -> dict[str, Any]:
        return {**super()._parameters(), "delay": self.delay, "timing": self.timing}

    def _export(self) -> _core.Exported:
        record = super()._export()
        record.state["latest"] = self._latest
        return record

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if state["latest"] is not None:
            dated, ticks = state["latest"]
            self._latest = bool(dated), int(np.int64(ticks))


def _check_length(name: str, found: int, rows: int) -> None:
    if found != rows:
        raise ValueError(f"y has {rows:,} rows, but {name} has {found:,}")


def _encode(column: Any, name: str, limit: int = sys.maxsize, optional: bool = False) -> Coded:
    if not isinstance(column, Coded):
        return Coded(*_core.encode(column, name, limit, optional))
    if len(column.codes) and not -optional <= column.codes.min() <= column.codes.max() < len(column.values):
        raise ValueError(f"{name} has a code without a value")
    return Coded(np.ascontiguousarray(column.codes, np.int32), [_core.plain(value, name) for value in column.values])
