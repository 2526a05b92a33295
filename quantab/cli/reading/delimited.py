"""CSV and its kin, parsed by Arrow."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from quantab.cli.messages import UsageError, counted, quoted, tell_once
from quantab.cli.reading.cells import NOT_UTF8, STRAY_BYTE, Batch, Format, Rows, mask
from quantab.cli.reading.dialect import Dialect, Record, find_dialect, table_start, usual_width
from quantab.cli.reading.source import Source

BLOCK_BYTES = 1 << 20
STRAY_QUOTE = "if its quotes are part of the text, add --quote none"


def open_delimited(source: Source) -> "Delimited":
    """Arrow knows no run of spaces, no space before a quote, and no second separator that pads each line."""
    dialect = find_dialect(source)
    mark, lasts = dialect.delimiter, [record.cells[-1] for record in dialect.records]
    least = 0.9 * (len(lasts) - 1) if " " in "".join(lasts[len(lasts) // 2 :]) else len(lasts) / 10  # prose may end so
    pad = next((pad for pad in ";,|" if pad != mark and sum(cell.endswith(pad) for cell in lasts) > least), "")
    if pad or mark == " " or Dialect(source, mark, dialect.quote, padded=False).records != dialect.records:
        if pad:
            tell_once(f"Passed over the {quoted(pad)} at the end of each line.")
        rows = dialect.reader(_unpadded(line, pad) if pad else line for line in source.lines())
        if mark == " ":  # NumPy writes its header as a comment
            mark, width = "\t", usual_width(dialect.records)
            rows = (row[1:] if row[:1] == ["#"] and len(row) == width + 1 else row for row in rows)
        try:
            source = source.rewritten(rows, mark)
        except csv.Error:
            raise UsageError(f"a cell is over 1 MB long, or a quote is never closed; {STRAY_QUOTE}") from None
        dialect = Dialect(source, mark, '"')
    return Delimited(source, dialect, trusted=source.spelling.quote is not None or not dialect.quote)


def _unpadded(line: str, pad: str) -> str:
    """A spreadsheet that took each line for one cell has also put quotes around those that had any."""
    line = line.rstrip().rstrip(pad)
    return (line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*+"', line) else line) + "\n"


class Delimited(Format):
    """Unless its quotes are `trusted`, a cell that seems to have swallowed rows stops the run."""

    def __init__(self, source: Source, dialect: Dialect, *, trusted: bool) -> None:
        self._source, self._dialect, self._trusted = source, dialect, trusted
        self.delimiter, records = dialect.delimiter, dialect.records
        if not records:
            raise UsageError("the file is empty")
        width = usual_width(records)
        start, named = table_start(records, width, source.spelling.asked)
        if start:
            tell_once(f"Skipped {counted(start, 'row')} above the table, from {quoted(records[0].cells[0])}.")
        self._body = records[start + named :]
        self._lines_above = records[start + named - 1].last_line if start + named else 0
        if named:
            self.names = self._header(records[start], width)
        else:
            self.names = [f"column{place + 1}" for place in range(width)]
            tell_once(f"The file has no header, so its columns are named column1 to column{width}.")
        for name in filter(STRAY_BYTE.search, self.names):
            shown = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
            raise UsageError(f"row {self._lines_above}: the column name {quoted(shown)} {NOT_UTF8}")

    def _header(self, header: Record, width: int) -> list[str]:
        is_padded = len(header.cells) == width - 1 and not header.cells[-1]  # its empty end is then no name
        if len(header.cells) - is_padded >= usual_width([header, *self._body], bare=True):
            # A separator at the end of the header alone, or of the other rows alone, changes nothing.
            return (header.cells + [""] * width)[: max(width, usual_width([header], bare=True))]
        # R gives its column of row names no name. Between commas, only their quotes tell them from half a number.
        firsts = {record.cells[0] for record in self._body if not re.match(r"[-+]?\d*[-.,/:]\d", record.cells[0])}
        are_names = self.delimiter != "," or all(f'\n"{first}",' in self._source.text for first in firsts)
        if len(header.cells) == width - 1 and len(firsts) == len(self._body) and are_names:
            tell_once("The header is one name short, so the first column is taken as row names.")
            return ["", *header.cells]
        raise UsageError(
            f"row {header.last_line}: the header has {counted(len(header.cells), 'name')}, but the rows have {width} "
            "cells; name every column, and put quotes around cells that hold the separator"
        )

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        if not self._body:
            return
        ragged, last = RaggedRows(self.delimiter), len(self.names) - 1
        # Only a column that has more than numbers and dates, or nothing yet, can hide rows.
        first_rows = zip_longest(*(record.cells[: last + 1] for record in self._body), fillvalue="")
        marks = ("".join(cell[:1] for cell in cells) for cells in first_rows)
        words = {at for at, firsts in enumerate(marks) if firsts.strip("+-.0123456789") or not firsts}
        places = sorted({*columns, last, *words})
        row, last_cell = self._lines_above + 1, b""
        try:
            for batch in filter(len, self._open(list(map(str, places)), ragged)):
                rows = ragged.number(row, len(batch))
                for place in () if self._trusted else sorted(words):
                    if b"\n" in bytes((column := batch.column(str(place))).buffers()[2] or b""):
                        for index in np.flatnonzero(mask(pc.match_substring(column, "\n"))):
                            self._check_quote(column[index].as_py(), place, rows[index], is_open=False)
                yield {place: batch.column(str(place)) for place in columns}, rows
                row, last_cell = int(rows[-1]) + 1, batch.column(str(last))[-1].as_py() or b""
        except pa.ArrowInvalid as error:
            if ragged.refusal:
                raise ragged.refusal from None
            if "straddl" in str(error):
                problem = "is over 1 MB long, or a quote is never closed"
                raise UsageError(f"a row after row {row - 1} {problem}; {STRAY_QUOTE}") from None
            raise
        if last_cell.endswith(b"\n"):  # Arrow lets a quote in the last column stay open to the end
            self._check_quote(last_cell, last, row - 1, is_open=True)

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
                delimiter=self.delimiter,
                quote_char=self._dialect.quote or False,
                escape_char=self._dialect.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=ragged,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.binary()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    def _check_quote(self, cell: bytes, place: int, row: object, *, is_open: bool) -> None:
        """Prose has separators too, so it takes two signs: several lines, tabs, and edges like the first rows'."""
        lines = [line.split(self.delimiter) for line in cell.decode(errors="replace").splitlines() if line]
        whole, edge = (lines[1:], 0) if place else (lines[:-1], -1)
        if not whole or sum(map(len, lines)) <= len(whole) * len(self.names):
            return
        shapes = {re.sub(r"\d+", "0", record.cells[edge]) for record in self._body}
        are_alike = all(re.sub(r"\d+", "0", cells[edge].strip()) in shapes for cells in whole)
        if is_open or are_alike + (len(whole) > 1) + (self.delimiter == "\t") >= 2:
            raise UsageError(
                f"row {row}, column {quoted(self.names[place])}: a quote opens and is never closed in its row, so it "
                f"takes in {counted(len(whole), 'more row')}; {STRAY_QUOTE}, or else --quote double"
            )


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
        if "\n" in row.text.strip():
            remedy = STRAY_QUOTE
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
