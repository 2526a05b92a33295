"""Columns of times as integers in the same order, so that whether a label has arrived is decided exactly."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs import arrays

_LATEST = np.iinfo(np.int64).max
_DATE_RANGE = np.array(["1678-01-01", "2262-01-01"], "M8[s]")  # what 64 bits of nanoseconds hold


@dataclass(frozen=True)
class Times:
    values: NDArray[Any]  # datetime64[ns] in UTC, int64 or float64

    @property
    def dated(self) -> bool:
        return bool(self.values.dtype.kind == "M")

    def missing(self) -> NDArray[np.bool_]:
        return np.asarray(np.isnat(self.values) if self.dated else ~np.isfinite(self.values))

    def ticks(self, later_by: float = 0.0) -> NDArray[np.int64]:
        """Integers that compare as the times do, after adding a delay in seconds (or the numbers' own unit)."""
        if self.values.dtype.kind != "f":
            wait = min(round(min(later_by * 1e9, 1e19)) if self.dated else math.ceil(later_by), _LATEST)
            ticks: NDArray[np.int64] = self.values.view(np.int64)
            return np.minimum(ticks, _LATEST - wait) + wait if wait else ticks
        with np.errstate(over="ignore"):
            later = self.values + float(later_by)  # the sum also turns -0.0 into 0.0
        bits: NDArray[np.int64] = later.view(np.int64)
        bits[bits < 0] ^= _LATEST
        return bits

    def as_floats(self) -> "Times":
        return self if self.dated else Times(self.values.astype(np.float64))

    def seconds(self) -> NDArray[np.float64]:
        return np.asarray(self.values.view(np.int64) / 1e9 if self.dated else self.as_floats().values)

    def show(self, row: int) -> str:
        value = self.values[row]
        return str(np.datetime_as_string(value, unit="auto") if self.dated else value)


def read_times(column: Any, name: str) -> Times:
    """Read numbers, datetimes or datetime64 values. A datetime without a zone counts as UTC."""
    with arrays.in_range(name):
        return _read(column, name)


def _read(column: Any, name: str) -> Times:
    if hasattr(column, "columns"):
        raise ValueError(f"{name} must be one column, got a whole frame")
    if arrays.library_of(column) == "pandas" and getattr(column.dtype, "tz", None) is not None:
        column = column.to_numpy(f"M8[{column.dtype.unit}]")
    elif arrays.library_of(column) == "polars" and column.dtype.is_temporal():
        column = column.to_numpy()
    values = arrays.as_column(column, name)
    if isinstance(values, list):
        values = _from_objects(values, name)
    if values.dtype.kind in "iu" and len(values) and max(int(values.max()), -int(values.min())) > 2**53:
        if values.max() > _LATEST:
            raise ValueError(f"row {values.argmax()}: {name} must fit 63 bits, got {values.max()}")
        return Times(values.astype(np.int64))  # such as nanoseconds since 1970, which a float would round
    if values.dtype.kind in "fiu":
        return Times(values.astype(np.float64, copy=False))
    if values.dtype.kind == "m":
        return Times(values / np.timedelta64(1, "s"))
    if values.dtype.kind != "M":
        raise TypeError(f"{name} must be numbers or datetimes, got {values[:1].tolist()}")
    if values.dtype != "M8[ns]":
        outside = (values < _DATE_RANGE[0]) | (values >= _DATE_RANGE[1])
        if outside.any():
            row = outside.argmax()
            raise ValueError(f"row {row}: {name} must be in the years 1678 to 2261, got {values[row]}; use numbers")
    return Times(values.astype("M8[ns]"))


def _from_objects(values: list[Any], name: str) -> NDArray[Any]:
    # pandas' NA compares to neither true nor false.
    items = [None if value is None or str(value == value) != "True" else value for value in values]
    first = next((item for item in items if item is not None), 0)
    kind = _core.time_kind(first) or "number"
    for row, item in enumerate(items):
        if item is not None and _core.time_kind(item) != kind:
            hint = "; parse text into datetimes first" if isinstance(item, str) else ""
            raise _core.in_row(TypeError(f"{name} must be all numbers or all datetimes, got {item!r}{hint}"), row)
    if kind == "moment":
        durations = np.array([None if item is None else _core.since_epoch(item) for item in items], "m8")
        return np.asarray(np.datetime64(0, "s") + durations)
    whole = all(isinstance(item, int | np.integer) and abs(int(item)) <= _LATEST for item in items)
    return np.array(items, "m8" if kind == "duration" else np.int64 if whole else np.float64)
