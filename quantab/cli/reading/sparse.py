"""Vowpal Wabbit and libsvm. A line's features stay one cell, in Vowpal Wabbit's notation, until they make an event."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from quantab.cli.messages import UsageError, quoted, warn_once
from quantab.cli.reading.cells import Batch, Cells, Format, batched
from quantab.cli.reading.names import UNNAMED
from quantab.cli.reading.source import Source

ROWS_IN_A_BATCH = 2048  # few, since an event may have thousands of fields
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
LIBSVM = rf"([-+\w.,:]+)(?:\s+qid:\S+)?((?:\s+\w+:{NUMBER})*+)\s*(?:#.*)?"
VOWPAL_HEAD = rf"(?:([^\s:,']+)(?:\s+({NUMBER}))?(?:\s+({NUMBER}))?\s+)?(?:'(\S*)\s*|(\S*))"
LIBSVM_SIGN = r"[-+\w.,:]+(\s+\w+:[-+\w.:]+)++\s*(#|$)"
# What a table parted by bars does not have: a name with a value, a namespace, or a lone bar after a number.
VOWPAL_SIGN = (
    rf"[^|]*\|.*\s[^\W\d][^\s|:]*:{NUMBER}(?!\S)|(?!.*  )(.*\s|{NUMBER} [^|]*|)\|[^\s|]+ [^\s|]"
    rf"|{NUMBER}(:{NUMBER})*\s[^|]*\| [^|]*$"
)


def open_sparse(source: Source) -> Format | None:
    lines = [line.strip() for line in source.first_lines if not re.fullmatch(rf"{NUMBER}\s*", line)]
    if not lines or source.spelling.separator or any(map(UNNAMED.fullmatch, source.spelling.asked)):
        return None
    if len({(line.find("|"), line.rfind("|")) for line in lines}) > 1:  # else runs of spaces may align a table
        lines = [" ".join(line.split()) for line in lines]
    for mark, sign in (":", LIBSVM_SIGN), ("|", VOWPAL_SIGN):
        signs = [mark in line and bool(re.match(sign, line)) for line in lines]
        if 2 * sum(signs) > len(lines) and (signs[0] or lines[0][0] in "0123456789+-'|"):  # else it is a header
            return Sparse(source, vowpal=sign is VOWPAL_SIGN)
    return None


class Sparse(Format):
    def __init__(self, source: Source, *, vowpal: bool) -> None:
        self._source = source
        self._record = _vowpal_record if vowpal else _libsvm_record
        self.sparse = "Vowpal Wabbit" if vowpal else "libsvm"
        self.names = ["label", "features", "weight", "tag"] if vowpal else ["label", "features"]

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        lines = ((row, line.strip()) for row, line in enumerate(self._source.lines(), 1))
        records = ((row, self._record(row, line)) for row, line in lines if line[:1] not in "#")
        return batched(records, columns, ROWS_IN_A_BATCH)


def _libsvm_record(row: int, line: str) -> list[str]:
    found = re.fullmatch(LIBSVM, line)
    if not found or re.search("[,:]", found[1]):
        raise UsageError(f"row {row}: {quoted(line)} is not a line of libsvm: one label, then pairs such as 3:0.5")
    return [_label(found[1]), f"|{found[2]}"]


def _vowpal_record(row: int, line: str) -> list[str]:
    head, bar, features = line.partition("|")
    if not (found := re.fullmatch(VOWPAL_HEAD, head if bar else f"{head} ")):
        raise UsageError(
            f"row {row}: {quoted(line)} does not start as Vowpal Wabbit's lines for classes do: one label, and maybe "
            "a weight and a tag that has ' before it or touches the bar"
        )
    label, weight, base, marked_tag, tag = found.groups("")
    if float(base or 0):
        warn_once("the number after a weight is Vowpal Wabbit's base prediction, which is not used")
    return [_label(label), bar + features, weight or "1", marked_tag or tag]


def _label(text: str) -> str:
    """Both tools read a label as a number, so +1 and 1.0 are 1."""
    return repr(float(text)).removesuffix(".0") if re.fullmatch(NUMBER, text) else text


def read_events(cells: Cells) -> NDArray[np.object_]:
    events = np.empty(len(cells.values), object)
    for index, text in enumerate(cells.text().fill_null("").to_pylist()):
        try:
            events[index] = _event(text)
        except ValueError:
            raise cells.error(index, "has a value that is no finite number") from None
    return events


def _event(text: str) -> dict[str, float]:
    """Named as Vowpal Wabbit's audit names them. A repeated feature adds up, and one of 0 is as good as absent."""
    event: dict[str, float] = {}
    for part in text.split("|"):
        words = part.split()
        space, _, scale = words.pop(0).partition(":") if part[:1].strip() else ("", "", "")
        prefix, factor, unnamed = f"{space}^" if space else "", float(scale or 1), 0
        for word in words:
            name, colon, value = word.partition(":")
            if not name:
                name, unnamed = str(unnamed), unnamed + 1
            if not colon or (value[:1].isalpha() and value.lower() not in ("nan", "inf")):  # city:paris is one flag
                name, value = word, "1"
            event[prefix + name] = event.get(prefix + name, 0) + factor * float(value)
    if any(map(math.isinf, event.values())):
        raise ValueError
    return {name: value for name, value in event.items() if value and value == value}
