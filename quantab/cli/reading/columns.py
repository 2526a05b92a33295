"""Which column plays which part."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from quantab.cli.messages import UsageError, listed, quoted
from quantab.cli.reading.cells import Cells
from quantab.cli.reading.kinds import NOT_NUMBERS, why_no_category, why_no_feature
from quantab.cli.reading.names import LABEL_NAMES, LISTS, PARTS, UNNAMED, Wanted, gist
from quantab.cli.reading.numbers import Numbers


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
    def free(self) -> list[int]:
        return sorted(set(range(len(self.names))).difference(self.used, self.left))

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


def named_columns(sample: Sequence[Cells], wanted: Wanted, label_elsewhere: str | None = None, by: str = "") -> Columns:
    """The columns that flags name, and the label. `by` says whose flags they are, if not the user's."""
    columns = Columns([cells.name for cells in sample])
    for part, flag in PARTS.items():
        if (name := getattr(wanted, part)) is not None:
            columns.parts[part] = columns.find(name, by + flag)
    lists = {part: [columns.find(name, f"{by}--{part}") for name in getattr(wanted, part) or ()] for part in LISTS}
    for part, places in lists.items():
        if len(set(places)) < len(places):
            raise UsageError(f"--{part} names a column twice")
    columns.categories = [place for place in lists["categories"] if place != columns.parts.get("text")]
    columns.features = [at for at in lists["features"] if at not in (*columns.categories, columns.parts.get("text"))]
    columns.left = dict.fromkeys(lists["exclude"], "excluded")
    for place in columns.left.keys() & columns.used:
        raise UsageError(f"--exclude names column {quoted(columns.names[place])}, which another flag asks for")
    if label_elsewhere is not None:
        twins = [at for at in columns.free if _stem(columns.names[at]) in (*LABEL_NAMES, gist(label_elsewhere))]
        columns.left |= dict.fromkeys(twins, "the labels come from --labels")
        return columns
    if "label" not in columns.parts:
        columns.parts["label"] = _default_label(columns, sample)
    label = columns.parts["label"]
    if [*columns.features, *columns.categories, *columns.left, *columns.parts.values()].count(label) > 1:
        raise UsageError(f"column {quoted(sample[label].name)} is the label, so it can play no other part; see --label")
    return columns


def _default_label(columns: Columns, sample: Sequence[Cells]) -> int:
    for name in LABEL_NAMES:
        if name in map(_stem, columns.names):
            return columns.find(name, "--label")
    for place in reversed(columns.free):
        if not _is_padding(sample[place]):
            return place
    raise UsageError("no column is left to be the label; name it with --label")


def _is_padding(cells: Cells) -> bool:
    """What a separator at the end of each line makes."""
    is_unnamed = not cells.name or UNNAMED.fullmatch(cells.name)
    return bool(is_unnamed and cells.is_text and not any((cell or "").strip() for cell in cells.values.to_pylist()))


def fill(columns: Columns, sample: Sequence[Cells], wanted: Wanted, numbers: Numbers, *, with_categories: bool) -> None:
    """Make each column that no flag names a feature or a category, or else say why not."""
    for place in columns.categories:
        if pa.types.is_nested(sample[place].values.type):
            raise UsageError(f"--categories: column {quoted(columns.names[place])} holds lists, not single values")
    if not with_categories:
        columns.left |= dict.fromkeys(columns.categories, "categories, which only the model events takes")
        columns.categories = []
    for place in columns.free:
        cells = sample[place]
        reason = "not chosen" if wanted.features is not None or wanted.text else why_no_feature(cells, numbers)
        if reason is None:
            columns.features.append(place)
        elif reason == NOT_NUMBERS and with_categories and not (reason := why_no_category(cells, named=False)):
            columns.categories.append(place)
        elif reason and not (_is_padding(cells) or (wanted.sparse and cells.name == "tag")):
            columns.left[place] = reason
    if not (columns.features or columns.categories or wanted.text or wanted.sparse):
        left = [f"{columns.names[place]} ({reason})" for place, reason in columns.left.items()]
        label = f" beside the label {quoted(columns.names[columns.parts['label']])}" if "label" in columns.parts else ""
        raise UsageError(
            f"no column of numbers{' or categories' * with_categories} is left{label}"
            f"{', only ' + listed(left) if left else ''}; choose with --label, --features, "
            f"{'--categories' if with_categories else '--model events'} or --text"
        )


def move_words_to_categories(columns: Columns, sample: Sequence[Cells], numbers: Numbers) -> None:
    """--features may name columns of words too."""
    for place in list(columns.features):
        if why_no_feature(sample[place], numbers) == NOT_NUMBERS and not why_no_category(sample[place], named=True):
            columns.features.remove(place)
            columns.categories.append(place)
