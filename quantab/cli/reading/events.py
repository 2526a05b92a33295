"""What the reader hands on: events as arrays."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli.reading.cells import Rows, as_array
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
    sparse: NDArray[np.object_] | None = None  # a dict of each event's fields

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "FileEvents":
        def part(column: Any) -> Any:
            if isinstance(column, tuple):
                return tuple(map(part, column))
            return None if column is None else (column if isinstance(which, slice) else as_array(column))[which]

        return FileEvents(*(part(getattr(self, field.name)) for field in fields(self)))

    def empty_rows(self) -> NDArray[np.bool_]:
        """The rows with nothing in any column that the run uses. Beside numbers, a word alone is a note or a title."""
        empty: NDArray[np.bool_] = self.labels.codes == EMPTY
        if empty.any():
            empty &= np.isnan(self.features).all(axis=1)
            for coded in (self.keys, *(() if self.features.shape[1] else self.categories)):
                empty &= coded is None or coded.codes == EMPTY
            for column, nothing in (self.times, NO_TIME), (self.texts, ""), (self.ids, ""), (self.sparse, {}):
                empty &= column is None or column == nothing
        return empty
