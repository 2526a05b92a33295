import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import quantab
from quantab.integrations.sklearn import QuantabClassifier

N = 200
RNG = np.random.default_rng(0)
SHOPS = RNG.integers(4, size=N)
Y = np.where(SHOPS == 0, "fraud", "ok")
FRAME = pd.DataFrame(
    {
        "shop": np.array(["007", "7", "07", None])[SHOPS],
        "till": pd.Categorical(RNG.choice([10, 20, None], N)),
        "amount": np.where(RNG.random(N) < 0.1, np.nan, RNG.random(N)),
        "card": 2**62 + RNG.integers(3, size=N),
        "online": RNG.random(N) < 0.5,
        "when": pd.date_range("2025-01-01", periods=N, freq="5h", tz="Europe/Oslo"),
    }
)
WORDS = FRAME[["shop", "amount"]].to_numpy(object)
COUNTS = sparse.csr_array((np.ones(N), (np.arange(N), SHOPS * 1000)), (N, 100_000))


def classifier(**parameters):
    return QuantabClassifier(quantab.EventClassifier(**parameters))


def test_scikit_learns_own_checks():
    results = check_estimator(classifier(), on_fail=None, on_skip=None)
    failed = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    # These two shuffle the rows, whose order counts.
    assert failed.keys() == {f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")}, failed


def test_the_tags_follow_the_model():
    for adapter, expected in (classifier(), True), (QuantabClassifier(), False):
        tags = get_tags(adapter).input_tags
        assert (tags.allow_nan, tags.string, tags.categorical, tags.sparse) == (True, expected, expected, expected)


@pytest.mark.parametrize(
    "X",
    [
        FRAME,
        pl.DataFrame(FRAME.drop(columns="till").astype({"shop": object}).replace({np.nan: None}).to_dict("list")),
        WORDS,
        WORDS.tolist(),
        SHOPS.astype(str)[:, None],
        FRAME.to_dict("records"),
        COUNTS,
    ],
    ids=["pandas", "polars", "objects", "lists", "strings", "dicts", "sparse"],
)
def test_rows_and_weights_reach_the_model_as_they_are(X):
    weights, categories = np.arange(N) % 4, ["card"]
    model = quantab.EventClassifier(categories=categories)
    model.update_many(X, Y, weights=weights)
    whole, parts = classifier(categories=categories).fit(X, Y, weights), classifier(categories=categories)
    for rows in slice(0, 50), slice(50, N):
        parts.partial_fit(X[rows], Y[rows], sample_weight=weights[rows])
    assert quantab.dumps(whole.model_) == quantab.dumps(parts.model_) == quantab.dumps(model)
    probabilities = whole.predict_proba(X)
    assert whole.predict(X).tolist() == model.classify_many(X) == whole.classes_[probabilities.argmax(1)].tolist()
    assert whole.score(X, Y) > 0.9


def test_probabilities_are_the_models():
    adapter = classifier(categories=["card"]).fit(FRAME, Y)
    expected = [adapter.model_.probabilities(x) for x in FRAME.to_dict("records")]
    assert adapter.predict_proba(FRAME).tolist() == [[odds["fraud"], odds["ok"]] for odds in expected]


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
def test_columns_count_by_place_whatever_they_come_in():
    frame = FRAME[["shop", "amount"]]
    for fitted in frame, WORDS:
        adapter = classifier().fit(fitted, Y)
        assert adapter.predict_proba(frame).tolist() == adapter.predict_proba(WORDS).tolist()
    with pytest.raises(ValueError, match="same order"):
        classifier().fit(frame, Y).predict(frame[["amount", "shop"]])


def test_sparse_and_dense_rows_get_the_same_answer():
    X = COUNTS[:, ::1000][:, :5]
    for fitted in X, X.toarray():
        adapter = classifier().fit(fitted, Y)
        assert adapter.predict_proba(X.tocoo()).tolist() == adapter.predict_proba(X.toarray()).tolist()


def test_a_search_over_categories():
    codes = np.random.default_rng(0).integers(100, size=1500)
    X, y = pd.DataFrame({"code": codes}), codes % 2
    grid = {"model__categories": [[], ["code"]]}
    search = GridSearchCV(classifier(), grid, cv=TimeSeriesSplit(2), error_score="raise").fit(X, y)
    assert search.best_estimator_.get_params()["model__categories"] == ("code",)
    assert repr(clone(search.best_estimator_).model) == repr(quantab.EventClassifier(categories=["code"]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrap", [lambda inner: BaggingClassifier(inner, 3, random_state=0), CalibratedClassifierCV])
def test_in_meta_estimators_with_weights(wrap):
    assert wrap(classifier()).fit(WORDS, Y, sample_weight=1 + SHOPS).score(WORDS, Y) > 0.9


def test_weights_can_be_routed():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(classifier().set_fit_request(sample_weight=True)).fit(FRAME, Y, sample_weight=SHOPS)
    assert quantab.dumps(pipeline[0].model_) == quantab.dumps(classifier().fit(FRAME, Y, SHOPS).model_)


@pytest.mark.parametrize(
    ("X", "weights", "message"),
    [
        *(([["a", 1]] * 2, [1, w], "row 1: weight must be finite and not negative") for w in (-1, np.inf, np.nan)),
        ([["a", 1]] * 2, [1], "weights has 1"),
        ([["a", 1], ["a", "b"]], None, r"row 1: x\[1\] is text"),
        ([["a", 1], ["a", np.inf]], None, r"row 1: x\[1\] must be finite"),
        ([["a"]] * 2, None, "expecting 2 features"),
        (["a", "b"], None, "Expected 2D array"),
        ([["a", 1]] * 3, None, "inconsistent numbers of samples"),
    ],
)
def test_refused_rows_change_nothing(X, weights, message):
    adapter = classifier().fit(WORDS, Y)
    before = pickle.dumps(adapter)
    with pytest.raises((TypeError, ValueError), match=message):
        adapter.partial_fit(X, ["new", "ok"], sample_weight=weights)
    assert pickle.dumps(adapter) == before
