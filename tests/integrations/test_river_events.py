import math
import pickle
import random

import pytest
from river import checks, compose, ensemble, evaluate, metrics

import quantab
from quantab.integrations.river import QuantabClassifier


def examples(n):
    """The shop tells the label, and every tenth dict has a key that none had before."""
    rng = random.Random(0)
    for i in range(n):
        shop = rng.randrange(4)
        yield {"shop": f"s{shop}", "amount": rng.random(), f"key{i // 10}": None if i % 3 else "on"}, shop == 0


def classifier():
    return QuantabClassifier(quantab.EventClassifier())


def test_rivers_own_checks():
    random.seed(0)
    checks.check_estimator(classifier())


@pytest.mark.filterwarnings("error")
def test_dicts_and_weights_reach_the_model_as_they_are():
    adapter, model = classifier(), quantab.EventClassifier()
    for i, (x, y) in enumerate([({}, False), *examples(200)]):
        assert (adapter.predict_one(x), adapter.predict_proba_one(x)) == (model.classify(x), model.probabilities(x))
        adapter.learn_one(x, y, w=i % 4)
        model.update(x, y, weight=i % 4)
    assert quantab.dumps(adapter.model_) == quantab.dumps(model)
    assert len(pickle.dumps(adapter)) < len(pickle.dumps(model)) + 1000  # no example is kept


class Mine(QuantabClassifier):
    pass


@pytest.mark.parametrize(
    "make",
    [
        classifier,
        lambda: pickle.loads(pickle.dumps(classifier())),
        lambda: QuantabClassifier().clone({"model": quantab.EventClassifier()}),
        lambda: Mine(quantab.EventClassifier()),
    ],
)
@pytest.mark.parametrize("wrap", [lambda adapter: adapter, compose.Pipeline])
def test_river_hands_the_weights_on(make, wrap):
    adapter, model = make(), quantab.EventClassifier()
    dataset = [(x, y, {"w": 1 + 4 * y}) for x, y in examples(30)]
    model.update_many(*zip(*examples(30), strict=True), weights=[extra["w"] for *_, extra in dataset])
    evaluate.progressive_val_score(dataset, wrap(adapter), metrics.Accuracy())
    assert quantab.dumps(adapter.model_) == quantab.dumps(model)


def test_a_pipeline_knows_it_by_its_name_and_a_clone_may_be_numeric():
    pipeline = compose.Pipeline(classifier()).clone({"QuantabClassifier": {"model": quantab.NearestMean()}})
    pipeline.learn_one({"a": 1}, "yes", w=2)
    assert pipeline.predict_one({"a": 1}) == "yes"


@pytest.mark.parametrize("kind", [ensemble.BaggingClassifier, ensemble.SRPClassifier])
def test_in_an_ensemble(kind):
    dataset = [({"shop": x["shop"], "again": x["shop"]}, y) for x, y in examples(300)]
    assert evaluate.progressive_val_score(dataset, kind(classifier(), 3, seed=0), metrics.Accuracy()).get() > 0.85


@pytest.mark.parametrize(
    ("x", "y", "w", "message"),
    [
        *(({"a": 1}, 1, w, "weight must be finite and not negative") for w in (-1, math.inf, math.nan)),
        ({"a": 1}, 1, "2", "weight must be a number"),
        ({"a": "red"}, 1, 1, r"x\['a'\] is text"),
        ({"b": [1]}, 1, 1, r"x\['b'\] must be a number, str"),
        ({"a": 1}, None, 1, "y must be"),
        ([1], 1, 1, "must be a dict"),
    ],
)
def test_a_refused_example_changes_nothing(x, y, w, message):
    adapter = classifier()
    adapter.learn_one({"a": 1}, 0)
    before = pickle.dumps(adapter)
    with pytest.raises((TypeError, ValueError), match=message):
        adapter.learn_one(x, y, w)
    assert pickle.dumps(adapter) == before


def test_what_only_a_numeric_model_has_is_refused():
    with pytest.raises(ValueError, match="absent is for the numeric models"):
        QuantabClassifier(quantab.EventClassifier(), absent=0)
    with pytest.raises(AttributeError, match="keeps no list"):
        _ = classifier().features_
