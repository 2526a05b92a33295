"""Tests that share one session with two executors."""

import math
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import kept_checkpoint
import local_spark
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spark_histories
from pyspark.errors import AnalysisException, StreamingQueryException
from pyspark.sql import functions as F
from spark_histories import PATIENCE, TIMESTAMP, run

import quantab
from quantab.integrations.spark import _state_type, classify
from quantab.integrations.spark._keepers import keepers_of

START = datetime(2024, 11, 3, 5, 55, tzinfo=UTC)  # five minutes before the session's clocks go back


@pytest.fixture(scope="module")
def spark():
    settings = {"spark.sql.session.timeZone": "America/New_York", "spark.sql.execution.arrow.maxRecordsPerBatch": "999"}
    with spark_histories.two_executors(settings) as session:
        yield session


@pytest.fixture(params=["synthetic", "flights"])
def history(request):
    if request.param == "flights":
        return spark_histories.flights(request.getfixturevalue("data"))
    return spark_histories.synthetic()


def test_a_stream_gives_the_predictions_of_evaluate(spark, history, tmp_path):
    history.write(tmp_path, event_files=4, label_files=2)  # labels are read long before their events
    history.check(run(spark, tmp_path)[0])
    assert len(spark.sparkContext._jsc.statusTracker().getExecutorInfos()) == 3  # the driver is listed too


def test_a_backfill_gives_the_predictions_of_evaluate(spark, history):
    events, labels = spark.createDataFrame(history.events), spark.createDataFrame(history.labels)
    history.check(classify(quantab.AntiBayes(), events, labels, ttl=timedelta(days=2), buckets=5))


def add(folder, events, labels):
    """Write a micro-batch of rows (key, id, minute, x or label). A key may be bytes that are not UTF-8."""
    for name, rows, last in ("events", events, pa.float64()), ("labels", labels, pa.bool_()):
        keys, ids, minutes, values = zip(*rows, strict=True)
        times = [None if minute is None else START + timedelta(minutes=minute) for minute in minutes]
        columns = {
            "key": pa.array(keys, pa.binary()).view(pa.string()),
            "id": pa.array(ids, pa.int64()),
            "time": pa.array(times, TIMESTAMP),
            "x" if name == "events" else "label": pa.array(values, last),
        }
        local_spark.write_batches(folder / name, [pa.table(columns)])


