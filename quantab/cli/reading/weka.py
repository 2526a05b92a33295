"""ARFF, dense or sparse, as Weka and MOA write it. The library knows less of the format, so it gets tidied lines."""

import itertools
import re
from collections.abc import Iterator, Sequence

import arff

from quantab.cli.messages import UsageError, printable, warn_once
from quantab.cli.reading.cells import NOMINAL, WORDS, Batch, Format, batched, check_utf8, rows_in_a_batch
from quantab.cli.reading.source import Source

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
COMMENT = re.compile(rf"""({QUOTED}|^(?i:@attribute)\s+[^\s'"]+)|(?<![^\s}}'"])%.*|%[^,}}]+$""")
GAP = re.compile(rf"({QUOTED})|\s*,\s*|\s+")
PAIR = re.compile(rf"([^\s,]+)\s*({QUOTED}|[^\s,]*)")
WEIGHT = re.compile(r"\{\s*([\d.eE+-]+)\s*\}$")
DECLARATION = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
ONLY_NUMBERS = re.compile(r"""([-+\d.,'"?]|\de|true|false)*""", re.IGNORECASE)
JAVA_LETTERS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H", "h": "%I", "a": "%p"}
JAVA_LETTERS |= {"m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z", "EEEE": "%A", "E": "%a", "D": "%j"}
JAVA_LETTERS |= {"YYYY": "%Y", "uuuu": "%Y", "k": "%H", "K": "%I"}


class Arff(Format):
    declared: dict[int, str]

    def __init__(self, source: Source) -> None:
        self._source = source
        self.names, self.declared, self._header = [], {}, ["@relation r"]
        self._row, self._line, self._weight = 0, "", "1"
        header = "\n".join(itertools.takewhile(_is_above_data, self._lines()))
        for statement in re.findall(r"(?im)^@attribute.*(?:\n[^@].*)*", header):
            self._declare(statement.replace("\n", " "))
        self._weighs = "weight" in source.spelling.asked and "weight" not in map(str.lower, self.names)
        self.names += ["weight"] * self._weighs

    def _declare(self, statement: str) -> None:
        """Numbers and dates come through as text, to be read by the same rules as in every other format."""
        found = DECLARATION.fullmatch(statement)
        name, kind = found.groups() if found else ("", "")
        if kind.startswith("{") and kind.endswith("}"):
            kind = f"{{{_with_commas(kind[1:-1].strip())}}}"
            self.declared[len(self.names)] = NOMINAL if ONLY_NUMBERS.fullmatch(kind[1:-1]) else WORDS
        elif re.match(r"(?i)(numeric|real|integer|string|date)\b", kind):
            if kind[:4].lower() == "date" and (pattern := _strptime_pattern(kind[4:].strip())):
                self.declared[len(self.names)] = pattern
            kind = "string"
        else:
            raise UsageError(f"'{printable(statement, 100)}' is not an ARFF attribute of numbers, names, text or dates")
        # The library is given other names, since it refuses a bag of words in which one is also the class's.
        self._header.append(f"@attribute a{len(self.names)} {kind}")
        self.names.append(name.strip("'\""))

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        try:
            data = arff.load(itertools.chain(self._header, ["@data"], self._data()), return_type=arff.DENSE_GEN)["data"]
            records = ((self._row, [*values, self._weight]) for values in data)
            yield from batched(records, columns, rows_in_a_batch(len(self.names)))
        except (arff.ArffException, ValueError) as error:
            problem = "is not valid ARFF here"
            if isinstance(error, arff.BadNominalValue):
                problem = "has a value that its @attribute does not declare"
            elif isinstance(error, arff.BadDataFormat):
                problem = f"does not have the {len(self._header) - 1} values that the header declares"
            raise UsageError(f"row {self._row}: '{printable(self._line, 100)}' {problem}") from None

    def _lines(self) -> Iterator[str]:
        for row, line in enumerate(self._source.lines(), 1):
            line = (COMMENT.sub(r"\1", line) if "%" in line else line).strip()
            self._row, self._line = row, line
            check_utf8(line, row)
            if line:
                yield line

    def _data(self) -> Iterator[str]:
        lines = itertools.dropwhile(_is_above_data, self._lines())
        for line in filter(None, itertools.chain([next(lines, "")[len("@data") :].strip()], lines)):
            self._weight = "1"
            if line.endswith("}") and (found := WEIGHT.search(line)):
                line, self._weight = line[: found.start()].rstrip(), found[1]
                if not self._weighs:
                    warn_once("the file's instance weights are not used; --weight weight takes them")
            line = line.removesuffix(",")  # MOA ends each row with a comma
            if not line.startswith("{"):
                line = _with_commas(line)
            elif "\t" in line:
                line = "{" + ",".join(map(" ".join, PAIR.findall(line[1:-1]))) + "}"
            yield line


def _is_above_data(line: str) -> bool:
    return not line.lower().startswith("@data")


def _with_commas(values: str) -> str:
    return GAP.sub(lambda gap: gap[1] or ",", values) if " " in values or "\t" in values else values


def _strptime_pattern(java: str) -> str | None:
    """None where the usual rules do as well, as for ISO dates, or better, as where mm and MM are mixed up."""
    java = java[1:-1].replace("\\'", "'") if java[:1] in "'\"" else java
    pattern = ""
    for literal, run, letter, other in re.findall(r"'([^']*)'|(([a-zA-Z])\3*)|(.)", java):
        if run and JAVA_LETTERS.keys().isdisjoint({run, letter}):
            return None
        pattern += JAVA_LETTERS.get(run) or JAVA_LETTERS.get(letter) or (literal + other).replace("%", "%%")
    if re.search("^%Y-%m-%d|:%m|%m.?%j|%j.?%m|^(?!.*%[mbB]).*%d", pattern):
        return None
    return (pattern if "%p" in pattern else pattern.replace("%I", "%H")) or None
