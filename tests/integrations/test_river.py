import pickle
import random
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from catalogue import CASES, every_case
from river import checks, compose, evaluate, metrics, preprocessing

import quantab
from quantab.integrations.river import QuantabClassifier

# River's own data sets hold real numbers of either sign.
KINDS = {type(model := case.make()): model for case in reversed(CASES) if not case.binary}


def dicts(X):
    return [{f"x{j:03}": value for j, value in enumerate(row) if value == value or not i} for i, row in rows_of(X)]


def rows_of(X):
    return enumerate(X.reshape(len(X), -1).tolist())


@pytest.mark.parametrize("model", KINDS.values(), ids=lambda model: type(model).__name__)
def test_rivers_own_checks(model):
    random.seed(0)
    checks.check_estimator(QuantabClassifier(model))


@every_case
def test_shuffled_dicts_with_gaps_train_the_model_as_vectors_do(case):
    X, y = case.sample(120)
    classifier, model, rng = QuantabClassifier(case.make()), case.make(), random.Random(0)
    for x, row, label in zip(dicts(X), X, y, strict=True):
        shuffled = dict(rng.sample(list(x.items()), len(x)))
        assert classifier.predict_one(shuffled) == model.classify(row)
        assert classifier.predict_proba_one(shuffled) == model.probabilities(row)
        classifier.learn_one(shuffled, label)
        model.update(row, label)
    assert quantab.dumps(classifier.model_) == quantab.dumps(model)
    assert classifier.model.classes == classifier.clone().model_.classes == ()


@pytest.mark.parametrize("delay", [1, 2, 25])
@pytest.mark.parametrize("case", [case for case in CASES if case.name in ("anti-bayes", "anti-bayes-vector")])
def test_progressive_validation_predicts_what_evaluate_does(case, delay):
    X, y = case.sample(400)
    report = quantab.evaluate(case.make(), X, y, delay=delay)
    dataset = list(zip(dicts(X), y, strict=True))
    steps = evaluate.iter_progressive_val_score(
        dataset, QuantabClassifier(case.make()), metrics.Accuracy(), delay=delay, yield_predictions=True
    )
    assert [step["Prediction"] for step in steps] == report.predictions
    score = evaluate.progressive_val_score(dataset, QuantabClassifier(case.make()), metrics.Accuracy(), delay=delay)
    assert score.get() == pytest.approx(report.accuracy)


def test_in_a_pipeline():
    X, y = CASES[0].sample(500)
    dataset = [({"x": x, "note": "text"}, label) for x, label in zip(X.tolist(), y, strict=True)]
    pipeline = compose.Discard("note") | preprocessing.StandardScaler() | QuantabClassifier(quantab.AntiBayes())
    assert evaluate.progressive_val_score(dataset, pipeline, metrics.Accuracy()).get() > 0.8


def test_a_late_key_counts_as_if_it_had_been_missing():
    X, y = next(case for case in CASES if case.name == "anti-bayes-vector").sample(200)
    X = X[:, :2].copy()
    X[:100, 1] = np.nan
    classifier, model = QuantabClassifier(quantab.AntiBayes()), quantab.AntiBayes()
    for (first, second), label in zip(X.tolist(), y, strict=True):
        classifier.learn_one({"z": first} if second != second else {"late": second, "z": first}, label)
    model.update_many(X, y)
    assert classifier.features_ == ("z", "late")
    assert quantab.dumps(classifier.model_) == quantab.dumps(model)


def test_a_key_that_costs_old_examples_is_learned_with_a_warning():
    classifier = QuantabClassifier(quantab.NearestMean(), memory=5)
    for label in [0, 1] * 5:
        classifier.learn_one({"a": 1.0}, label)
    with pytest.warns(UserWarning, match=r"new keys \['late'\].* newest 5 examples"):
        classifier.learn_one({"a": 1.0, "late": 0}, 0)
    classifier.learn_one({"a": 1.0, "late": 9}, 1)
    assert [classifier.predict_one({"late": value}) for value in (1, 8)] == [0, 1]


def test_ever_new_keys_bring_few_rebuilds():
    classifier = QuantabClassifier(quantab.NearestMean(), absent=0, memory=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for i in range(500):
            classifier.learn_one({f"word{i}": 1, "spam" if i % 2 else "ham": 1}, i % 2)
    assert len(caught) == 8
    assert [classifier.predict_one({word: 1}) for word in ("ham", "spam")] == [0, 1]
    assert classifier.predict_one({}) in (0, 1)


def test_pandas_na_is_a_missing_feature():
    ours, plain = QuantabClassifier(), QuantabClassifier()
    for classifier, gap in (ours, pd.NA), (plain, None):
        classifier.learn_one({"a": 1, "b": gap}, "x")
        assert (classifier.predict_one({"a": gap}), classifier.predict_one({"a": 1, "b": gap})) == (None, "x")
    assert quantab.dumps(ours.model_) == quantab.dumps(plain.model_)


def test_a_dict_with_nothing_known_gets_no_answer():
    classifier = QuantabClassifier()
    classifier.learn_one({}, "nothing to learn")
    classifier.learn_one({"a": 1, "b": None}, "x")
    assert (classifier.features_, classifier.model_.classes) == (("a", "b"), ("x",))
    for x in {}, {"a": None}, {"other": 1}:
        assert (classifier.predict_one(x), classifier.predict_proba_one(x)) == (None, {})


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ({"new": "red"}, 0, r"x\['new'\] must be a number, got 'red'"),
        ({"new": [1]}, 0, r"x\['new'\] must be a number, got \[1\]"),
        ({"new": np.inf}, 0, r"x\['new'\] must be finite"),
        ({"new": 1}, None, "y must be"),
        ({"new": -5}, 1, "raise shift"),
        ([1], 0, "must be a dict"),
    ],
)
def test_a_refused_example_changes_nothing(x, y, message):
    classifier = QuantabClassifier(quantab.AntiBayes(method="dumiqe"))
    classifier.learn_one({"a": 1}, 0)
    before = pickle.dumps(classifier)
    with pytest.raises((TypeError, ValueError), match=message):
        classifier.learn_one(x, y)
    assert pickle.dumps(classifier) == before


