"""Warnings about labels, keys, features and categories that are probably not what the user meant."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.messages import listed, quoted, warn
from quantab.cli.reading.cells import NOMINAL, Cells, Rows, try_cast
from quantab.cli.reading.numbers import MISSING_WORDS

MOST_WARNINGS = 5
KEYS_COMPARED, ROWS_SUMMED = 10_000, 1000
FEWEST_TELLING = 20  # fewer values may all differ, or all rise, by chance
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
TIME_LIKE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d\.\d\d\.\d\d)($|[ t,])"
    r"|^\d{8}t\d|(^| )\d\d?:\d\d(:\d\d([.,]\d+)?)?($|[ z+-]|[ap]m)"
    rf"|\b(\d\d?[-. ]+{MONTH}|{MONTH}\.? \d\d?)[-, ]+\d{{2,4}}\b"
)
WORDS_IN_PROSE = 4
UNNOTICED = r"\.0*$|[;,|]+$|\x1b\[[\d;]*m|['\"\u2018-\u201d\s\0]"  # in a label or a category
CODE_NAME = (
    r"(^|[\W_])(id|code)[\W_]|(^|[\W_])(id|code|key|no|nr|number|zip|sku|phone|account|customer|user|shop|store|terminal"
    r"|device|agent|merchant|product|category|type|region|district|channel)$|"
    r"(user|cust|customer|client|acc(oun)?t|item|order|product|shop|store|device)id$|[a-z]code$"
)


class LabelCheck:
    def __init__(self, column: str, known: Sequence[str] = ()) -> None:
        self._column = column
        self._by_gist = {_gist(label): label for label in known}
        self._repeated = set(known)
        self._only_row: dict[str, object] = {}
        self._warnings = 0
        self._rows = 0
        self._not_classes = False

    def see(self, labels: Coded, rows: Rows) -> None:
        self._rows += len(rows)
        if self._not_classes or self._repeated.issuperset(labels.values):
            return
        values = len(labels.values)
        if _looks_continuous(labels.values, len(rows)):
            doubt = f"looks continuous ({values:,} different numbers in {len(rows):,} rows), and each number"
        elif values >= max(FEWEST_TELLING, np.count_nonzero(labels.codes != EMPTY) / 2):
            doubt = f"has {values:,} different values in {len(rows):,} rows, and each"
        else:
            return self._count(labels, rows)
        self._not_classes = True
        warn(f"the label column {quoted(self._column)} {doubt} is taken as a class; choose another column with --label")

    def _count(self, labels: Coded, rows: Rows) -> None:
        for code, first, count in zip(*np.unique(labels.codes, return_index=True, return_counts=True), strict=True):
            label = labels.values[code] if code != EMPTY else None
            if label is None or label in self._repeated:
                continue
            if label not in self._only_row:
                self._check_new(label, rows[first])
            if self._only_row.pop(label, None) is not None or count > 1:
                self._repeated.add(label)
            else:
                self._only_row[label] = rows[first]

    def finish(self) -> None:
        """A class of one row among well-filled ones is a typing slip, a second header or a row of totals."""
        if len(self._only_row) <= 2 and self._rows >= 10 * len(self._repeated) > 0:
            for label, row in self._only_row.items():
                if self._by_gist[_gist(label)] == label:
                    self._warn(f"row {row} is the only one labelled {quoted(label)}; is it a slip, or a row of totals?")

    def _check_new(self, label: str, row: object) -> None:
        if twins := _twins([label], self._by_gist, f" (row {row})"):
            self._warn(f"labels {twins}, but are two classes")
        elif label.lower() in MISSING_WORDS:
            self._warn(
                f"label {quoted(label)} (row {row}) is a class; if it means no label, add --missing {quoted(label)}"
            )

    def _warn(self, message: str) -> None:
        self._warnings += 1
        if self._warnings <= MOST_WARNINGS:
            warn(message)


class KeyCheck:
    """Warns once, since ids that differ only by case may well be meant so."""

    def __init__(self) -> None:
        self._by_gist: dict[str, str] = {}
        self._seen: set[str] = set()
        self._warned = False

    def see(self, keys: Coded) -> None:
        if not self._warned and len(self._seen) < KEYS_COMPARED:
            new = [key for key in keys.values[:KEYS_COMPARED] if key not in self._seen]
            self._seen.update(new)
            if twins := _twins(new, self._by_gist):
                warn(f"keys {twins}, but have a model each")
                self._warned = True

    def finish(self, column: str, keys: int, rows: int) -> None:
        if keys >= FEWEST_TELLING and 3 * keys > 2 * rows:
            warn(
                f"most keys in column {quoted(column)} have one row ({keys:,} keys in {rows:,} rows), "
                "so their models have nothing to learn from; choose another column with --key"
            )


def check_totals(features: NDArray[np.float64], row: object) -> None:
    """For a last row that has no label. One with a label is a class of one row."""
    sizes = np.abs(np.nan_to_num(features[-ROWS_SUMMED:]))
    above, last = sizes[:-1], sizes[-1]
    sums = above.sum(axis=0)
    if ((last >= 0.99 * sums) & (sums > 3 * above.max(axis=0, initial=0))).any():
        warn(f"row {row} has no label, and a number as large as the sum above it; is it a row of totals?")


def check_features(columns: Iterable[Cells]) -> None:
    """For those that the user did not ask for."""
    doubts: dict[str, list[str]] = {}
    for cells in columns:
        if doubt := _why_no_quantity(cells):
            doubts.setdefault(doubt, []).append(quoted(cells.name))
    for doubt, names in doubts.items():
        warn(
            f"{'each of ' * (len(names) > 1)}{listed(names, 20)} is a feature, but {doubt}; "
            "name it in --categories or --exclude, or in --features if it is a quantity"
        )


def _why_no_quantity(cells: Cells) -> str | None:
    whole = try_cast(cells.values, pa.int64())
    if whole is None and cells.is_text:
        whole = try_cast(pc.replace_substring_regex(cells.trimmed(MISSING_WORDS), "[.,]0$", ""), pa.int64())
    if whole is None or len(values := whole.drop_null().unique().sort().to_numpy()) <= 2:
        return None
    numbers = whole.drop_null().to_numpy()
    if len(numbers) >= FEWEST_TELLING and (np.diff(numbers) > 0).all():
        return "its whole numbers only rise, as ids and times do"
    if cells.declared == NOMINAL or re.search(CODE_NAME, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cells.name).lower()):
        return "its name or type is that of an id or a code"
    # Measurements crowd together or are round. Codes are long and lie far apart, and either never repeat or often do.
    is_scattered = len(numbers) >= FEWEST_TELLING and values[0] >= 100 and (np.diff(values) > 10).mean() > 0.5
    is_id = len(values) == len(numbers) and max(10_000, values[-1] // 10) <= values[0]
    is_code = 4 * len(values) <= len(numbers) and (values % 5 != 0).mean() > 0.5
    has_zeros = cells.is_text and pc.any(pc.match_substring_regex(cells.values, r"^\s*0\d\d")).as_py()
    return "its numbers look like ids or codes" if has_zeros or (is_scattered and (is_id or is_code)) else None


def check_categories(columns: Iterable[tuple[str, Coded]]) -> None:
    """Warns once, as for keys."""
    for name, column in columns:
        if twins := _twins(map(str, column.values), {}, f" in column {quoted(name)}"):
            warn(f"{twins}, but are two categories")
            return


def why_no_category(cells: Cells, *, named: bool) -> str | None:
    """Why a column that does not hold numbers is no column of categories either. If `named`, any words will do."""
    if pa.types.is_temporal(cells.values.type):
        return "times"
    if not cells.is_text:
        return "not numbers"
    if try_cast(cells.values, pa.string()) is None:
        return "not UTF-8; see --encoding"
    text = cells.trimmed(MISSING_WORDS).drop_null()
    if pc.mean(pc.match_substring_regex(text, TIME_LIKE, ignore_case=True)).as_py() > 0.5:
        return "times"
    if named or len(text) < FEWEST_TELLING:
        return None
    different = len(text.unique()) / len(text)
    if different > 0.5 and pc.mean(pc.count_substring(text, " ")).as_py() + 1 >= WORDS_IN_PROSE:
        return "free text; see --text"
    return "no value repeats; see --categories" if different > 0.999 else None


def _twins(values: Iterable[str], by_gist: dict[str, str], where: str = "") -> str | None:
    """Describe the first value that is nearly an earlier one."""
    for value in values:
        if (twin := by_gist.setdefault(_gist(value), value)) != value:
            what = "case" if twin.casefold() == value.casefold() else "spelling"
            return f"{quoted(twin)} and {quoted(value)}{where} differ only by {what}"
    return None


def _gist(label: str) -> str:
    return re.sub(UNNOTICED, "", unicodedata.normalize("NFKC", label).casefold())


def _looks_continuous(values: list[str], rows: int) -> bool:
    if len(values) < 10 or not all(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", value) for value in values):
        return False
    return len(values) > min(100, rows / 2) or any(re.search(r"[.,]\d*[1-9]", value) for value in values)
