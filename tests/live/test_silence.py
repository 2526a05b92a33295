"""Only the rare class is ever reported, and silence is the other."""

import numpy as np
import pytest

import quantab
from quantab import EventClassifier, Fleet, NearestMean, Outcome, Stream, dumps, evaluate

TTL = 2000


def payments(n, rate=0.03, seed=0):
    """X, y, and when each positive is reported."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < rate
    X = rng.normal(size=(n, 2)) + 1.5 * y[:, None]
    return X, y.astype(int), np.where(y, np.arange(n) + np.minimum(rng.exponential(TTL / 8, n), TTL), np.nan)


def from_reports(model, X, y, reported, **options):
    stream = Stream(model, classes=[0, 1], default_label=0, ttl=TTL, **options)
    labels = np.where(y, 1, np.nan)
    return stream, evaluate(stream, X, labels, times=np.arange(len(y)), label_times=reported, probabilities=True)


@pytest.mark.parametrize("make", [quantab.AutoClassifier, quantab.AntiBayes, quantab.NaiveBayes, quantab.ConceptPool])
def test_a_model_of_numbers_learns_exactly_what_full_labels_at_ttl_would_teach(make):
    X, y, reported = payments(6000)
    _, report = from_reports(make(), X, y, reported)
    assert report.predictions == evaluate(make(), X, y, delay=TTL + 1).predictions


def test_a_text_model_learns_from_silence_too():
    stream = Stream(quantab.TextClassifier(), default_label="other", ttl=5)
    for i in range(200):
        stream.classify(i, "flood in town" if i % 4 == 0 else "a nice lunch", i)
        if i % 4 == 0:
            stream.label(i, "crisis")
    assert (stream.model.classify("flood"), stream.model.classify("lunch")) == ("crisis", "other")


@pytest.mark.parametrize("rate", [0.02, 0.6])
def test_an_event_classifier_is_calibrated_on_reports_alone(rate):
    X, y, reported = payments(40_000, rate)
    _, report = from_reports(EventClassifier(), X, y, reported)
    assert report.probabilities[10_000:, 1].mean() == pytest.approx(y[10_000:].mean(), rel=0.1)
    assert report.log_loss < 1.03 * evaluate(EventClassifier(), X, y, delay=TTL, probabilities=True).log_loss


def test_an_event_classifier_learns_from_a_report_at_once():
    stream = Stream(EventClassifier(), classes=[0, 1], default_label=0, ttl=10_000)
    rng, risks = np.random.default_rng(0), []
    for i in range(30_000):
        terminal = int(rng.integers(50))
        risks.append((terminal, stream.predict(i, {"terminal": f"T{terminal}"}, i).probabilities[1]))
        if rng.random() < (0.8 if i > 27_000 and terminal == 7 else 0.01):
            stream.label(i, 1, time=i)
    assert min(risk for terminal, risk in risks[-500:] if terminal == 7) > 0.3


def test_live_scores_do_not_lean_toward_the_early_reports():
    X, y, reported = payments(10_000)
    stream, report = from_reports(NearestMean(), X, y, reported)
    settled, stats = len(y) - TTL - 1, stream.stats
    assert (stats.pending, stats.defaulted) == (TTL + 1, settled - y[:settled].sum())
    assert stats.correct == sum(guess == truth for guess, truth in zip(report.predictions[:settled], y, strict=False))


@pytest.mark.parametrize("capacity", [150, 1200])
def test_events_that_capacity_pushes_out_are_dropped_and_bias_nothing(capacity):
    X, y, reported = payments(60_000, 0.05)
    with pytest.warns(UserWarning, match="raise capacity"):
        stream, report = from_reports(EventClassifier(), X, y, reported, capacity=capacity)
    assert (stream.stats.defaulted, stream.stats.dropped) == (0, len(y) - capacity)
    assert report.probabilities[20_000:, 1].mean() == pytest.approx(0.05, rel=0.15)
    with pytest.warns(UserWarning, match="raise capacity"):
        assert (
            from_reports(NearestMean(), X[:5000], y[:5000], reported[:5000], capacity=capacity)[0].model.classes == ()
        )


def test_a_report_after_the_ttl_is_late_and_counted():
    stream = Stream(NearestMean(), default_label="ok", ttl=10)
    for id in range(3):
        stream.classify(id, 0, 0)
    assert stream.label(0, "bad", time=10) is Outcome.WRONG
    assert stream.label(1, "bad", time=11) is Outcome.LATE
    stream.advance(10_000)
    assert [stream.label(id, "bad") for id in range(4)] == ["duplicate", "late", "late", "unknown"]
    assert (stream.stats.late, stream.stats.defaulted, stream.stats.wrong) == (3, 2, 3)


def test_a_backlog_drains_in_order_a_little_at_a_time_and_the_stats_do_not_wait():
    stream = Stream(NearestMean(1), default_label="ok", ttl=10)
    for id in range(1000):
        stream.classify(id, id, 0)
    learned = []
    for id in range(3):
        stream.classify(f"later {id}", 0, 20)
        learned.append(stream.model.mean("ok"))
    assert (learned, stream.stats.defaulted, stream.stats.pending) == ([15, 31, 47], 1000, 3)
    stats = stream.stats
    stream.advance(20)
    assert (stream.model.mean("ok"), stream.stats) == (999, stats)


def test_settled_ids_are_not_kept_for_ever():
    stream = Stream(NearestMean(), default_label="ok", ttl=10, capacity=10**9)
    for id in range(150_000):
        stream.classify(id, 0.0, id)
    assert (stream.label(49_000, "bad"), stream.label(51_000, "bad")) == (Outcome.UNKNOWN, Outcome.LATE)


def test_each_key_of_a_fleet_learns_from_silence_as_its_own_stream_would():
    X, y, _ = payments(3000, 0.2)
    options = {"classes": [0, 1], "default_label": 0, "ttl": 60}
    fleet, streams = Fleet(EventClassifier(), **options), [Stream(EventClassifier(), **options) for _ in range(3)]
    for i, x in enumerate(X):
        assert fleet.predict(i % 3, i, x, i) == streams[i % 3].predict(i, x, i)
        if (id := i - i * 7 % 40) >= 0 and y[id]:
            assert fleet.label(id, 1, time=i) is streams[id % 3].label(id, 1, time=i)
    for subject in fleet, *streams:
        subject.advance(4000)
    assert [dumps(fleet[key]) for key in range(3)] == [dumps(stream.model) for stream in streams]


@pytest.mark.parametrize("silent", [False, True])
def test_one_negative_in_ten_at_weight_ten_keeps_the_true_rate(silent):
    """The model follows the recent rate, so one instant of it is a noisy measure: it is asked all along the way."""
    X, y, reported = payments(150_000, 0.02)
    kept = (y == 1) | (np.arange(len(y)) % 10 == 0)
    stream = Stream(EventClassifier(), classes=[0, 1], **{"default_label": 0, "ttl": TTL} if silent else {})
    timing = {"label_times": reported[kept]} if silent else {"delay": 100}
    weights = np.where(y[kept], 1, 10)
    report = evaluate(
        stream, X[kept], y[kept], times=np.flatnonzero(kept), weights=weights, probabilities=True, **timing
    )
    for part in np.array_split(np.arange(2000, kept.sum()), 3):
        assert np.average(report.probabilities[part, 1], weights=weights[part]) == pytest.approx(0.02, rel=0.15)


def test_the_default_class_cannot_be_locked_out():
    model = quantab.NearestMean()
    model.update_many([0] * 4094, range(4094))  # two places are left
    stream = Stream(model, default_label="ok", ttl=5)
    for id, label in enumerate(["spam", "Spam", None]):
        stream.classify(id, 1.0, 0)
        if label:
            stream.label(id, label)
    with pytest.warns(UserWarning, match="refused an event"):
        stream.advance(9)
    assert (stream.model.classes[4094:], stream.stats.dropped) == (("spam", "ok"), 1)
