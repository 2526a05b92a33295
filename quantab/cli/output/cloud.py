"""A few of the values of each feature, with their rows and labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab._parts.inputs.arrays import Coded

Point = tuple[int, float, str | None]  # row, value and label
Floats = NDArray[np.float64]
Places = NDArray[np.intp]


@dataclass(frozen=True)
class Cloud:
    """Each array has a column for each feature, since which one to draw is known only at the end. NaN is no point."""

    rows: Places
    values: Floats
    labels: NDArray[np.object_]

    @classmethod
    def of(cls, values: Floats, labels: Coded, first_row: int, places: Places) -> "Cloud":
        names = np.array([*labels.values, None], object)
        return cls(first_row + places, np.take_along_axis(values, places, 0), names[labels.codes[places]])

    def __add__(self, later: "Cloud") -> "Cloud":
        pairs: Any = (self.rows, later.rows), (self.values, later.values), (self.labels, later.labels)
        return Cloud(*(np.concatenate(pair) for pair in pairs))

    def __getitem__(self, which: slice | tuple[slice | Places, slice | Places]) -> "Cloud":
        return Cloud(self.rows[which].copy(), self.values[which].copy(), self.labels[which].copy())

    def extremes(self) -> "Cloud":
        return self[extreme_places(self.values), np.arange(self.values.shape[1])]

    def points(self) -> list[Point]:
        """Those of the first feature."""
        columns = (part[:, :1].ravel().tolist() for part in (self.rows, self.values, self.labels))
        return [(row, value, label) for row, value, label in zip(*columns, strict=True) if value == value]


def extreme_places(values: Floats) -> Places:
    missing = np.isnan(values)
    return np.stack([np.where(missing, np.inf, values).argmin(0), np.where(missing, -np.inf, values).argmax(0)])


def random_places(values: Floats, count: int, random: np.random.Generator) -> Places:
    """Of present values, as far as there are any."""
    order = random.random((len(values), 1)) + np.isnan(values)
    return np.argpartition(order, min(count, len(values)) - 1, axis=0)[:count].copy()
