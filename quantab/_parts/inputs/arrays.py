"""Lists, arrays and data frames as the plain arrays that the core reads. Neither pandas nor Polars is imported."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Names = tuple[str, ...] | None
RowReader = Callable[[Any, int, str, Names], list[float]]
EMPTY = -1
_NUMERIC = "fiub"


@dataclass(frozen=True)
class Coded:
    """A column in which row i holds `values[codes[i]]`, or nothing where its code is EMPTY."""

    codes: NDArray[np.int32]
    values: list[Any]

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Coded":
        return Coded(self.codes[rows], self.values)


@contextlib.contextmanager
def in_range(name: str) -> Iterator[None]:
    """NumPy and Decimal have errors of their own for a value that does not fit."""
    try:
        yield
    except ArithmeticError as error:
        raise ValueError(f"{name} has a value that is out of range or not a number ({error!r})") from None


def library_of(value: object) -> str:
    """The name "pandas" or "polars" for their objects and subclasses of them, else ""."""
    if type(value) in (np.ndarray, list):
        return ""
    modules = (cls.__module__.partition(".")[0] for cls in type(value).__mro__)
    return next((module for module in modules if module in ("pandas", "polars")), "")


def as_matrix(X: Any, name: str, known: Names, read_row: RowReader) -> tuple[NDArray[Any], Names]:
    """Give X as C-ordered float rows, and its column names. A frame's columns are put in the `known` order."""
    names = None
    if not isinstance(X, np.ndarray):
        X = as_sequence(X, name)
        if library_of(X) and hasattr(X, "columns"):
            X, names = _frame_values(X, name, known)
        elif library_of(X):
            X = _series_values(X, name)
        elif len(X) and (library_of(X[0]) or _is_masked(X[0]) or hasattr(X[0], "_fields") or hasattr(X[0], "keys")):
            X, names = _read_by_row(X, name, read_row, known)  # NumPy would drop the rows' names and masks
    matrix = _numbers(X)
    if matrix is None:
        matrix, names = _read_by_row(X, name, read_row, known)
    if matrix.ndim not in (1, 2):
        raise ValueError(f"{name} must hold one number or one vector a row, got shape {matrix.shape}")
    return np.require(matrix[:, None] if matrix.ndim == 1 else matrix, np.float64, ("C", "A", "E")), names


def as_vector(x: Any, known: Names) -> NDArray[Any]:
    """One event that is array-like. A pandas row, or a named tuple with the model's columns, is read by name."""
    if known and sorted(getattr(x, "_fields", ())) == sorted(known):
        x = [getattr(x, column) for column in known]
    if library_of(x) and not hasattr(x, "columns"):
        names = row_names(x)
        if known and names:
            x = x.iloc[_order(names, known, "x")]
        return _series_values(x, "x")
    vector = _numbers(x)
    return np.asarray(x) if vector is None else vector


def values_by_name(x: Mapping[Any, Any], known: Names) -> list[Any]:
    names, values = row_names(x), list(x.values())
    return [values[place] for place in _order(names, known, "x")] if known and names else values


def row_names(x: Any) -> Names:
    """The keys of a mapping or a pandas row, unless they are just the positions that pandas gives a bare array."""
    is_row = library_of(x) == "pandas" and hasattr(x, "index")
    if not (isinstance(x, Mapping) or (is_row and list(x.index) != list(range(len(x))))):
        return None
    names = tuple(map(str, x.keys()))
    if len(set(names)) != len(names):
        raise ValueError(f"x has two features of the same name: {list(names)}")
    return names


def as_column(column: Any, name: str) -> list[Any] | NDArray[Any]:
    """Labels or keys as a list of our own, or a contiguous array of fixed-size items. What is missing becomes None."""
    column = as_sequence(column, name)
    if getattr(column, "ndim", 1) != 1 or hasattr(column, "columns"):
        raise ValueError(f"{name} must be one value a row, got shape {np.shape(column)}")
    if library_of(column) == "pandas":
        if (isinstance(column.dtype, np.dtype) and column.dtype.kind != "O") or hasattr(column, "levels"):
            column = column.to_numpy()
        else:  # through object, or nullable and categorical integers would come back as floats
            with in_range(name):
                column = np.where(np.asarray(column.isna()), np.array(None), np.asarray(column.astype(object)))
    elif library_of(column) == "polars":
        plain = not column.null_count() and (column.dtype.is_integer() or column.dtype.is_float())
        column = column.to_numpy() if plain else column.to_list()
    if not isinstance(column, np.ndarray):
        return list(column)
    if column.dtype.kind in "OT" or _is_masked(column):
        return list(column.tolist())
    return np.ascontiguousarray(column)


