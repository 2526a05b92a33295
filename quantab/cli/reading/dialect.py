"""What the first rows of a text table tell: its separator, its quotes, and where its header is."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from quantab.cli.messages import UsageError
from quantab.cli.reading.names import LABEL_NAMES, UNNAMED, gist
from quantab.cli.reading.source import HEAD_BYTES, HEAD_ROWS, Source

DELIMITERS = "\t;|,"  # the first wins a tie: commas also stand inside numbers and prose
TITLE_ROWS = 5  # how far down a header is sought among rows of the table's width
UNPAIRED_QUOTE = r'(?m)^(.*\t)?"(?!([^"\t\n]|"")*+" *(\t|$))'
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


class Record(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Dialect:
    """One way to read a file, and the first rows that are not blank when it is read so."""

    def __init__(self, source: Source, delimiter: str, quote: str, *, padded: bool = True) -> None:
        self.delimiter, self.quote, self._padded = delimiter, quote, padded
        # R and Weka write a quote inside quotes with a backslash, where CSV doubles it.
        self.escape = "\\" if quote and (delimiter == " " or quote == "'") and f"\\{quote}" in source.text else None
        reader = self.reader(line[0] for line in re.finditer(".*\n|.+", source.text))
        every = (Record([cell.strip() for cell in cells], reader.line_num) for cells in reader)
        records = list(itertools.islice((record for record in every if record.filled), HEAD_ROWS))
        self.records = records[:-1] if source.is_cut and len(records) > 1 else records

    def reader(self, lines: Iterable[str]) -> Any:
        csv.field_size_limit(HEAD_BYTES)
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        quoting: Any = {"quotechar": self.quote} if self.quote else {"quoting": csv.QUOTE_NONE}
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self._padded, escapechar=self.escape, **quoting
        )

    @property
    def regularity(self) -> float:
        """The share of rows that are parted into several cells, and a little more where they are equally many."""
        parted = [record for record in self.records if len(record.cells) > 1]
        if 2 * len(parted) <= len(self.records) or all(record.filled == 1 for record in parted):
            return 0
        width = usual_width(parted)
        return (2 * len(parted) + sum(len(record.cells) == width for record in parted)) / len(self.records)


def find_dialect(source: Source) -> Dialect:
    lines = source.first_lines()
    if separator := source.spelling.separator:
        return _with_quote(source, lines, separator)
    marks = [mark for mark in DELIMITERS if mark in source.text] or [","]
    best = max((_with_quote(source, lines, mark) for mark in marks), key=lambda dialect: dialect.regularity)
    if not best.regularity and lines and gist(lines[0].strip('"')) in source.spelling.asked:
        return Dialect(source, ",", '"')  # the one column that a saved run needs
    spaces = _with_quote(source, lines, " ")
    widths = [len(record.cells) for record in spaces.records[len(spaces.records) // 2 :]]
    is_even = widths and widths.count(usual_width(spaces.records)) >= 0.8 * len(widths)
    if is_even and spaces.regularity > best.regularity:
        # A comma in quotes, in a number or at a line's end does not speak against spaces.
        bare = re.sub(r"""(?m)".*?"|'.*?'|\d,\d|[;,]+$""", "", "\n".join(lines))
        if not (best.regularity and best.delimiter in bare):
            return spaces
    if not best.regularity:
        raise UsageError(
            "the file has no columns parted by commas, semicolons, tabs, bars or spaces; "
            "it needs a feature and a label, and --separator names any other mark between them"
        )
    return best


def _with_quote(source: Source, lines: list[str], mark: str) -> Dialect:
    if source.spelling.quote is not None:
        return Dialect(source, mark, source.spelling.quote)
    # Many programs quote nothing between tabs. Then a cell may open with a quote, and yet every line is one row.
    if mark == "\t" and (stray := re.search(UNPAIRED_QUOTE, source.text)):
        below = source.text[stray.start() :].split("\n")[: -1 if source.is_cut else None]
        above = [line for line in source.text[: stray.start()].split("\n") if "\t" in line][-1:]
        if len({line.count("\t") for line in above + below if line.strip()}) == 1:
            return Dialect(source, mark, "")
    usual, edge = Dialect(source, mark, '"'), f"[{re.escape(mark)}]"
    singles, doubles = (
        [quote in line and re.search(rf"(^|{edge}) *{quote}.*{quote} *({edge}|;*$)", line[:2000]) for line in lines]
        for quote in "'\""
    )
    if not any(singles):
        return usual
    other = Dialect(source, mark, "'")
    is_usual = not any(doubles) and (singles[0] or 2 * sum(map(bool, singles)) > len(lines))
    return max([other, usual] if is_usual else [usual, other], key=lambda dialect: dialect.regularity)


def usual_width(records: list[Record], *, bare: bool = False) -> int:
    """The most common number of cells, the later on a tie; `bare` leaves out empty cells at a row's end."""
    widths = Counter(
        max(place + 1 for place, cell in enumerate(cells) if cell) if bare else len(cells)
        for cells, _ in reversed(records)
    )
    return widths.most_common(1)[0][0]


def table_start(records: list[Record], width: int, asked: frozenset[str]) -> tuple[int, bool]:
    """Where the table begins, below any title, and whether that row is a header."""

    def is_known(place: int) -> bool:
        return not asked.union(LABEL_NAMES).isdisjoint(gist(n) for n in records[place].cells if not NUMBER.fullmatch(n))

    def likeness(place: int) -> tuple[int, ...]:
        record = records[place]
        is_plain = record.filled >= width - 1 and not record.cells[0].startswith("#")
        return record.filled <= width, is_plain, record.filled, place == known

    typical = sorted(record.filled for record in records)[len(records) // 2]
    full = [
        place
        for place, record in enumerate(records)
        if record.filled > max(1, typical / 2) and (len(record.cells) >= width - 1 or is_known(place))
    ] or [0]
    numeric = [place for place in full if any(map(NUMBER.fullmatch, records[place].cells))]
    known = next((place for place in full[:TITLE_ROWS] if place not in numeric and is_known(place)), -1)
    data = next((place for place in numeric if place > known and records[place].filled >= typical), len(records))
    above = [place for place in full if place < data and place not in numeric]
    unnamed = set(filter(UNNAMED.fullmatch, asked))
    if unnamed and unnamed.isdisjoint(gist(cell) for place in full[:TITLE_ROWS] for cell in records[place].cells):
        return full[0], False
    start = max(above, key=likeness) if above else full[0]
    if above and 2 * len(numeric) > len(full) - len(above) > 0:  # words above numbers
        return start, True
    return start, is_known(start) or _names_columns([record.cells for record in records[start:]])


def _names_columns(rows: list[list[str]]) -> bool:
    """For a first row that looks like the rest. Words are names unless they recur; numbers only as pandas' 0,1,2."""
    columns = list(zip(*rows, strict=False))
    numbers = [cell for cell in rows[0] if NUMBER.fullmatch(cell)]
    if not numbers:
        return rows[0] in rows[1:] or not any(name and name in cells for name, *cells in columns)
    return (len(numbers) > 2 and numbers == [str(place) for place in range(len(numbers))]) or any(
        name.isidentifier() and cells and all(map(NUMBER.fullmatch, cells)) for name, *cells in columns
    )
