"""What EventClassifier makes of the events that it is given."""

import collections
import enum
import math
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantab import AntiBayes, EventClassifier, Fleet, Stream, dumps, evaluate, horizon_accuracy

NOON = datetime(2024, 3, 6, 12, 30)
Colour = enum.StrEnum("Colour", ["red"])


def learned(*events, **options):
    model = EventClassifier(**options)
    for i, x in enumerate(events):
        model.update(x, i % 2)
    return dumps(model)


def as_category(value):
    return learned({"v": value}, categories=["v"])


@pytest.mark.parametrize(
    "values",
    [
        [2, 2.0, "2", b"2", np.int8(2), np.float32(2), np.str_("2"), Decimal(2)],
        [0, -0.0, "0", False],
        [-2.5, "-2.5"],
        [2**62 + 1, str(2**62 + 1), np.uint64(2**62 + 1)],
        [10**30, str(10**30)],
        [uuid.UUID(int=77), str(uuid.UUID(int=77))],
        ["blå", "blå".encode()],
        ["red", Colour.red],
    ],
    ids=lambda values: repr(values[0]),
)
def test_spellings_of_one_category(values):
    assert len(set(map(as_category, values))) == 1


def test_other_spellings_are_other_categories():
    values = [
        2,
        "002",
        "2.0",
        "+2",
        "2 ",
        "-0",
        0,
        "",
        ".",
        "-",
        "2.",
        ".5",
        0.5,
        2**62,
        2**62 + 1,
        "a",
        "a\0",
        "\ud800",
    ]
    values += ["abcdefghij"[:n] + "x" + "abcdefghij"[n + 1 : size] for size in range(1, 11) for n in range(size)]
    assert len(set(map(as_category, values))) == len(values)


@given(st.integers(-(2**70), 2**70) | st.decimals(-(10**9), 10**9, places=3).map(float).filter(lambda x: x % 1))
def test_a_number_and_its_text_are_one_category(number):
    assert as_category(number) == as_category(str(number))


@pytest.mark.parametrize(
    "missing", [None, math.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), np.float32("nan")], ids=repr
)
def test_every_missing_value_is_an_absent_name(missing):
    assert learned({"a": 1, "b": missing}, {"b": "word"}) == learned({"a": 1}, {"b": "word"})


@pytest.mark.parametrize("size", [3, 40, 300])
def test_the_order_of_the_names_does_not_matter(size):
    events = [{f"name {j}": i * j if j % 2 else f"word {i % 3}" for j in range(size)} for i in range(9)]
    assert learned(*events) == learned(*(dict(reversed(x.items())) for x in events))


def test_rows_of_every_shape_are_alike():
    named = [collections.OrderedDict(a=1.5, b="x"), collections.namedtuple("Row", "b a")("x", 1.5)]
    named += [pd.Series({"a": 1.5, "b": "x"}), collections.ChainMap({"a": 1.5}, {"b": "x"})]
    assert {learned(x) for x in named} == {learned({"a": 1.5, "b": "x"})}
    placed = [[1.5], (1.5,), np.array([1.5]), 1.5, np.array(1.5), pd.Series([1.5]), {"0": 1.5}]
    assert {learned(x) for x in placed} == {learned({0: 1.5})}


def test_a_moment_gives_its_hour_and_weekday_in_its_own_zone():
    same = [NOON, NOON + timedelta(weeks=9, minutes=20), NOON.replace(tzinfo=timezone(timedelta(hours=9)))]
    same += [np.datetime64(NOON), pd.Timestamp(NOON, tz=UTC), np.datetime64(NOON - timedelta(weeks=5000))]
    assert len({learned({"t": t}) for t in same}) == 1
    assert len({learned({"t": t}) for t in (NOON, NOON + timedelta(hours=1), NOON + timedelta(days=1))}) == 3
    assert learned({"t": date(2024, 3, 6)}) == learned({"t": datetime(2024, 3, 6)})


COLUMNS = {
    "amount": [1.5, None, 3.0, 4.0],
    "count": [1, 2, 3, 2**60],
    "gaps": [1, None, 2**60 + 1, 4],
    "word": ["a", None, "b", "a"],
    "flag": [True, False, True, True],
    "maybe": [True, None, False, True],
    "when": [NOON, None, NOON + timedelta(hours=30), NOON],
    "zoned": [NOON.replace(tzinfo=UTC)] * 4,
    "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
    "wait": [timedelta(seconds=s) for s in (1, 2, 3, 90)],
    "code": [7, 8, 7, 9],
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]


@pytest.mark.parametrize(
    "X",
    [
        ROWS,
        pd.DataFrame({**COLUMNS, "gaps": pd.array(COLUMNS["gaps"], "Int64")}),
        pd.DataFrame(COLUMNS, dtype=object),
        None,
    ],
    ids=["dicts", "pandas", "objects", "polars"],
)
@pytest.mark.parametrize("categories", [["code", "gaps", "count"], ["when", "zoned"]])
def test_a_batch_is_its_rows(X, categories):
    if X is None:  # Polars has no wheel for free-threaded Python
        X = pytest.importorskip("polars").DataFrame(COLUMNS)
    model = EventClassifier(categories=categories)
    model.update_many(X, [0, 1, 0, 1])
    assert dumps(model) == learned(*ROWS, categories=categories)


