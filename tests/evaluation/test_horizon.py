"""horizon_accuracy against section 6 of the Anti-Bayesian paper, written out plainly."""

import copy

import numpy as np
import pytest
from catalogue import every_case

from quantab import AntiBayes, AutoClassifier, NearestMean, Stream, dumps, evaluate, horizon_accuracy, synthetic


def section_6_1(x, y, horizon, rate):
    """The Bayesian procedure, with nothing of quantab's."""

    def learn(means, value, k):
        means[k] = (1 - rate) * means[k] + rate * value if k in means else value

    means, right = {}, [[] for _ in range(horizon)]
    for t in range(len(x)):
        learn(means, x[t], y[t])
        ahead = dict(means)
        for h, (value, truth) in enumerate(zip(x[t + 1 : t + 1 + horizon], y[t + 1 :], strict=False)):
            guess = min((abs(value - mean), k) for k, mean in ahead.items())[1]
            learn(ahead, value, guess)
            right[h].append(guess == truth)
    return [np.mean(hits) for hits in right]


def by_single_calls(model, X, y, horizon, self_train):
    right = [[] for _ in range(horizon)]
    wary = isinstance(model, AutoClassifier)  # it alone learns a guess otherwise than a label
    for t in range(len(y)):
        model.update(X[t], y[t])
        ahead = Stream(copy.copy(model), self_train=self_train and wary)
        for h in range(min(horizon, len(y) - 1 - t)):
            guess = ahead.classify(h, X[t + 1 + h])
            if self_train and not wary:
                ahead.label(h, guess)
            right[h].append(guess == y[t + 1 + h])
    return [np.mean(hits) for hits in right]


@pytest.mark.parametrize("classes", [2, 10])
def test_the_mean_tracker_follows_the_paper(classes):
    x, y = synthetic.jump(400, classes=classes)
    assert horizon_accuracy(NearestMean(0.2), x, y, 60).tolist() == section_6_1(x.tolist(), y.tolist(), 60, 0.2)


@every_case
@pytest.mark.parametrize("self_train", [True, False])
def test_every_model_follows_the_paper_and_is_left_trained(case, self_train):
    (X, y), model, twin = case.sample(120), case.make(), case.make()
    found = horizon_accuracy(model, X, y, 15, self_train=self_train)
    assert found.tolist() == by_single_calls(twin, X, y, 15, self_train)
    assert dumps(model) == dumps(twin)


def test_without_self_training_each_distance_is_a_delay():
    x, y = synthetic.jump(500)
    found = horizon_accuracy(AntiBayes(), x, y, 20, self_train=False)
    assert found.tolist() == [evaluate(AntiBayes(), x, y, delay=delay).accuracy for delay in range(1, 21)]


def test_rows_without_a_label_are_neither_learned_nor_scored():
    found = horizon_accuracy(NearestMean(), [1, 500, 2, 500, 9], ["a", None, "a", np.nan, "b"], 2, self_train=False)
    np.testing.assert_array_equal(found, [np.nan, 0.5])


@pytest.mark.parametrize(("horizon", "error"), [(0, ValueError), (5, ValueError), (1.5, TypeError)])
def test_a_bad_horizon_is_refused_and_trains_nothing(horizon, error):
    model = NearestMean()
    with pytest.raises(error, match="horizon"):
        horizon_accuracy(model, [1, 9, 1, 9, 1], [0, 1, 0, 1, 0], horizon)
    assert dumps(model) == dumps(NearestMean())
