"""The file that --predictions writes: a line for each row, with every model's guess."""

import gzip
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from quantab.cli.reading.events import FileEvents
from quantab.evaluation._guesses import Guesses
from quantab.snapshot import _atomic

# What a spreadsheet would run as a formula. A signed number is harmless, and -1 is a common label.
FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@\t\r]")


class Predictions:
    """The file takes its place when `cleanup` ends well, so a run that stops leaves no half of one."""

    def __init__(self, path: str, models: Sequence[str], rows_before: int, cleanup: ExitStack, *, keyed: bool) -> None:
        is_pipe = os.path.exists(path) and not os.path.isfile(path)
        file: Any = cleanup.enter_context(open(path, "wb") if is_pipe else _atomic.replacing(path))  # noqa: SIM115
        if path.lower().endswith(".gz"):
            file = cleanup.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        texts = ["key"] * keyed + ["label", *map(_inert, models)]
        self._schema = pa.schema([("row", pa.int64()), *((name, pa.string()) for name in texts)])
        self._writer = cleanup.enter_context(pyarrow.csv.CSVWriter(file, self._schema))
        self._first_row = rows_before + 1

    def write(self, chunk: FileEvents, guesses: dict[str, Guesses]) -> None:
        places = np.arange(chunk.places.start, chunk.places.stop) if isinstance(chunk.places, range) else chunk.places
        columns = [pa.array(self._first_row + places)]
        columns += [_spell(coded.codes, [*coded.values, None]) for coded in (chunk.keys, chunk.labels) if coded]
        columns += [_spell(guess.codes, guess.names) for guess in guesses.values()]
        self._writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=self._schema))


def _spell(codes: NDArray[np.int32], values: list[str | None]) -> pa.Array:
    """A code of -1 is the last value."""
    return pa.array([value and _inert(value) for value in values], pa.string()).take(codes % len(values))


def _inert(text: str) -> str:
    return "'" + text if FORMULA.match(text) else text
