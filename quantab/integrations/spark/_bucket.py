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

from quantab import _core
from quantab.fleet import Fleet
from quantab.integrations.spark import _features, _overdue
from quantab.snapshot import dumps, loads

COLUMNS = ("is_label", "key", "id", "time", "label")
_PROBLEMS = pa.array(_core.FATES, pa.string())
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
        return pa.concat_tables([output, self._skipped(bad, "bad")])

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
        output = pa.concat_tables([output, self._skipped(bad, "bad"), self._skipped(late, "late")])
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
        # Sorting by every column leaves nothing to the order of reading, even between rows that share an id.
        rest = [(name, "ascending") for name in ("id", "key", "label", *features)]
        rows = rows.sort_by([("time", "ascending"), ("is_label", "descending"), *rest])
        is_label = rows["is_label"].to_numpy()
        labels, kinds = np.empty(len(rows), object), is_label.astype(np.uint8)
        labels[is_label] = rows["label"].filter(rows["is_label"]).to_numpy()
        if len(noted):
            kinds[is_label] += _overdue.are_overdue(rows.select(_overdue.NOTED).filter(is_label), noted, self.ttl)
        columns = [rows[name] for name in features]
        odds: list[Any] = [None] * len(rows)
        guesses, fates = _core.play_timeline(
            fleet,
            rows["time"].to_numpy().astype(np.float64),
            kinds,
            _to_list(rows["key"]),
            _to_list(rows["id"]),
            _features.as_table(self.model, self.fields, columns) if self.fields else _features.as_matrix(columns),
            labels.tolist(),
            now=now,
            ttl=self.ttl,
            key_ttl=self.key_ttl or math.inf,
            probabilities=odds if self.probabilities else None,
        )
        waiting = fates == _WAITING
        output = self._output(rows, pa.array(guesses, rows["label"].type), _PROBLEMS.take(fates), odds)
        return output.filter(~is_label | ((fates != 0) & ~waiting)), rows.filter(waiting)

    def _skipped(self, rows: pa.Table, why: str) -> pa.Table:
        problems = pc.if_else(rows["is_label"], f"{why} label", f"{why} event")
        return self._output(rows, pa.nulls(len(rows), rows["label"].type), problems, [None] * len(rows))

    def _output(self, rows: pa.Table, predictions: pa.Array, problems: pa.Array, odds: list[Any]) -> pa.Table:
        columns = {name: rows[name] for name in ("key", "id", "time")}
        columns |= {"prediction": predictions, "problem": problems}
        if self.probabilities:
            classes = [None if each is None else list(each) for each in odds]
            shares = [None if each is None else list(each.values()) for each in odds]
            columns["classes"] = pa.array(classes, pa.list_(predictions.type))
            columns["probabilities"] = pa.array(shares, pa.list_(pa.float64()))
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


def _to_list(column: pa.ChunkedArray) -> list[Any]:
    return list(column.to_numpy().tolist())  # far quicker than to_pylist


def _to_bytes(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows.combine_chunks())
    return bytes(sink.getvalue())


def _from_bytes(data: bytes) -> Iterator[pa.Table]:
    source = pa.BufferReader(data)
    while source.tell() < len(data):
        yield pa.ipc.open_stream(source).read_all()
