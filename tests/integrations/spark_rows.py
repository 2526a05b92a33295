"""Rows for a Spark bucket, and a stand-in for Spark's micro-batches."""

import numpy as np
import pyarrow as pa

import quantab
from quantab.integrations.spark._bucket import Bucket

FOREVER = 10**12
NO_ROWS = []


def event(time, id, x=1.0, key="k"):
    return False, key, id, time, None, x


def label(time, id, value="a", key="k"):
    return True, key, id, time, value, None


def table(rows, features=1):
    """`features` is a number of floats, or a list of types."""
    types = {"is_label": pa.bool_(), "key": pa.string(), "id": pa.int64(), "time": pa.int64(), "label": pa.string()}
    types |= {f"x{j}": kind for j, kind in enumerate(features if type(features) is list else [pa.float64()] * features)}
    return pa.Table.from_pylist([dict(zip(types, row, strict=False)) for row in rows], pa.schema(types))


def listed(output):
    return [tuple(row.values()) for row in output.to_pylist()]


def outcomes(output):
    """Each row's time, id, and its problem or else its prediction."""
    return [(time, id, problem or prediction) for _, id, time, prediction, problem, *_ in listed(output)]


def bucket(ttl=FOREVER, key_ttl=None, model=None, **options):
    return Bucket(model or quantab.NearestMean(), ttl, key_ttl, **options)


def streamed(bucket, rows, rng, features=1):
    """Read the rows out of order in random batches, and call the bucket only when Spark would."""
    times = np.array([row[3] for row in rows])
    order = np.argsort(times + rng.random(len(rows)) * rng.choice([1, 10, 100]))
    batches = np.split(order, np.sort(rng.integers(len(rows) + 1, size=rng.integers(12))))
    output, state, wake, read = [], None, None, 0
    for batch in [*batches, order[:0]]:
        watermark = int(times[order[read:]].min(initial=3 * FOREVER))
        read += len(batch)
        if len(batch) or (wake is not None and wake < watermark):
            step, state, wake = bucket.advance(state, table([rows[i] for i in batch], features), watermark)
            assert wake is None or wake >= watermark
            output += listed(step)
    return output
