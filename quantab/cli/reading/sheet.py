"""Files in order as one table: its columns' names, a sample of each, and how its numbers and times are written."""

import itertools
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

import pyarrow as pa

from quantab.cli.messages import UsageError, listed, quoted, warn_once
from quantab.cli.reading.cells import Cells, Format, RowsOf, as_array, concatenated
from quantab.cli.reading.containers import File, files_of
from quantab.cli.reading.formats import open_format
from quantab.cli.reading.names import distinct, gist
from quantab.cli.reading.numbers import Numbers
from quantab.cli.reading.source import Source, Spelling
from quantab.cli.reading.times import Times

SAMPLE_ROWS, SHORT_SAMPLE, SAMPLE_FILES = 5000, 200, 30
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Sheet:
    """The first file that has rows names the columns. `sample` is empty if none has."""

    def __init__(self, names: Sequence[str], spelling: Spelling, cleanup: ExitStack, *, timed_delay: bool) -> None:
        self._spelling, self._files = spelling, list[File]()
        self._optional, self._several = set[str](), False
        self.coded: Sequence[int] = ()  # the columns that are best left dictionary-encoded
        for name in names:
            with self._blamed(name):
                self._files += files_of(name, cleanup)
        self._several, self.sample, first = len(self._files) > 1, list[Cells](), None
        while self._files and not self.sample:
            self._first = file = self._files.pop(0)
            with self._blamed(file.name):
                if form := open_format(source := Source(file.path, spelling, cleanup)):
                    folders = [name for name in file.partitions if name not in form.names]
                    first, self.names = form, distinct([*folders, *form.names])
                    batch = next(self._read(file, form, range(len(self.names))), {}) if form.names else {}
                    self.sample = [cells.head(SAMPLE_ROWS) for cells in batch.values()]
        if first is None:
            raise UsageError("the file is empty")
        self.format, self.name = first, self._first.name
        self.numbers = Numbers(spelling.decimal, spelling.missing, first.delimiter)
        self.times = Times(spelling.time_format, self.numbers, unit_matters=timed_delay)
        own, *others = (os.path.getsize(file.path) for file in (self._first, *self._files))
        self.likely_rows = (first.rows or source.text.count("\n") * source.heads) * (1 + sum(others) / max(1, own))
        self.first_sample = self.sample  # of one file, so of one decimal mark
        if self._files and len(self.sample[0].rows) < SHORT_SAMPLE:
            self._widen_sample()

    def _widen_sample(self) -> None:
        """A short first file does not show what its columns hold. A fault is left for the reading proper to name."""
        with suppress(UsageError), closing(self.batches(range(len(self.names)))) as batches:
            parts = []
            for batch in itertools.islice(batches, SAMPLE_FILES):
                parts.append({place: cells.head(SHORT_SAMPLE) for place, cells in batch.items()})
                self.sample = list(concatenated(parts).values())
                if len(self.sample[0].rows) >= SHORT_SAMPLE:
                    break

    def add_empty(self, name: str) -> None:
        """Add a column that is empty in any file that lacks it."""
        self._optional.add(name)
        self.names.append(name)
        self.sample.append(Cells(name, pa.nulls(len(self.sample[0].rows), pa.string()), self.sample[0].rows))

    def batches(self, columns: Sequence[int]) -> Generator[dict[int, Cells], None, None]:
        with self._blamed(self.name):
            yield from self._read(self._first, self.format, columns) if self.sample else ()
        for file in self._files:
            with self._blamed(file.name), ExitStack() as cleanup:
                if form := open_format(Source(file.path, self._spelling, cleanup)):
                    marks = {form.delimiter, self.format.delimiter} - {""}
                    if ";" in marks and len(marks) > 1 and not self._spelling.decimal:
                        warn_once("only some files are parted by semicolons, yet all are read with one --decimal mark")
                    yield from self._read(file, form, columns)
                    if extra := set(map(gist, distinct(form.names))) - {"", *map(gist, self.names)}:
                        warn_once(f"left out {listed(sorted(extra))}, which the first file lacks")

    def _read(self, file: File, form: Format, columns: Sequence[int]) -> Iterator[dict[int, Cells]]:
        """Columns are matched by name, so files may have them in any order."""
        names, start = distinct(form.names), max(0, len(self.names) - len(self._optional) - len(form.names))
        if self.names[start : start + len(names)] == names:  # some may have no name
            places = {start + place: place for place in range(len(names))}
        else:
            own = {spelt: place for spell in (gist, str) for place, spelt in enumerate(map(spell, names))}
            places = {at: own.get(name, own.get(gist(name), -1)) for at, name in enumerate(self.names)}
        places = {at: places[at] for at in columns if places.get(at, -1) >= 0}
        for name in (self.names[at] for at in columns if at not in places):
            if not (name in file.partitions or name in self._optional or form.may_lack_columns):
                raise UsageError(f"it has no column {quoted(name)}, as {self._first.name} has; it has {listed(names)}")
        form.categories = [places[at] for at in self.coded if at in places]
        for values, numbers in form.batches(sorted(set(places.values())) or [0]):
            rows = RowsOf(as_array(numbers), file.name) if self._several else numbers
            yield {
                at: Cells(self.names[at], values[places[at]], rows, form.declared.get(places[at], ""))
                if at in places
                else Cells(self.names[at], _repeated(file.partitions.get(self.names[at]), len(rows)), rows)
                for at in columns
            }

    @contextmanager
    def _blamed(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise UsageError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
        except UsageError as error:
            raise UsageError(f"{name}: {error}" if self._several else str(error)) from None


def _repeated(value: str | None, count: int) -> pa.Array:
    return pa.repeat(pa.scalar(None if value == NO_PARTITION else value, pa.string()), count)
