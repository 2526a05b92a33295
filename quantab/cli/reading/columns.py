"""Which column plays which part."""

import copy
import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from quantab.cli.messages import UsageError, counted, listed, quoted
from quantab.cli.reading.cells import WORDS, Cells
from quantab.cli.reading.doubts import check_features, why_no_category
from quantab.cli.reading.names import LABEL_NAMES, LISTS, PARTS, Wanted, gist
from quantab.cli.reading.numbers import Numbers
from quantab.cli.reading.times import SPREADSHEET_DAYS

PANDAS_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__", re.IGNORECASE)
NOT_NUMBERS = "not numbers"
COUNTER_NAMES = {"index", "id", "row", "level0"}
TIME_NAMES = {"time", "timestamp", "datetime", "date", "epoch", "ts", "labeltime"}


@dataclass
class Columns:
    """Columns by their place in `names`. `left` has the unused ones, each with the reason."""

    names: list[str]
    parts: dict[str, int] = field(default_factory=dict)
    features: list[int] = field(default_factory=list)
    categories: list[int] = field(default_factory=list)
    left: dict[int, str] = field(default_factory=dict)

    @property
    def used(self) -> list[int]:
        return sorted({*self.features, *self.categories, *self.parts.values()})

    @property
    def unused(self) -> list[int]:
        return sorted(set(range(len(self.names))) - set(self.used))

    def by_name(self) -> Wanted:
        features, categories = ([self.names[place] for place in places] for places in (self.features, self.categories))
        parts: dict[str, Any] = {part: self.names[place] for part, place in self.parts.items()}
        return Wanted(None if "text" in parts and not features else features, categories=categories or None, **parts)

    def fitting(self, name: str) -> list[int]:
        """An exact match, or else those in any letter case and spacing."""
        places = [place for place, other in enumerate(self.names) if other == name]
        return places or [place for place, other in enumerate(self.names) if _stem(other) == gist(name)]

    def find(self, name: str, flag: str) -> int:
        places = self.fitting(name)
        if len(places) > 1:
            fitting = [self.names[place] for place in places]
            raise UsageError(f"{flag} {quoted(name)} fits {len(places)} columns; choose among {listed(fitting)}")
        if not places:
            close = difflib.get_close_matches(name, self.names, n=1)
            hint = f"did you mean {quoted(close[0])}?" if close else f"it has {listed(self.names, 20)}"
            parted = [other for other in self.names if "," in other and gist(name) in map(gist, other.split(","))]
            if parted and flag.removeprefix("--") in LISTS:
                hint = f"a name with a comma needs double quotes, as in {flag} " + quoted(f'"{parted[0]}"')
            if flag == "--label" and not close and "id" in map(gist, self.names):
                hint += "; --labels FILE --id COL takes labels from a second file"
            raise UsageError(f"{flag}: the file has no column {quoted(name)}; {hint}")
        return places[0]


def _stem(name: str) -> str:
    return gist(re.sub(r"#\d+$", "", name))


def choose(
    sample: Sequence[Cells],
    wanted: Wanted,
    numbers: Numbers,
    *,
    with_categories: bool,
    resumed: bool,
    label_elsewhere: str | None,
) -> Columns:
    """Take the columns that the user named, and pick the label, features and categories where they named none."""
    columns = _named(sample, wanted, label_elsewhere, resumed=resumed)
    for place in columns.categories:
        if pa.types.is_nested(sample[place].values.type):
            raise UsageError(f"--categories: column {quoted(columns.names[place])} holds lists, not single values")
    if not with_categories:
        columns.left |= dict.fromkeys(columns.categories, "categories, which only the model events takes")
        columns.categories = []
    for place in list(columns.features) if with_categories and not resumed else ():
        if _why_not_a_feature(sample[place], numbers) == NOT_NUMBERS and not why_no_category(sample[place], named=True):
            columns.features.remove(place)
            columns.categories.append(place)

    unasked = []
    for place in sorted(set(columns.unused) - set(columns.left)):
        cells = sample[place]
        reason = "not chosen" if wanted.features is not None or wanted.text else _why_not_a_feature(cells, numbers)
        if reason is None:
            columns.features.append(place)
            unasked.append(cells)
            continue
        if reason == NOT_NUMBERS and with_categories:
            reason = "an index" if PANDAS_INDEX.fullmatch(cells.name) else why_no_category(cells, named=False)
        if reason is None:
            columns.categories.append(place)
        elif (cells.name and not wanted.sparse) or not _is_empty(cells):  # a trailing separator is not worth a word
            columns.left[place] = reason
    check_features(unasked)
    if not (columns.features or columns.categories or wanted.text or wanted.sparse):
        left = [f"{columns.names[place]} ({reason})" for place, reason in columns.left.items()]
        label = label_elsewhere or columns.names[columns.parts["label"]]
        raise UsageError(
            f"no column of numbers{' or categories' * with_categories} is left beside the label {quoted(label)}"
            f"{', only ' + listed(left) if left else ''}; choose with --label, --features, "
            f"{'--categories' if with_categories else '--model events'} or --text"
        )
    return columns


