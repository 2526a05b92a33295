"""History through a Stream or Fleet itself, under its own capacity, ttl and default label."""

import copy
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs.arrays import Coded, as_column
from quantab.evaluation._clock import read_times
from quantab.evaluation._guesses import Guesses, as_coded
from quantab.evaluation._replay import Replay
from quantab.evaluation._report import Report
from quantab.evaluation._scorecard import Scorecard
from quantab.evaluation._timetable import Delay, Moments, Timetable, Timing, check_length
from quantab.fleet import Fleet
from quantab.snapshot._kinds import kind
from quantab.stream import Stream

Floats = NDArray[np.float64]


class _Events(NamedTuple):
    ids: NDArray[np.object_]
    key_codes: NDArray[np.int32]
    keys: list[Any]
    times: Floats
    weights: Floats
    labels: list[Any]


@dataclass(frozen=True)
class _Labels:
    """In the order of their rows until they are due, and then in the order of their arrival."""

    arrivals: NDArray[np.int64]
    times: Floats
    weights: Floats
    ids: NDArray[np.object_]
    values: NDArray[np.object_]
    before: NDArray[np.int64]  # the row of the chunk that it precedes, at the earliest

    def columns(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(self)]

    def __getitem__(self, rows: NDArray[Any]) -> "_Labels":
        return _Labels(*(column[rows] for column in self.columns()))


