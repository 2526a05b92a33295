"""One model for each key on Spark, for streams and for backfills. docs/spark.md has the guarantees."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any

from quantab import _core
from quantab.integrations._common import missing_extra, numeric_copy

try:
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import Column, DataFrame
    from pyspark.sql import functions as F
    from pyspark.sql import types as T
    from pyspark.sql.pandas.types import to_arrow_schema
    from pyspark.sql.streaming.state import GroupState, GroupStateTimeout
except ModuleNotFoundError as error:
    raise missing_extra(error, "spark") from error

from quantab.integrations.spark import _checkpoint
from quantab.integrations.spark._bucket import COLUMNS, Bucket, State

__all__ = ["classify"]

_MAX_BUCKETS = 1_000_000
_MAX_SECONDS = 100 * 366 * 86_400
_TOKEN_TYPES = (T.StringType, T.BinaryType, T.IntegralType)
_LABEL_TYPES = (*_TOKEN_TYPES, T.BooleanType, T.FloatType, T.DoubleType)
_NULLABLE_INTEGERS = {pa.type_for_alias(f"int{n}"): pd.api.types.pandas_dtype(f"Int{n}") for n in (8, 16, 32, 64)}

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
) -> DataFrame:
    """Classify events in order of time with one copy of `model` for each key, which learns from `labels`.

    `events` has the columns key, id and time; all its others are features. `labels` has key, id, time (when the label
    became known) and label. Both are streaming frames, or both are batch frames.

    An event awaits its label for `ttl`. A stream's rows may be read up to `lateness` out of order. A key that is idle
    for `key_ttl` is forgotten. All three are seconds or timedeltas. Keys are hashed into `buckets` groups, which are
    the units of parallel work; their number cannot change under a checkpoint.

    The result has the columns key, id, time, prediction and problem: one row for each event, and one for each label
    that was not learned. `problem` is null unless the row was skipped.
    """
    model = numeric_copy(model)
    buckets = _core.as_count(buckets, "buckets", 1, _MAX_BUCKETS)
    idle = None if key_ttl is None else _microseconds(key_ttl, "key_ttl", 1)
    bucket = Bucket(model, _microseconds(ttl, "ttl", 1), idle)
    delay = f"{-(-_microseconds(lateness, 'lateness', 0) // 1000)} milliseconds"
    _check_frames(events, labels)
    features = _features(model, events)
    sources = _event_rows(events, features), _label_rows(labels)
    if events.isStreaming:
        # Spark follows the slower of the two, so neither source can leave the other behind.
        sources = sources[0].withWatermark("time", delay), sources[1].withWatermark("time", delay)
    union = sources[0].unionByName(sources[1], allowMissingColumns=True)
    columns = [*COLUMNS, *(f"x{j}" for j in range(len(features)))]
    rows = union.select(*[F.unix_micros(name).alias(name) if name == "time" else name for name in columns])
    types = {field.name: field.dataType for field in rows.schema}
    _check_classes(model, types["label"])
    output = T.StructType([T.StructField(name, types[name]) for name in ("key", "id", "time")])
    output = output.add("prediction", types["label"]).add("problem", T.StringType())
    rows = rows.withColumn("bucket", F.pmod(F.xxhash64("key"), F.lit(buckets)))
    if events.isStreaming:
        shown = {name: types[name].simpleString() for name in ("key", "id", "label")}
        settings = _checkpoint.settings(buckets, model, shown, features)
        result = _stream(bucket, rows, union.schema["time"].metadata, output, settings)
    else:
        result = rows.groupBy("bucket").applyInArrow(lambda table: bucket.backfill(table.select(columns)), output)
    return result.withColumn("time", F.timestamp_micros("time"))


def _microseconds(duration: float | timedelta, name: str, least: int) -> int:
    seconds = _core.as_seconds(duration, name)
    if not least / 1e6 <= seconds <= _MAX_SECONDS:
        raise ValueError(f"{name} must be {'positive' if least else 'zero or more'}, up to 100 years, got {duration!r}")
    return round(seconds * 1e6)


def _check_frames(events: DataFrame, labels: DataFrame) -> None:
    token = _TOKEN_TYPES, "a string, an integer or binary"
    shared = {"key": token, "id": token, "time": ((T.TimestampType,), "a timestamp")}
    label = _LABEL_TYPES, "a string, an integer, a boolean, a float or binary"
    for name, frame, wanted in ("events", events, shared), ("labels", labels, {**shared, "label": label}):
        if not isinstance(frame, DataFrame):
            raise TypeError(f"{name} must be a Spark DataFrame, got a {type(frame).__module__}.{type(frame).__name__}")
        for column, (kinds, described) in wanted.items():
            if frame.columns.count(column) != 1:
                raise ValueError(f"{name} needs one column named {column!r}, but has {frame.columns}")
            if not isinstance(found := frame.schema[column].dataType, kinds):
                raise TypeError(f"{name}.{column} must be {described}, got {found.simpleString()}; cast it")
    for column in "key", "id":
        first, second = (frame.schema[column].dataType.simpleString() for frame in (events, labels))
        if first != second:
            raise TypeError(f"{column} is {first} in events but {second} in labels; cast one of them")
    if events.isStreaming != labels.isStreaming:
        raise ValueError("events and labels must both be streaming frames, or both be batch frames")


def _features(model: _core.Model, events: DataFrame) -> list[str]:
    """The feature columns, in the order in which the model wants them."""
    names = [name for name in events.columns if name not in ("key", "id", "time")]
    if not names:
        raise ValueError("events needs a feature: a numeric column besides key, id and time")
    if "label" in names:
        raise ValueError("events has a column named 'label', which would be taken as a feature; drop it")
    for name in names:
        if not isinstance(found := events.schema[name].dataType, T.NumericType | T.BooleanType):
            raise TypeError(f"the feature {name!r} must be a number, got {found.simpleString()}; cast or drop it")
    width, known = _core.columns_of(model)
    if width not in (0, len(names)) or sorted(known or names) != sorted(names):
        raise ValueError(f"the model was trained on {known or width} features, got {names}")
    return list(known or names)


def _check_classes(model: _core.Model, label_type: T.DataType) -> None:
    """The classes of a trained model become predictions, which have the labels' type."""
    arrow_type = to_arrow_schema(T.StructType().add("label", label_type)).field(0).type
    try:
        fits = tuple(pa.array(model.classes, arrow_type).to_pylist()) == model.classes
    except (pa.ArrowException, OverflowError):
        fits = False
    if not fits:
        raise TypeError(f"labels.label is {label_type.simpleString()}, but the model has the classes {model.classes}")


