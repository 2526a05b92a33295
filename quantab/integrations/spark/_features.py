"""A bucket's feature columns as the X that its model takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab._parts.inputs.tables import Table


@dataclass(frozen=True)
class Field:
    """A column that an EventClassifier reads by name. A moment travels as the microseconds of its local time."""

    name: str
    is_moment: bool = False


def as_matrix(columns: list[pa.ChunkedArray]) -> NDArray[Any]:
    return np.column_stack([column.to_numpy() for column in columns])


def as_table(model: _core.Model, fields: tuple[Field, ...], columns: list[pa.ChunkedArray]) -> Table:
    categories = model._parameters()["categories"]
    pairs = zip(fields, columns, strict=True)
    return Table(len(columns[0]), {field.name: _read(field, field.name in categories, data) for field, data in pairs})


def _read(field: Field, is_category: bool, column: pa.ChunkedArray) -> NDArray[Any] | Coded:
    if pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy())
    values = column.combine_chunks()
    if field.is_moment and not is_category:  # only its hour counts, and each distinct value is read on its own
        values = pc.floor_temporal(values.cast(pa.timestamp("us")), unit="hour").cast(pa.int64())
    coded = values.dictionary_encode()
    distinct = coded.dictionary.to_numpy(zero_copy_only=False)
    codes = coded.indices.fill_null(EMPTY).to_numpy()
    return Coded(codes, (distinct.view("M8[us]") if field.is_moment else distinct).tolist())