def listed(result):
    return {
        (key, id, time and (time.astimezone(UTC) - START) // timedelta(minutes=1), prediction, problem)
        for key, id, time, prediction, problem in zip(*result.toArrow().to_pydict().values(), strict=True)
    }


def test_late_and_bad_rows_are_reported_and_idle_keys_go(spark, tmp_path):
    wild, big = 10**9, 2**62 + 1
    bad_events = [(None, 2, 1, 1), (b"\xff", 3, 1, 1), ("k", None, 1, 1), ("k", 4, None, 1), ("k", 5, wild, 1)]
    add(
        tmp_path,
        [("k", big, 0, 1), *bad_events, ("k", 6, 1, math.inf), ("k", 7, 10, 1)],
        [("k", big, 2, True), ("k", 7, 10, None), ("k", 8, wild, True)],
    )
    add(tmp_path, [("k", 9, 11, 1)], [("k", 99, 11, True)])
    add(tmp_path, [("k", 10, 3, 1), (None, None, 500, None)], [("k", 7, 3, False), (None, None, 500, None)])
    result, progress = run(spark, tmp_path, lateness=0, ttl=600, key_ttl=3600)
    assert listed(result) == {
        ("k", big, 0, None, None),
        ("k", 7, 10, True, None),
        ("k", 9, 11, True, None),
        *((*row, None, "bad event") for row in [(None, 2, 1), (None, 3, 1), ("k", None, 1), ("k", 6, 1)]),
        *((*row, None, "bad event") for row in [("k", 4, None), ("k", 5, None), (None, None, 500)]),
        *((*row, None, "bad label") for row in [("k", 7, 10), ("k", 8, None), (None, None, 500)]),
        ("k", 10, 3, None, "late event"),
        ("k", 7, 3, None, "late label"),
        ("k", 99, 11, None, "unknown label"),
    }
    assert result.count() == 16
    assert progress.stateOperators[0].numRowsTotal == 0


def test_a_checkpoint_refuses_other_buckets_or_models_and_stays_whole(spark, tmp_path):
    add(tmp_path, [("k", 1, 0, 1), ("k", 2, 2, 1)], [("k", 1, 1, True)])
    run(spark, tmp_path, buckets=1)
    add(tmp_path, [("k", 3, 500, 1)], [("k", 3, 500, True)])
    for changed in {"buckets": 1000}, {"buckets": 1, "model": quantab.NearestMean()}:
        with pytest.raises(StreamingQueryException, match="needs a new checkpoint to change any of: buckets=1; Anti"):
            run(spark, tmp_path, **changed)
    result, _ = run(spark, tmp_path, buckets=1, ttl=3600, lateness=60, key_ttl=10**6)
    assert listed(result) == {("k", 1, 0, None, None), ("k", 2, 2, True, None)}


@pytest.mark.parametrize(("policy", "released"), [("min", [1]), ("max", [1, 2])])
def test_a_silent_source_holds_predictions_back_unless_spark_is_told_otherwise(spark, tmp_path, policy, released):
    add(tmp_path, [("k", 1, 0, 1), ("k", 2, 5, 1), ("k", 3, 9, 1)], [("k", 1, 1, True)])
    session = spark.newSession()
    session.conf.set("spark.sql.streaming.multipleWatermarkPolicy", policy)
    assert sorted(row.id for row in run(session, tmp_path, lateness=0)[0].collect()) == released


@pytest.mark.parametrize(
    "runs", ["el el el l l l l", "el e e", "el e l e l"], ids=["uneven", "idle labels", "alternating"]
)
def test_a_restart_after_every_batch_holds_nothing_back(spark, tmp_path, runs):
    """Each run finds one new file of events, of labels or of both."""
    history, staged, latest = spark_histories.synthetic(6000), tmp_path / "staged", {}
    staged.mkdir()
    history.write(staged, runs.count("e"), runs.count("l"))
    times = history.events["time"].to_pylist()
    for number, sources in enumerate(runs.split()):
        for name in ({"e": "events", "l": "labels"}[letter] for letter in sources):
            path = min((staged / name).iterdir())
            latest[name] = max(pq.read_table(path)["time"].to_pylist())
            (tmp_path / name).mkdir(exist_ok=True)
            path.rename(tmp_path / name / path.name)
        result, progress = run(spark, tmp_path, buckets=3)
        watermark = min(latest.values()) - spark_histories.OPTIONS["lateness"]
        assert result.where("problem IS NULL").count() == sum(time < watermark for time in times)
        if number % 2:  # as if it had been killed just before the commit
            for path in (tmp_path / "checkpoint" / "commits").iterdir():
                if path.name.strip(".").partition(".")[0] == str(progress.batchId):
                    path.unlink()
    history.check(result)


def test_a_keeper_has_its_buckets_hash(spark):
    buckets = np.r_[0:5000, 999_999]
    pairs = spark.createDataFrame(pa.table({"bucket": buckets, "keeper": keepers_of(buckets)}))
    assert pairs.where("keeper < 0 AND hash(keeper) = hash(bucket)").count() == len(buckets)


def test_a_small_batch_writes_only_the_buckets_of_its_keys(spark, tmp_path):
    def written():
        return sum(path.stat().st_size for path in tmp_path.glob("checkpoint/state/0/*/*.delta"))

    options = {"lateness": 0, "buckets": 16, "ttl": 3600, "key_ttl": 3600}
    add(tmp_path, [*((str(i), i, 0, i) for i in range(16_000)), ("k", None, 1, 1)], [("k", None, 9, True)])
    run(spark, tmp_path, **options)
    whole = written()
    add(tmp_path, [("k", -1, 2, 1), ("k", None, 3, 1)], [("k", None, 10, True)])
    assert ("k", -1, 2, None, None) in listed(run(spark, tmp_path, **options)[0].where("id < 0"))
    assert 0.5 < (written() - whole) / (whole / 16) < 1.5
    # The others have kept their timeouts, which alone can wake them now.
    add(tmp_path, [("k", None, 500, 1)], [("k", None, 500, True)])
    assert run(spark, tmp_path, broadcast_time=False, **options)[1].stateOperators[0].numRowsTotal == 0


def test_a_checkpoint_of_the_first_release_goes_on(spark, tmp_path):
    history = kept_checkpoint.unpack(tmp_path)
    assert 0 < spark.read.parquet(str(tmp_path / "output")).count() < len(history.events) / 2
    history.check(run(spark, tmp_path, buckets=kept_checkpoint.BUCKETS)[0])


def test_rows_before_1970_are_not_late(spark, tmp_path):
    past = -60 * 24 * 366 * 60
    add(tmp_path, [("k", 1, past, 1), ("k", 2, past + 2, 1), ("k", 3, past + 9, 1)], [("k", 1, past + 1, True)])
    add(tmp_path, [("k", 4, past, 1)], [("k", 2, past + 5, True)])
    expected = {("k", 1, past, None, None), ("k", 2, past + 2, True, None), ("k", 4, past, None, "late event")}
    assert listed(run(spark, tmp_path, lateness=0)[0]) == expected


def test_very_many_buckets_are_not_all_visited_unasked(spark, tmp_path):
    add(tmp_path, [("k", 1, 0, 1), ("k", 2, 5, 1)], [("k", 1, 5, True)])
    with pytest.warns(UserWarning, match="give broadcast_time=True"):
        result, progress = run(spark, tmp_path, lateness=0, buckets=10**6)
    assert (listed(result), progress.stateOperators[0].numRowsTotal) == ({("k", 1, 0, None, None)}, 1)


def test_the_result_cannot_feed_a_windowed_aggregate_in_append_mode(spark, tmp_path):
    add(tmp_path, [("k", 1, 0, 1)], [("k", 1, 1, True)])
    events, labels = (local_spark.read_batches(spark, tmp_path / name) for name in ("events", "labels"))
    result = classify(quantab.NearestMean(), events, labels, ttl=1)

    def count(frame):
        sink = frame.groupBy(F.window("time", "1 hour")).count().writeStream.trigger(availableNow=True)
        sink.start(format="noop", checkpointLocation=str(tmp_path / "checkpoint")).awaitTermination(PATIENCE)

    with pytest.raises(AnalysisException, match=r"(?i)append"):
        count(result)
    with pytest.raises(AnalysisException, match="global watermark"):
        count(result.withWatermark("time", "1 hour"))


def test_an_event_classifier_with_a_default_label_gives_what_a_fleet_does(spark, tmp_path):
    history = spark_histories.payments()
    options = {"classes": [2**60, 2**60 + 1], "default_label": 2**60, "ttl": timedelta(hours=3)}
    model = quantab.EventClassifier(categories=["card", "batch"])
    expected = history.through_a_fleet(quantab.Fleet(model, **options), ZoneInfo("America/New_York"))
    history.write(tmp_path, event_files=2, label_files=2)
    frames = (spark.read.parquet(str(tmp_path / name)) for name in ("events", "labels"))
    for result in run(spark, tmp_path, model, **options)[0], classify(model, *frames, buckets=1, **options):
        assert result.columns == ["key", "id", "time", "prediction", "problem", "probabilities"]
        rows = result.select("id", "prediction", "probabilities", "problem").orderBy("id").collect()
        assert [(row.prediction, row.probabilities) for row in rows if not row.problem] == expected
        assert {(row.problem, row.probabilities) for row in rows if row.problem and row.id} == {("late label", None)}
    local_spark.write_batches(tmp_path / "labels", [history.labels.slice(0, 1)])
    with pytest.raises(StreamingQueryException, match="needs a new checkpoint"):
        run(spark, tmp_path, model, **options | {"default_label": 2**60 + 1})


def test_the_type_of_a_checkpoint_stays_as_released(spark, tmp_path):
    add(tmp_path, [("k", 1, 0, 1)], [("k", 1, 1, True)])
    events, labels = (local_spark.read_batches(spark, tmp_path / name) for name in ("events", "labels"))
    plan = classify(quantab.NearestMean(), events, labels, ttl=1)._jdf.queryExecution().analyzed().toString()
    settings = 'buckets=64; NearestMean(); key string, id bigint, label boolean; features ["x"]'
    assert settings in plan
    assert [field.dataType.precision for field in _state_type(settings)[0].dataType] == [1, 1, 4, 4, 15, 7, 3, 1]


@pytest.fixture
def frames(spark):
    shared = "'k' AS key", "id", "timestamp_seconds(id) AS time"
    return spark.range(2).selectExpr(*shared, "id AS x"), spark.range(1).selectExpr(*shared, "'a' AS label")


@pytest.mark.parametrize(
    ("key", "label"), [("X'00ff'", "X'01'"), ("1Y", "1.5F"), ("7", "-3S"), ("'é' COLLATE UTF8_LCASE", "'ü'")]
)
def test_columns_keep_their_types(spark, frames, tmp_path, key, label):
    events, labels = (frame.withColumn("key", F.expr(key)) for frame in frames)
    events = events.withColumns({"a.b `c`": F.lit(True), "d": F.expr("1.5BD")})
    labels = labels.withColumn("label", F.expr(label))
    for name, frame in ("events", events), ("labels", labels):
        closing = spark.sql("SELECT timestamp_seconds(9) AS time")
        local_spark.write_batches(tmp_path / name, [frame.unionByName(closing, allowMissingColumns=True).toArrow()])
    given = labels.first()
    backfill = classify(quantab.AntiBayes(), events, labels, ttl=5, probabilities=True)
    for result in backfill, run(spark, tmp_path, lateness=0, probabilities=True)[0]:
        odds = result.where("problem IS NULL").orderBy("id").select(F.map_entries("probabilities")).collect()
        assert [row[0] for row in odds] == [[], [(given.label, 1.0)]]
        assert result.schema["prediction"].dataType == labels.schema["label"].dataType
        rows = result.where("problem IS NULL").select("id", "key", "prediction").collect()
        assert sorted(rows) == [(0, given.key, None), (1, given.key, given.label)]


def test_a_trained_model_gets_its_columns_by_name(frames):
    model = quantab.NearestMean()
    model.update_many(pd.DataFrame({"far": [9, 0], "x": [0, 9]}), ["right", "wrong"])
    result = classify(model, frames[0].withColumn("far", F.lit(9)), frames[1].limit(0), ttl=5)
    assert [row.prediction for row in result.collect()] == ["right", "right"]


def test_mistakes_are_refused_before_the_job_starts(spark, frames):
    events, labels = frames
    wide, numbered = quantab.NearestMean(), quantab.NearestMean()
    wide.update([1, 2], "a")
    numbered.update(1, 7)
    fields = quantab.EventClassifier()
    fields.update({"x": 1}, "a")
    stream = spark.readStream.format("rate").load().selectExpr("'k' key", "value id", "timestamp time", "1 x")
    for message, change in {
        "numeric models": {"model": quantab.NearestMean},
        "trained on 2 features": {"model": wide},
        r"label is string, but the model has the classes \(7,\)": {"model": numbered},
        "events must be a Spark DataFrame": {"events": pd.DataFrame()},
        "labels needs one column named 'key'": {"labels": labels.drop("key")},
        "events.time must be a timestamp, got bigint": {"events": events.withColumn("time", F.col("id"))},
        "id is bigint in events but int in labels": {"labels": labels.withColumn("id", F.lit(1))},
        "needs a feature": {"events": events.drop("x")},
        "'note' must be a number, got string": {"events": events.withColumn("note", F.lit(""))},
        "would be taken as a feature": {"events": events.withColumn("label", F.lit(1))},
        "named 'Label', which would be taken as a feature": {"events": events.withColumn("Label", F.lit(1))},
        "'list' must be a number, boolean, string": {"model": fields, "events": events.withColumn("list", F.array())},
        r"x\['x'\] is text": {"model": fields, "events": events.withColumn("x", F.lit(""))},
        "label is string, but default_label is 0": {"default_label": 0},
        r"label is string, but classes is \[1, 2\]": {"classes": [1, 2]},
        "classes must be a list": {"classes": "ab"},
        "'c' is not one of the classes": {"classes": ["a", "b"], "default_label": "c"},
        "probabilities must be True or False": {"probabilities": "yes"},
        "both be streaming": {"events": stream},
        "ttl must be positive": {"ttl": 0},
        "key_ttl must be seconds or a timedelta": {"key_ttl": "1 day"},
        "lateness must be zero or more": {"lateness": -1},
        "buckets must be from 1": {"buckets": 0},
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            classify(**{"model": quantab.NearestMean(), "events": events, "labels": labels, "ttl": 5} | change)


def test_the_docs_run(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "spark.md").read_text(encoding="utf-8")
    blocks = re.findall(r'^```python title="needs-spark"\n(.*?)^```', page, re.DOTALL | re.MULTILINE)
    assert blocks
    exec("\n".join(blocks), {})
