import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from catalogue import CASES, every_case
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import quantab
from quantab.integrations.sklearn import QuantabClassifier

# scikit-learn's own data sets hold real numbers of either sign.
KINDS = {type(model := case.make()): model for case in reversed(CASES) if not case.binary}


def sample(case, n):
    X, y = case.sample(n)
    return X.reshape(n, -1), np.array([repr(label) for label in y])


@pytest.mark.parametrize("model", KINDS.values(), ids=lambda model: type(model).__name__)
def test_scikit_learns_own_checks(model):
    results = check_estimator(QuantabClassifier(model), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


@every_case
def test_fit_and_partial_fit_train_the_model_in_order(case):
    X, y = sample(case, 200)
    model, whole, parts = case.make(), QuantabClassifier(case.make()), QuantabClassifier(case.make())
    model.update_many(X, y)
    whole.fit(X[::-1], y[::-1]).fit(X, y)
    for start in range(0, 200, 40):
        parts.partial_fit(X[start : start + 40], y[start : start + 40])
    assert quantab.dumps(whole.model_) == quantab.dumps(parts.model_) == quantab.dumps(model)
    assert parts.classes_.tolist() == sorted(model.classes)
    assert parts.predict(X).tolist() == model.classify_many(X)
    assert dict(zip(parts.classes_, parts.predict_proba(X)[0], strict=True)) == model.probabilities(X[0])
    assert whole.model.classes == ()


def test_a_search_over_the_models_own_parameters_in_a_pipeline():
    X, y = sample(CASES[0], 600)
    pipeline = make_pipeline(StandardScaler(), QuantabClassifier())
    grid = {"quantabclassifier__model": [quantab.NearestMean()], "quantabclassifier__model__rate": [1.0, 0.02]}
    search = GridSearchCV(pipeline, grid, cv=TimeSeriesSplit(3), error_score="raise").fit(X, y)
    scores = {
        rate: cross_val_score(QuantabClassifier(quantab.NearestMean(rate)), X, y, cv=TimeSeriesSplit(3)).mean()
        for rate in (1.0, 0.02)
    }
    assert scores[1.0] != scores[0.02]
    assert search.cv_results_["mean_test_score"] == pytest.approx(list(scores.values()))
    assert repr(search.best_estimator_[-1].model_) == f"NearestMean(rate={max(scores, key=scores.get)})"


@every_case
def test_parameters_come_back_as_they_were_given(case):
    classifier = QuantabClassifier(case.make())
    assert repr(clone(classifier).set_params(**classifier.get_params()).model) == repr(case.make())
    with pytest.raises(ValueError, match=r"Invalid parameters \['speed'\]"):
        classifier.set_params(model__speed=1)


def test_declared_classes_have_a_column_from_the_start():
    classifier = QuantabClassifier().partial_fit([[1.0]], ["b"], classes=["c", "b", "a"])
    assert classifier.predict_proba([[1.0]]).tolist() == [[0, 1, 0]]
    with pytest.raises(ValueError, match=r"not in classes: \['d'\]"):
        classifier.partial_fit([[1.0]], ["d"], classes=["a", "b", "c"])
    assert classifier.model_.classes == ("b",)


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame({"a": [1.0, 9.0], "b": [9.0, 1.0]})
    classifier = QuantabClassifier().fit(frame, [0, 1])
    with pytest.raises(ValueError, match="same order"):
        classifier.predict(frame[["b", "a"]])


def test_refused_rows_teach_nothing():
    classifier = QuantabClassifier(quantab.AntiBayes(method="dumiqe")).fit([[1.0], [9.0]], [0, 1])
    before = pickle.dumps(classifier)
    with pytest.raises(ValueError, match=r"^row 2: .*raise shift"):
        classifier.partial_fit([[1.0], [np.nan], [-5.0]], [2, 2, 3])
    assert pickle.dumps(classifier) == before
    with pytest.raises(ValueError, match="row 0"):
        classifier.fit([[-5.0, -5.0]], [0])
    with pytest.raises(NotFittedError):
        classifier.predict([[1.0, 1.0]])


def test_a_row_of_only_nan_teaches_nothing_and_gets_the_classes_rates():
    classifier = QuantabClassifier().fit([[1.0], [np.nan], [9.0]], ["a", "b", "b"]).partial_fit([[np.nan]], ["b"])
    assert quantab.dumps(classifier.model_) == quantab.dumps(QuantabClassifier().fit([[1], [9]], ["a", "b"]).model_)
    assert classifier.predict([[1.0], [np.nan]]).tolist() == ["a", "b"]
    assert classifier.predict_proba([[1.0], [np.nan]])[1].tolist() == [0.25, 0.75]
    assert classifier.fit([[np.nan]] * 2, [0, 1]).predict_proba([[3.0]]).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("gap", [None, pd.NA])
def test_other_ways_to_say_missing_in_a_list(gap):
    ours, plain = (QuantabClassifier().fit([[1, x], [x, x], [9, 2]], [0, 1, 1]) for x in (gap, np.nan))
    assert quantab.dumps(ours.model_) == quantab.dumps(plain.model_)
    assert ours.predict_proba([[gap, gap]]).tolist() == [[1 / 3, 2 / 3]]


def test_bagging_over_single_columns_with_gaps():
    y = np.arange(200) % 2
    X = np.where(np.random.default_rng(0).random((200, 3)) < 0.2, np.nan, 9.0 * y[:, None])
    assert BaggingClassifier(QuantabClassifier(), max_features=1, random_state=0).fit(X, y).score(X, y) > 0.9


def test_the_parameters_of_a_models_own_base():
    classifier = QuantabClassifier(quantab.ConceptPool(quantab.NearestMean(0.5)))
    assert classifier.get_params()["model__base__rate"] == 0.5
    assert repr(classifier.set_params(model__base__rate=0.1).model) == repr(
        quantab.ConceptPool(quantab.NearestMean(0.1))
    )
    classifier.set_params(model__base__p=0.25, model__base=quantab.AntiBayes())
    for name in "model__base__speed", "model__seed__rate":
        with pytest.raises(ValueError, match="Invalid parameters"):
            classifier.set_params(**{name: 1})
    assert repr(classifier.model) == repr(quantab.ConceptPool(quantab.AntiBayes(0.25)))
    with pytest.raises(ValueError, match="the default has none"):
        classifier.set_params(model__base=None, model__base__rate=0.1)


@pytest.mark.parametrize(
    "X",
    [
        [["007"]],
        np.array([[b"007"]], object),
        *(pd.DataFrame({0: ["007"]}, dtype=kind) for kind in (object, "string", "category")),
    ],
)
def test_a_numeric_model_warns_of_text(X):
    classifier = QuantabClassifier().fit(np.array([[7]], object), [0])
    for call in classifier.predict, classifier.predict_proba, lambda X: classifier.partial_fit(X, [0]):
        with (
            pytest.warns(UserWarning, match=r"has the string (np.str_\()?b?'007'.*EventClassifier"),
            contextlib.suppress(TypeError, ValueError),
        ):
            call(X)


@pytest.mark.filterwarnings("ignore:X has the string")
def test_numbers_held_as_text_are_parsed_as_scikit_learn_parses_them():
    X = pd.DataFrame({"a": ["1.5", "9"] * 20}, dtype=object)
    assert QuantabClassifier(quantab.NearestMean()).fit(X, [0, 1] * 20).predict(X[:2]).tolist() == [0, 1]


def test_a_numeric_model_refuses_a_weight_other_than_one():
    classifier = QuantabClassifier().fit([[1.0], [9.0]], [0, 1], sample_weight=[1, 1])
    before = pickle.dumps(classifier)
    with pytest.raises(ValueError, match="row 1: weight must be 1"):
        classifier.partial_fit([[1.0], [9.0]], [0, 1], sample_weight=[1, 2])
    assert pickle.dumps(classifier) == before


class Unweighted(QuantabClassifier):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore:Since .* does not appear to accept sample_weight")
@pytest.mark.parametrize("wrap", [lambda inner: BaggingClassifier(inner, random_state=0), CalibratedClassifierCV])
def test_meta_estimators_give_a_numeric_model_no_weights(wrap):
    X, y = sample(CASES[0], 60)
    ours, plain = (
        wrap(kind()).fit(X, y, sample_weight=1 + np.arange(60) % 3) for kind in (QuantabClassifier, Unweighted)
    )
    assert ours.predict_proba(X).tolist() == plain.predict_proba(X).tolist()


def test_routed_weights_pass_a_numeric_model_by():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=True), QuantabClassifier())
        assert pipeline.fit([[0.0], [4.0]], [0, 1], sample_weight=[1, 3])[0].mean_ == [3]
