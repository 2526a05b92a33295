"""Labels, keys and categories: text, handed on as small integers."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.reading.cells import Cells, try_cast
from quantab.cli.reading.numbers import MISSING_WORDS, TRUTH

LONGEST_CATEGORY = 1024  # characters; EventClassifier refuses much longer ones
WHOLE_AS_FLOAT = re.compile(r"(0|-?[1-9]\d*)[.,]0")


def encode(cells: Cells, missing: Sequence[str] = ()) -> Coded:
    """Labels or keys. Spaces around a value, and the way its accents are stored, make no difference."""
    encoded = _dictionary(cells)
    if try_cast(encoded.dictionary, pa.string()) is None:
        cells.text()  # stops at the cell
    return _recoded(encoded, missing, str)


def encode_categories(cells: Cells, missing: Sequence[str]) -> Coded:
    """No cell stops the run, since the user may never have asked for its column."""
    if pa.types.is_nested(cells.values.type):
        return Coded(np.full(len(cells.values), EMPTY, np.int32), [])
    return _recoded(_dictionary(_whole(cells)), (*MISSING_WORDS, *missing), _category)


def read_ids(cells: Cells) -> NDArray[np.object_]:
    """An empty one is ""."""
    text = pc.replace_substring_regex(_whole(cells).trimmed(), f"^{WHOLE_AS_FLOAT.pattern}$", r"\1")
    return np.asarray(text.fill_null("").to_numpy(zero_copy_only=False))


def _category(text: str) -> str | bool:
    """As a service would send it: pandas writes 3 as 3.0 in a column that has blanks."""
    if text.lower() in TRUTH:
        return text.lower() == "true"
    return text[:-2] if text[-1] == "0" and WHOLE_AS_FLOAT.fullmatch(text) else text[:LONGEST_CATEGORY]


def _whole(cells: Cells) -> Cells:
    """Arrow would spell a long whole float with an exponent."""
    whole = try_cast(cells.values, pa.int64()) if pa.types.is_floating(cells.values.type) else None
    return cells if whole is None else replace(cells, values=whole)


def _recoded(encoded: pa.DictionaryArray, missing: Sequence[str], value_of: Callable[[str], Any]) -> Coded:
    if (distinct := try_cast(encoded.dictionary, pa.string())) is None:
        distinct = pa.array(value.decode(errors="backslashreplace") for value in encoded.dictionary.to_pylist())
    empty = {"", *(word.strip().lower() for word in missing)}
    values: dict[Any, int] = {}
    recoded = [
        EMPTY if text.lower() in empty else values.setdefault(value_of(text), len(values))
        for text in (unicodedata.normalize("NFC", spelling.strip()) for spelling in distinct.to_pylist())
    ]
    codes = (encoded.indices.fill_null(EMPTY) if encoded.null_count else encoded.indices).to_numpy()
    if len(values) < len(distinct):
        codes = np.array([*recoded, EMPTY], np.int32)[codes]
    return Coded(codes, list(values))


def _dictionary(cells: Cells) -> pa.DictionaryArray:
    values = cells.text() if pa.types.is_nested(cells.values.type) else cells.values
    if not pa.types.is_dictionary(values.type):
        return values.dictionary_encode()
    used = values.indices.dictionary_encode()  # a file's dictionary may hold values that these rows lack
    return pa.DictionaryArray.from_arrays(used.indices, values.dictionary.take(used.dictionary), safe=False)
