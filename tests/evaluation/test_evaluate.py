import math
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantab import AntiBayes, NearestMean, dumps, evaluate, loads, synthetic
from quantab.evaluation._replay import Replay


def plain_replay(X, y, times, arrivals, keys=None):
    """Gives the guesses, the scored rows and the baselines' hits."""
    keys = keys or [0] * len(y)
    models, known = {key: NearestMean(0.5) for key in keys}, {key: [] for key in keys}
    guesses, scored, hits, due = [], [], Counter(majority=0, last_label=0), []
    for i, key in enumerate(keys):
        for j in sorted((j for j in due if arrivals[j] <= times[i]), key=lambda j: (arrivals[j], j)):
            models[keys[j]].update(X[j], y[j])
            known[keys[j]].append(y[j])
            due.remove(j)
        guesses.append(models[key].classify(X[i]))
        if y[i] is not None:
            due.append(i)
            scored += [i] * any(known.values())
            if labels := known[key]:
                most = max(map(labels.count, labels))
                majority = next(label for n, label in enumerate(labels) if labels[: n + 1].count(label) == most)
                hits.update(majority=majority == y[i], last_label=labels[-1] == y[i])
    return guesses, scored, hits


def check(report, y, guesses, scored, hits):
    assert (report.predictions, report.scored, report.rows) == (guesses, len(scored), len(y))
    assert report.accuracy == (sum(guesses[i] == y[i] for i in scored) / len(scored) if scored else None)
    assert report.baselines == {name: count / len(scored) if scored else None for name, count in hits.items()}


rows = st.lists(
    st.tuples(
        st.integers(0, 9),
        st.sampled_from(["a", "b", 3, None]),
        st.integers(0, 2),
        st.integers(0, 12),
        st.integers(0, 2),
    ),
    min_size=1,
    max_size=60,
)


@given(rows=rows, delay=st.integers(0, 8), keyed=st.booleans())
def test_every_kind_of_delay_matches_a_plain_replay(rows, delay, keyed):
    X, y, waits, lags, keys = map(list, zip(*rows, strict=True))
    keys, numbers, times = keys if keyed else None, np.arange(len(y)), np.cumsum(waits) - 20
    for options, clock, arrivals in [
        ({"delay": delay}, numbers, numbers + delay),
        ({"delay": delay, "times": times}, times, times + delay),
        ({"label_times": times + lags, "times": times}, times, times + lags),
    ]:
        check(evaluate(NearestMean(0.5), X, y, keys=keys, **options), y, *plain_replay(X, y, clock, arrivals, keys))


@given(
    rows=rows,
    cuts=st.lists(st.integers(0, 60), max_size=3),
    timing=st.sampled_from(["rows", "times", "label_times"]),
    keyed=st.booleans(),
    self_train=st.booleans(),
)
def test_chunks_and_snapshots_between_them_change_nothing(rows, cuts, timing, keyed, self_train):
    X, y, waits, lags, keys = map(list, zip(*rows, strict=True))
    times = np.cumsum(waits)

    def feed(replay, part):
        guesses = replay.play(X[part], y[part], times=times[part], label_times=(times + lags)[part], keys=keys[part])
        return [guesses.names[code] for code in guesses.codes]

    delay = 1 if timing == "label_times" else 3
    whole = Replay(AntiBayes(), delay=delay, timing=timing, keyed=keyed, self_train=self_train)
    cut, guesses = loads(dumps(whole)), []
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        guesses += feed(cut, slice(start, stop))
        cut = loads(dumps(cut))
    assert guesses == feed(whole, slice(None))
    assert dumps(cut) == dumps(whole)
    cut.finish()
    assert cut.due == 0


@pytest.mark.parametrize("delay", [1, 7, 90])
@pytest.mark.parametrize(("make", "features"), [(AntiBayes, 1), (AntiBayes, 3), (NearestMean, 1)])
@pytest.mark.parametrize("seed", range(4))
def test_the_short_cut_through_long_chunks_gives_what_queueing_does(seed, make, features, delay):
    rng = np.random.default_rng(seed)
    classes = rng.integers(1 + np.searchsorted([60 * seed, 700, 1300], np.arange(1500), "right"))  # some come late
    X = (classes[:, None] + rng.standard_cauchy((1500, features))).round(seed)  # spikes and ties
    y = [None if unlabelled else label for label, unlabelled in zip(classes, rng.random(1500) < 0.1, strict=True)]
    queued_model = make()
    queued = evaluate(queued_model, X, y, times=np.arange(1500), delay=delay)
    replay = Replay(make(), delay=delay)
    parts = [replay.play(X[part], y[part]) for part in (slice(500), slice(500, 520), slice(520, None))]
    replay.finish()
    assert [part.names[code] for part in parts for code in part.codes] == queued.predictions
    assert (replay.report().confusion, replay.report().baselines) == (queued.confusion, queued.baselines)
    assert dumps(replay.model) == dumps(queued_model)


@pytest.mark.parametrize("delay", [1, 7])
def test_no_guess_depends_on_a_label_that_has_not_arrived(delay):
    x, y = synthetic.jump(300)
    guesses = evaluate(NearestMean(1), x, y, delay=delay).predictions
    y[200:] = 5
    changed = evaluate(NearestMean(1), x, y, delay=delay).predictions
    assert changed[: 200 + delay] == guesses[: 200 + delay]
    assert 5 in changed


