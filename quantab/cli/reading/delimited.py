"""CSV and its kin. The first rows settle the separator and the header; Arrow parses the rest."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from quantab.cli.messages import UsageError, counted, quoted, tell
from quantab.cli.reading.cells import NOT_UTF8, STRAY_BYTE, Batch, Format, Rows
from quantab.cli.reading.names import LABEL_NAMES
from quantab.cli.reading.source import HEAD_BYTES, Source

# The first wins a tie: commas also stand inside numbers and prose.
DELIMITERS = "\t;|,"
HEAD_ROWS = 100
BLOCK_BYTES = 1 << 20
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


class Exported(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Delimited(Format):
    def __init__(self, source: Source) -> None:
        self._source = source
        head = source.head.decode("utf-8-sig", errors="surrogateescape")
        readings = {mark: _records(head, mark, cut=len(source.head) == HEAD_BYTES) for mark in DELIMITERS}
        self.delimiter = max(readings, key=lambda mark: _regularity(readings[mark]))
        records = readings[self.delimiter]
        if not _regularity(records):
            raise UsageError(
                "the file has no columns parted by commas, semicolons, tabs or bars; it needs a feature and a label"
            )
        width = _width(records)
        start, named = _table_start(records, width)
        if start:
            tell(f"Skipped {counted(start, 'row')} above the table, from {quoted(records[0].cells[0])}.")
        if named:
            self._lines_above = records[start].last_line
            if len(records[start].cells) < _width(records[start:], bare=True):
                raise UsageError(
                    f"row {self._lines_above}: the header has {counted(len(records[start].cells), 'name')}, "
                    f"but the rows have {width} cells; name every column, "
                    f"and put quotes around cells that hold {quoted(self.delimiter)}"
                )
            # A separator at the end of the header alone, or of the other rows alone, changes nothing.
            self.names = (records[start].cells + [""] * width)[: max(width, _width([records[start]], bare=True))]
        else:
            self._lines_above = records[start - 1].last_line if start else 0
            self.names = [f"column{place + 1}" for place in range(width)]
            tell(f"The file has no header, so its columns are named column1 to column{width}.")
        for name in self.names:
            if STRAY_BYTE.search(name):
                shown = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
                raise UsageError(f"row {self._lines_above}: the column name {quoted(shown)} {NOT_UTF8}")
        self._has_rows = len(records) > start + named

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        if not self._has_rows:
            return
        ragged = RaggedRows(self.delimiter)
        last = len(self.names) - 1
        wanted = [str(place) for place in sorted({*columns, last})]
        row, last_cell = self._lines_above + 1, b""
        try:
            for batch in self._open(wanted, ragged):
                if len(batch):
                    rows = ragged.number(row, len(batch))
                    last_cell = batch.column(str(last))[-1].as_py() or b""
                    yield Batch({place: batch.column(str(place)) for place in columns}, rows)
                    row = int(rows[-1]) + 1
        except pa.ArrowInvalid as error:
            if ragged.refusal:
                raise ragged.refusal from None
            if "straddl" in str(error):
                raise UsageError(f"a row after row {row - 1} is over 1 MB long, or a quote is never closed") from None
            raise
        self._check_closed(last_cell, row - 1)

    def _open(self, wanted: list[str], ragged: "RaggedRows") -> Any:
        return pyarrow.csv.open_csv(
            self._source.open(),
            pyarrow.csv.ReadOptions(
                use_threads=False,  # or Arrow cannot number a ragged row
                block_size=max(BLOCK_BYTES, 4096 * len(self.names)),
                skip_rows=self._lines_above,
                column_names=[str(place) for place in range(len(self.names))],
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=ragged
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.binary()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _check_closed(self, last_cell: bytes, row: int) -> None:
        """A quote left open in the last column swallows the rest of the file, and Arrow lets that pass."""
        swallowed = last_cell.splitlines()[1:] if last_cell.endswith(b"\n") else []
        if swallowed and all(line.count(self.delimiter.encode()) >= len(self.names) - 1 for line in swallowed if line):
            raise UsageError(f"row {row}, column {quoted(self.names[-1])}: a quote opens and is never closed")


class RaggedRows:
    """Arrow's handler for rows of the wrong width: blank ones are passed over, and any other stops the run."""

    def __init__(self, delimiter: str) -> None:
        self.refusal: UsageError | None = None
        self._delimiter = delimiter
        self._blank: list[int] = []

    def __call__(self, row: Any) -> str:
        if not row.text.replace(self._delimiter, "").strip():
            self._blank.append(row.number)
            return "skip"
        remedy = f"a cell that holds {quoted(self._delimiter)} needs quotes around it"
        if row.actual_columns < row.expected_columns:
            remedy = "complete the row, or remove it"
        self.refusal = self.refusal or UsageError(
            f"row {row.number}: {quoted(row.text)} has {counted(row.actual_columns, 'cell')} where the table has "
            f"{row.expected_columns}; {remedy}"
        )
        return "error"

    def number(self, first: int, count: int) -> Rows:
        """The numbers of the next `count` rows that were not passed over."""
        if not self._blank:
            return range(first, first + count)
        rows = np.setdiff1d(np.arange(first, first + count + len(self._blank)), self._blank)[:count]
        del self._blank[: int(np.searchsorted(self._blank, rows[-1]))]
        return rows


