"""What the reader hands on: events as arrays."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.reading.cells import Rows
from quantab.cli.reading.times import NO_TIME


@dataclass(frozen=True)
class FileEvents:
    """Consecutive events. NaN in `features` is a missing value."""

    rows: Rows  # as the user's editor numbers them
    places: Rows  # among the file's events, from 0
    features: NDArray[np.float64]
    labels: Coded
    keys: Coded | None = None
    times: NDArray[np.int64] | None = None
    label_times: NDArray[np.int64] | None = None
    texts: NDArray[np.object_] | None = None
    weights: NDArray[np.float64] | None = None
    ids: NDArray[np.object_] | None = None
    categories: tuple[Coded, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "FileEvents":
        def part(column: Any) -> Any:
            if isinstance(column, tuple):
                return tuple(map(part, column))
            if isinstance(column, range) and not isinstance(which, slice):
                column = np.arange(column.start, column.stop)
            return None if column is None else column[which]

        return FileEvents(*(part(getattr(self, field.name)) for field in fields(self)))

    def empty_rows(self) -> NDArray[np.bool_]:
        """The rows with nothing in any column that the run uses. Beside numbers, a word alone is a note or a title."""
        empty: NDArray[np.bool_] = self.labels.codes == EMPTY
        if empty.any():
            empty &= np.isnan(self.features).all(axis=1)
            if self.keys is not None:
                empty &= self.keys.codes == EMPTY
            if self.times is not None:
                empty &= self.times == NO_TIME
            if self.texts is not None:
                empty &= self.texts == ""
            if self.ids is not None:
                empty &= self.ids == ""
            for column in () if self.features.shape[1] else self.categories:
                empty &= column.codes == EMPTY
        return empty
