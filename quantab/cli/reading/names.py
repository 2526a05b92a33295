"""The names of columns."""

import csv
import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from quantab.cli.messages import UsageError

LABEL_NAMES = ("label", "class", "target")
PARTS = {part: "--" + part.replace("_", "-") for part in ("label", "time", "label_time", "key", "text", "weight", "id")}
PARTS["sparse"] = "sparse features"  # no flag: the format has them
UNNAMED = re.compile(r"column\d+")  # as in a file without a header
LISTS = ("features", "categories", "exclude")


@dataclass(frozen=True)
class Wanted:
    """Columns by name, as the user or a saved run gives them. With `features`, no other column is taken unasked."""

    features: Sequence[str] | None = None
    label: str | None = None
    time: str | None = None
    label_time: str | None = None
    key: str | None = None
    text: str | None = None
    weight: str | None = None
    id: str | None = None
    categories: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    sparse: str | None = None

    @property
    def gists(self) -> frozenset[str]:
        named = [*(getattr(self, part) for part in PARTS), *(n for part in LISTS for n in getattr(self, part) or ())]
        return frozenset(map(gist, filter(None, named)))

    def as_json(self) -> dict[str, Any]:
        """The columns that play a part."""
        return {part: names for part, names in asdict(self).items() if part != "exclude"}


def gist(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


def unnamed(width: int) -> list[str]:
    return [f"column{place + 1}" for place in range(width)]


def distinct(names: Sequence[str]) -> list[str]:
    """Columns that share the name x become x#1 and x#2."""
    names = [name.strip() for name in names]
    counts, numbers = Counter(names), defaultdict[str, Iterator[int]](lambda: itertools.count(1))
    return [f"{name}#{next(numbers[name])}" if name and counts[name] > 1 else name for name in names]


def split_names(listing: str | None, flag: str, noun: str = "column") -> list[str] | None:
    if listing is None:
        return None
    cells = itertools.chain.from_iterable(csv.reader(listing.splitlines(), skipinitialspace=True))
    if names := [name.strip() for name in cells if name.strip()]:
        return names
    raise UsageError(f"{flag} names no {noun}")
