"""How to show a run's times to its user."""

from dataclasses import dataclass

import numpy as np

from quantab.cli.reading.times import SECOND, UNITS

SMALLEST_DATE = 300_000_000 * SECOND  # 1979; smaller numbers count from some start of their own


@dataclass(frozen=True)
class TimeColumn:
    """With a `unit`, in nanoseconds, its values are shown as the numbers that the file has, and else as dates."""

    name: str
    unit: int | None = None

    @classmethod
    def of(cls, name: str, form: str | None, latest: int) -> "TimeColumn":
        return cls(name, UNITS[form] if form in UNITS and form != "spreadsheet" and latest < SMALLEST_DATE else None)

    def value(self, time: int) -> str | float:
        """For JSON: a number, or the time in ISO 8601."""
        if self.unit:
            return time / self.unit
        return str(np.datetime_as_string(np.datetime64(time, "ns"), "us" if time % SECOND else "s", "UTC"))

    def text(self, time: int) -> str:
        if self.unit:
            return f"{time / self.unit:,.12g}"
        return str(np.datetime_as_string(np.datetime64(time, "ns"), "m")).replace("T", " ")
