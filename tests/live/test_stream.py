import dataclasses
import math
import time
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from catalogue import by_stream
from hypothesis import given
from hypothesis import strategies as st

from quantab import AntiBayes, AutoClassifier, Fleet, NearestMean, Outcome, Stream, dumps, evaluate, loads, synthetic


class PlainFleet:
    """The contract with dicts and no thought for speed. A stream is a fleet of one key."""

    def __init__(self, capacity, ttl, max_keys=None):
        self.capacity, self.ttl, self.max_keys = capacity, ttl or math.inf, max_keys or math.inf
        self.models, self.events, self.counts, self.clock = {}, {}, Counter(), 0

    def forget(self, condition):
        for id, event in list(self.events.items()):
            if condition(event):
                self.counts["dropped"] += self.events.pop(id)["label"] is None

    def remove(self, key):
        del self.models[key]
        self.forget(lambda event: event["key"] == key)

    def classify(self, key, id, x, time):
        if id in self.events and time - self.events[id]["time"] <= self.ttl:
            return self.events[id]["guess"]
        self.clock = max(self.clock, time)
        self.counts["events"] += 1
        if key not in self.models and len(self.models) == self.max_keys:
            self.remove(next(iter(self.models)))
        model = self.models[key] = self.models.pop(key, None) or NearestMean(0.5)
        number = self.counts["events"]
        self.forget(lambda event: self.clock - event["time"] > self.ttl or number - event["number"] >= self.capacity)
        self.events[id] = {
            "key": key,
            "x": x,
            "time": time,
            "guess": model.classify(x),
            "label": None,
            "number": number,
        }
        return self.events[id]["guess"]

    def label(self, id, label):
        event = self.events.get(id)
        if event is None:
            outcome = Outcome.UNKNOWN
        elif event["label"] is not None:
            outcome = Outcome.DUPLICATE if label == event["label"] else Outcome.CONFLICT
        else:
            self.models[event["key"]] = self.models.pop(event["key"])
            self.models[event["key"]].update(event["x"], label)
            event["label"], outcome = label, Outcome.CORRECT if label == event["guess"] else Outcome.WRONG
        self.counts[{"duplicate": "duplicates", "conflict": "conflicts"}.get(outcome, outcome.value)] += 1
        return outcome

    def check(self, stats):
        assert stats.events == stats.pending + stats.correct + stats.wrong + stats.dropped
        assert stats.pending == sum(event["label"] is None for event in self.events.values())
        assert {name: getattr(stats, name) for name in self.counts} == self.counts


calls = st.lists(
    st.tuples(
        st.sampled_from(["classify"] * 4 + ["label"] * 4 + ["reload", "delete"]),
        st.sampled_from([0, 1, 2, 3, 4, 5, "a", "b", 2.5, (1,)]),
        st.sampled_from(["p", "q", "r", 7]),
        st.sampled_from(["x", "y", 1, True]),
        st.sampled_from([0, 0, 1, 2, 9]),
    ),
    min_size=20,
    max_size=120,
)


@given(calls=calls, capacity=st.integers(1, 14), ttl=st.sampled_from([None, 4, 20]), self_train=st.booleans())
def test_a_stream_keeps_the_contract_under_any_order_of_calls(calls, capacity, ttl, self_train):
    stream, plain = (
        Stream(NearestMean(0.5), capacity=capacity, ttl=ttl, self_train=self_train),
        PlainFleet(capacity, ttl),
    )
    uncut, now = loads(dumps(stream)), 0
    for x, (call, id, _, label, wait) in enumerate(calls):
        now += wait
        if call == "classify":
            guess, expected = stream.classify(id, x % 7, now), plain.classify(0, id, x % 7, now)
            assert uncut.classify(id, x % 7, now) == guess
            if self_train:
                plain.events[id]["guess"] = guess
            assert guess == expected or self_train
        elif call == "label":
            assert stream.label(id, label) is plain.label(id, label) is uncut.label(id, label)
        else:
            stream = loads(dumps(stream))
        plain.check(stream.stats)
    assert dumps(stream) == dumps(uncut)
    assert stream.model.classes == plain.models.get(0, NearestMean()).classes


@given(
    calls=calls, capacity=st.integers(1, 14), ttl=st.sampled_from([None, 4, 20]), max_keys=st.sampled_from([None, 1, 3])
)
def test_a_fleet_keeps_the_contract_under_any_order_of_calls(calls, capacity, ttl, max_keys):
    fleet, plain = (
        Fleet(NearestMean(0.5), capacity=capacity, ttl=ttl, max_keys=max_keys),
        PlainFleet(capacity, ttl, max_keys),
    )
    uncut, now = loads(dumps(fleet)), 0
    for x, (call, id, key, label, wait) in enumerate(calls):
        now += wait
        if call == "classify":
            assert len({repr(each.classify(key, id, x % 7, now)) for each in (fleet, plain, uncut)}) == 1
        elif call == "label":
            assert fleet.label(id, label) is plain.label(id, label) is uncut.label(id, label)
        elif call == "delete" and key in fleet:
            del fleet[key], uncut[key]
            plain.remove(key)
        else:
            fleet = loads(dumps(fleet))
        plain.check(fleet.stats)
        assert set(fleet) == set(plain.models)
    assert dumps(fleet) == dumps(uncut)
    assert {key: fleet[key].classes for key in fleet} == {key: model.classes for key, model in plain.models.items()}


