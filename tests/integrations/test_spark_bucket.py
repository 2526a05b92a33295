"""The logic of one Spark bucket, without Spark. tests/spark has the rest."""

import math

import numpy as np
import pyarrow as pa
import pytest
from catalogue import every_case
from hypothesis import given
from hypothesis import strategies as st
from integrations.spark_rows import NO_ROWS, bucket, event, label, listed, outcomes, streamed, table

import quantab
from quantab import _core


@every_case
def test_agrees_with_evaluate_however_the_rows_are_read(case):
    rng = np.random.default_rng(1)
    X, y = case.sample(600)
    y = [None if rng.random() < 0.1 else repr(value) for value in y]
    times = np.sort(rng.integers(150, size=600))  # many ties, and a fifth of the labels have their event's time
    arrivals = times + rng.integers(5, size=600) * rng.integers(1, 4, size=600)
    keys = rng.choice(["p", "q", "r"], 600).tolist()
    expected = quantab.evaluate(case.make(), X, y, times=times, label_times=arrivals, keys=keys).predictions
    rows = [(False, keys[i], i, int(times[i]), None, *np.atleast_1d(X[i])) for i in range(600)]
    rows += [label(int(arrivals[i]), i, y[i], keys[i]) for i in range(600) if y[i]]
    subject = bucket(model=case.make())
    shuffled = table(rows, case.features).take(rng.permutation(len(rows)))
    for output in [listed(subject.backfill(shuffled)), *(streamed(subject, rows, rng, case.features) for _ in "abc")]:
        assert output == [(keys[i], i, times[i], expected[i], None) for i in range(600)]


moments, ids, keys = st.integers(0, 25), st.integers(0, 4), st.sampled_from("pq")
any_event = st.builds(event, moments, ids, st.sampled_from([0.0, 5.0, 9.0, math.inf]), keys)
any_label = st.builds(label, moments, ids, st.sampled_from(["a", "b", None]), keys)


@given(
    st.lists(any_event | any_label, min_size=8, max_size=50), st.integers(1, 12), st.none() | st.integers(1, 12), ids
)
def test_neither_batches_nor_other_keys_change_a_result(rows, ttl, key_ttl, seed):
    subject = bucket(ttl, key_ttl)
    alone = [row for key in "pq" for row in listed(subject.backfill(table([row for row in rows if row[1] == key])))]
    assert sorted(streamed(subject, rows, np.random.default_rng(seed)), key=repr) == sorted(alone, key=repr)
    answers = [row for row in alone if "label" not in (row[4] or "")]
    assert len(answers) == sum(not row[0] for row in rows)


def test_a_label_with_its_events_time_is_known_to_higher_ids_only():
    rows = [event(5, 3), label(5, 2), event(5, 2), event(5, 1)]
    assert outcomes(bucket().backfill(table(rows))) == [(5, 1, None), (5, 2, None), (5, 3, "a")]


def test_a_label_is_known_to_every_event_of_the_moment_it_arrives():
    rows = [event(1, 9), event(4, 2), event(5, 1), label(5, 9)]
    assert outcomes(bucket().backfill(table(rows))) == [(1, 9, None), (4, 2, None), (5, 1, "a")]


def test_labels_that_arrive_together_are_learned_in_the_order_of_their_events():
    rows = [event(1, 9), event(2, 1), label(5, 1, "a"), label(5, 9, "b")]
    state = bucket().advance(None, table(rows), 0).state
    state = bucket().advance(state, table(NO_ROWS), 6).state
    assert quantab.loads(state.fleet)["k"].classes == ("b", "a")


def test_string_ids_break_ties_by_their_bytes():
    rows = table([event(1, 0)] * 4).set_column(2, "id", pa.array(["é", "9", "10", "Z"]))
    assert bucket().backfill(rows)["id"].to_pylist() == ["10", "9", "Z", "é"]


def test_rows_wait_for_the_watermark_to_pass_them():
    output, state, wake = bucket().advance(None, table([event(10, 1), event(11, 2)]), 10)
    assert (outcomes(output), wake) == ([], 10)
    output, state, wake = bucket().advance(state, table(NO_ROWS), 11)
    assert (outcomes(output), wake) == ([(10, 1, None)], 11)