def test_labels_still_due_are_learned_at_the_end():
    model = NearestMean()
    report = evaluate(model, [1, 2, 3], ["a", math.nan, "c"], delay=10**9)
    assert (model.classes, report.predictions, report.scored, report.accuracy) == (("a", "c"), [None] * 3, 0, None)


def test_no_rows_is_an_empty_report():
    assert repr(evaluate(AntiBayes(), [], [])) == "Report: 0 of 0 rows scored"


def test_the_scores_match_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    x, y = synthetic.jump(2000, classes=4)
    report = evaluate(AntiBayes(), x, y, delay=30)
    truths, guesses = y[30:], report.predictions[30:]
    assert report.kappa == pytest.approx(metrics.cohen_kappa_score(truths, guesses))
    assert report.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truths, guesses))
    assert [report.precision[k] for k in range(4)] == pytest.approx(
        metrics.precision_score(truths, guesses, average=None)
    )
    assert [report.recall[k] for k in range(4)] == pytest.approx(metrics.recall_score(truths, guesses, average=None))
    assert [[report.confusion[i][j] for j in range(4)] for i in range(4)] == metrics.confusion_matrix(
        truths, guesses
    ).tolist()


def test_no_answer_counts_as_wrong():
    report = evaluate(NearestMean(), [0, 0, 0], ["a"] * 3, keys=["p", "q", "p"])
    assert (report.accuracy, report.confusion) == (0.5, {"a": {"a": 1, None: 1}})


def test_a_label_due_at_the_very_time_of_a_row_is_known_to_it():
    start = np.datetime64("2024-01-01T00:00:00.100", "ms")
    times = start + np.arange(0, 3000, 100)
    x, y = np.zeros(30), range(30)
    expected = evaluate(NearestMean(), x, y, delay=3).scored
    naive = times.astype(datetime).tolist()
    for spelling in (times, times.astype("M8[ns]"), naive, [time.replace(tzinfo=UTC) for time in naive]):
        for delay in (0.3, timedelta(milliseconds=300), np.timedelta64(300, "ms")):
            assert evaluate(NearestMean(), x, y, times=spelling, delay=delay).scored == expected
    days = [date(2024, 1, 1) + timedelta(day) for day in range(30)]
    assert evaluate(NearestMean(), x, y, times=days, delay=timedelta(3)).scored == expected


def test_times_too_large_for_a_float_stay_exact():
    times = 1_700_000_000_000_000_000 + 10 * np.arange(6)
    for spelling in (times, times.tolist(), times.astype("u8")):
        assert evaluate(NearestMean(), np.zeros(6), [0] * 6, times=spelling, delay=20.5).scored == 3
        assert evaluate(NearestMean(), np.zeros(6), [0] * 6, times=spelling, label_times=times + 20).scored == 4
    assert evaluate(NearestMean(), np.zeros(6), [0] * 6, times=times.view("M8[ns]"), delay=1e300).scored == 0


DAYS = np.arange("2024-01-01", "2024-01-04", dtype="M8[D]")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": [1, 3, 2]}, "row 2.*backwards"),
        ({"times": DAYS[[1, 0, 2]]}, "row 1.*backwards.*2024-01-01"),
        ({"times": [1, math.nan, 2]}, "row 1"),
        ({"times": [1, "2", 3]}, "row 1"),
        ({"times": DAYS - np.timedelta64(200_000, "D")}, "row 0.*1678"),
        ({"times": 2**60 - np.arange(3)}, "row 1.*backwards"),
        ({"times": 1.7e12 + np.arange(3), "delay": timedelta(minutes=90)}, "timedelta.*seconds"),
        ({"times": [1, 2]}, "times has 2"),
        ({"times": [1, 2, 3], "delay": -1}, "delay"),
        ({"times": [1, 2, 3], "label_times": [1, 1, 3]}, "row 1.*before"),
        ({"times": [1, 2, 3], "label_times": [1, None, 3]}, "row 1"),
        ({"times": [1, 2, 3], "label_times": DAYS}, "both"),
        ({"times": [1, 2, 3], "label_times": [1, 2, 3], "delay": 5}, "not both"),
        ({"label_times": [1, 2, 3]}, "needs times"),
        ({"delay": timedelta(1)}, "needs times"),
        ({"delay": -1}, "delay"),
        ({"delay": 1.5}, "delay"),
        ({"keys": [1, 2]}, "keys has 2"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_model_alone(options, message):
    model = AntiBayes()
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(model, [1, 2, 3], ["a", "b", "a"], **options)
    assert dumps(model) == dumps(AntiBayes())


def test_a_report_shows_labels_as_text():
    report = evaluate(NearestMean(), [0, 9] * 50, ["<b>$x$", 1] * 50)
    assert "'<b>$x$'" in repr(report)
    assert "&lt;b&gt;$x$" in report._repr_html_()
    assert "0.990" in repr(report)


def test_a_report_plots_its_rolling_accuracy():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = evaluate(NearestMean(), [0, 9] * 500, ["a", "b"] * 500).plot(figure.subplots())
    model, majority, last_label = (line.get_ydata()[-1] for line in ax.lines)
    assert (model, majority, last_label) == pytest.approx((1, 0.5, 0), abs=0.01)
