import math
import zlib

import numpy as np
import pytest
from catalogue import CASES

import quantab


def labelled(rows, share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    return (rng.normal(size=(rows, 2)) + y[:, None] * [2, 1]).tolist(), y.tolist()


def play(stream, X, y, delay=10, labels=lambda i: True):
    """Gives the answers. Ids go on from the stream's earlier events."""
    first, answers = stream.stats.events, []
    for i, x in enumerate(X):
        answers.append(stream.predict(first + i, x))
        if i >= delay and labels(i - delay):
            stream.label(first + i - delay, y[i - delay])
    return answers


def kinds(stream):
    return [alarm.kind for alarm in stream.health.alarms if alarm.field is None]


def test_health_is_empty_at_first_and_absent_without_a_monitor():
    stream = quantab.Stream(quantab.AntiBayes())
    with pytest.raises(AttributeError, match="monitor=True"):
        _ = stream.health
    before = quantab.dumps(stream)
    stream.set_monitor(True)
    assert not any(value for name, value in vars(stream.health).items() if name != "label_delay_unit")
    stream.set_monitor(False)
    assert quantab.dumps(stream) == before
    with pytest.raises(TypeError, match="monitor must be True or False"):
        quantab.Fleet(quantab.AntiBayes(), monitor="yes")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_monitor_changes_no_answer(case):
    X, y = case.sample(300)
    plain, watched = (quantab.Stream(case.make(), capacity=25, self_train=True, monitor=on) for on in (False, True))
    for i, x in enumerate(X):
        assert plain.classify(i, x) == watched.classify(i, x)
        assert plain.label(i - 9, y[i - 9]) == watched.label(i - 9, y[i - 9])
    assert plain.stats == watched.stats


@pytest.mark.parametrize("share", [0.5, 0.02])
@pytest.mark.parametrize("make", [quantab.EventClassifier, quantab.AutoClassifier, quantab.AntiBayes])
def test_scores_and_the_expected_accuracy_are_those_of_a_steady_stream(make, share):
    (X, y), stream = labelled(30_000, share), quantab.Stream(make(), monitor=True)
    play(stream, X[:10_000], y[:10_000])
    promised = stream.health.expected_accuracy
    answers, y, health = play(stream, X[10_000:], y[10_000:]), np.array(y[10_000:]), stream.health
    guesses, chances = np.array([a.label for a in answers]), np.array([a.probabilities[1] for a in answers])
    ranks = np.searchsorted(np.sort(chances[y == 0]), chances[y == 1])
    assert promised == pytest.approx(np.mean(guesses == y), abs=0.02)
    assert health.log_loss == pytest.approx(-np.log(np.where(y, chances, 1 - chances)).mean(), rel=0.15)
    assert health.auc == pytest.approx(ranks.mean() / np.sum(y == 0), abs=0.03)
    assert health.recall[1] == pytest.approx(guesses[y == 1].mean(), abs=0.1)
    assert health.precision[1] == pytest.approx(y[guesses == 1].mean(), abs=0.15)
    assert health.alarms == []


def test_scores_count_weights_and_forget_a_dropped_class():
    model = quantab.EventClassifier()
    model.update_many([{}] * 100, ["a", "a", "a", "b"] * 25)
    stream = quantab.Stream(model, monitor=True)
    answers = [stream.predict(i, {}) for i in range(2)]
    stream.label(0, "a", weight=9)
    stream.label(1, "b")
    losses = [-math.log(answer.probabilities[label]) for answer, label in zip(answers, "ab", strict=True)]
    assert stream.health.log_loss == pytest.approx(np.average(losses, weights=[9, 1]), rel=0.01)
    assert (stream.health.precision, stream.health.recall) == ({"a": pytest.approx(0.9, abs=0.01)}, {"a": 1, "b": 0})
    stream.drop_class("b")
    assert stream.health.recall == {"a": 1}


def test_a_rare_class_that_can_no_longer_be_found_is_worse_though_accuracy_stays():
    (X, y), stream = labelled(40_000, 0.02), quantab.Stream(quantab.EventClassifier(), monitor=True)
    play(stream, X[:20_000], y[:20_000])
    play(stream, [[0.0, 0.0]] * 5000, y[20_000:25_000])
    assert (kinds(stream), stream.stats.recent_accuracy > 0.9) == (["worse"], True)
    play(stream, X[25_000:], y[25_000:])
    assert stream.health.alarms == []


def test_with_a_default_label_an_event_is_scored_at_its_ttl_and_its_delay_at_once():
    stream = quantab.Stream(quantab.EventClassifier(), classes=[0, 1], default_label=0, ttl=100, monitor=True)
    stream.model.update({}, 0)
    for i in range(50):
        stream.classify(i, {"x": i}, i)
    stream.label(7, 1, time=57)
    assert (stream.health.log_loss, stream.health.label_delay[0.5]) == (None, 50)
    stream.advance(200)
    assert set(stream.health.recall) == {0, 1}


@pytest.mark.parametrize(
    ("ttl", "timed", "unit"), [(None, False, "events"), (None, True, "seconds"), (1e4, True, "seconds")]
)
def test_label_delays(ttl, timed, unit):
    fleet, scale = quantab.Fleet(quantab.AntiBayes(), ttl=ttl, monitor=True), 60 if timed else 1
    for i in range(2000):
        fleet.classify(i % 3, i, 1.0, i * scale if timed else None)
        if i >= 90:
            fleet.label(i - (90 if i % 5 == 0 else 20), "a")
    assert fleet.health.label_delay == {0.5: 20 * scale, 0.9: 90 * scale, 0.99: 90 * scale}
    assert fleet.health.label_delay_unit == unit


def test_labels_that_stop_raise_an_alarm_until_they_come_again():
    (X, y), stream = labelled(1500), quantab.Stream(quantab.AntiBayes(), monitor=True)
    play(stream, X, y)
    play(stream, X, y, labels=lambda i: False)
    assert kinds(stream) == ["no_labels"]
    play(stream, X[:20], y)
    assert kinds(stream) == []


@pytest.mark.parametrize("nightly", [False, True], ids=["one in a thousand", "in batches"])
def test_labels_that_are_always_sparse_raise_nothing(nightly):
    stream, rng = quantab.Stream(quantab.AntiBayes(), capacity=6000, monitor=True), np.random.default_rng(0)
    for i, chance in enumerate(rng.random(60_000).tolist()):
        stream.classify(i, chance)
        for id in range(i - 4999, i + 1, 9) if nightly and i % 5000 == 4999 else [i] * (not nightly and chance < 0.001):
            stream.label(id, "a")
        assert i % 250 or kinds(stream) == []


@pytest.mark.parametrize("options", [{}, {"ttl": 1e6}])
def test_too_small_a_capacity_is_dropping_until_it_is_raised(options):
    (X, y), stream = labelled(2000), quantab.Stream(quantab.AntiBayes(), capacity=50, monitor=True, **options)
    play(stream, X, y, delay=100)
    assert kinds(stream) == ["dropping"]
    assert "capacity" in stream.health.alarms[0].message
    stream.resize(capacity=10_000)
    play(stream, X, y, delay=100)
    assert kinds(stream) == []


def test_a_refused_call_leaves_the_monitor_as_it_was():
    stream = quantab.Stream(quantab.EventClassifier(), classes=[0, 1], monitor=True)
    stream.classify(0, {"amount": 1})
    before = quantab.dumps(stream)
    for call in (lambda: stream.classify(1, {"new": 1, "amount": "x"}), lambda: stream.label(0, 2)):
        with pytest.raises((TypeError, ValueError)):
            call()
    stream.classify(0, {"amount": 1})
    assert quantab.dumps(stream) == before


def test_more_classes_than_are_watched_still_count_in_the_log_loss():
    model = quantab.NearestMean()
    model.update_many(np.zeros(300), range(300))
    stream = quantab.Stream(model, monitor=True)
    play(stream, [0.0] * 300, range(300), delay=0)
    assert (len(stream.health.recall), stream.health.log_loss) == (256, pytest.approx(math.log(300), rel=0.01))


def test_a_forged_monitor_is_refused_or_harmless():
    stream, rng = quantab.Stream(quantab.NearestMean(), capacity=5, monitor=True), np.random.default_rng(0)
    X, y = labelled(300)
    play(stream, X, y, delay=2)
    data, saved, refused = quantab.dumps(stream), stream._export().state["monitor"], 0
    start = data.index(saved)
    counts = [place for place in range(0, len(saved) - 8) if saved[place : place + 8] == np.float64(300).tobytes()]
    for place in [*counts * 4, *range(0, 128, 8), *rng.integers(len(saved) - 8, size=100)]:
        forged = bytearray(data[:-4])
        forged[start + place : start + place + 8] = rng.choice([-1, 0, 1e308, -1e308, np.nan]).tobytes()
        try:
            loaded = quantab.loads(forged + zlib.crc32(forged).to_bytes(4, "little"))
        except quantab.SnapshotError:
            refused += 1
        else:
            play(loaded, X[:70], y, delay=2)
            assert len(loaded.health.fields) >= 2
    assert refused
