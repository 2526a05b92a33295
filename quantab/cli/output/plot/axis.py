"""The x axis of the panels over time."""

from datetime import UTC
from typing import Any

import numpy as np
from matplotlib import dates as untyped_dates
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import NDArray

from quantab.cli.messages import printable
from quantab.cli.output.time_column import TimeColumn
from quantab.cli.output.trace import Trace

dates: Any = untyped_dates

LEAST_SPREAD = 0.1  # of the axis, for all but the outermost rows
# For ticks that are years, months, days, hours, minutes or seconds apart; and for one that begins the next larger unit.
FORMATS = ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%S.%f"]
ROUND_FORMATS = ["", "%Y", "%b %d", "%b %d", "%H:%M", "%H:%M"]


class Axis:
    """Time where the run has it, unless a few stray times, or a single one, would leave the rows in a heap."""

    def __init__(self, trace: Trace, time: TimeColumn | None) -> None:
        self._times, self._column, self.name = trace.times, None, "row"
        if trace.times and time:
            rows = np.interp(
                [0, 0.05, 0.95, 1], [0, 1], [trace.spans[0].end - trace.spans[0].rows, trace.spans[-1].end]
            )
            first, early, late, last = trace.times.at(rows).tolist()
            if late - early > LEAST_SPREAD * (last - first):
                self._column, self.name = time, printable(time.name, 40)
                if time.unit is None:
                    self.name += f", from {time.text(first)} to {time.text(last)} UTC"

    def at(self, rows: Any) -> NDArray[np.float64]:
        if not (self._times and self._column):
            return np.asarray(rows, float)
        times, unit = self._times.at(rows), self._column.unit
        return np.asarray(times / unit if unit else dates.date2num(times.view("M8[ns]")))

    def fit(self, ax: Any, after: int, last: int, *, ticks: int) -> None:
        """To the rows from the one past `after` to the `last`."""
        ax.set_xlim(self.at([after, last + 0.5]))
        if self._column and self._column.unit is None:
            locator = dates.AutoDateLocator(UTC, minticks=max(2, ticks // 2), maxticks=ticks + 2)
            ax.xaxis.set_major_formatter(
                dates.ConciseDateFormatter(locator, UTC, FORMATS, ROUND_FORMATS, show_offset=False)
            )
        else:
            locator = MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10])
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
        ax.xaxis.set_major_locator(locator)