def test_a_slow_label_overtaken_by_a_quick_one_trains_its_own_event():
    stream = Stream(NearestMean())
    stream.classify("slow", 100)
    stream.classify("quick", 1)
    stream.label("quick", "small")
    stream.label("slow", "large")
    assert (stream.model.mean("small"), stream.model.mean("large")) == (1, 100)


def test_retries_change_nothing():
    stream = Stream(NearestMean(), ttl=10)
    stream.model.update_many([0, 10], ["low", "high"])
    assert stream.classify(1, 1, time=0) == "low"
    before = dumps(stream)
    assert stream.classify(1, 9, time=5) == "low"
    assert dumps(stream) == before
    assert stream.label(1, "low") is Outcome.CORRECT
    learned = dumps(stream.model)
    assert (stream.label(1, "low"), stream.label(1, "other")) == (Outcome.DUPLICATE, Outcome.CONFLICT)
    assert dumps(stream.model) == learned


def test_a_million_events_without_labels_stay_bounded():
    stream = Stream(AntiBayes(), capacity=1000)
    for id in range(1_000_000):
        stream.classify(id, 1.0)
    assert (stream.stats.pending, stream.stats.dropped) == (1000, 999_000)
    assert len(dumps(stream)) < 40_000
    assert (stream.label(998_999, "a"), stream.label(999_000, "a")) == (Outcome.UNKNOWN, Outcome.WRONG)


