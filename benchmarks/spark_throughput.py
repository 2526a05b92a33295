"""The throughput of a Spark stream, beside the same job with an operator that does nothing. Run: make bench-spark

Both jobs read the same Parquet files, shuffle them alike, pass every row through Python and give one row for each
event to a sink that discards it. The idle operator keeps no state, sorts nothing and predicts nothing. Start-up and a
warm-up are not timed, and the jobs take turns. The buckets and the size of Arrow batches are the defaults.
"""

import argparse
import contextlib
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import local_spark
import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import SparkSession

import quantab
from quantab.integrations import spark as integration

CORES = 2
BATCH_SECONDS = 60  # of event time. A label comes within one batch, and its event is remembered for two.


def write_stream(folder: Path, batches: int, size: int, keys: int) -> None:
    rng = np.random.default_rng(0)
    n = batches * size
    x, y = quantab.synthetic.jump(n, period=size)
    times = 1_700_000_000_000_000 + np.arange(n) * (BATCH_SECONDS * 10**6) // size
    arrivals = times + rng.integers(BATCH_SECONDS * 10**6, size=n)
    shared = {"key": np.char.add("device-", rng.integers(keys, size=n).astype(str)), "id": np.arange(n)}
    for name, moments, rest in ("events", times, {"x": x}), ("labels", arrivals, {"label": y}):
        table = pa.table({**shared, "time": pa.array(moments, pa.timestamp("us", "UTC")), **rest}).sort_by("time")
        # A last row that holds only a time lets the watermark pass all the others.
        closing = pa.Table.from_pylist([{"time": int(arrivals.max()) + 10**6}], table.schema)
        table = pa.concat_tables([table, closing])
        local_spark.write_batches(folder / name, [table.slice(i * (size + 1), size + 1) for i in range(batches)])


def idle_operator(*_: Any) -> Any:
    def run(_key: Any, frames: Iterable[pd.DataFrame], _state: Any) -> Iterator[pd.DataFrame]:
        for frame in frames:
            is_event = ~(frame["is_label"] | frame["is_mark"])
            yield frame.loc[is_event, ["key", "id", "time"]].assign(prediction=0, problem=None)

    return run


def cpu_seconds() -> float:
    return sum(sum(process.cpu_times()[:4]) for process in local_spark.family(os.getpid()))


def run_job(spark: SparkSession, folder: Path, idle: bool) -> tuple[int, float, float]:
    """The rows given, the seconds taken, and the processor's seconds."""
    events, labels = (local_spark.read_batches(spark, folder / name) for name in ("events", "labels"))
    with mock.patch.object(integration, "_operator", idle_operator) if idle else contextlib.nullcontext():
        result = integration.classify(quantab.AntiBayes(), events, labels, ttl=2 * BATCH_SECONDS, lateness=0)
    sink = result.writeStream.format("noop").option("checkpointLocation", tempfile.mkdtemp(dir=folder))
    cpu, start = cpu_seconds(), time.perf_counter()
    query = sink.trigger(availableNow=True).start()
    query.awaitTermination()
    seconds = time.perf_counter() - start
    return sum(progress.sink.numOutputRows for progress in query.recentProgress), seconds, cpu_seconds() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=5)
    parser.add_argument("--size", type=int, default=200_000, help="events in a micro-batch, each with a label")
    parser.add_argument("--keys", type=int, default=100_000)
    options = parser.parse_args()
    os.environ["PYTHONWARNINGS"] = "ignore::FutureWarning"  # Spark's own use of pandas, in the idle job's workers
    events = options.batches * options.size
    totals = {True: np.zeros(3), False: np.zeros(3)}
    with tempfile.TemporaryDirectory() as timed, tempfile.TemporaryDirectory() as warm_up:
        write_stream(Path(timed), options.batches, options.size, options.keys)
        write_stream(Path(warm_up), 3, options.size, options.keys)
        with local_spark.session(f"local[{CORES}]", {"spark.driver.memory": "2g"}) as spark:
            for idle in True, False:
                run_job(spark, Path(warm_up), idle)
            for idle in True, False, False, True:
                rows, seconds, cpu = run_job(spark, Path(timed), idle)
                if rows != events + (1 if idle else 2):  # with the closing rows
                    raise SystemExit(f"expected a row for each of {events:,} events, got {rows:,}")
                totals[idle] += events, seconds, cpu
    print(
        f"{options.batches} micro-batches of {options.size:,} events and labels, {options.keys:,} keys, {CORES} cores"
    )
    print(f"{'operator':<14}{'events/s':>10}{'events/CPU-s':>14}")
    for name, (count, seconds, cpu) in ("does nothing", totals[True]), ("AntiBayes", totals[False]):
        print(f"{name:<14}{count / seconds:>10,.0f}{count / cpu:>14,.0f}")
    _, by_time, by_cpu = totals[True] / totals[False]
    print(f"{'ratio':<14}{by_time:>10.0%}{by_cpu:>14.0%}")


if __name__ == "__main__":
    main()
