"""An open file: its columns' names, a sample of each, and how its numbers and times are written."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pyarrow as pa

from quantab.cli.messages import UsageError
from quantab.cli.reading.cells import Batch, Cells
from quantab.cli.reading.formats import open_format
from quantab.cli.reading.names import distinct
from quantab.cli.reading.numbers import Numbers
from quantab.cli.reading.source import Source
from quantab.cli.reading.times import Times

SAMPLE_ROWS = 5000


@dataclass(frozen=True)
class Spelling:
    """What the user, or a saved run, says about how the file is written."""

    encoding: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    missing: Sequence[str] = ()
    sort: bool = False


class Sheet:
    """`sample` is empty if the file has no rows."""

    def __init__(self, name: str, spelling: Spelling, cleanup: ExitStack, *, timed_delay: bool) -> None:
        self.name = "standard input" if name == "-" else name
        with self.blamed():
            source = Source(name, spelling.encoding, cleanup)
            self.format = open_format(source)
            self.names = distinct(self.format.names)
            first = next(self.format.batches(range(len(self.names))), None) if self.names else None
        self.sample = [self.cells(first, place).head(SAMPLE_ROWS) for place in first.columns] if first else []
        self.numbers = Numbers(spelling.decimal, spelling.missing, self.format.delimiter)
        self.times = Times(spelling.time_format, self.numbers, unit_matters=timed_delay)
        self.likely_rows = self.format.rows or source.likely_lines

    def cells(self, batch: Batch, place: int) -> Cells:
        return Cells(self.names[place], batch.columns[place], batch.rows)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise UsageError(f"cannot read {self.name}: {getattr(error, 'strerror', None) or error}") from None
