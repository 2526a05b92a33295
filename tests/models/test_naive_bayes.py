import numpy as np
import pytest

from quantab import ConceptPool, NaiveBayes, Stream, dumps, evaluate


def softmax(scores):
    odds = np.exp(scores - np.max(scores))
    return odds / odds.sum()


def as_given(chances, rel):
    """The textbook's probabilities, but for the least doubt that every model keeps."""
    if 1 - chances.max() < 4e-7:
        return pytest.approx(chances, rel=0, abs=4e-7)
    return pytest.approx(chances, rel=rel, abs=2e-9 * np.count_nonzero(chances < 2e-9))


def by_class(model, x):
    return [probability for _, probability in sorted(model.probabilities(x).items())]


def clouds(n=600, features=4, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    return rng.normal(y[:, None], 1 + y[:, None] / 2, (n, features)), y


def with_gaps(X):
    X[:, 1:][np.random.default_rng(1).random(X[:, 1:].shape) < 0.2] = np.nan
    return X


def test_gaussian_is_the_textbook_rule():
    X, y = clouds()
    model = NaiveBayes()
    model.update_many(with_gaps(X), y)
    for x in X[:50]:
        scores = []
        for rows in (X[y == k] for k in range(3)):
            mean, deviation = np.nanmean(rows, 0), np.nanstd(rows, 0)
            scores.append(np.log(len(rows)) - np.nansum(((x - mean) / deviation) ** 2 / 2 + np.log(deviation)))
        assert by_class(model, x) == as_given(softmax(scores), rel=1e-9)


@pytest.mark.parametrize("features", [1, 16, 17, 5000])
def test_bernoulli_is_the_textbook_rule_with_add_one_smoothing(features):
    X, y = clouds(100, features)
    X = with_gaps((X > 1) * 1.0)
    model = NaiveBayes("bernoulli")
    model.update_many(X, y)
    for x in X[:20]:
        scores = []
        for rows in (X[y == k] for k in range(3)):
            chance = (np.nansum(rows, 0) + 1) / ((rows == rows).sum(0) + 2)
            scores.append(np.log(len(rows)) + np.nansum(x * np.log(chance) + (1 - x) * np.log(1 - chance)))
        assert by_class(model, x) == as_given(softmax(scores), rel=1e-8)


@pytest.mark.parametrize("unit", [1e-280, 1e-9, -1e9, 1e300, np.array([1e-200, 1, 1e200, 3])])
def test_gaussian_gives_the_same_guesses_in_any_unit(unit):
    X, y = clouds()
    assert evaluate(NaiveBayes(), (X + 100) * unit, y).predictions == evaluate(NaiveBayes(), X, y).predictions


def test_thousands_of_gaussian_features_do_not_underflow():
    X, y = clouds(60, 5000)
    assert evaluate(NaiveBayes(), X, y).predictions[30:] == y[30:].tolist()


@pytest.mark.parametrize("value", [0, 0.1, 1e300, np.nan])
def test_a_constant_or_absent_feature_changes_no_guess(value):
    X, y = clouds()
    wider = np.column_stack([X, np.full(len(y), value)])
    assert evaluate(NaiveBayes(), wider, y).predictions == evaluate(NaiveBayes(), X, y).predictions


def test_classes_that_are_constants_split_at_the_middle():
    model = NaiveBayes()
    model.update_many([2, 6] * 50, ["a", "b"] * 50)
    assert model.classify_many([-50, 2, 3.9, 4.1, 6, 50]) == ["a"] * 3 + ["b"] * 3


def test_a_class_that_lacks_a_feature_is_judged_by_the_others():
    model = NaiveBayes()
    model.update_many([[0, 1], [1, 2], [0, 9], [1, 8], [20, np.nan], [21, np.nan]], list("aabbcc"))
    assert model.classify_many([[0.5, 1.5], [0.5, 8.5], [20.5, 1.5]]) == ["a", "b", "c"]


@pytest.mark.parametrize("make", [lambda: NaiveBayes("bernoulli"), lambda: ConceptPool(NaiveBayes("bernoulli"))])
@pytest.mark.parametrize("value", [2, 0.5, -1])
def test_bernoulli_refuses_other_values_on_every_path(make, value):
    model = make()
    model.update([True, -0.0], "a")
    before = dumps(model)
    for call in (model.classify, lambda x: model.update(x, "a"), lambda x: Stream(model).classify("id", x)):
        with pytest.raises(ValueError, match=rf"x\[1\] must be 0 or 1, got {value}"):
            call([1, value])
    with pytest.raises(ValueError, match=r"row 1: X\[1\] must be 0 or 1"):
        evaluate(model, [[0, 1], [1, value]], ["a", "b"])
    assert dumps(model) == before


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="kind must be one of 'gaussian', 'bernoulli'"):
        NaiveBayes("multinomial")