def _event_rows(events: DataFrame, features: list[str]) -> DataFrame:
    quoted = ["`" + name.replace("`", "``") + "`" for name in features]
    values = [F.col(name).cast("double").alias(f"x{j}") for j, name in enumerate(quoted)]
    return events.select(F.lit(False).alias("is_label"), *_sound(events, "key", "id", "time"), *values)


def _label_rows(labels: DataFrame) -> DataFrame:
    return labels.select(F.lit(True).alias("is_label"), *_sound(labels, "key", "id", "time", "label"))


def _sound(frame: DataFrame, *names: str) -> Iterator[Column]:
    """The columns, with null for values that would harm the job. The bucket reports such rows as bad."""
    for name in names:
        column, kind = F.col(name), frame.schema[name].dataType
        if isinstance(kind, T.StringType):  # Spark lets any bytes into a string, and Python would fail on them
            column = F.try_validate_utf8(column).cast("string")
        elif isinstance(kind, T.TimestampType):  # one wild time would leave the watermark in the future for good
            column = F.when(column <= F.current_timestamp() + F.expr("INTERVAL 1 DAY"), column)
        elif isinstance(kind, T.FractionalType):
            column = F.when(F.abs(column) < float("inf"), column)
        yield column.alias(name)


def _stream(
    bucket: Bucket, rows: DataFrame, watermark: dict[str, Any], output: T.StructType, settings: str
) -> DataFrame:
    schema = pa.schema([field.with_nullable(True) for field in to_arrow_schema(rows.drop("bucket").schema)])
    # pandas turns integers into floats beside a null, which would round long ids. So their nulls travel apart.
    integers = [name for name in COLUMNS if isinstance(rows.schema[name].dataType, T.IntegralType)]
    rows = rows.withColumns({f"no_{name}": F.isnull(name) for name in integers}).fillna(0, integers)
    # Spark drops the rows that are late by the watermark's column. A null is never late, so the bucket gets them all.
    rows = rows.withColumn("watermark", F.lit(None).cast("timestamp")).withMetadata("watermark", watermark)
    return rows.groupBy("bucket").applyInPandasWithState(
        _operator(bucket, schema), output, _state_type(settings), "append", GroupStateTimeout.EventTimeTimeout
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


def _operator(bucket: Bucket, schema: pa.Schema) -> _Operator:
    def to_arrow(frame: pd.DataFrame) -> pa.RecordBatch:
        columns = [pa.array(frame[field.name], field.type, mask=frame.get(f"no_{field.name}")) for field in schema]
        return pa.record_batch(columns, schema)

    def run(_: Any, frames: Iterable[pd.DataFrame], group: GroupState) -> Iterator[pd.DataFrame]:
        # Spark's own handling of the output would log this for every batch.
        warnings.filterwarnings("ignore", "The behavior of DataFrame concatenation", FutureWarning, "pyspark")
        rows = pa.Table.from_batches([] if group.hasTimedOut else map(to_arrow, frames), schema)
        state = State(*map(_checkpoint.from_text, group.get[1:])) if group.exists else None
        output, state, wake = bucket.advance(state, rows, group.getCurrentWatermarkMs() * 1000)
        if state is None:
            group.remove()
        else:
            group.update((None, *map(_checkpoint.to_text, state)))
        if wake is not None:
            group.setTimeoutTimestamp(max(wake // 1000, 1))
        yield output.to_pandas(types_mapper=_NULLABLE_INTEGERS.get)

    return run
