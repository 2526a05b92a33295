"""A refusal carries its row, its feature and its reason, so that nobody need parse the message."""

import math
import pickle
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from quantab import (
    AntiBayes,
    EventClassifier,
    NaiveBayes,
    QuantilePair,
    Stream,
    TextClassifier,
    dumps,
    evaluate,
    synthetic,
)

NOON = datetime(2024, 3, 6, 12)


@pytest.mark.parametrize(
    ("call", "rule", "row", "feature", "reason"),
    [
        (lambda: AntiBayes().update([1, math.inf], "a"), "x", None, 1, "must be finite, got inf"),
        (lambda: NaiveBayes("bernoulli").update_many([[0, 1], [2, 1]], ["a"] * 2), "x", 1, 0, "must be 0 or 1"),
        (lambda: evaluate(AntiBayes(method="dumiqe"), [[1, 1], [1, -1]], ["a", "b"]), "start", 1, 1, "of a class plus"),
        (lambda: TextClassifier().classify_many(["a", 4]), "x", 1, None, "must be a str"),
        (lambda: AntiBayes().update_many([0] * 4097, range(4097)), "classes", 4096, None, "has more than the limit"),
    ],
)
def test_a_refusal_carries_its_parts(call, rule, row, feature, reason):
    with pytest.raises((TypeError, ValueError)) as caught:
        call()
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.rule, error.row, error.feature) == (rule, row, feature)
    assert error.reason.startswith(reason)
    assert str(error).endswith(f"{error.subject} {error.reason}")


def test_a_date_is_its_midnight_alone_and_in_a_column():
    days, midnights = (
        [date(2024, 3, day) for day in (1, 2, 3)],
        [datetime(2024, 3, day, tzinfo=UTC) for day in (1, 2, 3)],
    )
    streams = Stream(AntiBayes(), ttl=60), Stream(AntiBayes(), ttl=60)
    for stream, times in zip(streams, (days, midnights), strict=True):
        stream.classify(1, 0, times[0])
        assert evaluate(AntiBayes(), [1] * 3, ["a"] * 3, times=times, delay=86_401).predictions == [None, None, "a"]
    assert dumps(streams[0]) == dumps(streams[1])


@pytest.mark.parametrize("missing", [None, pd.NA, pd.NaT], ids=repr)
def test_what_a_frame_takes_as_missing_is_missing_everywhere(missing):
    def learned(x):
        single, batch = AntiBayes(), AntiBayes()
        single.update(x, "a")
        batch.update_many([x], ["a"])
        return repr((single.quantiles("a"), batch.quantiles("a")))

    assert {learned(x) for x in ([1, missing], (1, missing), {"a": 1, "b": missing})} == {learned([1, math.nan])}
    assert evaluate(AntiBayes(), [1, 1, 1], ["a", missing, "a"]).scored == 1


def column(value):
    return pd.Series([value, value], dtype=object)


HOSTILE_CALLS = [
    *(lambda v, make=make: make().update(v, 1) for make in (AntiBayes, EventClassifier)),
    *(
        lambda v, make=make, shape=shape: make().update_many(shape(v), [1, 1])
        for make in (AntiBayes, EventClassifier, lambda: EventClassifier(categories=[0]))
        for shape in (
            lambda v: [v, 1],
            lambda v: [[v]] * 2,
            lambda v: np.array([[v]] * 2),
            lambda v: column(v).to_frame(),
        )
    ),
    lambda v: EventClassifier().update_many([1], [1], weights=[v]),
    lambda v: evaluate(AntiBayes(), [1, 1], column(v)),
    lambda v: evaluate(AntiBayes(), [1, 1], [1, 1], times=[1, v]),
    lambda v: evaluate(AntiBayes(), [1, 1], [1, 1], times=np.array([v, v])),
    lambda v: evaluate(AntiBayes(), [1], [1], times=[NOON], delay=v),
    lambda v: Stream(AntiBayes(), ttl=1).classify(1, 1, v),
    lambda v: Stream(AntiBayes(), ttl=v),
    lambda v: QuantilePair().update_many(column(v)),
    lambda v: synthetic.jump(5, sigma=v),
    lambda v: synthetic.jump(5, period=v),
    lambda v: synthetic.recurring_hyperplane(5, noise=v),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "value",
    [10**400, 2**64, Decimal("sNaN"), Decimal("NaN"), Decimal("1e999"), Fraction(10**400), pd.NA, pd.NaT, timedelta.max,
     date.max, np.datetime64("300000000000"), np.datetime64(1, "as"), np.timedelta64(2**62, "D")],
    ids=lambda value: repr(value)[:20],
)  # fmt: skip
def test_a_value_out_of_all_range_is_taken_or_gets_a_type_or_value_error(value):
    errors = set()
    for call in HOSTILE_CALLS:
        try:
            call(value)
        except Exception as error:
            errors.add(type(error))
    assert errors
    assert all(issubclass(kind, TypeError | ValueError) for kind in errors), errors