def test_the_model_must_be_numeric_and_new():
    used = quantab.AntiBayes()
    used.update(1, "a")
    with pytest.raises(ValueError, match="must be a new one"):
        QuantabClassifier(used)
    with pytest.raises(TypeError, match="numeric models"):
        QuantabClassifier(quantab.TextClassifier())


@pytest.mark.parametrize(("name", "value"), [("model", quantab.NaiveBayes()), ("absent", 0), ("memory", 5)])
def test_a_parameter_changes_by_cloning_and_not_by_assignment(name, value):
    classifier = QuantabClassifier()
    with pytest.raises(AttributeError, match=name):
        setattr(classifier, name, value)
    assert repr(getattr(classifier.clone({name: value}), name)) == repr(value)


def test_training_the_pattern_later_does_not_reach_the_classifier():
    pattern = quantab.NearestMean()
    classifier = QuantabClassifier(pattern)
    pattern.update(5, "other")
    classifier.learn_one({"a": 1}, "own")
    assert classifier.model_.classes == ("own",)


@pytest.mark.parametrize("extra", ["river", "sklearn"])
def test_a_missing_library_names_its_extra(extra):
    script = f"import sys; sys.modules[{extra!r}] = None; import quantab.integrations.{extra}"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f'pip install "path/to/quantab[{extra}]"' in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(("drop_zeros", "absent", "count"), [(True, None, 1), (True, 0, 0), (False, None, 0)])
def test_zeros_left_out_get_one_warning(drop_zeros, absent, count):
    pipeline = preprocessing.OneHotEncoder(drop_zeros=drop_zeros) | QuantabClassifier(absent=absent)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for i in range(100):
            pipeline.learn_one({"colour": "rgb"[i % 3]}, i % 3 == 0)
    assert sum("absent=0" in str(warning.message) for warning in caught) == count


@pytest.mark.parametrize("others", [{}, {"a": 1, "z": 0}])
def test_a_models_refusal_names_the_key(others):
    classifier = QuantabClassifier(quantab.NaiveBayes("bernoulli"))
    classifier.learn_one({**others, "free": 1}, "spam")
    for call in (classifier.predict_one, classifier.predict_proba_one, lambda x: classifier.learn_one(x, "spam")):
        with pytest.raises(ValueError, match=r"x\['free'\] must be 0 or 1"):
            call({**others, "free": 2})


@pytest.mark.parametrize("w", [2, 0.0, -1, np.nan])
def test_a_numeric_model_refuses_a_weight_other_than_one(w):
    classifier = QuantabClassifier()
    classifier.learn_one({"a": 1}, 0, w=1)
    before = pickle.dumps(classifier)
    with pytest.raises(ValueError, match=r"^weight must be"):
        classifier.learn_one({"a": 1, "new": 2}, 1, w=w)
    assert pickle.dumps(classifier) == before


@pytest.mark.parametrize("wrap", [lambda classifier: classifier, compose.Pipeline])
def test_river_gives_a_numeric_model_no_weights(wrap):
    weighted, plain = QuantabClassifier(), QuantabClassifier()
    for classifier, extra in (weighted, {"w": 2.0}), (plain, {}):
        dataset = [({"a": i % 2 * 9.0}, i % 2, dict(extra)) for i in range(20)]
        evaluate.progressive_val_score(dataset, wrap(classifier), metrics.Accuracy())
    assert quantab.dumps(weighted.model_) == quantab.dumps(plain.model_) != quantab.dumps(quantab.AutoClassifier())


def test_a_clone_with_attributes_has_the_new_parameters_and_what_was_learned():
    classifier, other = QuantabClassifier(quantab.NearestMean()), quantab.NaiveBayes()
    for i in range(10):
        classifier.learn_one({"a": i % 2 * 9.0}, i % 2)
        other.update(i % 2 * 9.0, i % 2)
    before = pickle.dumps(classifier)
    twin = classifier.clone({"absent": 9, "memory": 3}, include_attributes=True)
    assert (twin.absent, twin.memory, twin.predict_one({})) == (9, 3, 1)
    assert quantab.dumps(twin.model_) == quantab.dumps(classifier.model_)
    with pytest.warns(UserWarning, match="newest 3 examples"):
        twin.learn_one({"b": 1}, 0)
    twin = classifier.clone({"model": quantab.NaiveBayes()}, include_attributes=True)
    assert (repr(twin.model), quantab.dumps(twin.model_)) == (repr(other), quantab.dumps(other))
    assert pickle.dumps(classifier) == before


@pytest.mark.parametrize("wrap", [lambda classifier: classifier, compose.Pipeline])
def test_the_memory_figure_counts_the_compiled_state(wrap):
    classifier = QuantabClassifier(memory=0)
    for label in range(5):
        classifier.learn_one(dict.fromkeys(range(200), 1.0), label)
    assert 1 < wrap(classifier)._raw_memory_usage / len(quantab.dumps(classifier.model_)) < 1.5
