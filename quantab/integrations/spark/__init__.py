"""One model for each key on Spark, for streams and for backfills. docs/spark.md has the guarantees."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any

from quantab import _core
from quantab.integrations._common import checked_copy, missing_extra, takes_fields

try:
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import DataFrame
    from pyspark.sql import functions as F
    from pyspark.sql import types as T
    from pyspark.sql.pandas.types import to_arrow_schema
    from pyspark.sql.streaming.state import GroupState, GroupStateTimeout
except ModuleNotFoundError as error:
    raise missing_extra(error, "spark") from error

from quantab.integrations.spark import _checkpoint, _frames, _progress
from quantab.integrations.spark._bucket import COLUMNS, Bucket

__all__ = ["classify"]

_MAX_BUCKETS = 1_000_000
_MANY_BUCKETS = 1024  # a broadcast costs some milliseconds of a core for each bucket
_MAX_SECONDS = 100 * 366 * 86_400
_NULLABLE_TYPES = {pa.type_for_alias(f"int{n}"): pd.api.types.pandas_dtype(f"Int{n}") for n in (8, 16, 32, 64)}
_NULLABLE_TYPES[pa.string()] = pd.StringDtype("python")  # pandas joins columns of None one value at a time

_Operator = Callable[[Any, Iterable[pd.DataFrame], GroupState], Iterator[pd.DataFrame]]


def classify(
    model: _core.Model,
    events: DataFrame,
    labels: DataFrame,
    *,
    ttl: float | timedelta,
    lateness: float | timedelta = 10.0,
    key_ttl: float | timedelta | None = None,
    buckets: int = 64,
    classes: Iterable[Any] | None = None,
    default_label: Any = None,
    probabilities: bool | None = None,
    broadcast_time: bool | None = None,
) -> DataFrame:
    """Classify events in order of time with one copy of `model` for each key, which learns from `labels`.

    `events` has the columns key, id and time; all its others are features. `labels` has key, id, time (when the label
    became known) and label. Both are streaming frames, or both are batch frames.

    An event awaits its label for `ttl`. A stream's rows may be read up to `lateness` out of order. A key that is idle
    for `key_ttl` is forgotten. All three are seconds or timedeltas. Keys are hashed into `buckets` groups, which are
    the units of parallel work; their number cannot change under a checkpoint.

    `classes` and `default_label` are a `Fleet`'s. With `broadcast_time` every bucket hears in every micro-batch how far
    the sources have come, so that a restart holds nothing back; without, a micro-batch reads fewer buckets. It is on
    by default up to 1,024 buckets.

    The result has the columns key, id, time, prediction and problem: one row for each event, and one for each label
    that was not learned. `problem` is null unless the row was skipped. `probabilities` adds a column of that name, a
    map by class; by default only an `EventClassifier` gets it.
    """
    model = checked_copy(model)
    buckets = _core.as_count(buckets, "buckets", 1, _MAX_BUCKETS)
    idle = None if key_ttl is None else _microseconds(key_ttl, "key_ttl", 1)
    lateness_ms = -(-_microseconds(lateness, "lateness", 0) // 1000)
    probabilities = takes_fields(model) if probabilities is None else _core.as_flag(probabilities, "probabilities")
    broadcast_time = None if broadcast_time is None else _core.as_flag(broadcast_time, "broadcast_time")
    _frames.check(events, labels)
    features = _frames.feature_names(model, events)
    fields = _frames.fields(model, events, features)
    sources = _frames.event_rows(model, events, features), _frames.label_rows(labels)
    if events.isStreaming:
        # Spark follows the slower of the two, so neither source can leave the other behind.
        delay = f"{lateness_ms} milliseconds"
        sources = sources[0].withWatermark("time", delay), sources[1].withWatermark("time", delay)
    union = sources[0].unionByName(sources[1], allowMissingColumns=True)
    columns = [*COLUMNS, *(f"x{j}" for j in range(len(features)))]
    rows = union.select(*[F.unix_micros(name).alias(name) if name == "time" else name for name in columns])
    types = {field.name: field.dataType for field in rows.schema}
    bucket = Bucket(model, _microseconds(ttl, "ttl", 1), idle, fields, probabilities=probabilities)
    bucket = _with_classes(bucket, classes, default_label, types["label"])
    output = _output_type(types, probabilities)
    rows = rows.withColumn("bucket", F.pmod(F.xxhash64("key"), F.lit(buckets)))
    if events.isStreaming:
        shown = {name: types[name].simpleString() for name in ("key", "id", "label")}
        if fields:  # the held rows have their types
            kinds = ["time" if field.is_moment else types[f"x{j}"].simpleString() for j, field in enumerate(fields)]
            features = [f"{name} {kind}" for name, kind in zip(features, kinds, strict=True)]
        named = {"classes": bucket.classes, "default_label": bucket.default_label}
        settings = _checkpoint.settings(buckets, model, shown, features, **named)
        rows = _marked(rows, buckets, broadcast_time)
        result = _stream(bucket, lateness_ms, rows, union.schema["time"].metadata, output, settings)
    else:
        result = rows.groupBy("bucket").applyInArrow(lambda table: bucket.backfill(table.select(columns)), output)
    if probabilities:
        result = result.withColumn("probabilities", F.map_from_arrays("classes", "probabilities")).drop("classes")
    return result.withColumn("time", F.timestamp_micros("time"))


def _microseconds(duration: float | timedelta, name: str, least: int) -> int:
    seconds = _core.as_seconds(duration, name)
    if not least / 1e6 <= seconds <= _MAX_SECONDS:
        raise ValueError(f"{name} must be {'positive' if least else 'zero or more'}, up to 100 years, got {duration!r}")
    return round(seconds * 1e6)


def _with_classes(bucket: Bucket, classes: Any, default_label: Any, label_type: T.DataType) -> Bucket:
    """A fleet checks the two options, here and not on an executor. They then get the labels' type."""
    _frames.as_labels(bucket.model.classes, label_type, f"the model has the classes {bucket.model.classes}")
    checked = dataclasses.replace(bucket, classes=classes, default_label=default_label).new_fleet()._parameters()
    classes, default_label = checked["classes"], checked["default_label"]
    if classes is not None:
        classes = _frames.as_labels(classes, label_type, f"classes is {_core.brief(classes)}")
    (default_label,) = _frames.as_labels([default_label], label_type, f"default_label is {default_label!r}")
    return dataclasses.replace(bucket, classes=classes, default_label=default_label)


