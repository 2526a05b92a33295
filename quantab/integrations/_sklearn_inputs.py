"""X, y and weights as scikit-learn gives them, checked by its rules and made ready for a model."""

import itertools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped]
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_X_y, validate_data

from quantab import _core
from quantab._parts.inputs import arrays, tables
from quantab.integrations._common import as_floats


def as_numbers(estimator: Any, X: Any, reset: bool) -> NDArray[Any]:
    if np.asarray(X).dtype.kind in "OSUT":  # scikit-learn parses text, and so reads the code "007" as 7
        for text in itertools.islice(filter(_is_text, np.asarray(X, object).flat), 1):
            remedy = "convert it, or use QuantabClassifier(EventClassifier()), which takes text as categories"
            warnings.warn(f"X has the string {_core.brief(text)} where a number belongs; {remedy}", stacklevel=3)
    rows = np.asarray(validate_data(estimator, X, reset=reset, ensure_all_finite="allow-nan"))
    if rows.dtype.kind == "O":  # scikit-learn leaves a list with None as it is
        return np.array([as_floats(row, number) for number, row in enumerate(rows.tolist())])
    return rows


def as_fields(estimator: Any, model: _core.Model, X: Any, reset: bool, without_zeros: bool) -> Any:
    """A Table, a sparse matrix or a list of mappings. Columns count by place, and have the names that `fit` saw.

    A sparse row has no field for a zero, so a model gets all its rows in the form in which it got the first.
    """
    if _are_mappings(X):
        return list(X)
    if not (arrays.library_of(X) and hasattr(X, "columns") and all(X.shape)):
        mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "SU"  # NumPy would spell out its numbers
        checked = check_array(np.array(X, object) if mixed else X, "csr", dtype=None, ensure_all_finite=False)
    else:
        checked = X
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    if without_zeros:
        return checked if sparse.issparse(checked) else sparse.csr_array(as_numbers(estimator, X, reset=False))
    return _named(estimator, model, checked.toarray() if sparse.issparse(checked) else checked)


def as_labels(estimator: Any, y: Any) -> NDArray[Any]:
    stand_in = np.zeros((len(np.atleast_1d(np.asarray(y))), 1))  # scikit-learn checks y only beside an X
    labels: NDArray[Any] = check_X_y(stand_in, y, estimator=estimator)[1]
    check_classification_targets(labels)
    return labels


def as_weights(model: _core.Model, sample_weight: Any, rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    try:
        return _core.checked_weights(model, np.full(rows, weights) if weights.ndim == 0 else weights, rows)
    except ValueError as error:
        raise ValueError(f"sample_weight: {error}") from None


def each_event(rows: Any) -> Iterator[Any]:
    """What `as_fields` gave, a row at a time."""
    if not isinstance(rows, tables.Table):
        return iter(tables.as_events(rows))
    columns = [_values(column) for column in rows.columns.values()]
    return map(dict, map(zip, itertools.repeat(list(rows.columns)), zip(*columns, strict=True)))


def _is_text(value: object) -> bool:
    return isinstance(value, str | bytes)


def _are_mappings(X: Any) -> bool:
    listed = isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 1
    return listed and len(X) > 0 and all(isinstance(x, Mapping) for x in X)


def _named(estimator: Any, model: _core.Model, X: Any) -> tables.Table:
    places = range(X.shape[1])
    names = dict(zip(getattr(X, "columns", places), getattr(estimator, "feature_names_in_", places), strict=True))
    categories = model._parameters()["categories"]
    table = tables.as_table(X, lambda _: None, lambda column: names[column] in categories)
    assert table is not None
    return tables.Table(table.rows, {names[column]: values for column, values in table.columns.items()})


def _values(column: tables.Column) -> list[Any]:
    if isinstance(column, arrays.Coded):
        return [None if code == arrays.EMPTY else column.values[code] for code in column.codes.tolist()]
    return column if isinstance(column, list) else list(column.tolist())
