"""No model is certain, however well parted the classes."""

import numpy as np
import pytest

from quantab import AntiBayes, AutoClassifier, ConceptPool, NaiveBayes, NearestMean, Stream, TextClassifier, evaluate

MODELS = [AntiBayes, NearestMean, NaiveBayes, ConceptPool, AutoClassifier]


def assert_in_doubt(table):
    table = np.array(table)
    assert table.min() > 0.99e-9
    assert table.max() < 1 - 1.99e-7
    assert table.sum(axis=1) == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize("make", MODELS)
@pytest.mark.parametrize("classes", [2, 3, 20])
def test_well_parted_classes_leave_a_doubt_on_every_path(make, classes):
    rng = np.random.default_rng(0)
    y = np.arange(300) % classes
    X, model = rng.normal(size=(300, 30)) + 10 * y[:, None], make()
    assert_in_doubt(evaluate(model, X, y, probabilities=True).probabilities[classes:])
    asked = [*X[:20], np.full(30, 1e300)]
    assert_in_doubt([list(model.probabilities(x).values()) for x in asked])
    stream = Stream(model)
    for i, x in enumerate(asked):
        label, probabilities = stream.predict(i, x)
        assert_in_doubt([list(probabilities.values())])
        assert probabilities[label] == max(probabilities.values())


@pytest.mark.parametrize("make", MODELS)
def test_constant_classes_and_texts_leave_a_doubt(make):
    model, reader = make(), TextClassifier(make())
    model.update_many([0, 5] * 100, ["a", "b"] * 100)
    reader.update_many(["flood", "lunch"] * 100, ["a", "b"] * 100)
    assert_in_doubt([list(model.probabilities(0).values()), list(reader.probabilities("flood").values())])


def test_a_class_that_no_member_has_learned_yet_has_a_chance():
    pool = ConceptPool(batch_size=4)
    pool.update_many([1, 2, 3, 4, 9], list("aaaab"))
    assert_in_doubt([list(pool.probabilities(9).values())])


def test_the_least_probabilities_still_rank_events():
    model = NaiveBayes()
    model.update_many([-1, 1, 9, 11] * 50, list("aabb") * 50)
    chances = [model.probabilities(x)["b"] for x in np.linspace(-50, 5, 200)]
    assert np.all(np.diff(chances) > 0)
