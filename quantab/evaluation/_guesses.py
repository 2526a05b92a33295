"""What a model answered for some rows of history, beside the truth."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab._parts.inputs.arrays import Coded


@dataclass(frozen=True)
class Guesses:
    """`names[codes]` were guessed and `labels[truths]` were true. names[0] is None; a truth of -1 is none."""

    codes: NDArray[np.int32]
    names: list[Any]
    truths: NDArray[np.integer[Any]]
    labels: list[Any]
    unscored: int  # leading rows, classified before any label had arrived
    probabilities: NDArray[np.float64] | None = None  # rows by names[1:]; NaN where there was no guess
    rates: NDArray[np.float64] | None = None  # likewise: each class's share of the labels so far

    def scored(self) -> NDArray[np.bool_]:
        scored = self.truths >= 0
        scored[: self.unscored] = False
        return scored

    def correct(self) -> NDArray[np.bool_]:
        places = {label: place for place, label in enumerate(self.labels)}
        return np.asarray(np.array([places.get(name, -2) for name in self.names])[self.codes] == self.truths)


def as_coded(column: Any, name: str, limit: int = sys.maxsize, optional: bool = False) -> Coded:
    if not isinstance(column, Coded):
        return Coded(*_core.encode(column, name, limit, optional))
    if len(column.codes) and not -optional <= column.codes.min() <= column.codes.max() < len(column.values):
        raise ValueError(f"{name} has a code without a value")
    return Coded(np.ascontiguousarray(column.codes, np.int32), [_core.plain(value, name) for value in column.values])
