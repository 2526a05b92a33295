"""When the rows of a run happened, closely enough for a plot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_KNOWN = 1 << 15


class RowTimes:
    """Keeps the time of every row, then of every second, every fourth and so on, and always that of the last."""

    def __init__(self, rows_before: int) -> None:
        self._rows_before, self._rows, self._step = rows_before, 0, 1
        self._times = np.zeros(0, np.int64)
        self._last = 0

    def add(self, times: NDArray[np.int64]) -> None:
        self._times = np.concatenate([self._times, times[-self._rows % self._step :: self._step]])
        self._rows, self._last = self._rows + len(times), int(times[-1])
        while len(self._times) > MOST_KNOWN:
            self._times, self._step = self._times[::2], 2 * self._step

    def at(self, rows: Any) -> NDArray[np.int64]:
        """Of rows counted from 1. A time is always that of a row, so nothing is drawn in a pause."""
        places = np.clip(np.asarray(rows, np.int64) - self._rows_before - 1, 0, self._rows - 1)
        return np.where(places == self._rows - 1, self._last, self._times[places // self._step])
