"""Histories with known predictions, and the job that streams them. Run as a script, it is the job that gets killed."""

import sys
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import local_spark
import numpy as np
import pyarrow as pa
import pyarrow.csv
from pyspark import TaskContext

import quantab
from quantab.integrations.spark import classify

TIMESTAMP = pa.timestamp("us", "UTC")
OPTIONS = {"ttl": timedelta(days=2), "lateness": timedelta(hours=1), "buckets": 8}
PATIENCE = 480  # seconds


def two_executors(settings):
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # these JVMs end before more compiling would pay
    options = {f"spark.{role}.extraJavaOptions": quick_start for role in ("driver", "executor")}
    return local_spark.session("local-cluster[2,1,1024]", options | settings)


@dataclass
class History:
    events: pa.Table  # in order of time and id
    labels: pa.Table  # for `expected`, one for each event

    def expected(self):
        X = np.column_stack(self.events.drop_columns(["key", "id", "time"]).columns)
        times, label_times = self.events["time"].to_numpy(), self.labels["time"].to_numpy()
        y, keys = self.labels["label"].to_pylist(), self.events["key"].to_pylist()
        return quantab.evaluate(quantab.AntiBayes(), X, y, times=times, label_times=label_times, keys=keys).predictions

    def through_a_fleet(self, fleet, zone):
        """Each event's label and probabilities. No label may have its event's time."""
        answers = []
        for row in sorted([*self.labels.to_pylist(), *self.events.to_pylist()], key=lambda row: row["time"]):
            key, id, moment = row.pop("key"), row.pop("id"), row.pop("time")
            fleet.advance(moment)
            if "label" in row:
                fleet.label(id, row["label"])
            else:
                x = {
                    name: value.astimezone(zone) if getattr(value, "tzinfo", 0) else value
                    for name, value in row.items()
                }
                answers.append(tuple(fleet.predict(key, id, x, moment)))
        return answers

    def check(self, result):
        """Every event has exactly one row, with the prediction that `evaluate` gives."""
        found = result.toArrow().sort_by("id")
        assert found["problem"].drop_null().sort().to_pylist() in ([], ["bad event", "bad label"])  # the closing rows
        found = found.filter(found["problem"].is_null())
        for name in "key", "id", "time":
            assert found[name].equals(self.events[name].cast(found[name].type))
        assert np.flatnonzero(np.array(found["prediction"].to_pylist()) != np.array(self.expected())).tolist() == []

    def write(self, folder, event_files, label_files):
        """Cut the sources differently, so that they are out of step, and read each up to an hour out of order."""
        rng = np.random.default_rng(0)
        for name, table, files in ("events", self.events, event_files), ("labels", self.labels, label_files):
            times = table["time"].cast(pa.int64()).to_numpy()
            order = np.argsort(times + rng.integers(3_600_000_000, size=len(times)))
            parts = [table.take(rng.permutation(rows)) for rows in np.array_split(order, files)]
            closing = pa.Table.from_pylist([{"time": int(times.max()) + 86_400_000_000}], table.schema)
            local_spark.write_batches(folder / name, [*parts[:-1], pa.concat_tables([parts[-1], closing])])


def synthetic(n=40_000):
    """Long ids, many ties in time, missing features, and labels that overtake one another or come at once."""
    rng = np.random.default_rng(0)
    x, y = quantab.synthetic.jump(n, classes=3, period=5000)
    minutes = 27_000_000 + np.sort(rng.integers(n // 8, size=n))
    arrivals = minutes + rng.integers(4, size=n) * rng.integers(200, size=n)
    shared = {"key": rng.integers(-20, 20, size=n), "id": 2**62 + np.arange(n)}
    noise = pa.array(rng.normal(size=n), mask=rng.random(n) < 0.1)
    return History(
        pa.table({**shared, "time": pa.array(minutes * 60_000_000, TIMESTAMP), "x": x, "noise": noise}),
        pa.table({**shared, "time": pa.array(arrivals * 60_000_000, TIMESTAMP), "label": y + 2**60}),
    )


def payments(n=1500):
    """Features of every type, with nulls. Only the rare class is reported, at times after three hours."""
    rng = np.random.default_rng(0)
    shops, minutes = rng.integers(5, size=n), 27_000_000 + np.arange(n)
    moments = rng.integers(-(10**16), 10**17, size=n)
    features = {
        "shop": np.array(["007", "7", "é", "", "x"])[shops],
        "amount": rng.random(n).astype(np.float32),
        "count": rng.integers(9, size=n).astype(np.int16),
        "card": 2**62 + rng.integers(3, size=n),
        "online": shops < 2,
        "token": np.array([b"\xff", b"a"])[shops % 2],
        "born": rng.integers(-200_000, 200_000, size=n).astype("M8[D]"),
        "local": moments.astype("M8[us]"),
        "batch": (shops + 1).astype("M8[us]"),
    }
    events = {name: pa.array(values, mask=rng.random(n) < 0.1) for name, values in features.items()}
    events["opened"] = pa.array(1_700_000_000_000_000 + moments % 10**13, TIMESTAMP)
    shared = {"key": rng.integers(4, size=n), "id": 1 + np.arange(n)}
    arrivals = (minutes + rng.integers(1, 200, size=n)) * 60_000_000 + 15_625 * (1 + np.arange(n))
    labels = pa.table({**shared, "time": pa.array(arrivals, TIMESTAMP), "label": np.full(n, 2**60 + 1)})
    events = pa.table({**shared, "time": pa.array(minutes * 60_000_000, TIMESTAMP), **events})
    return History(events, labels.filter(shops == 0))


def flights(data):
    table = pyarrow.csv.read_csv(data / "flights.csv.gz")
    shared = {"key": table["dest"], "id": np.arange(len(table))}
    features = {name: table[name] for name in ("dep_delay", "distance", "sched_minutes")}
    return History(
        pa.table({**shared, "time": table["time"].cast(TIMESTAMP), **features}),
        pa.table({**shared, "time": table["label_time"].cast(TIMESTAMP), "label": table["label"]}),
    )


def hang_in(batch):
    """A step after `classify`: in that micro-batch a task saves its state, and then waits to be killed."""

    def passing_on(batches):
        yield from batches
        if TaskContext.get().getLocalProperty("streaming.sql.batchId") == batch:
            time.sleep(2 * PATIENCE)

    return lambda result: result.mapInArrow(passing_on, result.schema)


def run(spark, folder, model=None, then=lambda result: result, **options):
    """Stream the files that are there from the checkpoint on, and give all the output so far."""
    events, labels = (local_spark.read_batches(spark, folder / name) for name in ("events", "labels"))
    result = then(classify(model or quantab.AntiBayes(), events, labels, **OPTIONS | options))
    sink = result.writeStream.option("checkpointLocation", str(folder / "checkpoint")).trigger(availableNow=True)
    query = sink.start(str(folder / "output"), "parquet")
    try:
        assert query.awaitTermination(PATIENCE)
    finally:
        query.stop()
    return spark.read.parquet(str(folder / "output")), query.lastProgress


if __name__ == "__main__":
    with two_executors({}) as spark:
        run(spark, Path(sys.argv[1]), then=hang_in(sys.argv[2]))