@kind("LiveReplay")
class LiveReplay(_core.Saved):
    """As `Replay`, for a live object. A label is given to it only once a row at or after its time has come."""

    def __init__(self, live: Stream | Fleet, *, delay: Delay = 1, timing: Timing = "rows") -> None:
        self.live, self.timetable, self.scorecard = live, Timetable(delay, timing), Scorecard()
        self.has_keys, self.self_trains = isinstance(live, Fleet), bool(live._parameters().get("self_train"))
        self._default = live._parameters()["default_label"]
        # The baselines come from a replay of the labels alone. With a default label they know each at its ttl.
        if self._default is not None:
            delay, timing = live.ttl or 0, "times"
        self._baselines = Replay(_core.NearestMean(), delay=delay, timing=timing, keyed=self.has_keys)
        self._due = _Labels(*(np.zeros(0, dtype) for dtype in (np.int64, float, float, object, object, np.int64)))
        self._classes: list[Any] = []

    @property
    def model(self) -> Any:
        """The model that is trained; with keys, their untouched pattern."""
        return self.live._parameters()["model"]

    @property
    def rows(self) -> int:
        return self._baselines.rows

    @property
    def keys(self) -> int:
        return self._baselines.keys

    @property
    def due(self) -> int:
        return len(self._due.ids)

    def play(
        self,
        X: Any,
        y: Any,
        *,
        times: Any = None,
        label_times: Any = None,
        keys: Any = None,
        weights: Any = None,
        ids: Any = None,
    ) -> Guesses:
        """Classify a chunk. Without `ids`, an event's id is the number of events that came before it."""
        if self.has_keys != (keys is not None):
            raise ValueError("a Fleet needs keys" if self.has_keys else "keys need a Fleet or a model, not a Stream")
        if self._default is not None and times is None:
            raise ValueError("a default_label needs times, to tell when each row's ttl has passed")
        truths = as_coded(y, "y", _core.CLASS_LIMIT, optional=True)
        owners = as_coded([] if keys is None else keys, "keys")
        labelled, truths = self._labelled(truths, label_times), self._with_default(truths)
        moments = None if times is None else self.timetable.read(times, label_times, labelled, self.scorecard.rows)
        events = self._events(truths, owners, moments, weights, ids)
        arriving, still_due = self._arrivals(events, truths, labelled, moments)
        classes = list(dict.fromkeys([*self._classes, *_core.live_classes(self.live), *truths.values]))
        if len(classes) > _core.CLASS_LIMIT:
            raise ValueError(f"y and the model have more than the limit of {_core.CLASS_LIMIT:,} labels together")
        if _core.may_refuse(self.live, len(classes)):  # on a copy first, so that a refusal changes nothing
            _core.play_into_live(copy.copy(self.live), X, events, arriving, classes, False)
        weigh = self.scorecard.model is not None
        codes, probabilities = _core.play_into_live(self.live, X, events, arriving, classes, weigh)
        self.timetable.keep(moments)
        self._due, self._classes = still_due, classes

        self._baselines.scorecard = Scorecard(probabilities=weigh)
        plain = self._baselines.play(
            np.zeros(len(codes)), truths, times=times, label_times=label_times, keys=owners if self.has_keys else None
        )
        tables = (probabilities, _by_class(plain, classes, codes)) if weigh else ()
        guesses = Guesses(codes, [None, *classes], truths.codes, truths.values, plain.unscored, *tables)
        confusion = np.zeros((len(truths.values), len(classes) + 1), np.int64)
        np.add.at(confusion, (truths.codes[guesses.scored()], codes[guesses.scored()]), 1)
        self.scorecard.add(guesses, confusion, self._baselines.scorecard.baselines)
        return guesses

    def report(self, guesses: Guesses | None = None) -> Report:
        return Report(self.scorecard, guesses)

    def export_as_live(self) -> _core.Exported:
        return self.live._export()

    def _labelled(self, truths: Coded, label_times: Any) -> NDArray[np.bool_]:
        """A row of the default class needs no time for its label: without one, it is silent."""
        labelled: NDArray[np.bool_] = truths.codes >= 0
        if self.timetable.timing == "label_times" and self._default in truths.values:
            untimed = read_times(label_times, "label_times").missing()
            check_length("label_times", len(untimed), len(labelled))
            labelled &= ~untimed | (truths.codes != truths.values.index(self._default))
        return labelled

    def _with_default(self, truths: Coded) -> Coded:
        if self._default is None:
            return truths
        values = list(dict.fromkeys([*truths.values, self._default]))
        return Coded(np.where(truths.codes < 0, values.index(self._default), truths.codes).astype(np.int32), values)

    def _events(self, truths: Coded, owners: Coded, moments: Moments | None, weights: Any, ids: Any) -> _Events:
        rows, first = len(truths.codes), self.live.stats.events
        names = range(first, first + rows) if ids is None else as_column(ids, "ids")
        check_length("ids", len(names), rows)
        counts = _core.checked_weights(self.model, weights, rows)
        return _Events(
            np.fromiter(names, object, rows),
            owners.codes,
            owners.values,
            np.full(rows, np.nan) if moments is None else np.ascontiguousarray(moments.times.seconds()),
            np.ones(rows) if counts is None else counts,
            truths.values,
        )

    def _arrivals(
        self, events: _Events, truths: Coded, labelled: NDArray[np.bool_], moments: Moments | None
    ) -> tuple[_Labels, _Labels]:
        """The labels that arrive by the last row's time, in order, and those that are still due."""
        rows = len(labelled)
        if moments is None or self.timetable.timing == "rows":
            ticks = np.arange(self.rows, self.rows + rows)
            arrivals, times = ticks + max(1, int(self.timetable.delay)), np.full(rows, np.nan)
        else:
            ticks, arrivals, due = moments.ticks, moments.arrivals, moments.label_times
            times = events.times + self.timetable.delay if due is None else due.seconds()
        values = np.fromiter([*truths.values, None], object)[truths.codes]
        new = _Labels(arrivals, times, events.weights, events.ids, values, np.arange(1, rows + 1))[labelled]
        labels = _Labels(*map(np.concatenate, zip(self._due.columns(), new.columns(), strict=True)))
        first_to_know = np.searchsorted(ticks, labels.arrivals)
        np.maximum(labels.before, first_to_know, out=labels.before)
        arriving, still_due = labels[first_to_know < rows], labels[first_to_know == rows]
        still_due.before[:] = 0
        return arriving[np.lexsort((arriving.arrivals, arriving.before))], still_due

    def _parameters(self) -> dict[str, Any]:
        return {"live": self.live, "delay": self.timetable.delay, "timing": self.timetable.timing}

    def _export(self) -> _core.Exported:
        due = [column.tobytes() if column.dtype != object else _core.pack(column) for column in self._due.columns()]
        state = {"baselines": self._baselines, "latest": self.timetable.latest, "due": due[:-1]}
        return _core.Exported(type(self), self._parameters(), state)

    def _restore(self, state: dict[str, Any]) -> None:
        due = [
            np.fromiter(_core.unpack(run), object) if like.dtype == object else np.frombuffer(run, like.dtype).copy()
            for run, like in zip(state["due"], self._due.columns()[:-1], strict=True)
        ]
        due.append(np.zeros(len(due[0]), np.int64))
        self._due, self._baselines = _Labels(*due), state["baselines"]
        self._classes = list(dict.fromkeys(self._due.values))
        self.timetable.restore(state["latest"])
        _core.checked_weights(self.model, self._due.weights, self.due)
        if len(set(map(len, due))) != 1 or np.isinf(self._due.times).any() or not isinstance(self._baselines, Replay):
            raise ValueError("bad labels that are due")


def _by_class(plain: Guesses, classes: list[Any], codes: NDArray[np.int32]) -> Floats:
    """The rates with a column for each of `classes`. They are even where only the model had an answer."""
    assert plain.rates is not None
    rates = np.zeros((len(codes), len(classes)))
    columns = {label: column for column, label in enumerate(classes)}
    for column, label in enumerate(plain.names[1:]):
        if label in columns:
            rates[:, columns[label]] = plain.rates[:, column]
    rates[plain.codes == 0] = 1 / max(len(classes), 1)
    return rates
