"""What the first rows of a text table tell: its separator, its quotes, and where its header is."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from quantab.cli.messages import UsageError
from quantab.cli.reading.names import LABEL_NAMES, UNNAMED, gist
from quantab.cli.reading.numbers import MISSING_WORDS, NUMBER
from quantab.cli.reading.source import HEAD_BYTES, HEAD_ROWS, Source

DELIMITERS = "\t;|,"  # the first wins a tie: commas also stand inside numbers and prose
TITLE_ROWS = 5  # how far down a header is sought among rows of the table's width
UNPAIRED_QUOTE = r'(?m)(^|\t)"(?!([^"\t\n]|"")*+" *+(\t|[;,]*$))'
INNOCENT_MARKS = r"""(?m)"[^"\n]*+"|'[^'\n]*+'|(?<!\S)[-+]?\d++,\d++(?![^\s;,])|[;,]++$"""


class Record(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """Its width without the empty cells at its end."""
        return max(place for place, cell in enumerate(self.cells, 1) if cell)


class Dialect:
    """One way to read a file, and the first rows that are not blank when it is read so."""

    def __init__(self, source: Source, delimiter: str, quote: str) -> None:
        self.delimiter, self.quote = delimiter, quote
        # R, Weka and Spark write a quote inside quotes with a backslash, where CSV doubles it.
        escaped = rf'(?m)(^|[{DELIMITERS}])"[^"\n]*\\"(?![ "]*([{re.escape(delimiter)}"]|$))'
        is_escaped = f"\\{quote}" in source.text and (
            delimiter == " " or quote == "'" or re.search(escaped, source.text)
        )
        self.escape = "\\" if quote and is_escaped else None
        self.pad = _pad([line.rstrip().rpartition(delimiter)[2].lstrip() for line in source.first_lines], delimiter)
        self.has_spaced_quotes = quote and re.search(f"{re.escape(delimiter)} +{quote}[^{quote},;\\t\\n]", source.text)
        reader = self.reader(line[0] for line in re.finditer(".*\n|.+", source.text))
        every = (Record([cell.strip() for cell in cells], reader.line_num) for cells in reader)
        records = list(itertools.islice((record for record in every if record.filled), HEAD_ROWS))
        self.records = records[:-1] if source.is_cut and len(records) > 1 else records

    def reader(self, lines: Iterable[str]) -> Any:
        csv.field_size_limit(HEAD_BYTES)
        quoting: Any = {"quotechar": self.quote} if self.quote else {"quoting": csv.QUOTE_NONE}
        return csv.reader(
            map(self._tidied, lines), delimiter=self.delimiter, skipinitialspace=True, escapechar=self.escape, **quoting
        )

    def _tidied(self, line: str) -> str:
        if self.pad:  # a spreadsheet that took each line for one cell has also put quotes around those that had any
            line = line.rstrip("\n ").rstrip(self.pad)
            line = (line[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*+"', line) else line) + "\n"
        return line.replace("\t", " ").strip() + "\n" if self.delimiter == " " else line

    def regularity(self) -> float:
        """The share of rows that are parted into several cells, and a little more where they are equally many."""
        widths = [len(record.cells) for record in self.records if len(record.cells) > 1]
        if 2 * len(widths) <= len(self.records) or all(record.filled == 1 for record in self.records):
            return 0
        widths = widths[widths.index(usual(widths)) :]  # a title has no say
        return (2 * len(widths) + widths.count(usual(widths))) / len(self.records)


def _pad(last_cells: list[str], delimiter: str) -> str:
    """Another separator that ends the lines. Prose may end so by chance."""
    is_prose = " " in "".join(last_cells[len(last_cells) // 2 :])
    least = 0.8 * (len(last_cells) - 1) if is_prose else max(1, len(last_cells) / 10)
    return next((pad for pad in ";,|" if pad != delimiter and sum(c.endswith(pad) for c in last_cells) > least), "")


def usual(widths: Iterable[int]) -> int:
    """The most common, and the later on a tie."""
    return Counter(reversed(list(widths))).most_common(1)[0][0]


def find_dialect(source: Source) -> Dialect:
    if separator := source.spelling.separator:
        return _with_quote(source, separator)
    marks, lines = [mark for mark in DELIMITERS if mark in source.text] or [","], source.first_lines
    best, spaces = max((_with_quote(source, mark) for mark in marks), key=Dialect.regularity), _with_quote(source, " ")
    lower_half = [record.cells for record in spaces.records[len(spaces.records) // 2 :]]  # below any title
    widths = list(map(len, lower_half))
    is_spaced = spaces.regularity() and widths.count(usual(widths)) >= 0.8 * len(widths)
    if best.regularity():
        # A comma in quotes, in a number or at a line's end does not speak against spaces.
        if not is_spaced or best.delimiter in re.sub(INNOCENT_MARKS, "", "\n".join(lines[len(lines) // 2 :])):
            return best
        has_numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in lower_half[-1]) > 1
        return max([spaces, best] if has_numbers else [best, spaces], key=Dialect.regularity)
    if lines and gist(lines[0].strip('"')) in source.spelling.asked:
        return Dialect(source, ",", '"')  # the one column that a saved run needs
    if is_spaced:
        return spaces
    raise UsageError(
        "the file has no columns parted by commas, semicolons, tabs, bars or spaces; "
        "it needs a feature and a label, and --separator names any other mark between them"
    )


def _with_quote(source: Source, mark: str) -> Dialect:
    if source.spelling.quote is not None:
        return Dialect(source, mark, source.spelling.quote)
    # Many programs quote nothing between tabs. Then a cell may open with a quote, and yet every line is one row.
    if mark == "\t" and (stray := re.search(UNPAIRED_QUOTE, source.text)):
        lines = source.text.split("\n")[: -1 if source.is_cut else None]
        place = source.text.count("\n", 0, stray.end())
        above = [line for line in lines[:place] if "\t" in line][-1:]
        if len({line.count("\t") for line in above + lines[place:] if line.strip()}) == 1:
            return Dialect(source, mark, "")
    edge, lines = f"[{re.escape(mark)}]", [line[:2000] for line in source.first_lines]
    singles, doubles = (
        [bool(re.search(rf"(^|{edge}) *{quote}.*{quote}\s*({edge}|[;,]*$)", line)) for line in lines] for quote in "'\""
    )
    quotes = '"' + "'" * any(singles)
    in_header = any(singles[:1]) or any(f"'{mark}'" in line for line in lines[:TITLE_ROWS])
    if any(singles) and not any(doubles) and (in_header or 2 * sum(singles) > len(lines)):
        quotes = quotes[::-1]
    return max((Dialect(source, mark, quote) for quote in quotes), key=Dialect.regularity)


def table_start(dialect: Dialect, width: int, asked: frozenset[str]) -> tuple[int, bool]:
    """Where the table begins, below any title, and whether that row is a header."""
    records = dialect.records

    def is_known(place: int) -> bool:
        return not asked.union(LABEL_NAMES).isdisjoint(gist(n) for n in records[place].cells if not NUMBER.fullmatch(n))

    def likeness(place: int) -> tuple[int, ...]:
        cells, filled = records[place].cells, records[place].filled
        is_plain = filled >= width - 1 and not cells[0].startswith("#")
        filled += place == known and len(cells) < width  # R gives its row names no name
        # Spaces part a title too, so there the row nearest to the numbers wins a tie.
        return filled <= width, is_plain, filled, place == known, place if numeric and dialect.delimiter == " " else 0

    typical = sorted(record.filled for record in records)[len(records) // 2]
    least = min(width - 1, usual(record.reach for record in records))
    full = [
        place
        for place, record in enumerate(records)
        if record.filled > max(1, typical / 2) and (len(record.cells) >= least or is_known(place))
    ] or [0]
    numeric = [place for place in full if any(map(NUMBER.fullmatch, records[place].cells))]
    known = next((place for place in full[:TITLE_ROWS] if place not in numeric and is_known(place)), -1)
    data = next((at for at in numeric if at > known and typical <= records[at].filled <= width), len(records))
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
        name.isidentifier() and name.lower() not in MISSING_WORDS and cells and all(map(NUMBER.fullmatch, cells))
        for name, *cells in columns
    )
