"""What one bucket of keys does with a micro-batch. It needs Arrow but not Spark.

Rows have the columns is_label, key, id, time and label, and then the features. Times and durations are microseconds,
which a fleet's doubles hold exactly.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab import _core
from quantab.fleet import Fleet
from quantab.integrations.spark import _features, _overdue
from quantab.snapshot import dumps, loads

COLUMNS = ("is_label", "key", "id", "time", "label")
_PROBLEMS = pa.array(_core.FATES, pa.string())
_BAD_EVENT = pa.scalar("bad event")
_WAITING = _core.FATES.index("waiting")


class State(NamedTuple):
    fleet: bytes  # a snapshot
    # An Arrow stream: rows that the watermark has not passed, and labels that await their event. With a default label a
    # second follows: the key, id and time of the events of the last two ttls.
    held: bytes


class Step(NamedTuple):
    output: pa.Table
    state: State | None  # None once there is nothing to keep
    wake: int | None  # when the watermark passes this, there is work to do even without new rows


@dataclass(frozen=True)
class Bucket:
    model: _core.Model
    ttl: int
    key_ttl: int | None
    fields: tuple[_features.Field, ...] = ()  # none for a numeric model
    classes: tuple[Any, ...] | None = None
    default_label: Any = None
    probabilities: bool = False  # the output then ends with two lists: classes and probabilities

    def backfill(self, rows: pa.Table) -> pa.Table:
        """The output for a whole history."""
        rows, bad = _split(rows, _is_complete(rows))
        output, _ = self._play(self.new_fleet(), rows, self._noted(rows), math.inf)
        return pa.concat_tables([output, *self._skipped(bad, "bad")])

    def advance(self, state: State | None, rows: pa.Table, watermark: int, passed: int | None = None) -> Step:
        """Take in rows, in any order, and give the output for all that are now older than the watermark.

        `passed` is where the watermark stood before these rows, if they have moved it. Older ones are late.
        """
        rows, bad = _split(rows, _is_complete(rows))
        late, rows = _split(rows, pc.less(rows["time"], watermark if passed is None else passed))
        fleet = loads(state.fleet) if state else self.new_fleet()
        held, *earlier = _from_bytes(state.held) if state else [rows.slice(0, 0)]
        rows = pa.concat_tables([held, rows])
        ready, ahead = _split(rows, pc.less(rows["time"], watermark))
        noted = pa.concat_tables([*earlier, self._noted(ready)])
        output, waiting = self._play(fleet, ready, noted, watermark)
        output = pa.concat_tables([output, *self._skipped(bad, "bad"), *self._skipped(late, "late")])
        noted = noted.filter(pc.greater_equal(noted["time"], watermark - 2 * self.ttl))

        # Expiry and settling are exact whenever they are done, so a quiet bucket is woken only once in each ttl.
        alarms = [pc.min(ahead["time"]).as_py()] if len(ahead) else []
        if len(waiting) or len(noted) or _core.remembers_events(fleet):
            alarms.append(watermark + self.ttl)
        if len(fleet) and self.key_ttl:
            alarms.append(watermark + self.key_ttl)
        if not alarms and not len(fleet):
            return Step(output, None, None)
        kept = _to_bytes(pa.concat_tables([waiting, ahead])) + (_to_bytes(noted) if len(noted) else b"")
        return Step(output, State(dumps(fleet), kept), min(alarms, default=None))

    def new_fleet(self) -> Fleet:
        # A limit on a bucket would make one key's results depend on the others.
        return Fleet(
            self.model,
            capacity=_core.CAPACITY_LIMIT,
            ttl=self.ttl,
            max_keys=_core.KEY_LIMIT,
            classes=self.classes,
            default_label=self.default_label,
        )

    def _noted(self, rows: pa.Table) -> pa.Table:
        """What it takes to tell that a report on one of these events is overdue."""
        noted = rows.select(_overdue.NOTED)
        return noted.slice(0, 0) if self.default_label is None else noted.filter(pc.invert(rows["is_label"]))

    def _play(self, fleet: Fleet, rows: pa.Table, noted: pa.Table, now: float) -> tuple[pa.Table, pa.Table]:
        """Give the output, and the labels that still await their event."""
        features = rows.column_names[len(COLUMNS) :]
        labels, events = _split(rows, rows["is_label"])
        labels, events = _sorted(labels, ["label"]), _sorted(events, features)
        columns = [events[name] for name in features]
        X = _features.as_table(self.model, self.fields, columns) if self.fields else _features.as_matrix(columns)
        overdue = _overdue.are_overdue(labels, noted, self.ttl) if len(noted) else np.zeros(len(labels), np.bool_)
        played = _core.play_timeline(
            fleet,
            (_shared(events["key"]), events["id"].to_numpy(), X, events["time"].to_numpy()),
            (
                _shared(labels["key"]),
                labels["id"].to_numpy(),
                _shared(labels["label"]),
                labels["time"].to_numpy(),
                overdue,
            ),
            now=now,
            ttl=self.ttl,
            key_ttl=self.key_ttl or math.inf,
            weigh=self.probabilities,
        )
        output, waiting = self._answers(events, played), played.fates == _WAITING
        if (unused := (played.fates != 0) & ~waiting).any():
            reported = self._unanswered(labels.filter(unused), _PROBLEMS.take(played.fates[unused]))
            output = pa.concat_tables([reported, output]).sort_by("time")
        return output, labels.filter(waiting)

    def _answers(self, events: pa.Table, played: _core.Played) -> pa.Table:
        classes = pa.array(played.classes, events["label"].type)
        columns = {name: events[name] for name in ("key", "id", "time")}
        columns |= {
            "prediction": classes.take(played.guesses),
            "problem": pc.if_else(played.answered, None, _BAD_EVENT),
        }
        if played.ends is not None:
            offsets, mask = pa.array(np.append(0, played.ends), pa.int32()), pa.array(~played.answered)
            columns["classes"] = pa.ListArray.from_arrays(offsets, classes.take(played.chances), mask=mask)
            columns["probabilities"] = pa.ListArray.from_arrays(offsets, played.probabilities, mask=mask)
        return pa.table(columns)

    def _skipped(self, rows: pa.Table, why: str) -> list[pa.Table]:
        if not len(rows):
            return []
        return [self._unanswered(rows, pc.if_else(rows["is_label"], f"{why} label", f"{why} event"))]

    def _unanswered(self, rows: pa.Table, problems: pa.Array) -> pa.Table:
        columns, label_type = {name: rows[name] for name in ("key", "id", "time")}, rows["label"].type
        columns |= {"prediction": pa.nulls(len(rows), label_type), "problem": problems}
        if self.probabilities:
            columns["classes"] = pa.nulls(len(rows), pa.list_(label_type))
            columns["probabilities"] = pa.nulls(len(rows), pa.list_(pa.float64()))
        return pa.table(columns)


def _is_complete(rows: pa.Table) -> pa.ChunkedArray:
    complete = pc.or_(pc.invert(rows["is_label"]), rows["label"].is_valid())
    for name in ("key", "id", "time"):
        complete = pc.and_(complete, rows[name].is_valid())
    return complete


def _split(rows: pa.Table, condition: pa.ChunkedArray) -> tuple[pa.Table, pa.Table]:
    """The rows that meet the condition, and the others."""
    count = pc.sum(condition, min_count=0).as_py()
    if count in (0, len(rows)):  # the usual case, which needs no copy
        return rows.slice(0, count), rows.slice(0, len(rows) - count)
    return rows.filter(condition), rows.filter(pc.invert(condition))


def _sorted(rows: pa.Table, rest: list[str]) -> pa.Table:
    """By every column, which leaves nothing to the order of reading, even between rows that share an id."""
    return rows.sort_by([(name, "ascending") for name in ("time", "id", "key", *rest)])


def _shared(column: pa.ChunkedArray) -> NDArray[Any]:
    """Equal values as one object, which is then made and hashed once."""
    if pa.types.is_primitive(column.type):
        return np.asarray(column.to_numpy())
    coded = column.combine_chunks().dictionary_encode()
    return np.asarray(coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()])


def _to_bytes(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows.combine_chunks())
    return bytes(sink.getvalue())


def _from_bytes(data: bytes) -> Iterator[pa.Table]:
    source = pa.BufferReader(data)
    while source.tell() < len(data):
        yield pa.ipc.open_stream(source).read_all()
