"""Labels and keys: always text, handed on as small integers."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.reading.cells import Cells, try_cast


def encode(cells: Cells, missing: Sequence[str] = ()) -> Coded:
    """Spaces around a value, and the way its accents are stored, make no difference."""
    encoded = _dictionary(cells)
    distinct = try_cast(encoded.dictionary, pa.string())
    if distinct is None:
        cells.text()  # stops at the cell
    spellings = distinct.to_pylist()
    indices = encoded.indices.fill_null(EMPTY) if encoded.null_count else encoded.indices
    empty = {"", *(word.strip().lower() for word in missing)}
    values: dict[str, int] = {}
    recoded = [
        EMPTY if value.lower() in empty else values.setdefault(value, len(values))
        for value in (unicodedata.normalize("NFC", spelling.strip()) for spelling in spellings)
    ]
    codes = indices.to_numpy()
    if len(values) < len(spellings):
        codes = np.array([*recoded, EMPTY], np.int32)[codes]
    return Coded(codes, list(values))


def _dictionary(cells: Cells) -> pa.DictionaryArray:
    values = cells.text() if pa.types.is_nested(cells.values.type) else cells.values
    if not pa.types.is_dictionary(values.type):
        return values.dictionary_encode()
    used = values.indices.dictionary_encode()  # a file's dictionary may hold values that these rows lack
    return pa.DictionaryArray.from_arrays(used.indices, values.dictionary.take(used.dictionary), safe=False)
