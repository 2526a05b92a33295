"""Warnings about labels, keys, features and categories that are probably not what the user meant."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.messages import listed, quoted, warn
from quantab.cli.reading.cells import Cells, Rows
from quantab.cli.reading.kinds import FEWEST_TELLING, whole_numbers, why_no_quantity
from quantab.cli.reading.numbers import MISSING_WORDS, NUMBER, Numbers

MOST_WARNINGS = 5
KEYS_COMPARED, ROWS_SUMMED = 10_000, 1000
UNNOTICED = r"\.0*$|[;,|]+$|\x1b\[[\d;]*m|['\"\u2018-\u201d\s\0]"  # in a label or a category


class LabelCheck:
    def __init__(self, column: str, known: Sequence[str] = ()) -> None:
        self._column = column
        self._by_gist = {_gist(label): label for label in known}
        self._counts = Counter(dict.fromkeys(known, 2))  # exact only while a label has one row
        self._first_rows: dict[str, object] = {}
        self._warnings = self._rows = 0
        self._not_classes = False

    def see(self, labels: Coded, rows: Rows) -> None:
        self._rows += len(rows)
        if self._not_classes or all(self._counts[label] > 1 for label in labels.values):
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
            if code != EMPTY:
                if (label := labels.values[code]) not in self._counts:
                    self._check_new(label, self._first_rows.setdefault(label, rows[first]))
                self._counts[label] += count

    def finish(self) -> None:
        """A class of one row among well-filled ones is a typing slip, a second header or a row of totals."""
        lone = {label: row for label, row in self._first_rows.items() if self._counts[label] == 1}
        if len(lone) <= 2 and self._rows >= 10 * (len(self._counts) - len(lone)) > 0:
            for label, row in lone.items():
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


def check_features(columns: Iterable[Cells], numbers: Numbers) -> list[str]:
    """For those that the user did not ask for. Returns all that hold whole numbers, doubted or not."""
    doubts, whole = dict[str, list[str]](), []
    for cells in columns:
        if (values := whole_numbers(cells, numbers)) is not None:
            whole.append(cells.name)
            if doubt := why_no_quantity(cells, values):
                doubts.setdefault(doubt, []).append(quoted(cells.name))
    for doubt, names in doubts.items():
        warn(
            f"{'each of ' * (len(names) > 1)}{listed(names, 20)} is a feature, but {doubt}; "
            "name it in --categories or --exclude, or in --features if it is a quantity"
        )
    return whole


def check_categories(columns: Iterable[tuple[str, Coded]]) -> None:
    """Warns once, as for keys."""
    for name, column in columns:
        if twins := _twins(map(str, column.values), {}, f" in column {quoted(name)}"):
            warn(f"{twins}, but are two categories")
            return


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
    if len(values) < 10 or not all(map(NUMBER.fullmatch, values)):
        return False
    return len(values) > min(100, rows / 2) or any(re.search(r"[.,]\d*[1-9]", value) for value in values)
