"""Frames, arrays and sparse matrices as events with named fields. None of their libraries is imported."""

import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs import arrays
from quantab._parts.inputs.arrays import EMPTY, Coded

Column = NDArray[Any] | Coded | list[Any]

_A_WEEK = [datetime(2001, 1, 1) + timedelta(hours=hour) for hour in range(7 * 24)]  # from a Monday
_EXACT = 2**53


class Categories(Coded):
    """A column whose values are categories, even if they are numbers."""


@dataclass(frozen=True)
class Table:
    """Columns by name. An array holds numbers, with NaN for a missing one."""

    rows: int
    columns: dict[Hashable, Column]


def as_table(X: Any, check_width: Callable[[int], object], is_category: Callable[[Hashable], bool]) -> Table | None:
    """X by column, or None if it comes by row."""
    library = arrays.library_of(X)
    if isinstance(X, Table):
        check_width(len(X.columns))
        return X
    if library and hasattr(X, "columns"):
        check_width(len(X.columns))
        if len(set(X.columns)) != len(X.columns):
            raise ValueError(f"X has two columns of the same name: {list(X.columns)}")
        read = _pandas_column if library == "pandas" else _polars_column
        return Table(len(X), {name: read(X[name], is_category(name)) for name in X.columns})
    if isinstance(X, np.ndarray) and X.dtype.names and X.ndim == 1:
        check_width(len(X.dtype.names))
        return Table(len(X), {name: _array_column(X[name], is_category(name)) for name in X.dtype.names})
    by_row = library or hasattr(X, "tocsr") or hasattr(X, "to_pylist")
    if hasattr(X, "__array__") and not by_row and np.ndim(X) == 2:
        matrix = np.asarray(X) if isinstance(X, np.matrix) else np.asanyarray(X)
        check_width(matrix.shape[1])
        return Table(len(matrix), {j: _array_column(column, is_category(j)) for j, column in enumerate(matrix.T)})
    return None


def as_events(X: Any) -> Sequence[Any]:
    """X by row. A row of a sparse matrix has the fields that are not zero."""
    if not hasattr(X, "tocsr"):
        return list(arrays.as_sequence(X, "X"))
    matrix = X.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    names, values, starts = matrix.indices.tolist(), matrix.data.astype(np.float64).tolist(), matrix.indptr.tolist()
    return [dict(zip(names[a:b], values[a:b], strict=True)) for a, b in itertools.pairwise(starts)]


def _array_column(values: NDArray[Any], is_category: bool) -> Column:
    kind = values.dtype.kind
    if type(values) is not np.ndarray:  # a masked item becomes None
        return list(values.tolist())
    if kind == "f" or (kind in "iu" and (not len(values) or -_EXACT < int(values.min()) <= int(values.max()) < _EXACT)):
        return values
    if kind == "b":
        return Coded(values.astype(np.int32), [False, True])
    if kind == "M" and not is_category:  # only the hour and the weekday count
        with arrays.in_range("X"):
            hours = (values.astype("M8[h]") - np.datetime64(_A_WEEK[0], "h")).astype(np.int64) % len(_A_WEEK)
        return Coded(np.where(np.isnat(values), EMPTY, hours).astype(np.int32), _A_WEEK)
    return list(values if kind in "Mm" else values.tolist())


def _pandas_column(series: Any, is_category: bool) -> Column:
    if series.dtype.name == "category":
        return Categories(series.cat.codes.to_numpy(), series.cat.categories.tolist())
    if getattr(series.dtype, "tz", None) is not None and not is_category:
        series = series.dt.tz_localize(None)
    if isinstance(series.dtype, np.dtype):
        return _array_column(series.to_numpy(), is_category)
    return list(arrays.as_column(series, "X"))


def _polars_column(series: Any, is_category: bool) -> Column:
    if series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count()):
        return _array_column(series.to_numpy(), is_category)
    return list(series.to_list())