@pytest.mark.parametrize("make_id", [str, lambda i: i << 40, lambda i: -i, lambda i: (i % 100, i // 100)])
def test_every_pending_event_is_found_while_the_index_grows(make_id):
    stream = Stream(NearestMean(), capacity=15_000)
    for i in range(20_000):
        stream.classify(make_id(i), 1.0)
    outcomes = [stream.label(make_id(i), "a") for i in range(20_000)]
    assert outcomes == [Outcome.UNKNOWN] * 5000 + [Outcome.WRONG] * 15_000


@pytest.mark.parametrize("remove_a_key", [False, True])
def test_stats_are_right_at_once_when_many_events_expire_together(remove_a_key):
    fleet = Fleet(NearestMean(), ttl=10_000)
    for i in range(5000):
        fleet.classify(i % 2, i, 1.0, i)
        if i % 5 == 0:
            fleet.label(i, "a")
    if remove_a_key:
        del fleet[1]
    fleet.classify(0, "later", 1.0, 13_500)
    pending = 1 + (600 if remove_a_key else 1200)
    for each in (fleet, loads(dumps(fleet))):
        assert (each.stats.pending, each.stats.dropped) == (pending, 4001 - pending)
    assert (fleet.label(3498, "a"), fleet.label(3502, "a")) == (Outcome.UNKNOWN, Outcome.CORRECT)


def test_times_may_be_numbers_or_datetimes_in_any_zone():
    noon = datetime(2024, 3, 31, 12, tzinfo=UTC)
    spellings = [noon, noon.replace(tzinfo=None), noon.astimezone(timezone(timedelta(hours=9))), noon.timestamp()]
    spellings += [int(noon.timestamp()), np.datetime64("2024-03-31T12:00"), np.float64(noon.timestamp())]
    streams = [
        Stream(NearestMean(), ttl=ttl) for ttl in (60, timedelta(minutes=1), np.timedelta64(1, "m"), 60, 60, 60, 60)
    ]
    for stream, when in zip(streams, spellings, strict=True):
        stream.classify(1, 0, when)
    assert len(set(map(dumps, streams))) == 1


def test_without_times_the_wall_clock_counts():
    brief, lasting = Stream(NearestMean(), ttl=0.01), Stream(NearestMean(), ttl=3600)
    brief.classify(1, 0)
    lasting.classify(1, 0)
    time.sleep(0.03)
    assert (brief.stats.dropped, brief.label(1, "a")) == (1, Outcome.UNKNOWN)
    assert lasting.label(1, "a") is Outcome.WRONG


def test_an_event_ages_from_the_clock_at_its_arrival():
    stream = Stream(NearestMean(), ttl=10)
    for id, when in enumerate([100, 50, 104, 0, 111]):
        stream.classify(id, 0, when)
    assert stream.stats.dropped == 2
    assert [stream.label(id, "a") is Outcome.UNKNOWN for id in range(5)] == [True, True, False, False, False]


@pytest.mark.parametrize("ahead", [7200, 1.7e12])
def test_one_sender_whose_clock_runs_ahead_does_not_stop_the_others(ahead):
    fleet = Fleet(NearestMean(), ttl=3600)
    for id in range(3000):
        fleet.classify(id % 100, id, 0, 1.7e9 + id + ahead * (id % 100 == 0))
        fleet.label(id, "a")
    assert (fleet.stats.unknown, fleet.stats.dropped) == (0, 0)


def test_events_of_evicted_keys_are_dropped_once():
    fleet = Fleet(NearestMean(), ttl=10, max_keys=10, capacity=50)
    for id in range(1100):
        fleet.classify(min(id, 980), id, 0, 0)
    fleet.classify(980, "later", 0, 99)
    assert (fleet.stats.pending, fleet.stats.dropped) == (1, 1100)
    assert loads(dumps(fleet)).stats == fleet.stats


@pytest.mark.parametrize("reload", [False, True])
def test_self_training_notices_that_the_model_was_trained_directly(reload):
    stream = Stream(NearestMean(1), self_train=True)
    stream.model.update_many([0, 10], ["a", "b"])
    assert stream.classify(0, 0) == "a"
    stream.model.update(-1, "b")
    stream.model.update(10, "a")
    assert (loads(dumps(stream)) if reload else stream).classify(1, 0) == "b"


@pytest.mark.parametrize("cls", [Stream, Fleet])
def test_options_cannot_seem_to_change(cls):
    with pytest.raises(AttributeError, match="ttl"):
        cls(NearestMean()).ttl = 5


def test_recent_accuracy_follows_the_latest_labels():
    stream = Stream(NearestMean())
    assert (stream.stats.accuracy, stream.stats.recent_accuracy) == (None, None)
    stream.model.update(0, "a")
    for id in range(3300):
        stream.classify(id, 0)
    for id in range(3000):
        stream.label(id, "a")
    assert stream.stats.recent_accuracy == 1
    for id in range(3000, 3300):
        stream.label(id, "b")
    assert (stream.stats.accuracy, stream.stats.recent_accuracy) == pytest.approx((3000 / 3300, 0.99**300))
    with pytest.raises(dataclasses.FrozenInstanceError):
        stream.stats.events = 0


@pytest.mark.parametrize(
    "options",
    [
        {"capacity": 0},
        {"capacity": 10**10},
        {"capacity": 1.5},
        {"ttl": 0},
        {"ttl": "1h"},
        {"ttl": math.nan},
        {"self_train": "no"},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Stream(AntiBayes(), **options)


@pytest.mark.parametrize("when", [math.nan, math.inf, "noon", np.datetime64("NaT", "s"), timedelta(1)])
def test_a_bad_time_changes_nothing(when):
    stream = Stream(AntiBayes())
    with pytest.raises((TypeError, ValueError), match="time"):
        stream.classify(1, 0, when)
    assert dumps(stream) == dumps(Stream(AntiBayes()))


@pytest.mark.parametrize("delay", [1, 5, 9])
def test_self_training_is_section_6_while_the_replay_keeps_up(delay):
    x, y = synthetic.jump(400)
    guesses, confirmed = by_stream(Stream(NearestMean(0.5), self_train=True), x, y, delay), NearestMean(0.5)
    for i in range(delay, len(y)):
        confirmed.update(x[i - delay], y[i - delay])
        ahead = loads(dumps(confirmed))
        for j in range(i - delay + 1, i):
            ahead.update(x[j], ahead.classify(x[j]))
        assert guesses[i] == ahead.classify(x[i])


def test_self_training_helps_and_leaves_the_model_to_true_labels():
    x, y = synthetic.jump(30_000)
    models = NearestMean(0.5), NearestMean(0.5)
    waiting, training = (evaluate(model, x, y, delay=30, self_train=model is models[1]).accuracy for model in models)
    assert training > waiting + 0.03
    assert dumps(models[0]) == dumps(models[1])


@pytest.mark.parametrize("make", [NearestMean, AntiBayes, AutoClassifier])
def test_self_training_follows_drift_after_the_labels_stop(make):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    X = rng.normal(size=(len(y), 2)) + 5 * y[:, None] + np.linspace(0, 40, len(y))[:, None]
    guesses = evaluate(make(), X, [*y[:50], *[None] * (len(y) - 50)], self_train=True).predictions
    assert np.mean(guesses[50:] == y[50:]) > 0.99


def test_wrong_guesses_are_undone_when_their_labels_come():
    stream = Stream(NearestMean(0.5), self_train=True)
    stream.model.update_many([0, 10], ["low", "high"])
    assert {stream.classify(id, 4) for id in range(100)} == {"low"}
    for id in range(100):
        stream.label(id, "high")
    assert stream.classify("next", 4) == "high"
