"""The file that --labels names: held in memory, and joined to the events by id."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.messages import UsageError
from quantab.cli.reading.categories import encode, read_ids
from quantab.cli.reading.cells import Cells, concatenated
from quantab.cli.reading.columns import named_columns
from quantab.cli.reading.names import Wanted
from quantab.cli.reading.sheet import Sheet
from quantab.cli.reading.source import Spelling
from quantab.cli.reading.times import NO_TIME

LAST = np.iinfo(np.int64).max


class LabelFile:
    """Of an id's labels the first to arrive counts, as in a Stream. Each array ends with an entry for no label."""

    def __init__(self, name: str, wanted: Wanted, spelling: Spelling, cleanup: ExitStack, default: str | None) -> None:
        wanted = Wanted(id=wanted.id, label=wanted.label, label_time=wanted.label_time)
        try:
            sheet = Sheet([name], replace(spelling, asked=wanted.gists), cleanup, timed_delay=False)
            columns = named_columns(sheet.sample, wanted)
            if len(columns.used) < len(columns.parts):
                raise UsageError("--id, --label and --label-time need a column each")
            whole = concatenated(list(sheet.batches(columns.used)) or [dict(enumerate(sheet.sample))])
            parts = {part: whole[place] for part, place in columns.parts.items()}
            ids, labels = read_ids(parts["id"]), encode(parts["label"], spelling.missing)
            given, times = np.flatnonzero(labels.codes != EMPTY), np.full(len(ids), NO_TIME)
            parts["id"].refuse((labels.codes != EMPTY) & (ids == ""), "must say which row this label is for")
            if "label_time" in parts:
                times = sheet.times.read(parts["label_time"])
                check_arrivals(parts["label_time"], labels, times, default)
        except UsageError as error:
            raise UsageError(f"--labels {name}: {error}") from None
        self.name, self.taken, self.time_format = name, columns.by_name(), sheet.times.form
        self._labels = Coded(np.append(labels.codes, np.int32(EMPTY)), labels.values)
        self._times, self._rows = np.append(times, NO_TIME), parts["id"].rows
        last_first = given[np.argsort(np.where(times == NO_TIME, LAST, times)[given], kind="stable")[::-1]]
        self._places = dict(zip(ids[last_first], last_first.tolist(), strict=True))
        self._met = np.zeros(len(self._times), np.bool_)
        self.labels = len(given)
        self.conflicts = int(np.count_nonzero(labels.codes[self._find(ids[given])] != labels.codes[given]))
        self.duplicates = self.labels - len(self._places) - self.conflicts

    @property
    def unknown(self) -> int:
        """How many of the ids have not been asked for."""
        return len(self._places) - int(self._met[:-1].sum())

    def join(self, ids: Iterable[str]) -> tuple[Coded, NDArray[np.int64] | None]:
        """The labels of these ids, and their times if the file has any."""
        places = self._find(ids)
        self._met[places] = True
        return self._labels[places], None if self.taken.label_time is None else self._times[places]

    def row_of(self, name: str) -> object:
        return self._rows[self._places[name]]

    def _find(self, ids: Iterable[str]) -> NDArray[np.intp]:
        return np.array([self._places.get(name, -1) for name in ids], np.intp)


def check_arrivals(cells: Cells, labels: Coded, times: NDArray[np.int64], default: str | None) -> None:
    """A row of the default class may be silent."""
    untimed = (labels.codes != EMPTY) & (times == NO_TIME)
    if default in labels.values:
        untimed &= labels.codes != labels.values.index(default)
    remedy = "; if its class is never reported, name it with --default-label" if default is None else ""
    cells.refuse(untimed, f"must say when this row's label arrived{remedy}")
