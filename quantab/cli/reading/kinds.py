"""What a column holds, going by its first rows: quantities, codes, categories, or nothing that a model should see."""

import copy
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quantab.cli.messages import UsageError, counted, quoted
from quantab.cli.reading.cells import NOMINAL, SAMPLE_ROWS, WORDS, Cells, try_cast
from quantab.cli.reading.names import gist
from quantab.cli.reading.numbers import MISSING_WORDS, Numbers
from quantab.cli.reading.times import MONTH, SPREADSHEET_DAYS

NOT_NUMBERS = "not numbers"
FEWEST_TELLING = 20  # fewer values may all differ, or all rise, by chance
FEW_CODES, WORDS_IN_PROSE = 100, 4
EXACT = 2**53  # a float holds whole numbers up to this
PANDAS_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__", re.IGNORECASE)
COUNTER_NAMES = {"index", "id", "row", "level0"}
TIME_NAMES = {"time", "timestamp", "datetime", "date", "epoch", "ts", "labeltime"}
CODE_NAME = (
    r"\b(id|code)\b|\b(key|no|nr|num|number|zip|sku|phone|account|customer|user|shop|store|terminal|device|agent|merchant"
    r"|product|category|type|region|district|channel)$|(user|cust|customer|client|acc(oun)?t|item|order|product|shop"
    r"|store|device)id$|[a-z]code$"
)
QUANTITY_NAME = (
    r"\b(n|count|qty|quantity|total|amount|price|value|size|age|score|rating|year|month|day|hour|time|duration|distance"
    r"|length|height|weight|speed|temp|temperature|\w+[^usi]s)\b"
)
TIME_LIKE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d\.\d\d\.\d\d)($|[ t,])"
    r"|^\d{8}t\d|(^| )\d\d?:\d\d(:\d\d([.,]\d+)?)?($|[ z+-]|[ap]m)"
    rf"|\b(\d\d?[-. ]+{MONTH}|{MONTH}\.? \d\d?)[-, ]+\d{{2,4}}\b"
)


def why_no_feature(cells: Cells, numbers: Numbers) -> str | None:
    share, name = numbers.share(cells), gist(cells.name)
    if share is None:
        return f"empty in the first {counted(len(cells.values), 'row')}"
    if "%" in cells.declared:
        return "times"
    words = numbers.words(cells) if 0 < share < 1 else []
    codes = [word for word in words if re.search(r"\d", word) and not re.search(r"^\W|\d[.,]\d", word)]
    # Among numbers, one odd cell may be a slip and 5 kg has a unit, but A17 and B4 make a column of codes.
    if cells.declared == WORDS or len({re.sub(r"^[\d ]+", "", code) for code in codes}) > 1:
        return NOT_NUMBERS
    if share < 0.5:
        return f"numbers and {quoted(words[0])}, which --missing can count as empty" if len(words) == 1 else NOT_NUMBERS
    if PANDAS_INDEX.fullmatch(cells.name):
        return "an index"
    if name in COUNTER_NAMES | TIME_NAMES and share == 1:
        values = _filled(cells, numbers)
        if name in COUNTER_NAMES and (np.diff(values) > 0).all():
            return "an index"
        if name in TIME_NAMES and len(values) and np.median(np.abs(values)) > SPREADSHEET_DAYS[0]:
            return "times"
    return None


def why_no_category(cells: Cells, *, named: bool) -> str | None:
    """For a column that does not hold numbers. If the user has `named` it, any words will do."""
    if not named and PANDAS_INDEX.fullmatch(cells.name):
        return "an index"
    if not cells.is_text:
        return "times" if pa.types.is_temporal(cells.values.type) else NOT_NUMBERS
    if try_cast(cells.values, pa.string()) is None:
        return "not UTF-8; see --encoding"
    text = cells.trimmed(MISSING_WORDS).drop_null()
    if pc.mean(pc.match_substring_regex(text, TIME_LIKE, ignore_case=True)).as_py() > 0.5:
        return "times"
    if named or len(text) < FEWEST_TELLING:
        return None
    different = len(text.unique()) / len(text)
    if different > 0.5 and pc.mean(pc.count_substring(text, " ")).as_py() + 1 >= WORDS_IN_PROSE:
        return "free text; see --text"
    return "no value repeats; see --categories" if different > 0.999 else None


def whole_numbers(cells: Cells, numbers: Numbers) -> NDArray[np.float64] | None:
    """A feature's values, if they could be codes. Two values mean the same to a model either way."""
    try:
        values = _filled(cells, numbers)
    except UsageError:  # the reading proper names the fault
        return None
    may_have_more = len(cells.values) >= SAMPLE_ROWS and (values > 1).any()  # the file may be sorted by this column
    are_several = len(np.unique(values)) > 2 or may_have_more or (values > EXACT).any()
    return values if are_several and not (values % 1).any() else None


def why_no_quantity(cells: Cells, whole: NDArray[np.float64]) -> str | None:
    """Only a doubt, since no rule tells every code from a count."""
    values, name = np.unique(whole), re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", cells.name).lower()
    if len(whole) >= FEWEST_TELLING and (np.diff(whole) > 0).all():
        return "its whole numbers only rise, as ids and times do"
    if cells.declared == NOMINAL or re.search(CODE_NAME, name):
        return "its name or type is that of an id or a code"
    has_zeros = cells.is_text and pc.any(pc.match_substring_regex(cells.values, r"^\s*0\d")).as_py()
    are_few = len(values) <= min(FEW_CODES, len(whole) / 3)
    are_long = values[0] >= max(10_000, values[-1] / 10) and (values % 5 > 0).mean() > 0.5
    is_numbering = len(whole) == len(values) > (values[-1] - values[0]) / 1.2
    may_be_codes = len(whole) >= FEWEST_TELLING and values[0] >= 0 and not re.search(QUANTITY_NAME, name)
    if has_zeros or values[-1] > EXACT or (may_be_codes and (are_few or are_long or is_numbering)):
        return "its numbers look like ids or codes"
    return None


def _filled(cells: Cells, numbers: Numbers) -> NDArray[np.float64]:
    values = copy.copy(numbers).read(cells)  # a mere look must not settle the decimal mark
    return values[~np.isnan(values)]
