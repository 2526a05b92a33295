"""History into a Stream or Fleet, which then goes into service."""

import numpy as np
import pytest
from catalogue import every_model

from quantab import AntiBayes, EventClassifier, Fleet, NearestMean, Outcome, Stream, dumps, evaluate, loads
from quantab.evaluation._live_replay import LiveReplay
from quantab.evaluation._replay import Replay
from quantab.snapshot._kinds import rebuild


def history(case, n=300):
    X, y = case.sample(n)
    rng = np.random.default_rng(0)
    times = np.sort(rng.integers(200, size=n))
    y[::7] = [None] * len(y[::7])
    return X, y, times, times + rng.integers(30, size=n), rng.integers(3, size=n)


@every_model
@pytest.mark.parametrize("keyed", [False, True])
def test_a_live_object_without_limits_answers_as_its_model_does(case, keyed):
    X, y, times, label_times, keys = history(case)
    for timing in ({"delay": 9}, {"times": times, "delay": 5}, {"times": times, "label_times": label_times}):
        options = {"keys": keys if keyed else None, "probabilities": True, **timing}
        live = evaluate((Fleet if keyed else Stream)(case.make()), X, y, **options)
        plain = evaluate(case.make(), X, y, **options)
        assert (live.predictions, repr(live)) == (plain.predictions, repr(plain))


@every_model
@pytest.mark.filterwarnings("ignore:events are dropped")
@pytest.mark.parametrize("options", [{"ttl": 20, "capacity": 25}, {"ttl": 20, "default_label": "a"}], ids=repr)
def test_it_is_the_calls_that_a_service_would_have_made(case, options):
    X, y, times, label_times, _ = history(case)
    replayed, served, guesses = Stream(case.make(), **options), Stream(case.make(), **options), []
    report = evaluate(replayed, X, y, times=times, label_times=label_times, ids=[f"id {i}" for i in range(len(y))])
    due = []
    for i in range(len(y) + 1):
        due.sort()
        while due and due[0][0] <= times[min(i, len(y) - 1)]:
            when, row = due.pop(0)
            served.label(f"id {row}", y[row], time=when)
        if i < len(y):
            guesses.append(served.classify(f"id {i}", X[i], times[i]))
            due += [(label_times[i], i)] * (y[i] is not None)
    served.advance()
    assert (report.predictions, dumps(replayed)) == (guesses, dumps(served))
    assert replayed.label(f"id {due[-1][1]}", "a") in (Outcome.CORRECT, Outcome.WRONG)


@every_model
def test_a_replay_cut_into_saved_chunks_is_the_same(case):
    X, y, times, label_times, keys = history(case)
    whole, cut = (LiveReplay(Fleet(case.make(), ttl=20, default_label="a"), timing="label_times") for _ in "ab")

    def play(replay, rows):
        guesses = replay.play(X[rows], y[rows], times=times[rows], label_times=label_times[rows], keys=keys[rows])
        return [guesses.names[code] for code in guesses.codes]

    guesses = []
    for start in range(0, len(y), 37):
        cut = loads(dumps(cut))
        guesses += play(cut, slice(start, start + 37))
    assert (guesses, dumps(cut)) == (play(whole, slice(None)), dumps(whole))


@every_model
@pytest.mark.parametrize("keyed", [False, True])
def test_a_plain_replay_can_go_live_with_its_labels_still_due(case, keyed):
    X, y = case.sample(200)
    keys = [i % 2 for i in range(200)] if keyed else None
    replay, expected = Replay(case.make(), delay=9, keyed=keyed), (Fleet if keyed else Stream)(case.make())
    replay.play(X, y, keys=keys)
    evaluate(expected, X, y, delay=9, keys=keys, ids=range(1, 201))
    live = rebuild(replay.export_as_live())
    assert live.stats.pending == 9
    assert [live.label(i + 1, y[i]) for i in range(191, 200)] == [expected.label(i + 1, y[i]) for i in range(191, 200)]
    assert dumps(live[0] if keyed else live.model) == dumps(expected[0] if keyed else expected.model)


def test_under_a_default_label_a_row_without_one_is_scored_as_that_class():
    stream = Stream(NearestMean(), default_label="ok", ttl=2)
    report = evaluate(stream, [0, 9] * 10, [None, "bad"] * 10, times=range(20), label_times=range(20))
    assert (report.confusion["ok"]["ok"], report.recall["bad"]) == (8, pytest.approx(8 / 9))


@pytest.mark.parametrize(
    ("live", "X", "y", "options", "message"),
    [
        (Stream(AntiBayes(), classes=["a", "b"]), [1, 2], "a c", {}, "'c' is not one of"),
        (Stream(AntiBayes(method="dumiqe")), [1, 1, -1, 1], "a a b a", {}, "shift"),
        (Stream(AntiBayes()), [1, np.inf], "a a", {}, "row 1"),
        (Stream(AntiBayes()), [1, 1], "a a", {"ids": [1, None]}, "id must be"),
        (Stream(AntiBayes()), [1, 1], "a a", {"ids": [1]}, "ids has 1"),
        (Stream(AntiBayes()), [1, 1, 1], "a a", {}, "3 rows"),
        (Stream(AntiBayes()), [1, 1], "a a", {"keys": [1, 2]}, "not a Stream"),
        (Stream(AntiBayes()), [1, 1], "a a", {"self_train": True}, "to the Stream"),
        (Stream(AntiBayes(), ttl=1, default_label="a"), [1, 1], "a a", {}, "needs times"),
        (Stream(EventClassifier()), [{"a": 1}, {"a": "b"}], "a a", {}, "row 1.*categories"),
        (Fleet(EventClassifier()), [{"a": 1}, {"a": "b"}, {"a": "b"}], "a a a", {"keys": [1, 2, 1]}, "row 2"),
        (Fleet(AntiBayes()), [1, 1], "a a", {}, "needs keys"),
        (AntiBayes(), [1, 1], "a a", {"ids": [1, 2]}, "ids need"),
    ],
)  # fmt: skip
def test_a_refused_history_changes_nothing(live, X, y, options, message):
    before = dumps(live)
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(live, X, y.split(), **options)
    assert dumps(live) == before
