"""The file that --labels names: held in memory, and joined to the events by id."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.messages import UsageError
from quantab.cli.reading.categories import encode, read_ids
from quantab.cli.reading.cells import Cells
from quantab.cli.reading.columns import Columns, default_label
from quantab.cli.reading.names import PARTS, Wanted
from quantab.cli.reading.sheet import Sheet
from quantab.cli.reading.source import Spelling
from quantab.cli.reading.times import NO_TIME

LAST = np.iinfo(np.int64).max


class LabelFile:
    """Of an id's labels the first to arrive counts, as in a Stream. Each array ends with an entry for no label."""

    def __init__(self, name: str, wanted: Wanted, spelling: Spelling, cleanup: ExitStack, default: str | None) -> None:
        self.name = name
        self._default, self._missing = default, spelling.missing
        self._values: dict[str, int] = {}
        try:
            sheet = Sheet([name], replace(spelling, asked=wanted.gists), cleanup, timed_delay=False)
            parts = self._choose(sheet, wanted)
            batches = [
                self._convert(sheet, {part: batch[place] for part, place in parts.items()})
                for batch in sheet.batches(sorted(parts.values()))
            ]
        except UsageError as error:
            raise UsageError(f"--labels {name}: {error}") from None
        self.label, self.label_time = (sheet.names[parts[p]] if p in parts else None for p in ("label", "label_time"))
        self.time_format = sheet.times.form
        nothing = np.array([""], object), np.array([EMPTY], np.int32), np.array([NO_TIME]), np.array([0])
        ids, self._codes, self._times, self._rows = map(np.concatenate, zip(*batches, nothing, strict=True))
        last_first = np.argsort(np.where(self._times == NO_TIME, LAST, self._times)[:-1], kind="stable")[::-1]
        self._places = dict(zip(ids[last_first], last_first.tolist(), strict=True))
        self._met = np.zeros(len(ids), np.bool_)
        self.labels = len(ids) - 1
        self.conflicts = int(np.count_nonzero(self._codes[self._find(ids)] != self._codes))
        self.duplicates = self.labels - len(self._places) - self.conflicts

    @property
    def unknown(self) -> int:
        """How many of the ids have not been asked for."""
        return len(self._places) - int(self._met[:-1].sum())

    def join(self, ids: Iterable[str]) -> tuple[Coded, NDArray[np.int64] | None, NDArray[np.int64]]:
        """The labels of these ids, their times if the file has any, and their rows in it."""
        places = self._find(ids)
        self._met[places] = True
        times = None if self.label_time is None else self._times[places]
        return Coded(self._codes[places], list(self._values)), times, self._rows[places]

    def _find(self, ids: Iterable[str]) -> NDArray[np.intp]:
        return np.array([self._places.get(name, -1) for name in ids], np.intp)

    def _choose(self, sheet: Sheet, wanted: Wanted) -> dict[str, int]:
        columns = Columns(sheet.names)
        for part in ("id", "label", "label_time"):
            if (name := getattr(wanted, part)) is not None:
                columns.parts[part] = columns.find(name, PARTS[part])
        if "label" not in columns.parts:
            sample = sheet.sample or [Cells(name, pa.nulls(0, pa.string()), range(0)) for name in sheet.names]
            columns.parts["label"] = default_label(columns, sample)
        if len(columns.used) < len(columns.parts):
            raise UsageError("--id, --label and --label-time need a column each")
        return columns.parts

    def _convert(self, sheet: Sheet, parts: dict[str, Cells]) -> tuple[NDArray[np.generic], ...]:
        ids, labels = read_ids(parts["id"]), encode(parts["label"], self._missing)
        given = labels.codes != EMPTY
        parts["id"].refuse(given & (ids == ""), "must say which row this label is for")
        times = np.full(len(ids), NO_TIME)
        if "label_time" in parts:
            times = sheet.times.read(parts["label_time"])
            check_arrivals(parts["label_time"], labels, times, self._default)
        codes = np.array([self._values.setdefault(label, len(self._values)) for label in labels.values], np.int32)
        return ids[given], codes[labels.codes[given]], times[given], np.asarray(parts["id"].rows)[given]


def check_arrivals(cells: Cells, labels: Coded, times: NDArray[np.int64], default: str | None) -> None:
    """A row of the default class may be silent."""
    untimed = (labels.codes != EMPTY) & (times == NO_TIME)
    if default in labels.values:
        untimed &= labels.codes != labels.values.index(default)
    remedy = "; if its class is never reported, name it with --default-label" if default is None else ""
    cells.refuse(untimed, f"must say when this row's label arrived{remedy}")