def as_sequence(values: Any, name: str) -> Any:
    if hasattr(values, "to_pylist") and (not hasattr(values, "type") or values.type.num_fields):
        return values.to_pylist()  # an Arrow table, or a column of structs, whose names NumPy would drop
    if library_of(values) == "polars" and hasattr(getattr(values, "dtype", None), "fields"):  # a series of structs
        return values.to_list()
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__iter__"):
        raise TypeError(f"{name} must be a sequence with one item a row, got a {type(values).__name__}")
    if library_of(values):
        return values
    if hasattr(values, "__array__"):
        return np.asanyarray(values)
    return values if isinstance(values, list | tuple) else list(values)


def _is_masked(value: object) -> bool:
    """Only a subclass is tested, since naming `np.ma` imports it, which would stall the first batch."""
    return isinstance(value, np.ndarray) and type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray)


def _numbers(values: Any) -> NDArray[Any] | None:
    try:
        array = np.asanyarray(values)
    except ValueError:  # rows of unequal length
        return None
    if array.dtype.kind not in _NUMERIC:
        return None
    if _is_masked(array):
        array = np.where(np.ma.getmaskarray(array), math.nan, np.ma.getdata(array))
    return np.asarray(array)


def _read_by_row(X: Any, name: str, read_row: RowReader, names: Names) -> tuple[NDArray[Any], Names]:
    """The first row that has names fixes them, unless they are known."""
    rows: list[list[float]] = []
    for number, x in enumerate(X):
        if not names and hasattr(x, "keys"):
            names = row_names(x)
        rows.append(read_row(x, number, name, names))
        if len(rows[-1]) != len(rows[0]):
            raise ValueError(f"row {number} of {name} has length {len(rows[-1])}, but row 0 has {len(rows[0])}")
    return np.array(rows, np.float64), names


def _order(names: tuple[str, ...], known: tuple[str, ...], name: str) -> list[int]:
    places = {column: place for place, column in enumerate(names)}
    if sorted(names) != sorted(known):
        lacking, extra = [column for column in known if column not in places], sorted(set(names) - set(known))
        raise ValueError(
            f"{name} must have the columns that the model was trained on; it lacks {lacking}, adds {extra}"
        )
    return [places[column] for column in known]


def _frame_values(frame: Any, name: str, known: Names) -> tuple[NDArray[Any], Names]:
    columns = list(frame.columns)
    if len({str(column) for column in columns}) != len(columns):
        raise ValueError(f"{name} has two columns of the same name: {columns}")
    names = tuple(map(str, columns))
    if known:
        columns = [columns[place] for place in _order(names, known, name)]
    values = np.empty((len(frame), len(columns)))
    for place, column in enumerate(columns):
        series = _series_values(frame[column], f"column {column!r} of {name}")
        if series.dtype.kind not in _NUMERIC:
            raise TypeError(f"column {column!r} of {name} must hold numbers, got {series[:1].tolist()}")
        values[:, place] = series
    return values, known or names


def _series_values(series: Any, name: str) -> NDArray[Any]:
    """A series as floats with NaN for null; one of sequences stays as objects."""
    values = np.asarray(series.to_numpy())
    if values.dtype.kind in _NUMERIC:
        return values
    if values.dtype.kind != "O":
        raise TypeError(f"{name} must hold numbers, got {series.dtype}")
    items = [math.nan if item is None else item for item in as_column(series, name)]
    for row, item in enumerate(items):
        if isinstance(item, str | bytes) or not (hasattr(item, "__float__") or hasattr(item, "__len__")):
            raise TypeError(f"row {row}: {name} must hold numbers, got {item!r}")
    if any(hasattr(item, "__len__") for item in items):
        return np.fromiter(items, object, len(items))
    with in_range(name):
        return np.array(items, np.float64)
