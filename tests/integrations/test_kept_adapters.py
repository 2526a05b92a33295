"""Adapters that the first release pickled: a NearestMean that has learned 1 as "low" and 9 as "high"."""

import pickle
from pathlib import Path

import numpy as np
import pytest


def kept(name):
    return pickle.loads(Path(__file__).with_name(f"kept-{name}.pickle").read_bytes())


def test_rivers_goes_on():
    classifier = kept("river").clone(include_attributes=True)
    classifier.learn_one({"a": 5.0, "b": 1.0}, "middle")
    assert [classifier.predict_one({"a": a}) for a in (0, 5, 10)] == ["low", "middle", "high"]


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_scikit_learns_goes_on():
    pytest.importorskip("numpy", "2", reason="NumPy 2 pickled its array")
    classifier = kept("sklearn")
    assert classifier.predict_proba([[np.nan]]).tolist() == [[0.5, 0.5]]
    assert classifier.partial_fit([[5.0]], ["middle"]).predict([[0], [5], [10]]).tolist() == ["low", "middle", "high"]
