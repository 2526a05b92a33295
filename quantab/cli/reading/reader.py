"""A file as a series of chunks of arrays."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY
from quantab.cli.messages import UsageError, quoted, warn
from quantab.cli.reading.categories import encode, encode_categories, read_ids
from quantab.cli.reading.cells import Cells, concatenated
from quantab.cli.reading.columns import Columns, fill, move_words_to_categories, named_columns
from quantab.cli.reading.doubts import check_categories, check_features, check_totals
from quantab.cli.reading.events import FileEvents
from quantab.cli.reading.label_file import LabelFile, check_arrivals
from quantab.cli.reading.names import Wanted
from quantab.cli.reading.sheet import Sheet
from quantab.cli.reading.source import Spelling
from quantab.cli.reading.sparse import read_events
from quantab.cli.reading.times import NO_TIME

SORTED_CHUNK_ROWS = 1 << 16
LOOK_AHEAD = 4  # with one, the parser stands idle whenever a later stage waits for a core

Item = TypeVar("Item")


class EventReader:
    """Opens the file and chooses its columns at once; `chunks` then reads it through."""

    def __init__(
        self,
        names: Sequence[str],
        wanted: Wanted,
        spelling: Spelling,
        cleanup: ExitStack,
        *,
        timed_delay: bool = False,
        with_categories: bool = False,
        resumed: bool = False,
        default_label: str | None = None,
        label_file: LabelFile | None = None,
    ) -> None:
        self._spelling, self._default_label, self.label_file = spelling, default_label, label_file
        self._sheet = sheet = Sheet(names, replace(spelling, asked=wanted.gists), cleanup, timed_delay=timed_delay)
        if not sheet.has_rows:
            raise UsageError(f"{sheet.first.name} has a header but no rows")
        self.numbers, self.times, self.likely_rows = sheet.numbers, sheet.times, sheet.likely_rows
        self.has_labels = True
        if label_file:
            wanted = replace(wanted, label=None, label_time=None)
        elif resumed and wanted.label and not Columns(sheet.names).fitting(wanted.label):
            self._do_without_labels(wanted)
        if sheet.format.sparse and not resumed:
            if wanted.features or wanted.categories or wanted.exclude or wanted.text:
                raise UsageError(f"the features of a {sheet.format.sparse} file cannot be chosen by flags")
            weight = wanted.weight or ("weight" if "weight" in sheet.names else None)
            wanted = replace(wanted, features=[], sparse="features", weight=weight)
        elsewhere, by = label_file.taken.label if label_file else None, "the saved run's " * resumed
        self.columns = columns = named_columns(sheet.sample, wanted, elsewhere, by)
        if with_categories and not resumed:
            move_words_to_categories(columns, sheet.sample, self.numbers)
        fill(columns, sheet.sample, wanted, self.numbers, with_categories=with_categories)
        self.numbers.settle([sheet.first_sample[place] for place in columns.features])
        unasked = [sheet.sample[place] for place in columns.features if wanted.features is None]
        self.whole_numbers = check_features(unasked, self.numbers)
        worded = [sheet.sample[place] for place in columns.categories]
        check_categories((cells.name, encode_categories(cells, spelling.missing)) for cells in worded)
        self.latest_time: int = NO_TIME
        self.empty_rows = self._events = 0
        first_events = read_events(sheet.sample[self.columns.parts["sparse"]].head(100)) if wanted.sparse else ()
        self.sparse_names = list(dict.fromkeys(name for event in first_events for name in event))

    def _do_without_labels(self, wanted: Wanted) -> None:
        lack = f"{self._sheet.first.name} lacks the saved run's label column {quoted(wanted.label)}"
        if self._default_label is not None:
            raise UsageError(f"{lack}; add it, even if empty, since an empty label means {quoted(self._default_label)}")
        self.has_labels = False
        warn(f"{lack}, so its rows are classified but not learned")
        for name in filter(None, (wanted.label, wanted.label_time, wanted.weight)):
            if not Columns(self._sheet.names).fitting(name):
                self._sheet.add_empty(name)

    def taken(self) -> Wanted:
        """The columns in use, in either file."""
        names, labels = self.columns.by_name(), self.label_file and self.label_file.taken
        return replace(names, label=labels.label, label_time=labels.label_time) if labels else names

    def chunks(self, after: int | None = None) -> Generator[FileEvents, None, None]:
        """Parsing, converting and the caller's work overlap. No time may precede `after`."""
        self.latest_time = NO_TIME if after is None else after
        with closing(_ahead(self._sheet.batches(self.columns.used, self.columns.parts.get("label", -1)))) as batches:
            yield from _ahead(
                filter(len, self._sorted(list(batches)) if self._spelling.sort else map(self._convert, batches))
            )

    def _sorted(self, batches: list[dict[int, Cells]]) -> Iterator[FileEvents]:
        whole = self._convert(concatenated(batches))
        assert whole.times is not None
        order = np.argsort(whole.times, kind="stable")
        for start in range(0, len(order), SORTED_CHUNK_ROWS):
            yield whole[order[start : start + SORTED_CHUNK_ROWS]]

    def _convert(self, batch: dict[int, Cells]) -> FileEvents:
        rows, missing = next(iter(batch.values())).rows, self._spelling.missing
        parts = {part: batch[place] for part, place in self.columns.parts.items()}
        features = np.empty((len(rows), len(self.columns.features)))
        for index, place in enumerate(self.columns.features):
            features[:, index] = self.numbers.read(batch[place])
        ids = read_ids(parts["id"]) if "id" in parts else None
        if self.label_file and ids is not None:
            labels, label_times = self.label_file.join(ids)
        else:
            labels, label_times = encode(parts["label"], missing), None
        chunk = FileEvents(
            rows,
            rows,
            features,
            labels,
            encode(parts["key"]) if "key" in parts else None,
            self.times.read(parts["time"]) if "time" in parts else None,
            self.times.read(parts["label_time"]) if "label_time" in parts else label_times,
            parts["text"].trimmed().fill_null("").to_numpy(zero_copy_only=False) if "text" in parts else None,
            ids=ids,
            categories=tuple(encode_categories(batch[place], missing) for place in self.columns.categories),
            sparse=read_events(parts["sparse"]) if "sparse" in parts else None,
        )
        empty = chunk.empty_rows()
        if chunk.labels.codes[-1] == EMPTY:
            check_totals(features, rows[-1])
        if ids is not None:
            parts["id"].refuse((ids == "") & ~empty, "is no id, and with --id every row needs one")
        if "weight" in parts:
            chunk = replace(chunk, weights=self._weights(parts["weight"], chunk, empty))
        if chunk.times is not None:
            self._check_times(chunk.times, parts["time"], empty)
        if chunk.times is not None and chunk.label_times is not None:
            early = (chunk.labels.codes != EMPTY) & (chunk.label_times < chunk.times) & (chunk.label_times != NO_TIME)
            if self.label_file and ids is not None and early.any():
                row = self.label_file.row_of(ids[early][0])
                problem = f"has a label that is earlier than its --time, in row {row} of --labels"
                if self.label_file.time_format != self.times.form:
                    problem += "; the two files write their times differently, so write both as dates"
                parts["id"].refuse(early, problem)
            elif not self.label_file:
                check_arrivals(parts["label_time"], chunk.labels, chunk.label_times, self._default_label)
                parts["label_time"].refuse(early, "is earlier than the row's own --time")
        if empty.any():
            self.empty_rows += int(empty.sum())
            chunk = chunk[~empty]
        self._events += len(chunk)
        return replace(chunk, places=range(self._events - len(chunk), self._events))

    def _weights(self, cells: Cells, chunk: FileEvents, empty: NDArray[np.bool_]) -> NDArray[np.float64]:
        if self.numbers.share(cells) == 0:
            raise cells.error(0, "is not a number, as --weight needs")
        weights = self.numbers.read(cells)
        learned = ~empty if self._default_label is not None else chunk.labels.codes != EMPTY
        cells.refuse((weights < 0) | (np.isnan(weights) & learned), "must be a number from 0 up, as --weight needs")
        return np.nan_to_num(weights, nan=1)

    def _check_times(self, times: NDArray[np.int64], cells: Cells, empty: NDArray[np.bool_]) -> None:
        cells.refuse((times == NO_TIME) & ~empty, "counts as missing, but every row needs its time")
        latest = np.maximum.accumulate(np.maximum(times, self.latest_time))
        if not self._events:
            cells.refuse((times < self.latest_time) & ~empty, "is earlier than the last row of the resumed run")
        if (not self._spelling.sort or self.times.incomplete) and (backwards := (times < latest) & ~empty).any():
            index = int(backwards.argmax())
            remedy = self.times.remedy(cells, int(latest[index]) - int(times[index]))
            raise cells.error(index, f"is earlier than the row before it; {remedy}")
        self.latest_time = int(latest[-1])


def _ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Make the next items on another thread, while the caller works on those before."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(LOOK_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
