"""A bucket with an EventClassifier, probabilities, classes or a default label."""

import math
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from integrations.spark_rows import NO_ROWS, bucket, event, label, listed, outcomes, streamed, table

import quantab
from quantab.integrations.spark._features import Field

FIELDS = Field("shop"), Field("card"), Field("online"), Field("token"), Field("amount"), Field("opened", True)
TYPES = [pa.string(), pa.int64(), pa.bool_(), pa.binary(), pa.float64(), pa.int64()]
SILENT = {"default_label": "ok", "classes": ("ok", "a", "b")}


def payments(rng, n):
    """Each row has its own time, and some reports take longer than 3,000."""
    for i in range(n):
        shop, key = int(rng.integers(4)), str(rng.integers(3))
        x = ["007", "7", "", "é"][shop], 2**62 + shop % 2, shop < 2, b"\xff" * shop, rng.random(), (i - 99) * 10**10 + 1
        yield False, key, i, 100 * i, None, *(None if rng.random() < 0.1 else value for value in x)
        if shop == 0:
            yield label(100 * (i + int(rng.integers(40))) + 1 + i % 99, i, "a", key)


def through_a_fleet(fleet, rows, x_of):
    for is_label, key, id, time, value, *features in sorted(rows, key=lambda row: row[3]):
        fleet.advance(time)
        if not is_label:
            guess, odds = fleet.predict(key, id, x_of(features), time)
            yield key, id, time, guess, None, list(odds), list(odds.values())
        elif fleet.label(id, value) in (quantab.Outcome.LATE, quantab.Outcome.UNKNOWN):
            yield key, id, time, None, "late label", None, None


def by_name(features):
    *others, moment = features
    opened = moment and datetime(1970, 1, 1) + timedelta(microseconds=moment)
    return dict(zip([field.name for field in FIELDS], [*others, opened], strict=True))


@pytest.mark.parametrize("categories", [["card"], ["opened"]])
@pytest.mark.parametrize(("ttl", "options"), [(3000, SILENT), (3000, {"default_label": "ok"}), (9000, {})])
def test_an_event_classifier_gives_what_one_fleet_does(ttl, options, categories):
    rng, model = np.random.default_rng(0), quantab.EventClassifier(categories=categories)
    rows = list(payments(rng, 300))
    expected = list(through_a_fleet(quantab.Fleet(model, ttl=ttl, **options), rows, by_name))
    assert any(row[4] for row in expected) == bool(options)
    subject = bucket(ttl, None, model, fields=FIELDS, probabilities=True, **options)
    assert listed(subject.backfill(table(rows, TYPES))) == streamed(subject, rows, rng, TYPES) == expected


@pytest.mark.parametrize("model", [quantab.AutoClassifier(), quantab.NaiveBayes()], ids=repr)
def test_a_numeric_model_with_a_default_label_gives_what_one_fleet_does(model):
    rng = np.random.default_rng(0)
    rows = [row if row[0] else (*row[:5], float(len(row[5] or ""))) for row in payments(rng, 300)]
    expected = list(through_a_fleet(quantab.Fleet(model, ttl=3000, **SILENT), rows, list))
    subject = bucket(3000, None, model, probabilities=True, **SILENT)
    assert listed(subject.backfill(table(rows))) == streamed(subject, rows, rng) == expected


moments, ids, keys = st.integers(0, 25), st.integers(0, 3), st.sampled_from("pq")
any_event = st.builds(event, moments, ids, st.sampled_from([0.0, 5.0, None, math.inf]), keys)
any_label = st.builds(label, moments, ids, st.sampled_from(["a", "b", "ok", "other"]), keys)


@settings(max_examples=40)
@given(st.lists(any_event | any_label, min_size=8, max_size=50), st.integers(1, 9), st.none() | st.integers(1, 12), ids)
def test_neither_batches_nor_other_keys_change_a_result(rows, ttl, key_ttl, seed):
    subject = bucket(ttl, key_ttl, quantab.EventClassifier(), fields=(Field("x"),), probabilities=True, **SILENT)
    alone = [row for key in "pq" for row in listed(subject.backfill(table([row for row in rows if row[1] == key])))]
    assert sorted(streamed(subject, rows, np.random.default_rng(seed)), key=repr) == sorted(alone, key=repr)


@pytest.mark.parametrize(
    ("time", "key", "problem"),
    [
        (10, "k", None),
        (11, "k", "late label"),
        (20, "k", "late label"),
        (21, "k", "unknown label"),
        (11, "q", "unknown label"),
    ],
)
def test_a_report_is_late_for_one_more_ttl(time, key, problem):
    subject, rows = bucket(10, **SILENT), [event(0, 1), label(time, 1, key=key)]
    for output in listed(subject.backfill(table(rows))), streamed(subject, rows, np.random.default_rng(0)):
        assert [row[4] for row in output] == [None, *filter(None, [problem])]


def test_a_late_report_does_not_pass_to_the_next_event_with_its_id():
    rows = [event(0, 1), label(11, 1), event(12, 1), label(13, 1, "b")]
    assert outcomes(bucket(10, **SILENT).backfill(table(rows))) == [(0, 1, None), (11, 1, "late label"), (12, 1, "ok")]


@pytest.mark.parametrize("id", [1, 99])
def test_a_label_outside_the_classes_is_bad_and_changes_nothing(id):
    rows = [event(1, 1), label(2, id, "other"), label(3, 1), event(4, 2)]
    output = bucket(classes=("a", "b")).backfill(table(rows))
    assert outcomes(output) == [(1, 1, None), (2, id, "bad label"), (4, 2, "a")]


def test_only_an_event_that_cannot_be_read_is_bad():
    subject = bucket(model=quantab.EventClassifier(), fields=(Field("text"), Field("x")), probabilities=True)
    rows = [(*event(1, id, text), x) for id, (text, x) in enumerate([(None, None), ("a", math.inf), ("a" * 10**7, 1)])]
    output = subject.backfill(table(rows, [pa.string(), pa.float64()]))
    assert [row[4:] for row in listed(output)] == [(None, [], []), *[("bad event", None, None)] * 2]


def test_text_for_a_quantity_is_bad_and_leaves_the_next_rows_their_own_probabilities():
    model = quantab.EventClassifier()
    model.update_many([{"x": 1.0}, {"x": 2.0}], ["a", "b"])
    subject = bucket(model=model, fields=(Field("x"),), probabilities=True)
    rows = [event(1, 1, None), event(2, 2, "text"), event(3, 3, None)]
    first, bad, last = [row[3:] for row in listed(subject.backfill(table(rows, [pa.string()])))]
    assert (first[1:3], bad, last) == ((None, ["a", "b"]), (None, "bad event", None, None), first)


def test_a_quiet_bucket_wakes_to_settle_and_then_keeps_only_its_models():
    subject = bucket(10, **SILENT)
    _, state, wake = subject.advance(None, table([event(1, 1), event(2, 2), label(3, 1)]), 0)
    for _ in range(6):
        if wake is not None:
            _, state, wake = subject.advance(state, table(NO_ROWS), wake + 1)
    fleet = quantab.loads(state.fleet)
    assert (wake, fleet["k"].classes, fleet.stats.defaulted, fleet.stats.pending) == (None, ("a", "ok"), 1, 0)
    assert state.held == subject.advance(state, table(NO_ROWS), 999).state.held
