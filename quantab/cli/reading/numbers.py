"""Cells to floats, whichever decimal mark the file uses."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab.cli.reading.cells import Cells, mask, try_cast

MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?")
MARK_NAMES = {".": "point", ",": "comma"}
SPACES = " '\u00a0\u202f\u2009"
SPELLING = {
    mark: rf"^[-+]?(\d+|[1-9]\d{{0,2}}([{other}{SPACES}]\d{{3}})+|)([{mark}]\d*)?([eE][-+]?\d+)?$"
    for mark, other in (".,", ",.")
}
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)  # under either mark
# Wider than what is read: a column of $5 or (3) is meant as numbers, so it stops the run instead of being left out.
NUMBER_LIKE = rf"^[-+(\x{{2212}}$€£ ]*(\d+|\d{{1,3}}([.,{SPACES}]\d{{3}})+|[.,]\d+)([.,]\d*)?([eE][-+]?\d+)?[-)%$€£ ]*$"
WITH_UNIT = re.compile(r"[-+]?([$€£¥] ?-?\d[\d.,]*|\d[\d.,]*\s?([%°$€£¥]|[^\W\d])\D*)")
ACCOUNTING_MINUS = re.compile(r"\(\d[\d., ]*\)|\d[\d., ]*-")
TRUTH = ("false", "true")


class Numbers:
    """Reads the numbers of one file. `mark` is its decimal mark, which the first telling value settles."""

    def __init__(self, mark: str | None, missing: Sequence[str], delimiter: str) -> None:
        self.mark = mark
        self._missing = missing
        self._markers = [float(word) for word in missing if re.fullmatch(r"[-+]?\d+(\.\d+)?", word.strip())]
        self._delimiter = delimiter

    def share(self, cells: Cells) -> float | None:
        """The share of the filled cells that look like numbers; None if all are empty."""
        if cells.values.null_count == len(cells.values):
            return None
        if not cells.is_text:
            kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
            return float(any(is_kind(cells.values.type) for is_kind in kinds))
        if try_cast(cells.values, pa.float64()) is not None:
            return 1.0
        if try_cast(cells.values, pa.string()) is None:
            return 0.0
        text = self._cleaned(cells).drop_null()
        return float(mask(pc.match_substring_regex(text, NUMBER_LIKE)).mean()) if len(text) else None

    def words(self, cells: Cells) -> list[str]:
        """The different texts in the filled cells that do not look like numbers."""
        text = self._cleaned(cells).drop_null()
        return list(text.filter(pc.invert(pc.match_substring_regex(text, NUMBER_LIKE))).unique().to_pylist())

    def settle(self, columns: Sequence[Cells]) -> None:
        """Take the decimal mark from these cells, or stop if they read differently under the two."""
        if self.mark:
            return
        doubtful = None
        for cells in columns:
            if not cells.is_text or try_cast(cells.values, pa.int64()) is not None:
                continue
            text = self._cleaned(cells)
            point, comma = (mask(pc.match_substring_regex(text, SPELLING[mark])) for mark in ".,")
            if (point != comma).any():
                self.mark = "." if (point & ~comma).sum() >= (comma & ~point).sum() else ","
                return
            # What is left is like 1.234: a fraction if its mark is the usual one beside this separator.
            usual, unusual = ",." if self._delimiter == ";" else ".,"
            if (marked := point & mask(pc.match_substring(text, unusual))).any():
                doubtful = doubtful or (cells, marked)
            elif (point & mask(pc.match_substring(text, usual))).any():
                self.mark = self.mark or usual
        if doubtful:
            doubtful[0].refuse(doubtful[1], "may be a fraction or thousands; add --decimal point or --decimal comma")

    def read(self, cells: Cells) -> NDArray[np.float64]:
        """NaN stands for a missing value."""
        values = self.parse(cells).cast(pa.float64(), safe=False)
        numbers: NDArray[np.float64] = values.to_numpy(zero_copy_only=False)
        if self._markers and (marked := np.isin(numbers, self._markers)).any():  # -999 is also written -999.0
            truths = mask(pc.is_in(pc.utf8_lower(cells.trimmed()), pa.array(TRUTH)))
            numbers = np.where(marked & ~truths, np.nan, numbers)
        cells.refuse(np.isinf(numbers), "is not a finite number; empty the cell, or name its text with --missing")
        return numbers

    def parse(self, cells: Cells, *, whole: bool = False) -> pa.Array:
        """Floats or integers. Times ask for them `whole` where they are so, since a float drops nanoseconds."""
        if not cells.is_text and not self._missing and self.share(cells) != 0:
            return cells.values
        if cells.is_text and not self._missing:
            if (whole or self.mark != ".") and (values := try_cast(cells.values, pa.int64())) is not None:
                return values
            if self.mark == "." and (values := try_cast(cells.values, pa.float64())) is not None:
                return values
        self.settle([cells])
        text = self._cleaned(cells)
        mark = (self.mark or ".") if cells.is_text else "."
        if whole and (values := try_cast(text, pa.int64())) is not None:
            return values
        if mark == "." or not mask(pc.match_substring(text, ".")).any():
            values = try_cast(pc.replace_substring(text, mark, "."), pa.float64())
            if values is not None:
                return values
        problem = (
            f"is not a number{f' with a decimal {MARK_NAMES[mark]} (see --decimal)' if mark == ',' else ''}; "
            "count it as empty with --missing, or name its column in --categories or --exclude"
        )
        if whole:
            problem = "is not a number, as the other times are"
        well_spelled = pc.and_(pc.match_substring_regex(text, SPELLING[mark]), pc.match_substring_regex(text, r"\d"))
        index = pc.index(well_spelled, False).as_py()
        if index >= 0:
            raise cells.error(index, _cause(cells.name, text[index].as_py(), problem, first=index == 0))
        ungrouped = pc.replace_substring_regex(text, rf"[^-+\deE{mark}]", "")
        return cells.cast(pc.replace_substring(ungrouped, mark, "."), pa.float64(), problem)

    def _cleaned(self, cells: Cells) -> pa.Array:
        text = pc.replace_substring(cells.trimmed((*MISSING_WORDS, *self._missing)), "\N{MINUS SIGN}", "-")
        first = text.drop_null()[:1].to_pylist()
        if first and first[0].lower() in TRUTH:
            truth = pc.index_in(pc.utf8_lower(text), pa.array(TRUTH))
            return pc.coalesce(truth.cast(pa.string()), text)
        return text


def _cause(column: str, cell: str, otherwise: str, *, first: bool) -> str:
    """Why a cell is no number, where --missing would hide the fault instead of mending it."""
    if cell.removeprefix("\ufeff") == column:
        return "is not a number: this row repeats the header; remove it"
    if ACCOUNTING_MINUS.fullmatch(cell):
        return "is not a plain number; if it is negative, write it with a minus in front"
    if WITH_UNIT.fullmatch(cell):
        return "is not a plain number; remove the unit in the file, or name its column in --categories or --exclude"
    return otherwise.replace("; ", "; if this row holds units, remove it; else ", 1) if first else otherwise
