"""The buckets' own watermark, under a stand-in for Spark that forgets at a restart what Spark does."""

import numpy as np
import pyarrow as pa
import pytest
from integrations.spark_rows import NO_ROWS, bucket, event, label, listed, outcomes, table

from quantab.integrations.spark import _checkpoint, _progress
from quantab.integrations.spark._keepers import keepers_of

MS = 1000
BUCKETS = 3
LATENESS = 5
KEEPERS = keepers_of(np.arange(BUCKETS)).tolist()


def unmarked(rows):
    return table(rows).append_column("is_mark", pa.array([False] * len(rows), pa.bool_()))


class Job:
    def __init__(self, subject, broadcast=True, together=True):
        self.subject, self.broadcast = subject, broadcast
        partitions = [[keeper, number] for number, keeper in enumerate(KEEPERS)]
        self.partitions = partitions if together else [KEEPERS, range(BUCKETS)]
        self.stored, self.timeouts, self.output, self.watermark = {}, {}, [], 0
        self.restart()

    def restart(self):
        self.sources = [0, 0]

    def batch(self, rows):
        places = pa.array([int(row[1]) % BUCKETS for row in rows], pa.int64())
        given = unmarked(rows).append_column("bucket", places)
        if self.broadcast:
            given = pa.Table.from_batches(_progress.with_marks(given.to_batches(20), BUCKETS), given.schema)
        for numbers in self.partitions:
            task = _progress.Task(self.subject, LATENESS)
            for number in numbers:
                if len(own := given.filter(given["bucket"].to_numpy() == number).drop_columns("bucket")):
                    self.call(task, number, own)
            task = _progress.Task(self.subject, LATENESS)
            for number in numbers:
                if (self.timeouts.get(number) or self.watermark) < self.watermark:
                    self.call(task, number, unmarked(NO_ROWS))
        for is_label, _, _, time, *_ in rows:
            self.sources[is_label] = max(self.sources[is_label], time // MS - LATENESS)
        if min(self.sources) > self.watermark:
            self.watermark = min(self.sources)
            self.batch(NO_ROWS)

    def call(self, task, number, rows):
        if (call := task.call(number, self.stored.get(number), rows, self.watermark)) is None:
            return
        output, self.stored[number], self.timeouts[number] = call
        assert call.timeout is None or call.timeout >= max(self.watermark, 1)  # or Spark fails
        self.output += listed(output) if output else []


def history(start):
    rng = np.random.default_rng(0)
    events = [event((start + i) * MS, i, float(i % 2), str(rng.integers(9))) for i in range(60)]
    labels = [label(time + 3 * MS, id, "ab"[id % 2], key) for _, key, id, time, *_ in events]
    return events, labels


def cut(rows, files, first):
    """Seven micro-batches, of which `files` have rows."""
    parts = [[rows[i] for i in part] for part in np.array_split(np.arange(len(rows)), files)]
    return [[]] * first + parts + [[]] * (7 - files - first)


@pytest.mark.parametrize("start", [10**6, -30, -(10**6)], ids=["now", "around 1970", "before 1970"])
@pytest.mark.parametrize(
    ("event_cut", "label_cut"), [((3, 0), (7, 0)), ((7, 0), (1, 0)), ((2, 0), (2, 5)), ((1, 6), (3, 0))]
)
@pytest.mark.parametrize("together", [True, False], ids=["keepers beside", "keepers elsewhere"])
def test_a_restart_after_every_batch_holds_nothing_back(start, event_cut, label_cut, together):
    events, labels = history(start)
    expected = listed(bucket().backfill(table(events + labels)))
    job, latest = Job(bucket(), together=together), {False: -(10**15), True: -(10**15)}
    for some_events, some_labels in zip(cut(events, *event_cut), cut(labels, *label_cut), strict=True):
        job.restart()
        job.batch(rows := some_events + some_labels)
        latest |= {row[0]: row[3] for row in rows}
        due = [row for row in expected if row[2] < min(latest.values()) - LATENESS * MS]
        assert sorted(job.output) == sorted(due)
    assert len(job.output) == 54


def test_a_row_is_late_after_a_restart_if_it_would_have_been_without():
    job = Job(bucket())
    for row in event(100 * MS, 1, key="0"), label(100 * MS, 1, key="0"), event(94 * MS, 2, key="1"):
        job.restart()
        job.batch([row])
    assert job.output == [("1", 2, 94 * MS, None, "late event")]


@pytest.mark.parametrize("broadcast", [True, False])
def test_a_batch_rewrites_only_the_buckets_of_its_keys(broadcast):
    job, (events, labels) = Job(bucket(), broadcast), history(10**6)
    job.batch(events + labels)
    assert sorted(job.output) == sorted(listed(bucket().backfill(table(events + labels)))[:54])
    before = dict(job.stored)
    job.batch([label(labels[-1][3] + MS, 99, key="1")])
    assert [job.stored[number] is before[number] for number in range(BUCKETS)] == [True, False, True]


def test_a_mark_alone_does_not_open_the_fleet(monkeypatch):
    job, (events, labels) = Job(bucket()), history(10**6)
    job.batch(events + labels)
    opened, from_text = [], _checkpoint.from_text
    monkeypatch.setattr(_checkpoint, "from_text", lambda text: opened.append(text) or from_text(text))
    job.batch([label(labels[-1][3] + MS, 99, key="1")])
    assert len(opened) == 2  # one bucket's fleet and held rows


def test_an_empty_bucket_goes_once_spark_knows_as_much():
    job = Job(bucket())
    job.batch([event(100 * MS, None, key="0"), label(200 * MS, None, key="0")])
    assert [number for number, stored in job.stored.items() if stored] == KEEPERS
    job.batch([event(200 * MS, None, key="0")])
    assert job.stored == dict.fromkeys([*KEEPERS, *range(BUCKETS)])


def test_a_state_of_the_first_release_goes_on():
    state = bucket().advance(None, table([event(MS, 1), label(2 * MS, 1), event(3 * MS, 2)]), 0).state
    output = _progress.Task(bucket(), 0).call(0, tuple(map(_checkpoint.to_text, state)), unmarked(NO_ROWS), 4).output
    assert outcomes(output) == [(MS, 1, None), (3 * MS, 2, "a")]