@pytest.mark.parametrize(
    ("time", "expected"),
    [(20, [(20, 1, None), (30, 2, "a")]), (21, [(10, 1, "unknown label"), (21, 1, None), (30, 2, None)])],
)
def test_a_label_dated_before_its_event_waits_for_ttl(time, expected):
    subject = bucket(ttl=10)
    state = subject.advance(None, table([label(10, 1)]), 0).state
    output, state, _ = subject.advance(state, table([event(time, 1), event(30, 2)]), 15)
    assert outcomes(output) == []
    assert outcomes(subject.advance(state, table(NO_ROWS), 31).output) == expected


@pytest.mark.parametrize(("time", "expected"), [(10, [(12, 2, "a")]), (11, [(11, 1, "unknown label"), (12, 2, None)])])
def test_an_event_awaits_its_label_for_ttl(time, expected):
    rows = [event(0, 1), label(time, 1), event(12, 2)]
    assert outcomes(bucket(ttl=10).backfill(table(rows)))[1:] == expected


def test_late_rows_are_reported_and_change_nothing():
    state = bucket().advance(None, table([event(1, 1)]), 0).state
    clean = bucket().advance(state, table(NO_ROWS), 10)
    output, state, _ = bucket().advance(state, table([event(9, 2), label(9, 1)]), 10)
    assert outcomes(output) == [(1, 1, None), (9, 2, "late event"), (9, 1, "late label")]
    assert state == clean.state


@pytest.mark.parametrize(
    "row",
    [
        *(event(3, 7, x) for x in (math.inf, math.nan, None)),
        *(
            make(*fields, key=key)
            for make in (event, label)
            for *fields, key in [(None, 1, "k"), (3, None, "k"), (3, 1, None)]
        ),
        label(3, 1, None),
    ],
)
def test_a_bad_row_is_reported_and_changes_nothing(row):
    good = [event(1, 1), label(4, 1), event(5, 2)]
    expected = [*listed(bucket().backfill(table(good))), (*row[1:4], None, "bad label" if row[0] else "bad event")]
    assert sorted(listed(bucket().backfill(table([row, *good]))), key=repr) == sorted(expected, key=repr)
    first = bucket().advance(None, table([row, *good]), 0)
    second = bucket().advance(first.state, table(NO_ROWS), 9)
    assert sorted(listed(first.output) + listed(second.output), key=repr) == sorted(expected, key=repr)


def test_a_label_that_the_model_refuses_is_reported():
    rows = [event(1, 1, -5.0), label(2, 1, "a"), event(3, 2, 5.0), label(4, 2, "b"), event(5, 3)]
    output = bucket(model=quantab.AntiBayes(method="dumiqe")).backfill(table(rows))
    assert outcomes(output) == [(1, 1, None), (2, 1, "bad label"), (3, 2, None), (5, 3, "b")]


def test_a_class_past_the_limit_is_reported():
    rows = [row for i in range(_core.CLASS_LIMIT + 1) for row in (event(i, i), label(i, i, str(i)))]
    problems = bucket().backfill(table(rows)).drop_columns("prediction").drop_null()
    assert listed(problems) == [("k", _core.CLASS_LIMIT, _core.CLASS_LIMIT, "bad label")]


def test_repeats_change_nothing():
    rows = [event(1, 1), label(2, 1), event(3, 1), label(4, 1), label(5, 1, "b"), event(6, 2)]
    expected = [(1, 1, None), (3, 1, None), (4, 1, "duplicate label"), (5, 1, "conflicting label"), (6, 2, "a")]
    assert outcomes(bucket().backfill(table(rows))) == expected


def test_two_keys_may_use_one_id():
    rows = [row for key in "pq" for row in (event(1, 1, key=key), label(2, 1, key, key), event(3, 2, key=key))]
    assert outcomes(bucket().backfill(table(rows)))[2:] == [(3, 2, "p"), (3, 2, "q")]


