"""CSV and its kin, parsed by Arrow."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from quantab.cli.messages import UsageError, counted, quoted, tell_once
from quantab.cli.reading.cells import Batch, Format, Rows, check_utf8, mask
from quantab.cli.reading.dialect import Record, find_dialect, table_start, usual
from quantab.cli.reading.names import unnamed
from quantab.cli.reading.source import Source

BLOCK_BYTES, MOST_BLANK_ROWS = 1 << 20, 2 * 10**6
STRAY_QUOTE = "if its quotes are part of the text, add --quote none"
TOO_LONG = f"is over 1 MB long, or a quote is never closed; {STRAY_QUOTE}"


class Delimited(Format):
    def __init__(self, source: Source) -> None:
        self._source, dialect = source, find_dialect(source)
        self.delimiter, self._quote, self._escape = dialect.delimiter, dialect.quote, dialect.escape
        self._may_swallow = source.spelling.quote is None and dialect.quote
        if not (records := dialect.records):
            raise UsageError("the file is empty")
        width = usual(len(record.cells) for record in records)
        start, named = table_start(dialect, width, source.spelling.asked)
        if start:
            tell_once(f"Skipped {counted(start, 'row')} above the table, from {quoted(records[0].cells[0])}.")
        self._body = records[start + named :]
        self._lines_above = records[start + named - 1].last_line if start + named else 0
        self.names = self._header(records[start], width) if named else unnamed(width)
        if not named:
            tell_once(f"The file has no header, so its columns are named column1 to column{width}.")
        for name in self.names:
            check_utf8(name, self._lines_above)
        if dialect.pad:
            tell_once(f"Passed over the {quoted(dialect.pad)} at the end of each line.")
        # Arrow knows no second separator that pads each line, no run of spaces, and no space before a quote.
        if dialect.pad or self.delimiter == " " or dialect.has_spaced_quotes:
            try:
                self._source = source.rewritten(dialect.reader(source.lines()), self.delimiter)
            except csv.Error:
                raise UsageError(f"a row {TOO_LONG}") from None
            self._quote, self._escape = '"', None

    def _header(self, header: Record, width: int) -> list[str]:
        reach = usual(record.reach for record in [header, *self._body])
        if header.cells[0] == "#" and len(header.cells) == width + 1:  # NumPy writes its header as a comment
            return header.cells[1:]
        if len(header.cells) >= width or header.reach >= reach:
            # A separator at the end of the header alone, or of the other rows alone, changes nothing.
            return (header.cells + [""] * width)[: max(width, header.reach)]
        if header.reach == reach - 1 and self._has_row_names():
            tell_once("The header is one name short, so the first column is taken as row names.")
            return ["", *header.cells, *[""] * width][:width]
        raise UsageError(
            f"row {header.last_line}: the header has {counted(len(header.cells), 'name')}, but the rows have {width} "
            "cells; name every column, and put quotes around cells that hold the separator"
        )

    def _has_row_names(self) -> bool:
        """Between commas, only quotes or a long count from 1 tell R's row names from half a number."""
        firsts = [record.cells[0] for record in self._body]
        if len({name for name in firsts if not re.match(r"[-+]?\d*[-.,/:]\d", name)}) < len(firsts):
            return False
        are_counted = len(firsts) >= 10 and firsts == [str(row + 1) for row in range(len(firsts))]
        are_quoted = all(f"\n{self._quote}{name}{self._quote}," in self._source.text for name in firsts)
        return self.delimiter != "," or are_counted or are_quoted

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        if not self._body:
            return
        ragged, last = RaggedRows(self.delimiter), len(self.names) - 1
        # Only a column that has more than numbers and dates can hide rows.
        cells = (cell for record in self._body for cell in enumerate(record.cells[: last + 1]))
        words = sorted({at for at, cell in cells if self._may_swallow and not re.match(r"[-+.\d]", cell)})
        row, last_cell = self._lines_above + 1, b""
        try:
            for batch in filter(len, self._open(list(map(str, {*columns, last, *words})), ragged)):
                rows = ragged.number(row, len(batch))
                for place in words:
                    if b"\n" in bytes((column := batch.column(str(place))).buffers()[2] or b""):
                        for index in np.flatnonzero(mask(pc.match_substring(column, "\n"))):
                            self._check_quote(column[index].as_py(), place, rows[index], is_open=False)
                yield {place: batch.column(str(place)) for place in columns}, rows
                row, last_cell = int(rows[-1]) + 1, batch.column(str(last))[-1].as_py() or b""
        except pa.ArrowInvalid as error:
            if ragged.refusal or "straddl" in str(error):
                raise UsageError(ragged.refusal or f"a row after row {row - 1} {TOO_LONG}") from None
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
                quote_char=self._quote or False,
                escape_char=self._escape or False,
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
        self.refusal = ""
        self._delimiter = delimiter
        self._blank: list[int] = []

    def __call__(self, row: Any) -> str:
        if not row.text.replace(self._delimiter, "").strip() and len(self._blank) < MOST_BLANK_ROWS:
            self._blank.append(row.number)
            return "skip"
        remedy = f"a cell that holds {quoted(self._delimiter)} needs quotes around it"
        if row.actual_columns < row.expected_columns:
            remedy = "complete the row, or remove it"
        if "\n" in row.text.strip():
            remedy = STRAY_QUOTE
        self.refusal = self.refusal or (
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
