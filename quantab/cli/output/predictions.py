"""The file that --predictions writes: a line for each row, with every model's guess."""

import gzip
import os
import pickle
import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from quantab.cli.reading.cells import as_array
from quantab.cli.reading.events import FileEvents
from quantab.evaluation._guesses import Guesses
from quantab.snapshot import _atomic

# What a spreadsheet would run as a formula. A signed number is harmless, and -1 is a common label.
FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)[-+=@\t\r]")


class Predictions:
    """The file takes its place when `cleanup` ends well, so a run that stops leaves no half of one.

    A class may first come in the last row, so lines with `probabilities` wait in a temporary file for their header.
    """

    def __init__(
        self,
        path: str,
        models: Sequence[str],
        rows_before: int,
        cleanup: ExitStack,
        *,
        keyed: bool,
        probabilities: bool,
    ) -> None:
        is_pipe = os.path.exists(path) and not os.path.isfile(path)
        file: Any = cleanup.enter_context(open(path, "wb") if is_pipe else _atomic.replacing(path))  # noqa: SIM115
        if path.lower().endswith(".gz"):
            file = cleanup.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        self._file, self._models, self._first_row = file, models, rows_before + 1
        self._names = ["row", *["key"] * keyed, "label", *map(_inert, models)]
        self._waiting = cleanup.enter_context(tempfile.TemporaryFile()) if probabilities else None  # noqa: SIM115
        self._pieces = 0
        self._classes: set[str] = set()

    def write(self, chunk: FileEvents, guesses: dict[str, Guesses]) -> None:
        columns = [pa.array(self._first_row + as_array(chunk.places))]
        columns += [_spell(coded.codes, [*coded.values, None]) for coded in (chunk.keys, chunk.labels) if coded]
        columns += [_spell(guess.codes, guess.names) for guess in guesses.values()]
        if self._waiting is None:
            self._write(columns, self._names, first=not self._pieces)
        else:
            self._classes.update(label for guess in guesses.values() for label in guess.names[1:])
            pickle.dump((columns, [replace(guess, rates=None) for guess in guesses.values()]), self._waiting)
        self._pieces += 1

    def finish(self) -> None:
        if self._waiting is None:
            return
        classes = sorted(self._classes)
        names = self._names + [_inert(f"{model}:{label}") for model in self._models for label in classes]
        self._waiting.seek(0)
        for piece in range(self._pieces):
            columns, guesses = pickle.load(self._waiting)
            for guess in guesses:
                given, unmet = (
                    dict(zip(guess.names[1:], guess.probabilities.T, strict=True)),
                    np.zeros(len(guess.codes)),
                )
                columns += [pa.array(given.get(label, unmet), mask=guess.codes == 0) for label in classes]
            self._write(columns, names, first=not piece)

    def _write(self, columns: list[pa.Array], names: list[str], *, first: bool) -> None:
        options = pyarrow.csv.WriteOptions(include_header=first)
        pyarrow.csv.write_csv(pa.RecordBatch.from_arrays(columns, names), self._file, options)


def _spell(codes: NDArray[np.int32], values: list[str | None]) -> pa.Array:
    """A code of -1 is the last value."""
    return pa.array([value and _inert(value) for value in values], pa.string()).take(codes % len(values))


def _inert(text: str) -> str:
    return "'" + text if FORMULA.match(text) else text