def _named(sample: Sequence[Cells], wanted: Wanted, label_elsewhere: str | None, *, resumed: bool) -> Columns:
    columns = Columns([cells.name for cells in sample])

    def find(name: str, flag: str) -> int:
        return columns.find(name, f"the saved run's {flag}" if resumed else flag)

    for part, flag in PARTS.items():
        if (name := getattr(wanted, part)) is not None:
            columns.parts[part] = find(name, flag)
    lists = {part: [find(name, f"--{part}") for name in getattr(wanted, part) or ()] for part in LISTS}
    for part, places in lists.items():
        if len(set(places)) < len(places):
            raise UsageError(f"--{part} names a column twice")
    columns.features, columns.categories, excluded = lists.values()
    columns.categories = [place for place in columns.categories if place != columns.parts.get("text")]
    columns.features = [at for at in columns.features if at not in (*columns.categories, columns.parts.get("text"))]
    for place in excluded:
        if place in columns.used:
            raise UsageError(f"--exclude names column {quoted(columns.names[place])}, which another flag asks for")
        columns.left[place] = "excluded"
    if label_elsewhere is not None:
        answers = {*LABEL_NAMES, gist(label_elsewhere)}
        twins = [place for place in columns.unused if _stem(columns.names[place]) in answers]
        columns.left |= dict.fromkeys(twins, "the labels come from --labels")
        return columns
    if "label" not in columns.parts:
        columns.parts["label"] = default_label(columns, sample)
    label = columns.parts["label"]
    if [*columns.features, *columns.categories, *excluded, *columns.parts.values()].count(label) > 1:
        raise UsageError(
            f"column {quoted(columns.names[label])} is the label, so it can play no other part; see --label"
        )
    return columns


def default_label(columns: Columns, sample: Sequence[Cells]) -> int:
    for name in LABEL_NAMES:
        if name in map(_stem, columns.names):
            return columns.find(name, "--label")
    free = [place for place in columns.unused if columns.names[place] or not _is_empty(sample[place])]
    free = [place for place in free if place not in columns.left]
    if not free:
        raise UsageError("no column is left to be the label; name it with --label")
    return free[-1]


def _is_empty(cells: Cells) -> bool:
    return all(not (value or "").strip() for value in cells.values.to_pylist()) if cells.is_text else False


def _why_not_a_feature(cells: Cells, numbers: Numbers) -> str | None:
    share = numbers.share(cells)
    name = gist(cells.name)
    if share is None:
        return f"empty in the first {counted(len(cells.values), 'row')}"
    if "%" in cells.declared:
        return "times"
    words = numbers.words(cells) if 0 < share < 1 else []
    codes = [word for word in words if re.search(r"\d", word) and not re.search(r"^\W|\d[.,]\d", word)]
    # Among numbers, one odd cell may be a slip and 5 kg has a unit, but A17 and B4 make a column of codes.
    if cells.declared == WORDS or len({re.sub(r"^[\d ]+", "", code) for code in codes}) > 1:
        return NOT_NUMBERS
    if share < 0.5:
        return f"numbers and {quoted(words[0])}, which --missing can count as empty" if len(words) == 1 else NOT_NUMBERS
    if PANDAS_INDEX.fullmatch(cells.name):
        return "an index"
    if name in COUNTER_NAMES | TIME_NAMES and share == 1:
        values = copy.copy(numbers).read(cells)  # a column that is left out must not settle the decimal mark
        values = values[~np.isnan(values)]
        if name in COUNTER_NAMES and (np.diff(values) > 0).all():
            return "an index"
        if name in TIME_NAMES and len(values) and np.median(np.abs(values)) > SPREADSHEET_DAYS[0]:
            return "times"
    return None
