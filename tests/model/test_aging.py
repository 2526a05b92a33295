"""Services run for years: no model may learn more slowly for being old, or lose a class that stays away."""

import copy

import numpy as np
import pytest
from catalogue import CASES, Case

from quantab import AutoClassifier, ConceptPool, NaiveBayes, TextClassifier, dumps, evaluate, loads

YOUNG, OLD, LONG_RUN = 3000, 500_000, 20_000
DEFAULTS = [Case("default-pool", ConceptPool, 2), Case("auto-pair", AutoClassifier, 2)]
# Refits are most of a text's cost, so this one has a short history and few of them.
TEXT = Case("text", lambda: TextClassifier(history=1000, half_life=400, refit_count=500))
TEXTS = np.array([[f"{k}{a} and{b}" for a, b in np.ndindex(20, 5)] for k in "xy"])

every_kind = pytest.mark.parametrize("case", [*CASES, *DEFAULTS, TEXT], ids=lambda case: case.name)


def rows(case, y, rng, apart=3):
    if case is TEXT:
        return TEXTS[y, rng.integers(TEXTS.shape[1], size=len(y))].tolist()
    if case.binary:
        odd = np.arange(case.features) % 2
        return (rng.random((len(y), case.features)) < np.where(odd == y[:, None], 0.85, 0.15)) * 1.0
    return rng.standard_normal((len(y), case.features)) + apart * y[:, None]


def trained(case, labels, rng, apart=3):
    model, y = case.make(), rng.integers(2, size=labels)
    model.update_many(rows(case, y, rng, apart), y)
    return model


def errors(model, X, y):
    return np.count_nonzero(np.array(evaluate(model, X, y).predictions) != y)


def errors_after_a_swap(case, model, swaps):
    rng = np.random.default_rng(1)
    return np.mean([errors(copy.copy(model), rows(case, y, rng), 1 - y) for y in rng.integers(2, size=(swaps, 3000))])


@every_kind
def test_an_old_model_recovers_from_a_swap_as_a_young_one_does(case):
    rng, swaps = np.random.default_rng(0), 1 if case is TEXT else 4
    young, old = (errors_after_a_swap(case, trained(case, labels, rng), swaps) for labels in (YOUNG, OLD))
    assert old <= 1.25 * young
    # NaiveBayes promises never to forget, so at no age does it recover.
    assert (young < 750) != isinstance(case.make(), NaiveBayes)


@every_kind
@pytest.mark.parametrize("present", [0, 1])
def test_a_long_run_of_one_class_does_not_erase_the_other(case, present):
    rng = np.random.default_rng(present)
    # Where classes overlap, a model with priors is right to doubt the absent one, so these lie well apart.
    model, run = trained(case, YOUNG, rng, apart=6), np.full(LONG_RUN, present)
    model.update_many(rows(case, run, rng, apart=6), run)
    model = loads(dumps(model))
    for label in 0, 1:
        assert model.classify_many(rows(case, np.full(200, label), rng, apart=6)).count(label) >= 190


@pytest.mark.parametrize("case", [*CASES, *DEFAULTS], ids=lambda case: case.name)
def test_a_class_that_overlaps_still_ranks_and_is_taken_up_at_once_after_a_long_run(case):
    rng = np.random.default_rng(0)
    model, run, y = trained(case, YOUNG, rng), np.zeros(LONG_RUN, int), rng.integers(2, size=500)
    X = rows(case, y, rng)
    usual = errors(copy.copy(model), X, y)
    model.update_many(rows(case, run, rng), run)
    chances = np.array([model.probabilities(x)[1] for x in X])
    assert np.mean(chances[y == 1, None] > chances[y == 0]) > 0.95
    assert errors(model, X, y) <= 1.25 * usual + 10