@pytest.mark.parametrize("id", [1, -1])
def test_a_shared_id_outlasts_its_first_user_and_a_restart(id):
    subject, first = bucket(ttl=10), [event(0, id, key="p"), event(8, id, key="q")]
    state = subject.advance(None, table(first), 12, 0).state
    rows = [event(13, id, key="q"), label(14, id, key="q"), event(15, 2, key="q")]
    output, state, _ = subject.advance(state, table(rows), 16, 12)
    assert outcomes(output) == [(13, id, None), (15, 2, "a")]
    assert quantab.loads(state.fleet).stats.events == 3


def test_an_early_label_finds_its_event_while_another_key_has_the_id():
    rows = [
        event(1, 1, key="p"),
        label(2, 1, key="q"),
        event(3, 1, key="q"),
        event(4, 2, key="p"),
        event(5, 3, key="q"),
    ]
    assert outcomes(bucket().backfill(table(rows)))[2:] == [(4, 2, None), (5, 3, "a")]


@pytest.mark.parametrize(("time", "expected"), [(12, "a"), (13, None)])
def test_an_idle_key_starts_afresh(time, expected):
    rows = [event(1, 1), label(2, 1), event(time, 2)]
    assert outcomes(bucket(key_ttl=10).backfill(table(rows)))[-1] == (time, 2, expected)


@pytest.mark.parametrize("key_ttl", [None, 50])
def test_a_quiet_bucket_wakes_until_all_has_expired(key_ttl):
    subject = bucket(10, key_ttl)
    _, state, wake = subject.advance(None, table([event(1, 1), event(2, 2, key="q"), label(3, 9)]), 0)
    for _ in range(6):
        if wake is not None:
            _, state, wake = subject.advance(state, table(NO_ROWS), wake + 1)
    assert wake is None
    if key_ttl:
        assert state is None
    else:
        fleet = quantab.loads(state.fleet)
        assert (list(fleet), fleet.stats.pending, fleet.stats.dropped) == (["k", "q"], 0, 2)


def test_state_levels_off_while_keys_come_and_go():
    subject, state, sizes = bucket(20, 40), None, []
    for start in range(100_000, 103_000, 100):
        rows = [event(time, time, key=str(time // 10)) for time in range(start, start + 100)]
        state = subject.advance(state, table(rows), start).state
        sizes.append(len(state.fleet) + len(state.held))
    assert max(sizes) <= sizes[2] + 16  # the counters gain digits


def test_ttl_may_change_between_batches():
    state = bucket(ttl=5).advance(None, table([event(1, 1)]), 0).state
    state = bucket(ttl=5).advance(state, table([label(50, 1), event(51, 2)]), 3).state
    assert outcomes(bucket(ttl=100).advance(state, table(NO_ROWS), 60).output) == [(51, 2, "a")]


def test_each_key_starts_from_the_trained_model():
    model = quantab.NearestMean()
    model.update_many([0, 9], ["a", "b"])
    before = quantab.dumps(model)
    rows = [event(1, 1, 8.0), label(2, 1, "c"), event(3, 2, 8.0), event(4, 3, 8.0, "q")]
    assert outcomes(bucket(model=model).backfill(table(rows))) == [(1, 1, "b"), (3, 2, "c"), (4, 3, "b")]
    assert quantab.dumps(model) == before


def test_a_timeline_refuses_what_it_cannot_read_safely():
    events, labels = (["k"], [1], [[0.0]], [0]), (["k"], [1], ["a"], [0], [False])
    options = {"now": 1, "ttl": 1, "key_ttl": 1, "weigh": False}
    with pytest.raises(ValueError, match="needs max_keys"):
        _core.play_timeline(quantab.Fleet(quantab.NearestMean()), events, labels, **options)
    fleet = quantab.Fleet(quantab.NearestMean(), ttl=1, max_keys=9)
    for short in range(len(labels)):
        with pytest.raises(ValueError, match=r"one length|rows, but"):
            _core.play_timeline(fleet, events, (*labels[:short], [], *labels[short + 1 :]), **options)
