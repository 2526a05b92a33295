"""The user's frames: the checks before a job starts, and their rows as a bucket takes them."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from quantab import _core
from quantab.integrations._common import takes_fields
from quantab.integrations.spark._features import Field

_SHARED = ("key", "id", "time")
_TOKEN_TYPES = (T.StringType, T.BinaryType, T.IntegralType)
_LABEL_TYPES = (*_TOKEN_TYPES, T.BooleanType, T.FloatType, T.DoubleType)
_NUMBER_TYPES = (T.NumericType, T.BooleanType)
_MOMENT_TYPES = (T.DateType, T.TimestampType, T.TimestampNTZType)
_FIELD_TYPES = (*_NUMBER_TYPES, *_MOMENT_TYPES, T.StringType, T.BinaryType)


def check(events: DataFrame, labels: DataFrame) -> None:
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


def feature_names(model: _core.Model, events: DataFrame) -> list[str]:
    """The feature columns, in the order in which the model wants them."""
    names = [name for name in events.columns if name not in _SHARED]
    if not names:
        raise ValueError("events needs a feature: a column besides key, id and time")
    for name in names:
        if name.lower() == "label":  # Spark ignores case
            raise ValueError(f"events has a column named {name!r}, which would be taken as a feature; drop it")
        _check_feature(model, name, events.schema[name].dataType)
    if takes_fields(model):
        return sorted(names)  # their order means nothing to the model, so it need not to a checkpoint
    width, known = _core.columns_of(model)
    if width not in (0, len(names)) or sorted(known or names) != sorted(names):
        raise ValueError(f"the model was trained on {known or width} features, got {names}")
    return list(known or names)


def _check_feature(model: _core.Model, name: str, kind: T.DataType) -> None:
    if not isinstance(kind, _FIELD_TYPES if takes_fields(model) else _NUMBER_TYPES):
        wanted = "a number, boolean, string, binary, date or timestamp" if takes_fields(model) else "a number"
        remedy = ", or use an EventClassifier" if isinstance(kind, _FIELD_TYPES) else ""
        raise TypeError(f"the feature {name!r} must be {wanted}, got {kind.simpleString()}; cast or drop it{remedy}")
    if isinstance(kind, T.StringType | T.BinaryType):
        model.classify({name: ""})  # a trained model may know the name as a quantity, and would refuse every event


def fields(model: _core.Model, events: DataFrame, names: list[str]) -> tuple[Field, ...]:
    named = names if takes_fields(model) else []
    return tuple(Field(name, isinstance(events.schema[name].dataType, _MOMENT_TYPES)) for name in named)


def as_labels(values: Iterable[Any], label_type: T.DataType, described: str) -> tuple[Any, ...]:
    """Classes become predictions, which have the labels' type."""
    given = tuple(values)
    arrow_type = to_arrow_schema(T.StructType().add("label", label_type)).field(0).type
    with contextlib.suppress(pa.ArrowException, OverflowError, TypeError):
        if (typed := tuple(pa.array(given, arrow_type).to_pylist())) == given:
            return typed
    raise TypeError(f"labels.label is {label_type.simpleString()}, but {described}")


def event_rows(model: _core.Model, events: DataFrame, names: list[str]) -> DataFrame:
    values = []
    for j, name in enumerate(names):
        column = F.col("`" + name.replace("`", "``") + "`")
        value = _as_field(column, events.schema[name].dataType) if takes_fields(model) else column.cast("double")
        values.append(value.alias(f"x{j}"))
    return events.select(F.lit(False).alias("is_label"), *_sound(events, *_SHARED), *values)


def _as_field(column: Column, kind: T.DataType) -> Column:
    if isinstance(kind, _MOMENT_TYPES):  # as a number, since pandas holds only a few centuries
        microseconds = F.unix_date(column.cast("date")).cast("long") * 86_400_000_000
        if not isinstance(kind, T.DateType):
            minutes = (F.hour(column) * 60 + F.minute(column)).cast("long")
            microseconds += minutes * 60_000_000 + (F.extract(F.lit("SECOND"), column) * 1_000_000).cast("long")
        return F.when(F.year(column).between(1, 9999), microseconds)
    if isinstance(kind, T.StringType):
        return _valid_text(column)
    if isinstance(kind, T.IntegralType):
        return column.cast("long")
    return column.cast("double") if isinstance(kind, T.NumericType) else column


def _valid_text(column: Column) -> Column:
    """Spark lets any bytes into a string, and Python would fail on them."""
    return F.try_validate_utf8(column).cast("string")


def label_rows(labels: DataFrame) -> DataFrame:
    return labels.select(F.lit(True).alias("is_label"), *_sound(labels, "key", "id", "time", "label"))


def _sound(frame: DataFrame, *names: str) -> Iterator[Column]:
    """The columns, with null for values that would harm the job. The bucket reports such rows as bad."""
    for name in names:
        column, kind = F.col(name), frame.schema[name].dataType
        if isinstance(kind, T.StringType):
            column = _valid_text(column)
        elif isinstance(kind, T.TimestampType):  # one wild time would leave the watermark in the future for good
            column = F.when(column <= F.current_timestamp() + F.expr("INTERVAL 1 DAY"), column)
        elif isinstance(kind, T.FractionalType):
            column = F.when(F.abs(column) < float("inf"), column)
        yield column.alias(name)
