import numpy as np
import pytest

from quantab import AntiBayes, EventClassifier, NaiveBayes, Stream, TextClassifier, evaluate, synthetic
from quantab.evaluation._replay import Replay
from quantab.evaluation._scorecard import Scorecard


@pytest.mark.parametrize("make", [EventClassifier, NaiveBayes, lambda: Stream(AntiBayes())])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_scores_agree_with_scikit_learn(make, classes):
    metrics = pytest.importorskip("sklearn.metrics")
    x, y = synthetic.jump(1500, classes=classes, period=700)
    known = np.where(np.arange(len(y)) % 9, y, np.nan)
    report = evaluate(make(), np.round(x), known, delay=20, probabilities=True)
    scored = ~np.isnan(known) & ~np.isnan(report.probabilities[:, 0])
    truths, table = y[scored], report.probabilities[scored]
    assert (report.classes, scored.sum()) == (tuple(range(classes)), report.scored)
    assert report.log_loss == pytest.approx(metrics.log_loss(truths, table))
    assert report.auc == pytest.approx(
        metrics.roc_auc_score(truths, table[:, 1] if classes == 2 else table, multi_class="ovr")
    )
    assert report.average_precision == pytest.approx(
        {k: metrics.average_precision_score(truths == k, table[:, k]) for k in range(classes)}
    )


@pytest.mark.parametrize("make", [AntiBayes, lambda: Stream(AntiBayes())])
def test_the_baseline_is_the_class_rates_so_far(make):
    report = evaluate(make(), [1] * 6, list("abaaba"), delay=2, probabilities=True)
    assert report.baseline_log_loss == pytest.approx(-np.log([1, 1 / 2, 1 / 3, 3 / 4]).mean())
    assert np.isnan(report.probabilities[:2]).all()
    assert all(word in repr(report) for word in ("log loss", "AUC", "average precision", "class rates"))


def test_a_key_without_a_label_yet_has_no_probabilities_and_no_part_in_their_scores():
    report = evaluate(AntiBayes(), [1] * 4, ["a"] * 4, keys=[1, 1, 2, 2], probabilities=True)
    assert np.isnan(report.probabilities[:, 0]).tolist() == [True, False, True, False]
    assert (report.log_loss, report.auc, report.average_precision) == (pytest.approx(0), None, {"a": 1})


def test_without_the_flag_or_without_rows_there_are_no_scores():
    report = evaluate(AntiBayes(), [1, 2], ["a", 1])
    assert (report.probabilities, report.log_loss, report.auc, report.average_precision) == (None,) * 4
    report = evaluate(AntiBayes(), [], [], probabilities=True)
    assert (report.probabilities.shape, report.log_loss, report.average_precision) == ((0, 0), None, {})


def test_a_text_model_has_probabilities_too():
    report = evaluate(TextClassifier(), ["flood", "lunch"] * 40, ["crisis", "other"] * 40, probabilities=True)
    assert report.auc > 0.95


def test_a_long_history_in_chunks_scores_nearly_as_it_does_whole():
    x, y = synthetic.jump(800_000, classes=3, period=40_000)
    y[:300_000] %= 2
    whole, replay = evaluate(NaiveBayes(), x, y, probabilities=True), Replay(NaiveBayes())
    replay.scorecard = Scorecard(probabilities=True)
    for start in range(0, len(y), 100_000):
        replay.play(x[start : start + 100_000], y[start : start + 100_000])
    assert replay.report().log_loss == pytest.approx(whole.log_loss)
    assert replay.report().auc == pytest.approx(whole.auc, abs=3e-4)
    assert replay.report().average_precision == pytest.approx(whole.average_precision, abs=3e-4)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("make", [AntiBayes, NaiveBayes])
def test_a_delay_in_rows_gives_the_probabilities_of_the_same_delay_in_time(make, classes):
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.integers(2, size=200), rng.integers(classes, size=200)])
    x, known = rng.normal(y), np.where(rng.random(400) < 0.1, np.nan, y)
    by_rows = evaluate(make(), x, known, delay=20, probabilities=True)
    by_time = evaluate(make(), x, known, delay=20, times=np.arange(400), probabilities=True)
    np.testing.assert_array_equal(by_rows.probabilities, by_time.probabilities)
    assert by_rows.baseline_log_loss == by_time.baseline_log_loss
