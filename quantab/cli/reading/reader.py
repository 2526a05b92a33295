"""A file as a series of chunks of arrays."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY
from quantab.cli.messages import UsageError
from quantab.cli.reading.categories import encode
from quantab.cli.reading.cells import Batch, Cells
from quantab.cli.reading.columns import choose
from quantab.cli.reading.events import FileEvents
from quantab.cli.reading.formats import open_format
from quantab.cli.reading.names import Wanted, distinct
from quantab.cli.reading.numbers import Numbers
from quantab.cli.reading.source import Source
from quantab.cli.reading.times import NO_TIME, Times

SAMPLE_ROWS = 5000
SORTED_CHUNK_ROWS = 1 << 16
LOOK_AHEAD = 4  # with one, the parser stands idle whenever a later stage waits for a core

Item = TypeVar("Item")


@dataclass(frozen=True)
class Spelling:
    """What the user, or a saved run, says about how the file is written."""

    encoding: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    missing: Sequence[str] = ()
    sort: bool = False


class EventReader:
    """Opens the file and chooses its columns at once; `chunks` then reads it through."""

    def __init__(
        self, name: str, wanted: Wanted, spelling: Spelling, cleanup: ExitStack, *, timed_delay: bool = False
    ) -> None:
        self._name = "standard input" if name == "-" else name
        self._spelling = spelling
        with self._blaming_the_file():
            source = Source(name, spelling.encoding, cleanup)
            self._format = open_format(source)
            self._names = distinct(self._format.names)
            first = next(self._format.batches(range(len(self._names))), None) if self._names else None
        if first is None:
            raise UsageError(f"{self._name} has a header but no rows")
        self.numbers = Numbers(spelling.decimal, spelling.missing, self._format.delimiter)
        self.times = Times(spelling.time_format, self.numbers, unit_matters=timed_delay)
        sample = [self._cells(first, place).head(SAMPLE_ROWS) for place in first.columns]
        self.columns = choose(sample, wanted, self.numbers)
        self.numbers.settle([sample[place] for place in self.columns.features])
        self._format.categories = [self.columns.parts["label"]]
        self.likely_rows = self._format.rows or source.likely_lines
        self.latest_time: int = NO_TIME
        self.empty_rows = self._events = 0

    def chunks(self, after: int | None = None) -> Generator[FileEvents, None, None]:
        """Parsing, converting and the caller's work overlap. No time may precede `after`."""
        self.latest_time = NO_TIME if after is None else after
        with self._blaming_the_file(), closing(_ahead(self._format.batches(self.columns.used))) as batches:
            yield from _ahead(
                filter(len, self._sorted(list(batches)) if self._spelling.sort else map(self._convert, batches))
            )

    def _sorted(self, batches: list[Batch]) -> Iterator[FileEvents]:
        columns = {}
        for place in self.columns.used:
            parts = [batch.columns[place] for batch in batches]
            if len({part.type for part in parts}) > 1:
                parts = [self._cells(batch, place).text() for batch in batches]
            columns[place] = pa.concat_arrays(parts)
        whole = self._convert(Batch(columns, np.concatenate([batch.rows for batch in batches])))
        assert whole.times is not None
        order = np.argsort(whole.times, kind="stable")
        for start in range(0, len(order), SORTED_CHUNK_ROWS):
            yield whole[order[start : start + SORTED_CHUNK_ROWS]]

    def _cells(self, batch: Batch, place: int) -> Cells:
        return Cells(self._names[place], batch.columns[place], batch.rows)

    def _convert(self, batch: Batch) -> FileEvents:
        parts = {part: self._cells(batch, place) for part, place in self.columns.parts.items()}
        features = np.empty((len(batch.rows), len(self.columns.features)))
        for index, place in enumerate(self.columns.features):
            features[:, index] = self.numbers.read(self._cells(batch, place))
        chunk = FileEvents(
            batch.rows,
            batch.rows,
            features,
            encode(parts["label"], self._spelling.missing),
            encode(parts["key"]) if "key" in parts else None,
            self.times.read(parts["time"]) if "time" in parts else None,
            self.times.read(parts["label_time"]) if "label_time" in parts else None,
            parts["text"].trimmed().fill_null("").to_numpy(zero_copy_only=False) if "text" in parts else None,
        )
        empty = chunk.empty_rows()
        if chunk.times is not None:
            self._check_times(chunk.times, parts["time"], empty)
        if chunk.times is not None and chunk.label_times is not None:
            labelled, arrivals = chunk.labels.codes != EMPTY, parts["label_time"]
            arrivals.refuse(labelled & (chunk.label_times == NO_TIME), "must say when this row's label arrived")
            arrivals.refuse(labelled & (chunk.label_times < chunk.times), "is earlier than the row's own --time")
        if empty.any():
            self.empty_rows += int(empty.sum())
            chunk = chunk[~empty]
        self._events += len(chunk)
        return replace(chunk, places=range(self._events - len(chunk), self._events))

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

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise UsageError(f"cannot read {self._name}: {getattr(error, 'strerror', None) or error}") from None


def _ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Make the next items on another thread, while the caller works on those before."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(LOOK_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
