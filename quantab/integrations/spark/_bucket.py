"""What one bucket of keys does with a micro-batch. It needs Arrow but not Spark.

Rows have the columns is_label, key, id, time and label, and then the features. Times and durations are microseconds,
which a fleet's doubles hold exactly.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quantab import _core
from quantab.fleet import Fleet
from quantab.snapshot import dumps, loads

COLUMNS = ("is_label", "key", "id", "time", "label")
_PROBLEMS = pa.array(_core.FATES, pa.string())
_WAITING = _core.FATES.index("waiting")


class State(NamedTuple):
    fleet: bytes  # a snapshot
    held: bytes  # an Arrow stream: rows that the watermark has not passed, and labels that await their event


class Step(NamedTuple):
    output: pa.Table
    state: State | None  # None once there is nothing to keep
    wake: int | None  # when the watermark passes this, there is work to do even without new rows


@dataclass(frozen=True)
class Bucket:
    model: _core.Model
    ttl: int
    key_ttl: int | None

    def backfill(self, rows: pa.Table) -> pa.Table:
        """The output for a whole history."""
        rows, bad = _split(rows, _is_complete(rows))
        output, _ = self._play(self._new_fleet(), rows, math.inf)
        return pa.concat_tables([output, _skipped(bad, "bad")])

    def advance(self, state: State | None, rows: pa.Table, watermark: int) -> Step:
        """Take in rows, in any order, and give the output for all that are now older than the watermark."""
        rows, bad = _split(rows, _is_complete(rows))
        late, rows = _split(rows, pc.less(rows["time"], watermark))
        fleet = loads(state.fleet) if state else self._new_fleet()
        if state:
            rows = pa.concat_tables([pa.ipc.open_stream(state.held).read_all(), rows])
        ready, ahead = _split(rows, pc.less(rows["time"], watermark))
        output, waiting = self._play(fleet, ready, watermark)
        output = pa.concat_tables([output, _skipped(bad, "bad"), _skipped(late, "late")])

        # Expiry is exact whenever it is done, so a quiet bucket is woken for it only once in each ttl.
        alarms = [pc.min(ahead["time"]).as_py()] if len(ahead) else []
        if len(waiting) or _core.remembers_events(fleet):
            alarms.append(watermark + self.ttl)
        if len(fleet) and self.key_ttl:
            alarms.append(watermark + self.key_ttl)
        if not alarms and not len(fleet):
            return Step(output, None, None)
        return Step(
            output, State(dumps(fleet), _to_bytes(pa.concat_tables([waiting, ahead]))), min(alarms, default=None)
        )

    def _new_fleet(self) -> Fleet:
        # A limit on a bucket would make one key's results depend on the others.
        return Fleet(self.model, capacity=_core.CAPACITY_LIMIT, ttl=self.ttl, max_keys=_core.KEY_LIMIT)

    def _play(self, fleet: Fleet, rows: pa.Table, now: float) -> tuple[pa.Table, pa.Table]:
        """Give the output, and the labels that still await their event."""
        features = rows.column_names[len(COLUMNS) :]
        # Sorting by every column leaves nothing to the order of reading, even between rows that share an id.
        rest = [(name, "ascending") for name in ("id", "key", "label", *features)]
        rows = rows.sort_by([("time", "ascending"), ("is_label", "descending"), *rest])
        is_label = rows["is_label"].to_numpy()
        labels = np.empty(len(rows), object)
        labels[is_label] = rows["label"].filter(rows["is_label"]).to_numpy()
        guesses, fates = _core.play_timeline(
            fleet,
            rows["time"].to_numpy().astype(np.float64),
            is_label.view(np.uint8),
            _to_list(rows["key"]),
            _to_list(rows["id"]),
            np.column_stack([rows[name].to_numpy() for name in features]),
            labels.tolist(),
            now=now,
            ttl=self.ttl,
            key_ttl=self.key_ttl or math.inf,
        )
        waiting = fates == _WAITING
        output = _output(rows, pa.array(guesses, rows["label"].type), _PROBLEMS.take(fates))
        return output.filter(~is_label | ((fates != 0) & ~waiting)), rows.filter(waiting)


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


def _skipped(rows: pa.Table, why: str) -> pa.Table:
    problems = pc.if_else(rows["is_label"], f"{why} label", f"{why} event")
    return _output(rows, pa.nulls(len(rows), rows["label"].type), problems)


def _output(rows: pa.Table, predictions: pa.Array, problems: pa.Array) -> pa.Table:
    columns = {name: rows[name] for name in ("key", "id", "time")}
    return pa.table({**columns, "prediction": predictions, "problem": problems})


def _to_list(column: pa.ChunkedArray) -> list[Any]:
    return list(column.to_numpy().tolist())  # far quicker than to_pylist


def _to_bytes(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows.combine_chunks())
    return bytes(sink.getvalue())
