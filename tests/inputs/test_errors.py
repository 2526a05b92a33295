"""A refusal carries its row, its feature and its reason, so that nobody need parse the message."""

import math
import pickle
from datetime import UTC, date, datetime

import pytest

from quantab import AntiBayes, NaiveBayes, Stream, TextClassifier, dumps, evaluate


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
