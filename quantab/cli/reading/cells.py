"""The cells of a file, with enough about where they stand to point at a bad one."""

import abc
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab.cli.messages import UsageError, quoted

NOT_UTF8 = "is not UTF-8; name the file's encoding, such as --encoding cp1252"
CELLS_IN_A_BATCH, SAMPLE_ROWS = 1 << 18, 5000
PLAIN_TYPES = dict.fromkeys((pa.large_string(), pa.string_view(), pa.null()), pa.string())
PLAIN_TYPES |= {pa.large_binary(): pa.binary(), pa.binary_view(): pa.binary(), pa.float16(): pa.float32()}
NOMINAL, WORDS = "nominal", "words"  # a declared list of values: all numbers, or not


@dataclass(frozen=True)
class RowsOf:
    """Rows of one file among several, which a message must name too."""

    numbers: Any
    file: str

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: Any) -> Any:
        part = self.numbers[which]
        return RowsOf(part, self.file) if isinstance(part, np.ndarray) else f"{part} of {self.file}"


Rows = range | NDArray[Any] | RowsOf  # as the user's editor numbers them
Batch = tuple[dict[int, pa.Array], Rows]  # some columns of consecutive rows


@dataclass(frozen=True)
class Cells:
    """A run of one column. The file may have `declared` it NOMINAL, WORDS, or a time with this pattern."""

    name: str
    values: pa.Array
    rows: Rows
    declared: str = ""

    def error(self, index: int, problem: str) -> UsageError:
        cell = self.values[index : index + 1]
        text = try_cast(cell, pa.string())
        [value] = (cell if text is None else text).to_pylist()
        if isinstance(value, bytes):
            value = value.decode(errors="backslashreplace")
        shown = "the empty cell" if value is None else quoted(value)
        return UsageError(f"row {self.rows[index]}, column {quoted(self.name)}: {shown} {problem}")

    def refuse(self, wrong: Any, problem: str) -> None:
        """Stop at the first cell that the mask `wrong` marks."""
        places = np.flatnonzero(wrong if isinstance(wrong, np.ndarray) else mask(wrong))
        if len(places):
            raise self.error(int(places[0]), problem)

    def cast(self, values: pa.Array, to: pa.DataType, problem: str) -> pa.Array:
        """Convert `values`, which stand for these cells one by one, or stop at the first that will not."""
        try:
            return values.cast(to)
        except pa.ArrowNotImplementedError:
            raise self.error(0, problem) from None
        except pa.ArrowInvalid:
            good, bad = 0, len(values)  # Arrow does not say where, so bisect
            while bad - good > 1:
                middle = (good + bad) // 2
                good, bad = (good, middle) if try_cast(values[good:middle], to) is None else (middle, bad)
            raise self.error(good, problem) from None

    @property
    def is_text(self) -> bool:
        return self.values.type in (pa.binary(), pa.string())

    def text(self) -> pa.Array:
        return self.cast(self.values, pa.string(), NOT_UTF8 if self.is_text else "cannot be read as text")

    def trimmed(self, missing: Sequence[str] = ()) -> pa.Array:
        """The text without spaces around it; null where that leaves nothing, or one of the `missing` words."""
        text = pc.utf8_trim_whitespace(self.text())
        words = pa.array(["", *(word.strip().lower() for word in missing)])
        return pc.if_else(pc.is_in(pc.utf8_lower(text), words), None, text)

    def head(self, count: int) -> "Cells":
        return replace(self, values=self.values[:count], rows=self.rows[:count])


class Format(abc.ABC):
    """A kind of file."""

    names: list[str]
    delimiter = ""
    rows: int | None = None  # where the file says how many it has
    may_lack_columns = False
    sparse = ""  # the format's name, if its rows have their features in one cell
    declared: Mapping[int, str] = {}
    coded = -1  # the column that may come dictionary-encoded, where a format stores it so

    @abc.abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        """Read the columns at these places in `names`, from the first row on."""


def check_utf8(text: str, row: int) -> None:
    """For text that was read with errors="surrogateescape"."""
    if not text.isascii() and re.search("[\udc80-\udcff]", text):
        shown = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
        raise UsageError(f"row {row}: {quoted(shown)} {NOT_UTF8}")


def as_array(rows: Any) -> Any:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


def concatenated(batches: Sequence[dict[int, Cells]]) -> dict[int, Cells]:
    """A column whose type changes becomes text."""
    columns, rows = {}, np.concatenate([as_array(next(iter(batch.values())).rows) for batch in batches])
    for place, first in batches[0].items():
        parts = [batch[place].values for batch in batches]
        if len({part.type for part in parts}) > 1:
            parts = [batch[place].text() for batch in batches]
        columns[place] = replace(first, values=pa.concat_arrays(parts), rows=rows)
    return columns


def rows_in_a_batch(columns: int) -> int:
    return max(1024, CELLS_IN_A_BATCH // columns)


def batched(records: Iterator[tuple[int, Sequence[Any]]], columns: Sequence[int], size: int) -> Iterator[Batch]:
    """From the number and the texts of each row."""
    while part := list(itertools.islice(records, size)):
        rows, texts = zip(*part, strict=True)
        cells = list(zip(*texts, strict=True))
        yield {place: pa.array(cells[place], pa.string()) for place in columns}, np.array(rows)


def flattened(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def plain(values: pa.Array) -> pa.Array:
    """Undo the storage choices of typed formats, so that text has one layout and NaN is empty."""
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = plain(values.dictionary).take(values.indices)
    if values.type == pa.uuid():
        return pa.array([value and str(value) for value in values.to_pylist()], pa.string())
    if values.type in PLAIN_TYPES:
        values = values.cast(PLAIN_TYPES[values.type])
    if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
        return pc.if_else(pc.is_nan(values), None, values)
    return values


def try_cast(values: pa.Array, to: pa.DataType) -> Any:
    try:
        values[:8].cast(to)  # a cast that fails is slow, and most fail at once
        return values.cast(to)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def mask(flags: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(flags.fill_null(False), dtype=np.bool_)