def _output_type(types: dict[str, T.DataType], probabilities: bool) -> T.StructType:
    output = T.StructType([T.StructField(name, types[name]) for name in ("key", "id", "time")])
    output = output.add("prediction", types["label"]).add("problem", T.StringType())
    if probabilities:
        output = output.add("classes", T.ArrayType(types["label"])).add("probabilities", T.ArrayType(T.DoubleType()))
    return output


def _marked(rows: DataFrame, buckets: int, broadcast: bool | None) -> DataFrame:
    """The rows, and the marks that tell every bucket how far each source has come."""
    if broadcast is None and not (broadcast := buckets <= _MANY_BUCKETS):
        warnings.warn(
            f"with over {_MANY_BUCKETS:,} buckets, a restart may hold predictions back until both sources have new "
            "rows; give broadcast_time=True to visit every bucket in every micro-batch, or False to accept this",
            stacklevel=3,
        )
    rows = rows.withColumn("is_mark", F.lit(False))
    if not broadcast:
        return rows
    return rows.mapInArrow(functools.partial(_progress.with_marks, buckets=buckets), rows.schema.toNullable())


def _stream(
    bucket: Bucket, lateness_ms: int, rows: DataFrame, watermark: dict[str, Any], output: T.StructType, settings: str
) -> DataFrame:
    given = rows.drop("bucket").schema
    schema = pa.schema([field.with_nullable(True) for field in to_arrow_schema(given)])
    # pandas turns integers into floats beside a null, which would round long ids. So their nulls travel apart.
    integers = [field.name for field in given if isinstance(field.dataType, T.IntegralType)]
    rows = rows.withColumns({f"no_{name}": F.isnull(name) for name in integers}).fillna(0, integers)
    # Spark drops the rows that are late by the watermark's column. A null is never late, so the bucket gets them all.
    rows = rows.withColumn("watermark", F.lit(None).cast("timestamp")).withMetadata("watermark", watermark)
    operator = _operator(bucket, lateness_ms, schema)
    return rows.groupBy("bucket").applyInPandasWithState(
        operator, output, _state_type(settings), "append", GroupStateTimeout.EventTimeTimeout
    )


def _state_type(settings: str) -> T.StructType:
    """A bucket's State, and a null field whose type spells a checksum of the settings.

    A bucket sees only its own state, so it cannot tell that keys have moved to a new one. Spark can: it refuses another
    type of state before it reads a row. It ignores the fields' names, but prints them, so the name is the message.
    """
    digits = enumerate(_checkpoint.checksum(settings))
    seal = T.StructType([T.StructField(str(i), T.DecimalType(digit + 1)) for i, digit in digits])
    message = f"quantab needs a new checkpoint to change any of: {settings}"
    return T.StructType().add(message, seal).add("fleet", T.StringType()).add("held", T.StringType())


def _operator(bucket: Bucket, lateness_ms: int, schema: pa.Schema) -> _Operator:
    def to_arrow(frame: pd.DataFrame) -> pa.RecordBatch:
        given = {name: series.to_numpy() for name, series in frame.items()}
        columns = [pa.array(given[f.name], f.type, given.get(f"no_{f.name}"), from_pandas=True) for f in schema]
        return pa.record_batch(columns, schema)

    task = _progress.Task(bucket, lateness_ms)  # each of Spark's tasks unpickles its own

    def run(key: tuple[int], frames: Iterable[pd.DataFrame], group: GroupState) -> Iterator[pd.DataFrame]:
        # Spark's own handling of the output would log this for every batch.
        warnings.filterwarnings("ignore", "The behavior of DataFrame concatenation", FutureWarning, "pyspark")
        rows = pa.Table.from_batches([] if group.hasTimedOut else map(to_arrow, frames), schema)
        call = task.call(key[0], group.get[1:] if group.exists else None, rows, group.getCurrentWatermarkMs())
        if call is None:
            # Spark leaves a group alone, stored timeout and all, if its timeout ends as Spark gave it: usually unset.
            if group.oldTimeoutTimestamp != group.NO_TIMESTAMP:
                group.setTimeoutTimestamp(group.oldTimeoutTimestamp)
            return
        output, stored, timeout = call
        if stored is None:
            group.remove()
        else:
            group.update((None, *stored))
        if timeout is not None:
            group.setTimeoutTimestamp(timeout)
        if output is not None:
            yield output.to_pandas(types_mapper=_NULLABLE_TYPES.get, use_threads=False, deduplicate_objects=False)

    return run
