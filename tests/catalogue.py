"""Every compiled model, for the checks that all must pass. A new model of numbers adds its lines to CASES."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

import quantab


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable
    features: int = 1
    binary: bool = False
    fields: bool = False  # it takes any fields, and grows with use

    def sample(self, n, seed=0):
        """Rows of three drifting classes, of which the third comes late, with some features missing."""
        rng = np.random.default_rng(seed)
        codes = np.where(np.arange(n) < n // 4, rng.integers(2, size=n), rng.integers(3, size=n))
        if self.binary:
            X = (
                rng.random((n, self.features)) < np.where(np.arange(self.features) % 3 == codes[:, None], 0.9, 0.1)
            ) * 1.0
        else:
            X = rng.normal(size=(n, self.features)) + 3 * codes[:, None] + np.linspace(0, 1, n)[:, None]
        X[:, 1:][rng.random((n, self.features - 1)) < 0.1] = np.nan
        return (X[:, 0] if self.features == 1 else X), [("a", 1, "1")[code] for code in codes]


CASES = [
    Case("anti-bayes", quantab.AntiBayes),
    Case("anti-bayes-dumiqe", lambda: quantab.AntiBayes(method="dumiqe", rate=0.005, shift=30)),
    Case("anti-bayes-mdumiqe-vector", lambda: quantab.AntiBayes(method="mdumiqe", shift=30), 3),
    Case("anti-bayes-vector", quantab.AntiBayes, 7),
    Case("nearest-mean", quantab.NearestMean),
    Case("nearest-mean-vector", quantab.NearestMean, 3),
    Case("auto", quantab.AutoClassifier),
    Case("auto-vector", quantab.AutoClassifier, 11),
    Case("naive-bayes", quantab.NaiveBayes, 3),
    Case("naive-bayes-bernoulli", lambda: quantab.NaiveBayes("bernoulli"), 18, binary=True),
    Case("pool", lambda: quantab.ConceptPool(batch_size=20, max_size=3), 2),
    Case("pool-bayesian", lambda: quantab.ConceptPool(assign="bayesian", batch_size=12, max_size=2), 9, binary=True),
    Case(
        "pool-ccp-anti-bayes",
        lambda: quantab.ConceptPool(
            quantab.AntiBayes(method="mdumiqe", shift=30), assign="ccp", select="active", max_size=3, subsample=7
        ),
    ),
]

ALL_CASES = [*CASES, Case("events", quantab.EventClassifier, 3, fields=True)]

every_model = pytest.mark.parametrize("case", ALL_CASES, ids=lambda case: case.name)
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def by_stream(stream, X, y, delay, start=0, stop=None):
    """The guesses of a Stream whose labels come `delay` rows late."""
    guesses = []
    for i in range(start, len(y) if stop is None else stop):
        if i >= delay and y[i - delay] is not None:
            stream.label(i - delay, y[i - delay])
        guesses.append(stream.classify(i, X[i]))
    return guesses