def test_a_frames_categorical_column_needs_no_naming():
    model, named = EventClassifier(), EventClassifier(categories=["code"])
    model.update_many(pd.DataFrame({"code": pd.Categorical([7, 8, None, 9] * 20)}), [0, 1, 0, 0] * 20)
    named.update_many([{"code": code} for code in [7, 8, None, 9] * 20], [0, 1, 0, 0] * 20)
    assert model.probabilities({"code": 8}) == model.probabilities({"code": "8"}) == named.probabilities({"code": 8})


def test_arrays_and_sparse_matrices_are_named_by_position():
    sparse = pytest.importorskip("scipy.sparse")
    matrix = np.array([[0, 2.5], [1, 0]])
    for X, rows in (
        (matrix, matrix.tolist()),
        (np.array([["a", 1], ["b", None]], object), [["a", 1], ["b"]]),
        (np.ma.masked_equal(matrix, 0), [{1: 2.5}, {0: 1}]),
        (sparse.coo_array(matrix), [{1: 2.5}, {0: 1}]),
    ):
        model = EventClassifier()
        model.update_many(X, [0, 1])
        assert dumps(model) == learned(*rows)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"amount": "12"}, r"x\['amount'\] is text.*categories=\['amount'\]"),
        ({"new": math.inf}, r"x\['new'\] must be finite"),
        ({"new": 10**400}, r"x\['new'\] must be finite"),
        ({"new": [1]}, r"x\['new'\] must be a number, str"),
        ({"new": 1j}, r"x\['new'\] must be a number, str"),
        ({"new": "x" * 10_001}, "10,001 characters, and the limit is 10,000"),
        ({"x" * 1001: 1}, "limit of 1,000 characters"),
        ({None: 1}, "name of a field"),
        ({1: 1, "1": 2}, "same name"),
        (dict.fromkeys(range(10_001), 1), "10,001 fields"),
        (range(10**12), "fields, and the limit"),
        ("text", "mapping of names"),
        (None, "mapping of names"),
        (np.ones((2, 2)), "one event"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_event_is_refused_everywhere_with_nothing_changed(x, message):
    model = EventClassifier()
    model.update({"amount": 1}, "a")
    stream, fleet, X, y = Stream(model), Fleet(model), [{"other": 1}, x], ["new", "a"]
    before = dumps(stream), dumps(fleet)
    for call in (
        lambda: model.update(x, "new"),
        lambda: model.classify(x),
        lambda: model.explain(x),
        lambda: stream.predict(1, x),
        lambda: fleet.classify("key", 1, x),
        lambda: model.update_many(X, y),
        lambda: model.classify_many(X),
        lambda: evaluate(model, X, y),
        lambda: evaluate(model, X, y, keys=[1, 1]),
        lambda: evaluate(stream, X, y),
        lambda: horizon_accuracy(model, X, y, 1),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert (dumps(stream), dumps(fleet)) == before


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_a_batch_is_refused_for_a_kind_that_its_own_row_fixed(make):
    model = EventClassifier()
    with pytest.raises(TypeError, match=r"row 2: x\['v'\] is text") as caught:
        model.update_many(make([{"v": None}, {"v": 1}, {"v": "a"}]), [0, 1, 0])
    assert (caught.value.row, caught.value.feature, dumps(model)) == (2, "v", dumps(EventClassifier()))
    model.update_many(make([{"v": "a"}, {"v": 1}]), [0, 1])
    assert dumps(model) == learned({"v": "a"}, {"v": "1"})


def test_a_bad_cell_of_a_frame_is_named():
    for column in ([1, 2, math.inf], ["a", "b", "x" * 10_001]):
        with pytest.raises(ValueError, match=r"row 2: x\['v'\]"):
            EventClassifier().update_many(pd.DataFrame({"v": column}), [0, 1, 0])


@pytest.mark.parametrize(
    "options", [{"categories": "abc"}, {"categories": [None]}, {"categories": 3}, {"max_bytes": 9}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        EventClassifier(**options)


def test_a_model_of_numbers_says_what_is_wrong_with_a_dict():
    model = AntiBayes()
    model.update({"a": 1, "b": None}, "x")
    with pytest.raises(ValueError, match=r"lacks \['b'\], adds \['c'\]"):
        model.classify({"a": 1, "c": 2})
    with pytest.raises(TypeError, match=r"x\['b'\] must be a number.*EventClassifier"):
        model.classify({"b": "word", "a": 1})


@pytest.mark.parametrize("part", [datetime.weekday, lambda moment: moment.hour // 4], ids=["weekday", "hour"])
def test_both_parts_of_a_moment_are_learned(part):
    moments = [NOON + timedelta(hours=hours) for hours in np.random.default_rng(0).integers(10**5, size=2000).tolist()]
    report = evaluate(EventClassifier(), [{"at": moment} for moment in moments], [part(m) < 3 for m in moments])
    assert report.accuracy > 0.95