def _records(head: str, delimiter: str, *, cut: bool) -> list[Exported]:
    """The first rows that are not blank."""
    csv.field_size_limit(HEAD_BYTES)
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    every = (Exported([cell.strip() for cell in cells], reader.line_num) for cells in reader)
    records = list(itertools.islice((record for record in every if record.filled), HEAD_ROWS))
    return records[:-1] if cut and len(records) > 1 else records


def _width(records: list[Exported], *, bare: bool = False) -> int:
    """The most common number of cells, the later on a tie; `bare` leaves out empty cells at a row's end."""
    widths = Counter(
        max(place + 1 for place, cell in enumerate(cells) if cell) if bare else len(cells)
        for cells, _ in reversed(records)
    )
    return widths.most_common(1)[0][0]


def _regularity(records: list[Exported]) -> float:
    """The share of rows that a separator parts into several cells, and a little more where they are equally many."""
    parted = [record for record in records if len(record.cells) > 1]
    if 2 * len(parted) <= len(records):
        return 0
    width = _width(parted)
    return (2 * len(parted) + sum(len(record.cells) == width for record in parted)) / len(records)


def _table_start(records: list[Exported], width: int) -> tuple[int, bool]:
    """Where the table begins, below any title, and whether that row is a header."""
    typical = sorted(record.filled for record in records)[len(records) // 2]
    full = [
        place
        for place, record in enumerate(records)
        if record.filled > max(1, typical / 2) and (len(record.cells) >= width - 1 or _names_a_label(record))
    ] or [0]
    numeric = [place for place in full if any(map(NUMBER.fullmatch, records[place].cells))]
    data = next((place for place in numeric if records[place].filled >= typical), len(records))
    above = [place for place in full if place < data and place not in numeric]
    if above:
        return max(above, key=lambda place: (records[place].filled, not records[place].cells[0].startswith("#"))), True
    return full[0], _names_columns(records[full[0] :])


def _names_a_label(record: Exported) -> bool:
    return any(cell.lower() in LABEL_NAMES for cell in record.cells)


def _names_columns(records: list[Exported]) -> bool:
    """Whether a first row that holds numbers is a header all the same, as pandas' 0,1,2,label is."""
    first, *others = (record.cells for record in records)
    numbers = [cell for cell in first if NUMBER.fullmatch(cell)]
    if numbers == [str(place) for place in range(len(numbers))] and (len(numbers) > 2 or not numbers):
        return True
    return _names_a_label(records[0]) or any(
        name.isidentifier() and cells and all(map(NUMBER.fullmatch, cells))
        for name, *cells in zip(first, *others, strict=False)
    )
