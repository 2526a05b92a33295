"""How far the sources have come, kept beside each bucket. It needs Arrow but not Spark.

Spark keeps each source's watermark in memory alone, so after a restart the joint one stands still until both sources
have spoken again; and it is never before 1970. So every bucket works the watermark out too, by Spark's rule.
Spark writes a group's state whole, so a bucket with nothing else to do leaves the news to its keeper (_keepers.py).
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quantab.integrations.spark import _checkpoint
from quantab.integrations.spark._bucket import Bucket, State
from quantab.integrations.spark._keepers import keepers_of

NO_TIME = -(2**62)
_NO_TIME = pa.scalar(NO_TIME)

Stored = tuple[str, str]  # a bucket's State as text; its Progress goes before the held rows, up to a space


class Progress(NamedTuple):
    events: int = NO_TIME  # the latest time in each source
    labels: int = NO_TIME
    watermark: int = NO_TIME
    wake: int | None = NO_TIME  # the bucket's


class Call(NamedTuple):
    output: pa.Table | None
    stored: Stored | None  # None once there is nothing to keep
    timeout: int | None  # for Spark's watermark, in milliseconds


def with_marks(batches: Iterable[pa.RecordBatch], buckets: int) -> Iterator[pa.RecordBatch]:
    """A partition's rows, and then for every bucket and keeper a mark: a row with only its source's latest time."""
    latest, schema = [NO_TIME, NO_TIME], None
    for batch in batches:
        latest, schema = list(map(max, latest, _latest(batch))), batch.schema
        yield pa.record_batch(batch.columns, names=schema.names)  # all nullable, as the marks are
    numbers = np.arange(buckets, dtype=np.int64)
    groups = pa.array(np.concatenate([keepers_of(numbers), numbers]))
    for is_label, time in zip((False, True), latest, strict=True):
        if schema and time != NO_TIME:
            given = {"is_mark": True, "is_label": is_label, "time": time}
            values = {field.name: pa.scalar(given.get(field.name), field.type) for field in schema}
            columns = {name: pa.repeat(value, len(groups)) for name, value in values.items()}
            yield pa.record_batch(columns | {"bucket": groups})


@dataclass
class Task:
    """The groups of one partition, in one micro-batch. A keeper is a bucket that never gets a key."""

    bucket: Bucket
    lateness_ms: int
    kept: Progress | None = None  # what a keeper knew before this micro-batch; they all get the same marks

    def call(self, number: int, stored: Stored | None, rows: pa.Table, sparks_ms: int) -> Call | None:
        """Take a group's rows and marks, and Spark's watermark, 0 until it has one. None if nothing is to change."""
        fleet, rest = stored or ("", "")
        saved, _, held = rest.rpartition(" ")
        own = Progress(*json.loads(saved)) if saved else Progress()
        if number < 0:
            self.kept = own
        kept, is_kept = self.kept or own, self.kept is not None and number >= 0
        sparks = sparks_ms * 1000 or NO_TIME
        events, labels = map(max, (own.events, own.labels), (kept.events, kept.labels), _latest(rows))
        marks = [max((time // 1000 - self.lateness_ms) * 1000, NO_TIME) for time in (events, labels)]
        passed = max(own.watermark, kept.watermark, sparks)
        # Spark would wait for the next micro-batch, but runs none if its own watermark stands still.
        watermark = max(passed, min(marks))
        rows = rows.filter(pc.invert(rows["is_mark"])).drop_columns("is_mark")
        output, wake = None, own.wake if fleet else None
        if len(rows) or (wake is not None and wake < watermark):
            state = State(_checkpoint.from_text(fleet), _checkpoint.from_text(held)) if fleet else None
            output, state, wake = self.bucket.advance(state, rows, watermark, passed)
            fleet, held = map(_checkpoint.to_text, state) if state else ("", "")
        elif fleet and is_kept:
            return None
        timeout = wake
        if not fleet:  # an empty group is stored only while it knows more than a keeper or Spark's checkpoint does
            if is_kept or (furthest := max(watermark, *marks)) <= sparks:
                return Call(output, None, None)
            timeout = furthest - 1
        progress = json.dumps(Progress(events, labels, watermark, wake))
        return Call(output, (fleet, f"{progress} {held}"), None if timeout is None else max(timeout // 1000, 1))


def _latest(rows: pa.Table | pa.RecordBatch) -> list[int]:
    """Of the events, and of the labels."""
    times, is_label = np.asarray(rows["time"].fill_null(_NO_TIME)), np.asarray(rows["is_label"])
    return [int(times[wanted].max(initial=NO_TIME)) for wanted in (~is_label, is_label)]
