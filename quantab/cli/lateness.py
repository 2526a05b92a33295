"""What --delay and --ttl say."""

import contextlib
import re
from dataclasses import dataclass

from quantab.cli.messages import UsageError, counted, quoted
from quantab.evaluation._timetable import Timing

SECONDS_IN = {
    "ms|milliseconds?": 0.001,
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "w|weeks?": 604_800,
}


@dataclass(frozen=True)
class Lateness:
    """When labels arrive. `delay` is in rows or in seconds."""

    timing: Timing = "rows"
    delay: float = 1

    @classmethod
    def parse(cls, text: str) -> "Lateness":
        if found := re.fullmatch(r"(\d{1,15}\.?\d*|\.\d+)\s*([a-z]*)", text.strip().lower()):
            amount, unit = found.groups()
            if unit in ("", "row", "rows") and amount.isdigit():
                return cls("rows", max(1, int(amount)))
            for spellings, seconds in SECONDS_IN.items():
                if re.fullmatch(spellings, unit):
                    return cls("times", float(amount) * seconds)
        raise UsageError(
            f"--delay {quoted(text)} is neither whole rows, such as 20, nor a duration, such as 30s, 90min, 1.5h or 2d"
        )

    def __str__(self) -> str:
        if self.timing == "label_times":
            return "each label's own"
        if self.timing == "rows":
            return counted(int(self.delay), "row")
        units = (("d", 86_400), ("h", 3600), ("min", 60))
        unit, size = next(((unit, size) for unit, size in units if self.delay and not self.delay % size), ("s", 1))
        return f"{self.delay / size:g} {unit}"


def parse_duration(text: str, flag: str) -> float:
    with contextlib.suppress(UsageError):
        if (span := Lateness.parse(text)).timing == "times" and span.delay:
            return span.delay
    raise UsageError(f"{flag} {quoted(text)} is not a duration above 0, such as 30s, 90min or 7d")
