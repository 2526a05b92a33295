"""Cells to nanoseconds since 1970. A time without a zone is taken as UTC."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab.cli.messages import quoted
from quantab.cli.reading.cells import Cells, mask, try_cast
from quantab.cli.reading.numbers import MISSING_WORDS, Numbers

NO_TIME = np.iinfo(np.int64).min
NO_TIME_WORDS = (*MISSING_WORDS, "nat")
LATEST = 9.2e18  # what 64 bits hold: the year 2261
SECOND = 10**9
UNITS = {"s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1, "spreadsheet": 86_400 * SECOND}
SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
SPREADSHEET_DAY_OF_1970 = 25_569
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# What dateutil fills in for the parts that a time lacks. Read against both, a spelling shows which those are.
FILLER, OTHER_FILLER = datetime(1970, 1, 1), datetime(1974, 3, 1)

MONTH = "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sep|oct|nov|dec)(t|(t?em|o)ber)?)"
COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?$"
YEAR_LAST = r"^([0-3]?\d(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])[0-3]\d)(19[7-9]|20[0-4])\d([0-2]\d([0-5]\d){1,2})?$"
DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
WITHOUT_YEAR = re.compile(r"\d\d?[./-]\d\d?\.?,? +\d\d?:|\d\d?[/-]\d\d?$")
PAST_THE_HOUR = r":(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
NOT_A_TIME = "is not a date or time between the years 1679 and 2261"
NAME_THE_ORDER = "add --time-format day-first or --time-format month-first"
NO_DATE = "the column has times without a date, so join the date and the time of day in one column"
NO_YEAR = "the column has dates without a year, so write the year too"


class Times:
    """Reads the times of one file. `form` is a --time-format, which the first telling value settles.

    Times without a date or a year start over, so sorting them would mix days. Once one is met, `incomplete` says so.
    """

    def __init__(self, form: str | None, numbers: Numbers, *, unit_matters: bool) -> None:
        self.form = form
        self.incomplete: str | None = None
        self._numbers = numbers
        self._unit_matters = unit_matters

    def read(self, cells: Cells) -> NDArray[np.int64]:
        """NO_TIME stands for an empty cell."""
        kind = cells.values.type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return _nanoseconds(cells.cast(cells.values, pa.timestamp("ns", getattr(kind, "tz", None)), NOT_A_TIME))
        if pa.types.is_duration(kind):
            return _nanoseconds(cells.cast(cells.values, pa.duration("ns"), NOT_A_TIME))
        if "%" in (pattern := self.form or cells.declared):
            return self._from_pattern(cells, pattern)
        if self.form is None and cells.values.null_count == len(cells.values):  # reports may be few and far between
            return np.full(len(cells.values), NO_TIME)
        if self.form in UNITS or (self.form is None and self._are_counts(cells)):
            return self._from_counts(cells)
        if cells.is_text:
            text = cells.text()
            for zone in (None, "UTC"):
                if (stamps := try_cast(text, pa.timestamp("ns", zone))) is not None:
                    return _nanoseconds(stamps)
        return self._from_spelled(cells)

    def remedy(self, cells: Cells, step_back: int) -> str:
        """What to do about a time that is `step_back` nanoseconds before the one above it."""
        sort = "add --sort to replay in order of time"
        if self.incomplete:
            return self.incomplete
        if cells.is_text and self.form not in UNITS and step_back <= 3600 * SECOND:
            return f"if summer time ended here, write the times in UTC or with offsets such as +01:00; else {sort}"
        return sort

    def _from_pattern(self, cells: Cells, pattern: str) -> NDArray[np.int64]:
        if not re.search("%[YyGcx]", pattern):
            self.incomplete = NO_YEAR if re.search("%[dj]", pattern) else NO_DATE
        # A date of digits alone loses its leading zero when it is stored as a number.
        width = len(EPOCH.strftime(pattern)) if re.fullmatch("(%[YymdjHMS])+", pattern) else 0
        text = pc.utf8_lpad(cells.trimmed(NO_TIME_WORDS), width, "0").dictionary_encode()
        problem = f"does not fit the pattern {quoted(pattern)}; see --time-format"
        return _each(cells, text, lambda spelling: datetime.strptime(spelling, pattern), problem)

    def _are_counts(self, column: Cells) -> bool:
        cells = replace(column, values=column.values.drop_null()).head(100)
        if (self._numbers.share(cells) or 0) <= 0.5:
            return False
        text = cells.trimmed().drop_null()
        are_dates, year_last = (mask(pc.match_substring_regex(text, form)).all() for form in (COMPACT_DATE, YEAR_LAST))
        if year_last and not are_dates:
            problem = "may be a date; give --time-format a pattern such as %d%m%Y, or a unit such as s"
            column.refuse(column.values.is_valid(), problem)
        return not are_dates

    def _from_counts(self, cells: Cells) -> NDArray[np.int64]:
        if self._numbers.share(cells.head(100)) == 0:
            raise cells.error(0, f"is not a number, as --time-format {self.form} expects")
        values = self._numbers.parse(cells, whole=True)
        if not pa.types.is_integer(values.type):
            values = values.cast(pa.float64())
        empty = mask(values.is_null(nan_is_null=True))
        counts = np.where(empty, 0, values.fill_null(0).to_numpy())
        self.form = self.form or self._unit(cells, counts, empty)
        unit = UNITS[self.form]
        if self.form == "spreadsheet":
            if ((counts < 1) & ~empty).any():
                self.incomplete = NO_DATE
            counts = counts - SPREADSHEET_DAY_OF_1970
        cells.refuse(np.abs(counts) > LATEST / unit, f"{NOT_A_TIME} in --time-format {self.form}")
        whole = np.floor(counts) if counts.dtype.kind == "f" else counts
        # A float holds a present-day time to about a microsecond, and a spreadsheet's to a millisecond.
        digits = -6 if self.form == "spreadsheet" else -3 if unit > 1000 else 0
        times = whole.astype(np.int64) * unit + np.round((counts - whole) * unit, digits).astype(np.int64)
        return np.where(empty, NO_TIME, times)

    def _unit(self, cells: Cells, counts: NDArray[np.float64], empty: NDArray[np.bool_]) -> str:
        """The largest unit in which these counts are times at all."""
        given = counts[~empty]
        if self._unit_matters and SPREADSHEET_DAYS[0] < given.min() <= given.max() < SPREADSHEET_DAYS[1]:
            cells.refuse(
                ~empty, "may be seconds or a spreadsheet's date; add --time-format s or --time-format spreadsheet"
            )
        typical = np.median(np.abs(given))
        return next((name for name in ("s", "ms", "us") if typical <= LATEST / UNITS[name]), "ns")

    def _from_spelled(self, cells: Cells) -> NDArray[np.int64]:
        """dateutil knows the spellings but is slow, so it reads each distinct hour and Arrow adds the rest."""
        text = cells.trimmed(NO_TIME_WORDS)
        hours = pc.replace_substring_regex(text, PAST_THE_HOUR, ":00", max_replacements=1).dictionary_encode()
        if not self.form:
            self._settle_order(cells, hours.dictionary.to_pylist(), hours.indices)
        starts = _each(cells, hours, self._parse, f"{NOT_A_TIME}; --time-format takes a pattern")
        parts = pc.extract_regex(text, PAST_THE_HOUR)

        def part(name: str, digits: int) -> NDArray[np.int64]:
            padded = pc.utf8_rpad(pc.struct_field(parts, name).fill_null(""), digits, "0")
            return np.asarray(pc.utf8_slice_codeunits(padded, 0, digits).cast(pa.int64()))

        past = (part("minutes", 2) * 60 + part("seconds", 2)) * SECOND + part("fraction", 9)
        return np.asarray(starts + past)

    def _settle_order(self, cells: Cells, spellings: list[str], codes: pa.Array) -> None:
        dates = {code: found for code, text in enumerate(spellings) if (found := DAY_AND_MONTH.search(text))}
        if dates and _year_may_be_first([(int(date[1]), int(date[3]), int(date[4])) for date in dates.values()]):
            cells.refuse(
                pc.equal(codes, min(dates)),
                "may have the year first; if so, write it with four digits or give --time-format a pattern such as "
                f"%y-%m-%d, or else {NAME_THE_ORDER}",
            )
        pairs = {code: (int(found[1]), int(found[3])) for code, found in dates.items()}
        if telling := next((pair for pair in pairs.values() if max(pair) > 12), None):
            self.form = "day-first" if telling[0] > 12 else "month-first"
        elif doubtful := [code for code, (first, second) in pairs.items() if first != second]:
            cells.refuse(pc.equal(codes, doubtful[0]), f"may have the day or the month first; {NAME_THE_ORDER}")

    def _parse(self, spelling: str) -> datetime:
        from dateutil import parser

        found = DAY_AND_MONTH.search(spelling)
        day_first = bool(found) and self.form == "day-first"
        if found and int(found[3 if day_first else 1]) > 12:  # dateutil would quietly swap the two
            raise TimeError(f"is not a {self.form} date; see --time-format")
        if not re.search(r"\d\D+\d|\d{4}", spelling):  # dateutil would fill in all that a lone word or number lacks
            raise TimeError(NOT_A_TIME)
        if WITHOUT_YEAR.match(spelling):  # dateutil would guess the order anew for each date
            raise TimeError("needs a day, a month and a year, or a pattern in --time-format")
        if len(spelling) == len("YYYYMMDDhh") and spelling.isdigit():  # dateutil wants the minutes too
            spelling += "00"
        # dateutil follows POSIX, where GMT+1 is west of Greenwich; in a file it is east.
        spelling = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", "", spelling)
        moment: datetime = parser.parse(spelling, default=FILLER, dayfirst=day_first, tzinfos=_zone)
        if moment.year == FILLER.year and not self.incomplete:
            other = parser.parse(spelling, default=OTHER_FILLER, dayfirst=day_first, tzinfos=_zone)
            if other.year != moment.year:
                self.incomplete = NO_YEAR if other.month == moment.month else NO_DATE
        return moment


class TimeError(ValueError):
    """Says what is wrong with a spelled time."""


def _each(cells: Cells, text: pa.DictionaryArray, parse: Callable[[str], datetime], problem: str) -> NDArray[np.int64]:
    """Parse each distinct spelling once. The code after the last is for an empty cell."""
    spellings = text.dictionary.to_pylist()
    codes: NDArray[np.int32] = text.indices.fill_null(len(spellings)).to_numpy()
    times = np.full(len(spellings) + 1, NO_TIME)
    for code, spelling in enumerate(spellings):
        try:
            moment = parse(spelling)
            times[code] = (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1) * 1000
        except (ValueError, OverflowError, re.error) as error:
            cells.refuse(codes == code, str(error) if type(error) is TimeError else problem)
    return times[codes]


def _year_may_be_first(dates: list[tuple[int, int, int]]) -> bool:
    """Of dates such as 24-01-02. A year varies less than a day does, and a stream's dates run in order."""
    if not all(1 <= month <= 12 and 1 <= day <= 31 for _, month, day in dates):
        return False
    if len({date[0] for date in dates}) <= len({date[2] for date in dates}):
        return True
    return dates == sorted(dates) and dates != sorted(dates, key=lambda date: date[::-1])


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise TimeError(f"names the zone {name}, which may mean several; write its offset, such as +01:00")
    return offset


def _nanoseconds(stamps: pa.Array) -> NDArray[np.int64]:
    counts = stamps.view(pa.int64())
    return np.asarray(counts.fill_null(NO_TIME) if counts.null_count else counts)
