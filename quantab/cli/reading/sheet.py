"""Files in order as one table: its columns' names, a sample of each, and how its numbers and times are written."""

import itertools
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace

import pyarrow as pa

from quantab.cli.messages import UsageError, listed, quoted, warn_once
from quantab.cli.reading.cells import SAMPLE_ROWS, Cells, Format, Rows, RowsOf, as_array, concatenated
from quantab.cli.reading.containers import File, files_of
from quantab.cli.reading.formats import open_format
from quantab.cli.reading.names import distinct, gist, unnamed
from quantab.cli.reading.numbers import Numbers
from quantab.cli.reading.source import Source, Spelling
from quantab.cli.reading.times import Times

SHORT_SAMPLE, SAMPLE_FILES = 200, 30
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Sheet:
    """The first file that has rows names the columns. If none has, the cells of `sample` are empty."""

    def __init__(self, names: Sequence[str], spelling: Spelling, cleanup: ExitStack, *, timed_delay: bool) -> None:
        self._files, self._optional, self._several = list[File](), list[str](), False
        self.names, self.sample, self.has_rows = list[str](), list[Cells](), False
        for name in names:
            with self._blamed(name):
                self._files += files_of(name, cleanup)
        self._several = len(self._files) > 1
        while self._files and not self.has_rows:
            with self._blamed((file := self._files.pop(0)).name):
                if form := open_format(source := Source(file.path, spelling, cleanup)):
                    self._start_with(file, form)
        if not self.names:
            raise UsageError("the file is empty")
        self._spelling = replace(spelling, asked=spelling.asked.union(map(gist, filter(None, self.names))))
        self.numbers = Numbers(spelling.decimal, spelling.missing, self.format.delimiter)
        self.times = Times(spelling.time_format, self.numbers, unit_matters=timed_delay)
        share = os.path.getsize(self.first.path) / sum(os.path.getsize(f.path) for f in (self.first, *self._files))
        self.likely_rows = (self.format.rows or source.text.count("\n") * source.heads) / share
        self.first_sample = self.sample  # of one file, so of one decimal mark
        if self._files and len(self.sample[0].rows) < SHORT_SAMPLE:
            self._widen_sample()

    def _start_with(self, file: File, form: Format) -> None:
        self.first, self.format = file, form
        self.names = distinct([*(name for name in file.partitions if name not in form.names), *form.names])
        batch = next(self._read(file, form, range(len(self.names))), {}) if form.names else {}
        self.has_rows = bool(batch)
        self.sample = [cells.head(SAMPLE_ROWS) for cells in batch.values()] or list(map(_constant, self.names))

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
        self._optional.append(name)
        self.names.append(name)
        self.sample.append(_constant(name))

    def batches(self, columns: Sequence[int], coded: int = -1) -> Generator[dict[int, Cells], None, None]:
        """The column `coded` may come dictionary-encoded."""
        with self._blamed(self.first.name):
            yield from self._read(self.first, self.format, columns, coded)
        for file in self._files:
            with self._blamed(file.name), ExitStack() as cleanup:
                if form := open_format(Source(file.path, self._spelling, cleanup)):
                    if form.names == unnamed(len(self.format.names)) != self.format.names:
                        warn_once(f"a file without a header is taken to have the columns of {self.first.name}")
                        form.names = self.format.names
                    marks = {form.delimiter, self.format.delimiter} - {""}
                    if ";" in marks and len(marks) > 1 and not self._spelling.decimal:
                        warn_once("only some files are parted by semicolons, yet all are read with one --decimal mark")
                    yield from self._read(file, form, columns, coded)
                    if extra := set(map(gist, distinct(form.names))) - {"", *map(gist, self.names)}:
                        warn_once(f"left out {listed(sorted(extra))}, which the first file lacks")

    def _read(self, file: File, form: Format, columns: Sequence[int], coded: int = -1) -> Iterator[dict[int, Cells]]:
        """Columns are matched by name, so files may have them in any order."""
        names, start = distinct(form.names), max(0, len(self.names) - len(self._optional) - len(form.names))
        own = {spelt: place for spell in (gist, str) for place, spelt in enumerate(map(spell, names))}
        places = {at: own.get(self.names[at], own.get(gist(self.names[at]), -1)) for at in columns}
        if self.names[start : start + len(names)] == names:  # several may have no name
            places = {at: at - start if at - start < len(names) else -1 for at in columns}
        for name in (self.names[at] for at in columns if places[at] < 0):
            if name and not (name in file.partitions or name in self._optional or form.may_lack_columns):
                raise UsageError(f"it has no column {quoted(name)}, as {self.first.name} has; it has {listed(names)}")
        form.coded = places.get(coded, -1)
        for values, numbers in form.batches(sorted({place for place in places.values() if place >= 0}) or [0]):
            rows = RowsOf(as_array(numbers), file.name) if self._several else numbers
            yield {
                at: Cells(self.names[at], values[place], rows, form.declared.get(place, ""))
                if place >= 0
                else _constant(self.names[at], file.partitions.get(self.names[at]), rows)
                for at, place in places.items()
            }

    @contextmanager
    def _blamed(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise UsageError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
        except UsageError as error:
            raise UsageError(f"{name}: {error}" if self._several else str(error)) from None


def _constant(name: str, value: str | None = None, rows: Rows = range(0)) -> Cells:
    return Cells(name, pa.repeat(pa.scalar(None if value == NO_PARTITION else value, pa.string()), len(rows)), rows)
